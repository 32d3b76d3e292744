package transfer

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/rig"
)

// behindLock runs a script while a change is uncommitted, commits that once
// the script waits for it, and returns what the script said.
func behindLock(t *testing.T, box *rig.Sandbox, change, script string, args ...string) string {
	t.Helper()
	writer := box.DB.Conn(t)
	_, err := writer.Exec(t.Context(), "BEGIN; "+change)
	check.Must(t, err)
	var said strings.Builder
	run := box.Command(script, args...)
	run.Stderr = &said
	check.Must(t, run.Start())
	check.Eventually(t, "a wait for the lock", func() bool {
		return box.DB.Value(t, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") != "0"
	})
	_, err = writer.Exec(t.Context(), "COMMIT")
	check.Must(t, err)
	if err := run.Wait(); err != nil {
		t.Fatalf("%v: %s", err, &said)
	}
	return said.String()
}

// The snapshot is taken before the wait for the lock, and so before the change.
func TestAChangeBehindTheLockIsReadWhole(t *testing.T) {
	t.Parallel()
	const (
		rows        = " SELECT generate_series(1, 20000) AS n"
		newRows     = " SELECT generate_series(5, 30000) AS n"
		plain       = "CREATE TABLE t AS" + rows + "; CREATE TABLE spare (n int)"
		partitioned = "CREATE TABLE t (n int) PARTITION BY RANGE (n); CREATE TABLE rest PARTITION OF t DEFAULT;" +
			"CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (15000); CREATE TABLE spare (n int); INSERT INTO t" + rows
		view = "CREATE TABLE base AS" + rows + "; CREATE TABLE spare (n int); CREATE VIEW t AS TABLE base"
		fill = "; INSERT INTO spare" + newRows
	)
	for name, c := range map[string]struct{ before, change string }{
		"truncated":             {plain, "TRUNCATE t; INSERT INTO t" + newRows},
		"in a subtransaction":   {plain, "SAVEPOINT s; TRUNCATE t; RELEASE s; INSERT INTO t" + newRows},
		"rewritten":             {plain, "ALTER TABLE t ALTER n TYPE int8 USING n * 2"},
		"made anew":             {plain, "DROP TABLE t; CREATE TABLE t AS" + newRows},
		"swapped":               {plain, "ALTER TABLE t RENAME TO old" + fill + "; ALTER TABLE spare RENAME TO t"},
		"a column replaced":     {plain, "ALTER TABLE t ADD m int; UPDATE t SET m = -n; ALTER TABLE t DROP n; ALTER TABLE t RENAME m TO n"},
		"columns swapped":       {plain + "; ALTER TABLE t ADD m int", "UPDATE t SET m = -n; ALTER TABLE t RENAME n TO o; ALTER TABLE t RENAME m TO n"},
		"a new child":           {plain, "LOCK t; DELETE FROM t" + fill + "; ALTER TABLE spare INHERIT t"},
		"a partition truncated": {partitioned, "TRUNCATE low; INSERT INTO t" + newRows},
		"a partition merged":    {partitioned, "ALTER TABLE t DETACH PARTITION low; INSERT INTO t TABLE low"},
		"a partition attached":  {partitioned, "LOCK t; INSERT INTO spare VALUES (-7); ALTER TABLE t ATTACH PARTITION spare FOR VALUES FROM (-9) TO (0)"},
		"under a view":          {view, "TRUNCATE base; INSERT INTO base" + newRows},
		"a view redirected":     {view, "CREATE OR REPLACE VIEW t AS TABLE spare" + fill},
		"refreshed":             {"CREATE TABLE base AS" + rows + "; CREATE MATERIALIZED VIEW t AS TABLE base", "DELETE FROM base WHERE n < 9; REFRESH MATERIALIZED VIEW t"},
		"inside a function": {
			"CREATE TABLE base AS" + rows + "; CREATE FUNCTION f() RETURNS SETOF base LANGUAGE plpgsql AS 'BEGIN RETURN QUERY TABLE base; END'; CREATE VIEW t AS SELECT * FROM f()",
			"TRUNCATE base; INSERT INTO base" + newRows,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := rig.New(t)
			box.DB.Exec(t, c.before+"; ANALYZE")
			said := behindLock(t, box, c.change, "pgarrow --jobs 2 -c 'SELECT n FROM t' | arrowpq -o t.parquet")
			const summary = "SELECT count(*) || ' ' || sum(n) FROM "
			check.Equal(t, duck.Value(t, summary+duck.File(box.Path("t.parquet"))), box.DB.Value(t, summary+"t"))
			check.Is(t, "rows were sent twice", strings.Contains(said, "trying again"), name == "inside a function")
		})
	}
}

