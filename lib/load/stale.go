package load

import (
	"context"
	"errors"
	"os"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/fresh"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/plan"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/retry"
)

const commentsSQL = `SELECT obj_description(c.oid, 'pg_class'), obj_description(reltype, 'pg_type')
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 AND relname = $2 AND relkind IN ('r', 'p')`

// Stale passes on the plans on stdin whose table needs a refresh.
func Stale(ctx context.Context, server flags.Server, f flags.LoadStale, reporter *report.Reporter) error {
	naming, err := parseNaming(f.Destination)
	if err != nil {
		return fault.Usage(err)
	}
	in, err := cli.PipedStdin("plans", "pipe pgplan into it")
	if err != nil {
		return err
	}
	s, err := newSession(server, reporter)
	if err != nil {
		return err
	}
	return fresh.Filter(cli.WhileRead(ctx, os.Stdout), in, os.Stdout, reporter, f.Refresh, func(ctx context.Context, plans []plan.Plan) ([]fresh.Copy, error) {
		if f.Table != "" && len(plans) > 1 {
			return nil, errors.New("the input holds more than one plan, and --table takes exactly one")
		}
		var copies []fresh.Copy
		err := retry.Do(ctx, reporter, "checking the tables", func() (err error) {
			if err = s.connect(ctx); err == nil {
				copies, err = findCopies(ctx, s.conn, naming, plans)
				s.close() // before the plans are written, which can take hours
			}
			return err
		})
		return copies, err
	})
}

func findCopies(ctx context.Context, conn *pgconn.PgConn, naming naming, plans []plan.Plan) ([]fresh.Copy, error) {
	copies, queries := make([]fresh.Copy, len(plans)), make([]pgsql.Statement, len(plans))
	for i, p := range plans {
		name, err := naming.resolve(ctx, conn, p.Name)
		if retry.IsWorthwhile(err) {
			return nil, err
		}
		copies[i].Err, queries[i] = err, pgsql.Statement{SQL: commentsSQL, Params: []string{name.Schema, name.Table}}
	}
	results, err := pgsql.Batch(ctx, conn, queries...)
	for i, rows := range results {
		if len(rows) > 0 && copies[i].Err == nil {
			noted := parseRecord(rows[0][1])
			copies[i] = fresh.Copy{Exists: true, Stamp: rows[0][0], Recipe: noted.Recipe, Fetched: noted.Fetched}
		}
	}
	return copies, err
}
