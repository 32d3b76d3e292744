// Package load is arrowpg: it puts Arrow streams into PostgreSQL tables.
//
// One transaction makes all of a load visible, so a failure or a kill leaves the
// old table. It holds an advisory lock on the destination's name throughout, so
// two runs take turns. Rows arrive in a staging table, which then takes the old
// table's place (swap.go), or refills it if it cannot be rebuilt (refill.go).
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/stream"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// Run loads the streams on stdin, and prints the name of each table that it changed.
func Run(ctx context.Context, server flags.Server, f flags.Load, reporter *report.Reporter) error {
	naming, namingErr := parseNaming(f.Destination)
	overrides, overridesErr := parseOverrides(f.LoadColumns)
	if err := cmp.Or(namingErr, overridesErr, f.LoadJobs.Check()); err != nil {
		return fault.Usage(err)
	}
	in, err := cli.PipedStdin("Arrow streams", "pipe pqarrow or pgarrow into it")
	if err != nil {
		return err
	}
	s, err := newSession(server, reporter)
	if err != nil {
		return err
	}
	defer s.close()
	each := stream.Each
	if f.Table != "" {
		each = stream.One
	}
	sources := map[tablename.Name]tablename.Name{} // of each table loaded
	err = each(ctx, in, reporter, func(table *stream.Table) error {
		if table.Facts.Name.Table == "" && f.Table == "" {
			return errUnnamed
		}
		if err := s.connectToLoad(ctx); err != nil {
			return stream.Fatal(err)
		}
		name, err := naming.resolve(ctx, s.conn, table.Facts.Name)
		if err != nil {
			return err
		}
		if earlier, loaded := sources[name]; loaded && earlier != table.Facts.Name && !f.Append {
			return fault.Hint(fmt.Errorf("it would replace %s, which this run just loaded from %s", name, earlier), "give one of them another name")
		}
		l := &load{session: s, options: f, overrides: overrides, table: table, name: name, staging: stagingFor(name)}
		if err := l.run(ctx); err != nil {
			return err
		}
		sources[name] = table.Facts.Name
		reporter.Count(table.Facts.Name.String(), report.Updated)
		reporter.Notef("%s: %s", name, table.Progress.Summary(l.sent))
		if _, err := fmt.Fprintln(os.Stdout, name); err != nil {
			reporter.Error(fmt.Errorf("%s is loaded, but its name was not printed: %w", name, err))
		}
		return nil
	})
	if errors.Is(err, stream.ErrNoTable) && f.AfterStale.AfterStale {
		return nil
	}
	return err
}

var errUnnamed = fault.Hint(errors.New("the stream does not name its table"), "give --table schema.table")

// load is the work on one table.
type load struct {
	*session
	options   flags.Load
	overrides overrides
	table     *stream.Table

	name, staging tablename.Name
	old           *existing // nil for a new table
	layout

	rows, sent int64    // sent is in bytes
	notes      []string // held back until they are true
}

func (l *load) run(ctx context.Context) error {
	err := l.transact(ctx)
	if err != nil {
		l.abandon(ctx, l.options.Jobs > 1)
		return l.explain(err)
	}
	for _, note := range l.notes {
		l.reporter.Notef("%s: %s", l.name, note)
	}
	return nil
}

func (l *load) transact(ctx context.Context) (err error) {
	defer fault.Recover(&err, "malformed Arrow data")
	if err := l.begin(ctx); err != nil {
		return err
	}
	if l.old, err = inspect(ctx, l.conn, l.name); err != nil {
		return err
	}
	if err := l.chooseLayout(ctx); err != nil {
		return err
	}
	switch {
	case l.old != nil && l.options.Append:
		err = l.append(ctx)
	case l.old != nil && l.old.inPlace != "":
		err = l.refill(ctx)
	default:
		err = l.swap(ctx)
	}
	if err != nil {
		return err
	}
	if err := l.grantTable(ctx); err != nil {
		return err
	}
	// A signal must not leave it unknown whether the commit went through.
	if err = pgsql.Exec(context.WithoutCancel(ctx), l.conn, "COMMIT"); err != nil && l.conn.IsClosed() {
		return fault.Hint(fmt.Errorf("the connection broke during the commit: %w", err), "the table is either the old one or the whole new one")
	}
	return err
}

// begin starts the transaction, and waits for any other run on the same table.
func (l *load) begin(ctx context.Context) error {
	if err := pgsql.Exec(ctx, l.conn, begin); err != nil {
		return err
	}
	locked, err := value(ctx, l.conn, "SELECT pg_try_advisory_xact_lock($1)", lockKey(l.name))
	if err != nil || locked == "t" {
		return err
	}
	l.reporter.Notef("%s: waiting for another run that is loading it", l.name)
	_, err = value(ctx, l.conn, "SELECT pg_advisory_xact_lock($1)", lockKey(l.name))
	return err
}

// checkNotEmptied keeps a slip from replacing rows with none.
func (l *load) checkNotEmptied(ctx context.Context) error {
	if l.rows > 0 || l.old == nil || l.options.AllowEmpty {
		return nil
	}
	hasRows, err := value(ctx, l.conn, "SELECT EXISTS (SELECT FROM "+l.name.SQL()+")")
	if hasRows == "t" {
		return fault.Hint(fmt.Errorf("zero rows would replace %s, which has rows", l.name), "if that is meant, give --allow-empty")
	}
	return err
}
