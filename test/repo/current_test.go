package repo_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/rig"
)

// verdict runs an update of one table, which must say this and count it so.
func verdict(t *testing.T, box *rig.Sandbox, script, outcome string, messages ...string) {
	t.Helper()
	result := box.OK(script)
	check.Contains(t, result.Stderr, append(messages, ": "+outcome+": ")...)
	check.Is(t, script+" changed a copy", result.Stdout != "", outcome == "stale")
}

// sees makes each change in turn. An update must refresh the copy once for it, and no more.
func sees(t *testing.T, box *rig.Sandbox, script string, changes ...string) {
	t.Helper()
	box.OK(script)
	verdict(t, box, script, "current")
	for _, change := range changes {
		t.Log(change)
		box.DB.Exec(t, change)
		verdict(t, box, script, "stale")
		verdict(t, box, script, "current")
	}
}

// ignores makes changes after which the copy must still be current.
func ignores(t *testing.T, box *rig.Sandbox, script string, changes ...string) {
	t.Helper()
	for _, change := range changes {
		t.Log(change)
		box.DB.Exec(t, change)
		verdict(t, box, script, "current")
	}
}

func TestACopyOfAnotherSourceIsStaleAndIsArchived(t *testing.T) {
	box, wrds := mirroring(t)
	file := box.Data("crsp/dsi.parquet")
	box.OK(`wrds-update-pg crsp.dsi --where 'totcnt <= 4010'; pg-update-pq crsp.dsi`)
	verdict(t, box, "wrds-update-pq crsp.dsi", "stale", "the copy is from localhost:", "archived the old file")
	check.Equal(t, rows(t, file)+" "+rows(t, box.Data("crsp/archive/dsi_20250208T070000Z.parquet")), "20 10")

	// The mirror keeps its stamp, but its rows are now others.
	box.OK("pg-update-pq crsp.dsi; wrds-update-pg crsp.dsi")
	verdict(t, box, "pg-update-pq crsp.dsi", "stale")
	check.Equal(t, rows(t, file), "20")
	verdict(t, box, "db-to-pg --src "+box.DB.URI()+" crsp.dsi --dst-schema other >/dev/null; wrds-update-pg crsp.dsi --dst-schema other --replace", "stale", "the copy is from localhost:")
	check.Is(t, "failed logins", wrds.Failures(), 0)
}

func TestAnotherDatabaseOrServerIsAnotherSource(t *testing.T) {
	a, b := withPrices(t), withPrices(t)
	b.DB.Exec(t, "DELETE FROM s.prices WHERE id > 7")
	a.OK("db-to-pq s.prices")
	verdict(t, a, "pg-update-pq s.prices --host localhost", "current")
	verdict(t, a, "pg-update-pq s.prices -d "+b.DB.Name, "stale", "the copy is from")
	a.OK("db-to-pq s.prices")
	holds(t, a, "s/prices.parquet", "s/archive/prices_20250208T070000Z.parquet", "s/archive/prices_20250208T070000Z_2.parquet")

	// A tunnel's port may lead to another server tomorrow.
	elsewhere := rig.On(t, pgtest.New(t, pgtest.Options{}).NewDatabase(t))
	elsewhere.DB.Exec(t, "CREATE SCHEMA s; CREATE TABLE s.prices (id int, price numeric(8,2)); COMMENT ON TABLE s.prices IS 'Prices (Updated 2025-02-08)'")
	a.WriteFile("plan.sql", elsewhere.OK("pgplan s.prices").Stdout)
	result := a.OK(`sed "s|^-- source: .*|$(pgplan s.prices | grep '^-- source')|" plan.sql | pqmeta stale --dry-run`)
	check.Contains(t, result.Stderr, "stale: the copy is from another server")
}