func TestAChangeThatIsNotCommittedCostsNoSnapshot(t *testing.T) {
	t.Parallel()
	box := rig.New(t)
	box.DB.Exec(t, "CREATE TABLE a AS SELECT 1 AS n; CREATE TABLE b AS TABLE a")
	_, err := box.DB.Conn(t).Exec(t.Context(), "BEGIN; GRANT SELECT ON a TO public")
	check.Must(t, err)
	box.DB.Exec(t, "BEGIN; TRUNCATE b; ROLLBACK")
	if said := box.OK(grouped("a b") + " | pgarrow -v | arrowpq").Stderr; strings.Contains(said, "new snapshot") {
		t.Error(said)
	}
}

// keepWriting repeats a transaction without a pause until the test ends. It
// returns a function that waits for two more commits.
func keepWriting(t *testing.T, db *pgtest.Database, transaction string) (awaitCommits func()) {
	conn := db.Conn(t)
	var commits atomic.Int64
	var writing sync.WaitGroup
	writing.Go(func() {
		for t.Context().Err() == nil {
			if _, err := conn.Exec(context.Background(), transaction); err != nil {
				t.Errorf("the writer: %v", err)
				return
			}
			commits.Add(1)
		}
	})
	t.Cleanup(writing.Wait)
	return func() {
		before := commits.Load()
		check.Eventually(t, "commits", func() bool { return commits.Load() > before+1 })
	}
}

func TestABusyWriterStarvesNoExport(t *testing.T) {
	t.Parallel()
	const refill = "TRUNCATE t; INSERT INTO t TABLE base; SELECT pg_sleep(0.02)"
	for name, c := range map[string]struct{ grants, writer, plans string }{
		"a table":          {"SELECT ON t", refill, "pgplan t"},
		"a group":          {"SELECT ON base, t", refill, grouped("base t")},
		"a hidden table":   {"SELECT ON base, v", refill, grouped("base v")},
		"a granted column": {"SELECT (n) ON t", refill, "pgplan --query 'SELECT n FROM t' --as public.t"},
		"a stored view":    {"SELECT ON m", "REFRESH MATERIALIZED VIEW m; SELECT pg_sleep(0.02)", "pgplan m"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := rig.New(t)
			role := "reader_" + box.DB.Name
			box.DB.Exec(t, `CREATE TABLE base AS SELECT generate_series(1, 100) AS n; CREATE TABLE t AS TABLE base;
				CREATE VIEW v AS TABLE t; CREATE MATERIALIZED VIEW m AS TABLE base; CREATE ROLE `+role+" LOGIN; GRANT "+c.grants+" TO "+role)
			box.OK(c.plans + " > plans")
			awaitCommits := keepWriting(t, box.DB, c.writer)
			for range 3 {
				awaitCommits()
				result := box.OK("pgarrow -U " + role + " < plans | arrowpq")
				for path := range strings.Lines(result.Stdout) {
					check.Equal(t, duck.Value(t, "SELECT count(*) FROM "+duck.File(strings.TrimSpace(path))), "100")
				}
				if result.Stdout == "" || strings.Contains(result.Stderr, "trying again") {
					t.Fatal(result)
				}
			}
		})
	}
}
