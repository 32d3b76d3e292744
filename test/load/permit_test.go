package load

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/relay"
	"github.com/pqpipe/pqpipe/test/rig"
)

// withSource returns a sandbox whose $SOURCE is another database, in which sql has run.
func withSource(t *testing.T, sql string) (source, box *rig.Sandbox) {
	source, box = rig.New(t), rig.New(t)
	source.DB.Exec(t, sql)
	box.Setenv("SOURCE=" + source.DB.URI())
	return source, box
}

const (
	hundredRows = "CREATE TABLE t AS SELECT i AS id, 'row' AS v FROM generate_series(1, 100) i;"
	mirror      = `db-to-pg --src "$SOURCE" `
	count       = "SELECT count(*) FROM t"
)

// foreignFile writes the rows of a query to a file that records nothing of them.
func foreignFile(t *testing.T, box *rig.Sandbox, path, query string) {
	t.Helper()
	box.OK(`mkdir -p "$(dirname "$1")"; pgarrow -c "$2" | LC_ALL=C sed 's/pqpipe\./foreig./g' | arrowpq -o "$1"`, path, query)
}

func TestAnUnrelatedTableIsNotReplaced(t *testing.T) {
	_, box := withSource(t, hundredRows+"CREATE TABLE u AS SELECT 1 AS id, 'x' AS v; COMMENT ON TABLE t IS 'Theirs (Updated 2026-01-07)'")
	box.DB.Exec(t, plainTable+"COMMENT ON TABLE t IS 'Ours, last updated 2020-01-01'")
	foreignFile(t, box, "t.parquet", "SELECT 1 AS other")
	box.OK(`db-to-pq -d "$SOURCE" public.t`)
	for _, script := range []string{
		"pq-to-pg ./t.parquet", "pq-to-pg public.t", "pq-update-pg public.t", "pq-update-pg public.t --force", "pq-update-pg public.t --dry-run",
		mirror + "public.t", mirror + "public.u --table t", mirror + "public.t -j 2", "pgarrow -c 'SELECT 1 AS id' | arrowpg --table t",
		`pgplan -d "$SOURCE" public.t | arrowpg stale`,
	} {
		changesNothing(t, box, script, "public.t has 2 rows", "--replace")
	}
	prints(t, box, "pq-update-pg public.t --replace", "public.t\n")
	expect(t, box, count, "100")
	changesNothing(t, box, mirror+"public.u --table t", "a copy of something else: [public.t]")
	box.DB.Exec(t, "DELETE FROM t")
	prints(t, box, mirror+"public.u --table t", "public.t\n")
}

func TestACopyOfTheSameThingIsReplaced(t *testing.T) {
	source, box := withSource(t, hundredRows)
	other, _ := withSource(t, hundredRows)
	box.OK(mirror + "public.t --limit 10; " + mirror + "public.t --limit 10; " + mirror + "public.t --limit 20; " + mirror + "public.t")
	for _, trial := range []string{"--limit 99", "--limit 500 --where 'id < 9'"} {
		changesNothing(t, box, mirror+"public.t "+trial, "this trial with --limit")
	}
	changesNothing(t, box, `db-to-pq -d "$SOURCE" public.t --limit 5 >&2; pq-update-pg public.t --dry-run`, "this trial with --limit")
	changesNothing(t, box, "db-to-pg --src "+other.DB.URI()+" public.t", "a copy of something else")
	box.OK(mirror + "public.t --limit 100; " + mirror + "public.t --where 'id <= 50' --drop v")
	box.DB.Exec(t, "UPDATE t SET id = 0")
	box.OK(`db-to-pq -d "$SOURCE" public.t; pq-update-pg public.t`)
	expect(t, box, "SELECT sum(id) FROM t", "5050")

	// Rows that no source has make it more than a copy.
	box.OK(mirror + "public.t --append")
	changesNothing(t, box, mirror+"public.t", "--replace")
	source.DB.Exec(t, "CREATE TABLE mine AS TABLE t")
	box.DB.Exec(t, "CREATE TABLE mine (id int PRIMARY KEY, v text)")
	box.OK(mirror + "public.mine; " + mirror + "public.mine")
	box.DB.Exec(t, "VACUUM FULL mine")
	box.OK(mirror + "public.mine")
	box.DB.Exec(t, "INSERT INTO mine VALUES (101, 'my own')")
	changesNothing(t, box, mirror+"public.mine", "its last load left it only 100")
}