func TestDefinitionsAndStampsAreSeen(t *testing.T) {
	box := withPrices(t)
	box.DB.Exec(t, `CREATE TYPE s.side AS ENUM ('bid'); CREATE FUNCTION s.inner(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
		CREATE FUNCTION s.outer(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN s.inner($1); END';
		CREATE VIEW s.v AS SELECT s.outer(id) AS id FROM s.prices; COMMENT ON VIEW s.v IS 'Updated 2026-01-01'`)
	sees(t, box, "pg-update-pq s.prices",
		"ALTER TABLE s.prices ADD side s.side DEFAULT 'bid'",
		"ALTER TYPE s.side RENAME VALUE 'bid' TO 'buy'",
		"ALTER TABLE s.prices DROP side, ADD side s.side",
		"ALTER TABLE s.prices ALTER price TYPE numeric(9,3)",
		"ALTER TABLE s.prices RENAME price TO close",
		"COMMENT ON TABLE s.prices IS 'Prices (Updated 2062-02-08)'",
		"COMMENT ON TABLE s.prices IS 'Prices (Updated 2026-02-08)'",
		"COMMENT ON TABLE s.prices IS 'Prices (Updated 2026-02-08 15:00)'",
		"COMMENT ON TABLE s.prices IS 'Prices (Updated 2026-02-08 14:00)'")
	ignores(t, box, "pg-update-pq s.prices",
		"COMMENT ON TABLE s.prices IS 'Closing prices (Updated 2026-02-08 14:00)'", "CREATE INDEX ON s.prices (id)", "VACUUM FULL s.prices")
	sees(t, box, "pg-update-pq s.v",
		"CREATE OR REPLACE VIEW s.v AS SELECT s.outer(id) AS id FROM s.prices WHERE id > 3",
		"COMMENT ON TABLE s.prices IS 'Prices (Updated 2025-01-01)'",
		"CREATE OR REPLACE FUNCTION s.inner(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT -$1'")
	check.Equal(t, duck.Value(t, "SELECT max(id) FROM "+duck.File(box.Data("s/v.parquet"))), "-4")

	box.DB.Exec(t, "COMMENT ON VIEW s.v IS 'Updated 2026-02-02'")
	verdict(t, box, "pqmeta set s.v 'Updated 2026-02-02'; pg-update-pq s.v", "current")
	sees(t, box, `pg-update-pq s.prices --as s.day --where "now() > '2000-01-01'" --last-modified 'Updated 2026-01-01'`)
}

func TestAQueryOverStampedTablesHasTheirFreshness(t *testing.T) {
	box, wrds := signedIn(t)
	box.DB = wrds.DB
	box.WriteFile("tables.txt", `--query 'SELECT * FROM crsp.dsi JOIN ff.factors_daily USING (date) ORDER BY 1' --as my.joined
--query 'SELECT date FROM crsp.dsi UNION SELECT date FROM crsp.dsf' --as my.days
crsp.dsf --where 'date IN (SELECT date FROM ff.factors_daily)'`)
	all := []string{"my/joined.parquet", "my/days.parquet", "crsp/dsf.parquet"}
	step(t, box, "wrds-update-pq --list tables.txt", all)
	step(t, box, "wrds-update-pq --list tables.txt", nil, "3 current, 0 unchecked")
	check.Is(t, "logins", wrds.Logins(), 3)
	check.Contains(t, box.OK("pqmeta get my.joined").Stdout, "(Updated 2026-03-13)")

	wrds.Republish(t, "crsp.dsi", "(Updated 2025-03-01)") // still not the newest
	step(t, box, "wrds-update-pq --list tables.txt", all[:2], "1 current")
	wrds.Republish(t, "ff.factors_daily", "(Updated 2026-04-01)")
	step(t, box, "wrds-update-pq --list tables.txt", []string{all[0], all[2]}, "1 current")
	holds(t, box, all...)

	sees(t, box, "wrds-update-pq --query 'SELECT * FROM crsp.dsf JOIN crsp.stocknames USING (permno)' --as my.named",
		"UPDATE crsp_a_stock.stocknames SET comnam = 'X' WHERE permno = 10001")
	check.Equal(t, box.OK("pqmeta get my.named").Stdout, "")

	// WRDS makes a table anew, and says that nothing has changed.
	box.OK("wrds-update-pq ff.factors_daily")
	ignores(t, box, "wrds-update-pq ff.factors_daily", `CREATE TEMP TABLE old AS TABLE ff_all.factors_daily; DROP TABLE ff_all.factors_daily CASCADE;
		DELETE FROM stand_in.products WHERE view = 'ff.factors_daily'; CALL stand_in.publish('ff', 'ff_all', 'factors_daily', 'TABLE old', '(Updated 2026-04-01)')`)
}

