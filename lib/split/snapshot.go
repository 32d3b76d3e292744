package split

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/sqltext"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// rangeScansOnly leaves the planner no other way to read a range, so its rows
// come in page order whatever indexes there are.
const rangeScansOnly = `SET LOCAL lock_timeout = 0; SET LOCAL enable_tidscan = on; SET LOCAL enable_seqscan = off;
SET LOCAL enable_indexscan = off; SET LOCAL enable_indexonlyscan = off; SET LOCAL enable_bitmapscan = off`

// Lead starts a transaction on conn, with the given SET LOCAL statements, and
// returns its snapshot for others to Join. Call it while the transaction that
// ran Analyze still holds its locks: no table can then be rewritten between
// the snapshot and the reading.
func (t *Table) Lead(ctx context.Context, conn *pgconn.PgConn, settings string) (snapshot string, err error) {
	if err := t.begin(ctx, conn, settings); err != nil {
		return "", err
	}
	rows, err := pgsql.Query(ctx, conn, "SELECT pg_catalog.pg_export_snapshot()")
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}

// Join starts a transaction on conn that sees what the leader sees.
func (t *Table) Join(ctx context.Context, conn *pgconn.PgConn, snapshot, settings string) error {
	return t.begin(ctx, conn, "SET TRANSACTION SNAPSHOT "+sqltext.Text(snapshot)+"; "+settings)
}

func (t *Table) begin(ctx context.Context, conn *pgconn.PgConn, settings string) error {
	// Someone may be queueing for an exclusive lock behind our other connection.
	// Waiting behind them would be a deadlock that the server cannot see.
	waiting, stop := context.WithTimeout(ctx, pgsql.PoolPatience)
	defer stop()
	if _, err := pgsql.Begin(waiting, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "+settings+"; SET LOCAL lock_timeout = '1s'"); err != nil {
		return err
	}
	names, err := scanned(ctx, conn, t.sql, false)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(names, t.leaves, func(n tablename.Name, l leaf) bool { return n.Table == l.name.Table }) {
		return Refusal("its partitions have just changed")
	}
	return pgsql.Exec(ctx, conn, rangeScansOnly)
}
