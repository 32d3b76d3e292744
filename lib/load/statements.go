package load

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/pgsql"
)

// execute runs statements in one round trip, each as exactly one statement.
func execute(ctx context.Context, conn *pgconn.PgConn, statements ...string) error {
	batch := statementsOf(statements)
	if len(batch) == 0 {
		return nil
	}
	_, err := pgsql.Batch(ctx, conn, batch...)
	return err
}

// statementsOf leaves out the empty ones.
func statementsOf(texts []string) (batch []pgsql.Statement) {
	for _, sql := range texts {
		if sql != "" {
			batch = append(batch, pgsql.Statement{SQL: sql})
		}
	}
	return batch
}

// value returns the first value of a query, or "".
func value(ctx context.Context, conn *pgconn.PgConn, sql string, params ...string) (string, error) {
	rows, err := pgsql.Query(ctx, conn, sql, params...)
	if len(rows) == 0 {
		return "", err
	}
	return rows[0][0], err
}

// unlocked runs queries and gives up the locks that they took, which would
// otherwise stand in the way of other sessions until the load commits.
func unlocked(ctx context.Context, conn *pgconn.PgConn, queries ...pgsql.Statement) ([]pgsql.Rows, error) {
	results, err := pgsql.Batch(ctx, conn, slices.Concat([]pgsql.Statement{{SQL: "SAVEPOINT look"}}, queries,
		[]pgsql.Statement{{SQL: "ROLLBACK TO look"}, {SQL: "RELEASE look"}})...)
	return results[1:], err
}

// affected returns the number of rows that a statement wrote.
func affected(ctx context.Context, conn *pgconn.PgConn, sql string) (int64, error) {
	tag, err := conn.ExecParams(ctx, sql, nil, nil, nil, nil).Close()
	return tag.RowsAffected(), pgsql.Explain(err)
}
