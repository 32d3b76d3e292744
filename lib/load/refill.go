package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/sqltext"
)

// refill keeps the table itself, and so all that hangs on it. It deletes the old
// rows because TRUNCATE would block readers and empty the table for older snapshots.
func (l *load) refill(ctx context.Context) error {
	l.notes = append(l.notes, "replaced row by row, which is slower, since "+l.old.inPlace)
	if err := l.prepareRoles(ctx); err != nil {
		return err
	}
	if err := l.fillTemporary(ctx); err != nil {
		return err
	}
	if err := l.checkNotEmptied(ctx); err != nil {
		return err
	}
	return l.whenFree(ctx, func() error { return l.replaceRows(ctx) })
}

func (l *load) replaceRows(ctx context.Context) error {
	table := l.name.SQL()
	if err := execute(ctx, l.conn, "LOCK TABLE "+table+" IN EXCLUSIVE MODE"); err != nil { // lets readers in
		return err
	}
	if err := l.checkUnchanged(ctx); err != nil {
		return err
	}
	steps, err := l.steps(ctx, false)
	if err != nil {
		return err
	}
	statements := steps["unlink"]
	for _, name := range l.dropped {
		statements = append(statements, "ALTER TABLE "+table+" DROP COLUMN "+sqltext.Name(name)+" RESTRICT")
	}
	for _, c := range l.fed {
		if c.old == nil {
			statements = append(statements, "ALTER TABLE "+table+" ADD COLUMN "+c.declaration())
		}
	}
	if err := execute(ctx, l.conn, append(statements, "DELETE FROM "+table)...); err != nil {
		return err
	}
	if left, err := value(ctx, l.conn, "SELECT true FROM "+table+" LIMIT 1"); err != nil || left != "" {
		return cmp.Or(err, errors.New("a trigger or rule keeps old rows from being deleted"))
	}
	if err := l.insertStaged(ctx); err != nil {
		return err
	}
	if err := l.sumRows(ctx, l.name, false); err != nil {
		return err
	}
	// A table cannot be altered while checks of its rows are pending.
	return execute(ctx, l.conn, slices.Concat([]string{"SET CONSTRAINTS ALL IMMEDIATE"}, steps["link"], l.analyze(l.name), l.comments())...)
}

// append adds the rows to those that the table has.
func (l *load) append(ctx context.Context) error {
	err := l.prepareRoles(ctx)
	switch {
	case err != nil:
	case !l.old.rowSecurity && !slices.ContainsFunc(l.fed, isGenerated):
		// The lock keeps the types, for which the rows are encoded, from changing.
		if err = execute(ctx, l.conn, "LOCK TABLE "+l.name.SQL()+" IN ROW EXCLUSIVE MODE"); err == nil {
			err = l.checkUnchanged(ctx)
		}
		if err == nil {
			err = l.copyRows(ctx, []*pgconn.PgConn{l.conn}, l.name, false)
		}
	default: // COPY takes neither
		if err = l.fillTemporary(ctx); err == nil {
			err = execute(ctx, l.conn, "SET LOCAL row_security = on")
		}
		if err == nil {
			err = l.insertStaged(ctx)
		}
	}
	if err != nil {
		return err
	}
	return execute(ctx, l.conn, slices.Concat(l.analyze(l.name), l.comments())...)
}

func isGenerated(c column) bool { return c.old != nil && c.old.generated }

func (l *load) fillTemporary(ctx context.Context) error {
	l.staging.Schema = "pg_temp"
	var declarations []string
	for _, c := range l.fed {
		declarations = append(declarations, c.declaration())
	}
	if err := execute(ctx, l.conn, fmt.Sprintf("CREATE TABLE %s (%s) ON COMMIT DROP", l.staging.SQL(), strings.Join(declarations, ", "))); err != nil {
		return err
	}
	return l.copyRows(ctx, []*pgconn.PgConn{l.conn}, l.staging, false)
}

// insertStaged leaves generated columns to the server, and checks that it comes to the same values.
func (l *load) insertStaged(ctx context.Context) error {
	stored := slices.DeleteFunc(slices.Clone(l.fed), isGenerated)
	tag, err := l.conn.ExecParams(ctx, fmt.Sprintf("INSERT INTO %s %s OVERRIDING SYSTEM VALUE SELECT %s FROM %s",
		l.name.SQL(), listed(stored), names(stored), l.staging.SQL()), nil, nil, nil, nil).Close()
	if err := cmp.Or(pgsql.Explain(err), l.checkCount(tag.RowsAffected())); err != nil {
		return err
	}
	for _, c := range l.fed {
		if !isGenerated(c) {
			continue
		}
		differs, err := value(ctx, l.conn, fmt.Sprintf("SELECT EXISTS (SELECT %[1]s::text FROM %s EXCEPT ALL SELECT %[1]s::text FROM %[3]s)",
			sqltext.Name(c.name), l.staging.SQL(), l.name.SQL()))
		if err != nil || differs == "t" {
			return cmp.Or(err, fault.Hint(fmt.Errorf("column %q is generated, and the table computes other values than the new rows have", c.name),
				"leave the column out of the data"))
		}
	}
	return nil
}