func TestATableWithoutAStampIsJudgedByItsRows(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TABLE t AS SELECT n, 'a' AS v FROM generate_series(1, 50) n; CREATE TABLE twin AS SELECT n, 'b' AS v FROM generate_series(1, 50) n;
		CREATE TABLE p (n int) PARTITION BY LIST (n); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1, 2); CREATE TABLE p3 AS SELECT 3 AS n; INSERT INTO p VALUES (1);
		CREATE VIEW v AS SELECT count(*) FROM t; CREATE MATERIALIZED VIEW m AS TABLE t`)
	verdict(t, box, "db-to-pq public.t >/dev/null; pg-update-pq public.t", "current")
	sees(t, box, "pg-update-pq public.t",
		"ALTER TABLE t RENAME TO x; ALTER TABLE twin RENAME TO t; ALTER TABLE x RENAME TO twin",
		"INSERT INTO t VALUES (51, 'a')", "UPDATE t SET v = 'c' WHERE n = 7", "DELETE FROM t WHERE n = 8",
		"DELETE FROM t WHERE n = 9; INSERT INTO t VALUES (9, 'd')",
		"TRUNCATE t; INSERT INTO t SELECT n, 'e' FROM generate_series(1, 50) n")
	ignores(t, box, "pg-update-pq public.t",
		"BEGIN; DELETE FROM t; ROLLBACK", "SELECT FROM t FOR UPDATE", "VACUUM FREEZE t", "VACUUM FULL t", "ANALYZE t", "UPDATE twin SET v = 'z'")
	holds(t, box, "public/t.parquet")

	writer := box.DB.Conn(t)
	_, err := writer.Exec(t.Context(), "BEGIN; UPDATE t SET v = 'late' WHERE n = 1")
	check.Must(t, err)
	sees(t, box, "pg-update-pq public.t", "UPDATE t SET v = 'early' WHERE n = 2")
	_, err = writer.Exec(t.Context(), "COMMIT")
	check.Must(t, err)
	verdict(t, box, "pg-update-pq public.t", "stale", "the source's rows have changed")

	sees(t, box, "pg-update-pq public.p", "UPDATE p SET n = 2", "ALTER TABLE p ATTACH PARTITION p3 FOR VALUES IN (3)", "ALTER TABLE p DETACH PARTITION p1")
	sees(t, box, "pg-update-pq public.v", "DELETE FROM twin WHERE n = 1")
	sees(t, box, "pg-update-pq public.m", "REFRESH MATERIALIZED VIEW m")
	ignores(t, box, "pg-update-pq public.m", "DELETE FROM twin WHERE n = 2")
	box.DB.Exec(t, "COMMENT ON VIEW v IS 'Updated 2026-01-01'")
	sees(t, box, "pg-update-pq public.v", "DELETE FROM twin WHERE n = 3")
}

func TestARowThatComesAndGoesDuringARefreshIsSeen(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, "CREATE TABLE t AS SELECT 1 AS n")
	box.OK("pgplan public.t > plan.sql")
	box.DB.Exec(t, "INSERT INTO t VALUES (2)")
	box.OK("pgarrow < plan.sql | arrowpq")
	box.DB.Exec(t, "DELETE FROM t WHERE n = 2")
	verdict(t, box, "pg-update-pq public.t", "stale")
	check.Equal(t, rows(t, box.Data("public/t.parquet")), "1")
}

func TestRandomChangesLeaveNoStaleCopy(t *testing.T) {
	box, random := rig.New(t), rand.New(rand.NewPCG(11, 1))
	box.DB.Exec(t, "CREATE TABLE t AS SELECT n, 0 AS v FROM generate_series(1, 12) n")
	statements := []string{
		"INSERT INTO t VALUES (%d, 1)", "DELETE FROM t WHERE n = %d", "UPDATE t SET v = v + 1 WHERE n = %d",
		"SAVEPOINT s; UPDATE t SET v = -1 WHERE n > %d; ROLLBACK TO s", "SAVEPOINT s; UPDATE t SET v = v * 2 WHERE n < %d; RELEASE s",
	}
	const content = "SELECT string_agg(n || ':' || v, ' ' ORDER BY n, v) FROM "
	for range 25 {
		changes := []string{"BEGIN"}
		for range random.IntN(3) {
			changes = append(changes, fmt.Sprintf(statements[random.IntN(len(statements))], random.IntN(16)))
		}
		box.DB.Exec(t, strings.Join(append(changes, "COMMIT"), "; "))
		if random.IntN(3) == 0 {
			box.DB.Exec(t, []string{"VACUUM t", "VACUUM FULL t"}[random.IntN(2)])
		}
		box.OK("pg-update-pq public.t")
		check.Equal(t, duck.Value(t, content+duck.File(box.Data("public/t.parquet"))), box.DB.Value(t, content+"t"))
	}
}

// asReader gives the sandbox a role of its own, which may read these relations.
func asReader(t *testing.T, box *rig.Sandbox, grants ...string) {
	role := "reader_" + box.DB.Name
	box.DB.Exec(t, "CREATE ROLE "+role+" LOGIN")
	for _, grant := range grants {
		box.DB.Exec(t, "GRANT "+grant+" TO "+role)
	}
	box.Setenv("PGUSER=" + role)
}

func TestWhatCannotBeSummedIsJudgedByItsValues(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TABLE t AS SELECT n, 0 AS v, 0 AS secret FROM generate_series(1, 9) n; CREATE VIEW v AS SELECT n, v FROM t;
		CREATE TABLE own AS SELECT n FROM generate_series(1, 9) n; COMMENT ON TABLE own IS 'Updated 2026-01-01';
		ALTER TABLE own ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON own USING (n < 4);
		CREATE TABLE big AS SELECT n FROM generate_series(1, 300000) n`)
	asReader(t, box, "SELECT ON v, own, big", "SELECT (n, v) ON t")
	sees(t, box, "pg-update-pq public.v", "UPDATE t SET v = NULL WHERE n = 1")
	ignores(t, box, "pg-update-pq public.v", "UPDATE t SET secret = 1")
	sees(t, box, "pg-update-pq public.t --drop secret", "UPDATE t SET v = 2 WHERE n = 2")

	box.Fails(1, "pg-update-pq public.own --dry-run", "row-level security", "--visible-rows")
	sees(t, box, "pg-update-pq public.own --visible-rows", "ALTER POLICY few ON own USING (n < 6)")
	verdict(t, box, "pg-update-pq public.own --visible-rows -U postgres", "stale", "archived the old file")

	check.Contains(t, box.OK("pgplan public.big --limit 5").Stdout, "-- watch: (result)")
	sees(t, box, "pg-update-pq public.big --limit 5", "DELETE FROM big WHERE n = 2")
}

