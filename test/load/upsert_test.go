package load

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/rig"
)

const upsert = "--table t --upsert "

func TestUpsertRewritesOnlyWhatChanged(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TABLE t (id int PRIMARY KEY, n numeric, j json, mine text NOT NULL DEFAULT 'new', twice int GENERATED ALWAYS AS (2 * id) STORED);
		INSERT INTO t SELECT i, 1.0, CASE WHEN i > 1 THEN '{"a": 1}'::json END, 'kept' FROM generate_series(1, 5) i;
		COMMENT ON TABLE t IS 'Updated 2020-01-01'; CREATE TABLE was AS SELECT id, xmin::text AS version FROM t`)
	result := box.OK(send(upsert), `SELECT * FROM (VALUES (1, '1.0', NULL, 2), (2, '1.0', '{"a": 1}', 4), (3, '1.00', '{"a": 1}', 6), (4, '1.0', NULL, 8), (6, '6', NULL, 12))
		v("ID", n, j, twice)`)
	if !strings.Contains(result.Stderr, "1 row added, 2 rows updated, 2 rows unchanged") {
		t.Error(result)
	}
	expect(t, box, "SELECT id, n, j IS NULL, mine, version = t.xmin::text FROM t LEFT JOIN was USING (id) ORDER BY id",
		"1|1.0|t|kept|t;2|1.0|f|kept|t;3|1.00|f|kept|f;4|1.0|t|kept|f;5|1.0|f|kept|t;6|6|t|new|NULL")
	expect(t, box, "SELECT obj_description('t'::regclass, 'pg_class')", "NULL")

	box.DB.Exec(t, "ALTER TABLE t ALTER mine DROP DEFAULT")
	box.OK(send(upsert), "SELECT 5 AS id, 7 AS n")
	box.OK(send(upsert), "SELECT 5 AS id")
	box.OK(send(upsert), "SELECT 5 AS id LIMIT 0")
	expect(t, box, "SELECT n, mine FROM t WHERE id = 5", "7|kept")
}

func TestUpsertRefusals(t *testing.T) {
	const keyless = "CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'a'), (1, 'b');"
	const drops = `CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'; CREATE TRIGGER f BEFORE %s ON t FOR EACH ROW EXECUTE FUNCTION f()`
	for name, c := range map[string]struct{ sql, query, flags, message string }{
		"a new key twice":        {plainTable, "SELECT 9 AS id, i::text AS v FROM generate_series(1, 2) i", "", "(id)=(9) is repeated"},
		"an unchanged row twice": {plainTable, "SELECT 1 AS id, 'old' AS v FROM generate_series(1, 2)", "", "(id)=(1) is repeated"},
		"twice in a new table":   {"", "SELECT 1 AS id FROM generate_series(1, 2)", "--key id", "(id)=(1)"},
		"a NULL in the key":      {plainTable, "SELECT 1 AS id, NULL::text AS v", "--key id,v", "a NULL matches no row"},
		"no key":                 {keyless, newRows, "", "--key"},
		"no table and no key":    {"", newRows, "", "--key"},
		"a key that is missing":  {plainTable, "SELECT 'x' AS v", "", `lack column "id"`},
		"a key of several rows":  {keyless, newRows, "--key ID", "several rows of the table have the key (id)=(1)"},
		"a constraint":           {plainTable + "ALTER TABLE t ADD CHECK (id < 3)", newRows, "", "t_id_check"},
		"an update dropped":      {plainTable + fmt.Sprintf(drops, "UPDATE"), newRows, "", "updated 0 rows of 2"},
		"an insert dropped":      {plainTable + fmt.Sprintf(drops, "INSERT"), newRows, "", "added 0 of 1"},
		"another identity": {"CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, v text); INSERT INTO t (v) VALUES ('a')",
			"SELECT 7 AS id, 'a' AS v", "--key v", `"id" is generated`},
	} {
		t.Run(name, func(t *testing.T) {
			box := rig.New(t)
			box.DB.Exec(t, c.sql)
			refused(t, box, c.query, upsert+c.flags, c.message)
		})
	}
	box := rig.Offline(t)
	for _, flags := range []string{"--upsert --append", "--upsert --replace", "--key a", "--upsert --key a,,b"} {
		box.Fails(2, "arrowpg "+flags)
	}
}

func TestUpsertAsAnotherRoleAndAcrossPartitions(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, roles+partitioned+`GRANT SELECT, INSERT, UPDATE ON t TO guest; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id < 9)`)
	box.OK(send(upsert+"--key v -U guest"), "SELECT 5 AS id, 'old' AS v UNION SELECT 1, 'new'")
	expect(t, box, "SELECT tableoid::regclass, * FROM t ORDER BY id", "low|1|new;rest|5|old")
	refused(t, box, "SELECT 9 AS id, 'x' AS v", upsert+"-U guest", "row-level security")
}

func TestUpsertIntoATinyTableDoesNotScanItForEachRow(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'x'); ANALYZE t")
	box.OK(send(upsert), "SELECT i AS id, 'x' AS v FROM generate_series(1, 2000) i")
	await(t, box, "SELECT n_tup_ins = 2000 FROM pg_stat_user_tables WHERE relname = 't'")
	expect(t, box, "SELECT seq_scan < 20 FROM pg_stat_user_tables WHERE relname = 't'", "t")
}

// The server's own ON CONFLICT is the judge.
func TestUpsertsOfRandomRows(t *testing.T) {
	box, random := rig.New(t), rand.New(rand.NewPCG(12, 3))
	box.DB.Exec(t, `CREATE TABLE judge (a int, "B b" text, x float8, tags text[], PRIMARY KEY (a, "B b"))`)
	for range 8 {
		query := fmt.Sprintf(`SELECT i / 3 AS a, (i %% 3)::text AS "B b", (ARRAY[0, 'NaN', NULL]::float8[])[1 + i * %d %% 3] AS x,
			CASE WHEN i %% %d = 0 THEN ARRAY['t', NULL] END AS tags FROM generate_series(%d, 300, %d) i`,
			random.IntN(3), 1+random.IntN(4), random.IntN(200), 1+random.IntN(5))
		box.OK(send(upsert+`--key 'a,"B b"'`), query)
		box.DB.Exec(t, "INSERT INTO judge "+query+` ON CONFLICT (a, "B b") DO UPDATE SET x = excluded.x, tags = excluded.tags`)
		expectSame(t, box, "judge", "t")
	}
	expect(t, box, "SELECT conname FROM pg_constraint WHERE conrelid = 't'::regclass AND contype = 'p'", "t_pkey")
}
