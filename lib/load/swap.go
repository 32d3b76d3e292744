package load

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/sqltext"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

var (
	//go:embed sql/rebuild.sql
	rebuildSQL string
	//go:embed sql/foreign_keys.sql
	foreignKeysSQL string
)

// swap builds a whole new table beside the old one, and gives it the name.
// Readers wait only for that last step.
func (l *load) swap(ctx context.Context) error {
	if err := l.fill(ctx); err != nil {
		return err
	}
	if l.old == nil {
		return execute(ctx, l.conn, slices.Concat(l.analyze(l.staging), []string{rename(l.staging, l.name)}, l.comments())...)
	}
	if err := l.checkNotEmptied(ctx); err != nil {
		return err
	}
	built, err := l.steps(ctx, true)
	if err != nil {
		return err
	}
	if err := execute(ctx, l.conn, slices.Concat(built["build"], l.analyze(l.staging))...); err != nil {
		return blame(err, "the new rows do not suit the indexes and constraints of "+l.name.String())
	}
	return l.whenFree(ctx, func() error { return l.takePlace(ctx, built) })
}

func (l *load) fill(ctx context.Context) error {
	count, err := l.safeJobs(ctx)
	if err != nil {
		return err
	}
	jobs, err := l.jobs(ctx, count)
	if err != nil {
		return err
	}
	if count > 1 && len(jobs) > 1 {
		if err := l.fillInParallel(ctx, jobs); err != nil {
			return err
		}
		return l.sumRows(ctx, l.staging, false)
	}
	if err := l.createStaging(ctx, l.conn); err != nil {
		return err
	}
	if err := l.prepareRoles(ctx); err != nil {
		return err
	}
	if err := l.copyRows(ctx, []*pgconn.PgConn{l.conn}, l.staging, true); err != nil {
		return err
	}
	return l.sumRows(ctx, l.staging, true)
}

func (l *load) takePlace(ctx context.Context, built map[string][]string) error {
	// Readers lock a view before its table, so this order avoids deadlocks.
	if err := execute(ctx, l.conn, slices.Concat(built["lock"], []string{"LOCK TABLE " + l.name.SQL()})...); err != nil {
		return err
	}
	if err := l.checkUnchanged(ctx); err != nil {
		return err
	}
	steps, err := l.steps(ctx, true)
	if err != nil {
		return err
	}
	if !slices.Equal(steps["build"], built["build"]) {
		return l.changedMeanwhile()
	}
	retired := tablename.Name{Schema: l.name.Schema, Table: l.staging.Table + "_old"}
	err = execute(ctx, l.conn, slices.Concat(
		steps["unlink"], []string{rename(l.name, retired), rename(l.staging, l.name)}, steps["views"],
		[]string{"DROP TABLE " + retired.SQL() + " RESTRICT"}, steps["restore"], steps["link"], l.comments(), steps["grant"])...)
	return blame(err, "what depends on "+l.name.String()+" cannot be kept")
}

func rename(from, to tablename.Name) string {
	return "ALTER TABLE " + from.SQL() + " RENAME TO " + sqltext.Name(to.Table)
}

// steps returns, by step, the statements that the server wrote for setting
// foreign keys aside and, if rebuilding, for all else that the table has.
func (l *load) steps(ctx context.Context, rebuilding bool) (map[string][]string, error) {
	queries := []pgsql.Statement{{SQL: foreignKeysSQL, Params: []string{l.old.oid, strconv.FormatBool(rebuilding)}}}
	if rebuilding {
		queries = append(queries, pgsql.Statement{SQL: rebuildSQL, Params: []string{l.old.oid, l.staging.Table}})
	}
	results, err := l.look(ctx, queries...)
	steps := map[string][]string{}
	for _, row := range slices.Concat(results...) {
		steps[row[0]] = append(steps[row[0]], row[1])
	}
	return steps, err
}

// checkUnchanged looks at the table again, now that it is locked.
func (l *load) checkUnchanged(ctx context.Context) error {
	now, err := l.inspect(ctx)
	if err != nil {
		return err
	}
	if !l.old.sameAs(now) || slices.ContainsFunc(l.dropped, func(name string) bool { return now.column(name).user != "" }) {
		return l.changedMeanwhile()
	}
	l.old = now
	return nil
}

func (l *load) changedMeanwhile() error {
	return fault.Hint(fmt.Errorf("another session altered %s during the load", l.name), "load it again")
}