func TestUncheckedSaysWhyEvenWhenQuiet(t *testing.T) {
	box := withPrices(t)
	box.DB.Exec(t, `CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
		CREATE FOREIGN TABLE s.far (n int) SERVER files OPTIONS (filename '/dev/null');
		CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler; CREATE TABLE s.odd (n int) USING other;
		CREATE VIEW s.dice AS SELECT random(); CREATE VIEW s.tables AS SELECT relname FROM pg_class; CREATE SEQUENCE s.counter;
		CREATE FUNCTION s.total() RETURNS numeric STABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT sum(price) FROM s.prices); END'`)
	for source, why := range map[string]string{
		"s.far": "s.far is a foreign table", "s.odd": "storage method (other)", "s.dice": "calls random", "s.tables": "pg_catalog.pg_class is one of the server's own",
		"--query 'SELECT s.total()'": "calls total", "--query 'SELECT last_value FROM s.counter'": "s.counter is not a table",
		"s.prices --where \"current_date > '2000-01-01'\"": "may read the clock", "--query 'SELECT id FROM s.prices TABLESAMPLE bernoulli (100)'": "calls bernoulli",
	} {
		script := "pg-update-pq -q --allow-empty --as s.copy " + source
		check.Equal(t, box.OK(script).Stdout, paths(box, "s/copy.parquet"))
		verdict(t, box, script, "unchecked", why)
	}
	box.DB.Exec(t, "COMMENT ON FOREIGN TABLE s.far IS 'Updated 2026-01-01'")
	sees(t, box, "pg-update-pq s.far")
	sees(t, box, `pg-update-pq --as s.steady --query "SELECT to_char(date_trunc('month', date '2020-01-01' + id), 'YYYY'), price::numeric(9,1) FROM s.prices"`)
}