func TestCopiesWithOnlyAStampOrAnOldRecord(t *testing.T) {
	_, box := withSource(t, hundredRows+"COMMENT ON TABLE t IS 'Daily Index (Updated 2026-01-07)'")
	foreignFile(t, box, "t.parquet", newRows)
	for setUp, c := range map[string]struct {
		script  string
		allowed bool
	}{
		"COMMENT ON TABLE t IS 'Daily Index (Updated 2025-01-07)'":                                           {mirror + "public.t", true},
		"COMMENT ON TABLE t IS 'Last modified: 01/17/2023 18:28:41'":                                         {mirror + "public.t", true},
		"COMMENT ON TABLE t IS 'Monthly Index (Updated 2025-01-07)'":                                         {mirror + "public.t", false},
		"COMMENT ON TABLE t IS 'Daily Index'":                                                                {mirror + "public.t", false},
		"COMMENT ON TABLE t IS 'Updated 2025-01-07'; ALTER TABLE t RENAME v TO salary":                       {mirror + "public.t", false},
		`COMMENT ON TYPE t IS '{"pqpipe.fetched":"2026-01-07T00:00:00Z"}'`:                                   {"pq-to-pg ./t.parquet", true},
		`COMMENT ON TYPE t IS '{"pqpipe.fetched":"2026-01-07T00:00:00Z"}'; ALTER TABLE t RENAME v TO salary`: {"pq-to-pg ./t.parquet", false},
	} {
		box.DB.Exec(t, "DROP TABLE IF EXISTS t;"+plainTable+setUp)
		if c.allowed {
			prints(t, box, c.script, "public.t\n")
		} else {
			changesNothing(t, box, c.script, "--replace")
		}
	}
}

func TestAForeignFileReplacesOnlyItsOwnTable(t *testing.T) {
	box := rig.New(t)
	foreignFile(t, box, "2025/sales.parquet", "SELECT 2025 AS year")
	foreignFile(t, box, "2026/sales.parquet", "SELECT 2026 AS year")
	for _, script := range []string{"pq-to-pg %s", "pq-to-pg %s --replace", "pqarrow %s | arrowpg"} {
		box.Fails(1, fmt.Sprintf(script, "2025/sales.parquet 2026/sales.parquet"), "just loaded from", "2025/sales.parquet")
		expect(t, box, "TABLE sales", "2025")
	}
	changesNothing(t, box, "pq-update-pg 2026/sales.parquet 2025/sales.parquet --replace", "also bound for public.sales")
	changesNothing(t, box, "pq-to-pg 2026/sales.parquet", "is a copy of", "2025/sales.parquet")

	foreignFile(t, box, "2025/sales.parquet", "SELECT 1 AS year, 2 AS more")
	prints(t, box, "cd 2025; pq-to-pg ./sales.parquet ../2025/sales.parquet", "public.sales\n")
	prints(t, box, "pqarrow 2025/sales.parquet | arrowpg", "public.sales\n")
	box.OK("pq-to-pg 2025/sales.parquet 2025/sales.parquet --append")
	expect(t, box, "SELECT count(*) FROM sales", "3")

	foreignFile(t, box, "2027/sales.parquet", "SELECT 2027 AS year")
	box.OK("pq-to-pg 2025/*.parquet --table t; pq-to-pg 202[56]/*.parquet --table t; pq-update-pg 202[67]/*.parquet --table t")
	expect(t, box, "SELECT sum(year) FROM t", "4053")
	changesNothing(t, box, "pq-to-pg 2027/sales.parquet --table t", "is a copy of")
}

func TestAStreamThatLostItsSealIsNoCopy(t *testing.T) {
	_, box := withSource(t, hundredRows)
	box.OK(mirror + "public.t")
	changesNothing(t, box, `pgplan -d "$SOURCE" public.t | pgarrow -d "$SOURCE" | LC_ALL=C sed 's/rowrow/ROWrow/' | arrowpg`, "another program", "--replace")
}

func TestTheOriginIsNeverReplaced(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, hundredRows+`COMMENT ON TABLE t IS 'Updated 2026-01-07'; CREATE VIEW v AS TABLE t;
		CREATE TABLE whole (id int) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF whole DEFAULT; INSERT INTO whole VALUES (1)`)
	box.Setenv("SOURCE=" + box.DB.URI())
	box.OK("db-to-pq public.t")
	box.DB.Exec(t, "INSERT INTO t VALUES (101, 'since'); COMMENT ON TABLE t IS 'Updated 2026-01-08'")
	for _, script := range []string{
		mirror + "public.t --limit 10", mirror + "public.t --limit 10 --replace", mirror + "public.v --table t --replace",
		mirror + "public.whole --table part --replace", mirror + "public.part --table whole --replace",
		"db-to-pg --src " + strings.Replace(box.DB.URI(), "127.0.0.1", "localhost", 1) + " t --replace",
		"pgarrow -c 'SELECT * FROM t WHERE id < 5' | arrowpg --table t --replace",
		"pq-to-pg public.t", "pq-update-pg public.t --force --replace",
	} {
		changesNothing(t, box, script, "is the table that these rows came from")
	}

	// The way to the server does not matter.
	tunnel, err := relay.Start(box.DB.Server.Port, relay.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer tunnel.Close()
	changesNothing(t, box, fmt.Sprintf("db-to-pg --src port=%d public.t --replace", tunnel.Port), "is the table that these rows came from")

	prints(t, box, mirror+"public.t --table copy; pq-to-pg public.t --replace", "public.copy\npublic.t\n")
	expect(t, box, count, "100")
	changesNothing(t, box, "pq-to-pg public.t", "is the table that these rows came from")
}
