// Package load is arrowpg: it puts Arrow streams into PostgreSQL tables.
//
// One transaction makes all of a load visible, so a failure or a kill leaves the
// old table. It holds an advisory lock on the destination's name throughout, so
// two runs take turns. Rows arrive in a staging table, which then takes the old
// table's place (swap.go), or refills it if it cannot be rebuilt (refill.go).
package load

import (
	"context"
	"fmt"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/stream"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// load is one try at one table.
type load struct {
	*runner
	table *stream.Table

	name, staging tablename.Name
	old           *existing // nil for a new table
	layout

	prepared   string   // see look
	rows, sent int64    // sent is in bytes
	loaded     string   // see sumRows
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
	if l.old, err = l.inspect(ctx); err != nil {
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
	return l.commit(ctx)
}

// begin starts the transaction, and waits for any other run on the same table.
func (l *load) begin(ctx context.Context) error {
	transaction, err := pgsql.Begin(ctx, l.conn, begin)
	if err != nil {
		return err
	}
	l.latest = &trace{transaction, l.staging.SQL()}
	rows, err := pgsql.Query(ctx, l.conn, "SELECT pg_try_advisory_xact_lock($1), "+preparedSQL, lockKey(l.name))
	if err != nil {
		return err
	}
	if l.prepared = rows[0][1]; rows[0][0] == "t" {
		return nil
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