func TestALargeTableWithoutAStampIsNotScannedOnWRDS(t *testing.T) {
	box, wrds := signedIn(t)
	box.DB = wrds.DB
	sees(t, box, "wrds-update-pq crsp.stocknames", "DELETE FROM crsp_a_stock.stocknames WHERE permno = 10001")
	check.Is(t, "logins for two refreshes and two checks", wrds.Logins(), 6)
	wrds.DB.Exec(t, `UPDATE pg_class SET relpages = 200000, reltuples = 1e12 WHERE oid = 'crsp_a_stock.stocknames'::regclass`)
	verdict(t, box, "wrds-update-pq crsp.stocknames -q", "unchecked", "too large to check on WRDS")
}

func TestMaxAgeCountsFromTheStartOfTheRun(t *testing.T) {
	box := withPrices(t)
	box.OK("(sleep 1; pgplan s.prices) | pgarrow | arrowpq")
	recorded := duck.Metadata(t, box.Data("s/prices.parquet"))
	started, err := time.Parse(time.RFC3339, recorded["pqpipe.started"])
	check.Must(t, err)
	fetched, err := time.Parse(time.RFC3339, recorded["pqpipe.fetched"])
	check.Must(t, err)
	check.Is(t, "the run started before the table", started.Before(fetched), true)
	verdict(t, box, "pg-update-pq s.prices --max-age 1h", "current")
	verdict(t, box, "pg-update-pq s.prices --max-age 0.001s", "stale", "past --max-age")
}

func TestTablesTiedByKeysAreRefreshedTogether(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TABLE a_orders (id int PRIMARY KEY); CREATE TABLE b_notes (n int); CREATE TABLE c_lines (id int REFERENCES a_orders, price numeric(4,1));
		INSERT INTO a_orders VALUES (1); INSERT INTO c_lines VALUES (1, 1); INSERT INTO b_notes VALUES (1)`)
	tied, all := []string{"public/a_orders.parquet", "public/c_lines.parquet"}, "pg-update-pq -n public"
	step(t, box, all, append(tied, "public/b_notes.parquet"))
	box.DB.Exec(t, "INSERT INTO c_lines VALUES (1, 2)")
	step(t, box, all, tied, "a_orders: stale: it is refreshed together with public.c_lines", "1 current")
	box.DB.Exec(t, "INSERT INTO b_notes VALUES (2)")
	step(t, box, all+" --one-snapshot", []string{tied[0], "public/b_notes.parquet", tied[1]})

	box.DB.Exec(t, "INSERT INTO a_orders VALUES (2); INSERT INTO c_lines VALUES (2, 'NaN')")
	box.Fails(1, all, "0 updated, 1 current, 0 unchecked, 2 failed")
	box.Fails(1, "printf 'public.a_orders\\npublic.c_lines --columns nope' | pg-update-pq -", "read together with public.c_lines", "2 failed")
	check.Equal(t, rows(t, box.Data(tied[0])), "1")

	asReader(t, box, "SELECT ON a_orders, b_notes")
	box.Fails(1, all, "permission denied", "1 updated, 1 current, 0 unchecked, 1 failed")
}
