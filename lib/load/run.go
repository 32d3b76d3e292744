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
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/resend"
	"github.com/pqpipe/pqpipe/lib/retry"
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
	r := &runner{session: s, options: f, naming: naming, overrides: overrides, sources: map[tablename.Name]tablename.Name{}}
	err = each(ctx, in, reporter, func(table *stream.Table) error { return r.persist(ctx, table) })
	if errors.Is(err, stream.ErrNoTable) && f.AfterStale.AfterStale {
		return nil
	}
	return err
}

// runner holds what the tables of one run share.
type runner struct {
	*session
	options   flags.Load
	naming    naming
	overrides overrides
	sources   map[tablename.Name]tablename.Name // of each table loaded
}

// persist tries a table for as long as that is worthwhile, and its rows can be had.
func (r *runner) persist(ctx context.Context, table *stream.Table) error {
	if table.Facts.Name.Table == "" && r.options.Table == "" {
		return fault.Hint(errors.New("the stream does not name its table"), "give --table schema.table")
	}
	source := resend.SourceOf(table)
	err := retry.Do(ctx, r.reporter, cmp.Or(table.Facts.Name.String(), r.options.Table), func() error {
		if table.Touched() {
			if err := r.connectToLoad(ctx); err != nil { // before the source is troubled
				return err
			}
			return source.Feed(ctx, r.reporter, func(again *stream.Table) error { return r.try(ctx, again) })
		}
		err := r.try(ctx, table)
		if !table.Touched() || !retry.IsWorthwhile(err) {
			return err
		}
		// A producer that fails in the rest sends the table again by itself, if at all.
		if end := table.Skip(); end != nil || source != nil {
			return cmp.Or(end, err)
		}
		return retry.If(false, fault.Hint(err, "a pipe cannot be read twice; the scripts, such as pq-to-pg, have the table sent again"))
	})
	if err != nil && r.conn == nil && r.server.IsOutOfReach() {
		return stream.Fatal(err)
	}
	return err
}

// try is one attempt at a table.
func (r *runner) try(ctx context.Context, table *stream.Table) error {
	if err := r.connectToLoad(ctx); err != nil {
		return err
	}
	name, err := r.naming.resolve(ctx, r.conn, table.Facts.Name)
	if err != nil {
		return err
	}
	if earlier, loaded := r.sources[name]; loaded && earlier != table.Facts.Name && !r.options.Append {
		return fault.Hint(fmt.Errorf("it would replace %s, which this run just loaded from %s", name, earlier), "give one of them another name")
	}
	l := &load{runner: r, table: table, name: name, staging: stagingFor(name)}
	if err := l.run(ctx); err != nil {
		return err
	}
	r.sources[name] = table.Facts.Name
	r.reporter.Count(table.Facts.Name.String(), report.Updated)
	r.reporter.Notef("%s: %s", name, table.Progress.Summary(l.sent))
	if _, err := fmt.Fprintln(os.Stdout, name); err != nil {
		r.reporter.Error(fmt.Errorf("%s is loaded, but its name was not printed: %w", name, err))
	}
	return nil
}
