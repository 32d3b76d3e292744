package load

import (
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/rig"
)

const (
	plainTable = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'old'), (2, 'old');"
	newRows    = "SELECT i AS id, 'new' AS v FROM generate_series(1, 3) i"
	children   = `CREATE TABLE child (id int CONSTRAINT link REFERENCES t ON DELETE CASCADE); INSERT INTO child VALUES (2);
		COMMENT ON CONSTRAINT link ON child IS 'link';`
	trigger = `CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
		CREATE TRIGGER pass BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION pass();`
	partitioned = `CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (3); CREATE TABLE rest PARTITION OF t DEFAULT; INSERT INTO t VALUES (2, 'old');`
	roles = `DO $$ BEGIN CREATE ROLE keeper LOGIN; CREATE ROLE guest LOGIN; EXCEPTION WHEN duplicate_object THEN END $$; GRANT ALL ON SCHEMA public TO keeper;`
)

// Each set-up has a table t(id, v). pg_dump judges whether all that hangs on it survives.
var survivors = map[string]struct {
	sql     string
	inPlace bool
}{
	"indexes and settings": {sql: `CREATE UNLOGGED TABLE t (id int CONSTRAINT key PRIMARY KEY WITH (fillfactor = 70), v text COLLATE "C" NOT NULL DEFAULT 'x',
		at date DEFAULT '2020-01-01', CONSTRAINT positive CHECK (id > 0), UNIQUE (id, v) DEFERRABLE, EXCLUDE (id WITH =) WHERE (v > 'a')) WITH (fillfactor = 90);
		CREATE INDEX lowered ON t (lower(v) DESC) INCLUDE (id) WHERE id > 1; CREATE INDEX ON t USING brin (id) WITH (pages_per_range = 4);
		ALTER INDEX lowered ALTER 1 SET STATISTICS 7; COMMENT ON INDEX lowered IS 'i'; COMMENT ON CONSTRAINT positive ON t IS 'c';
		COMMENT ON COLUMN t.v IS 'mine'; COMMENT ON TABLE t IS 'my own words';
		ALTER TABLE t CLUSTER ON key, REPLICA IDENTITY USING INDEX key, ALTER v SET STATISTICS 9, ALTER v SET (n_distinct = 4), ADD CHECK (id < 3) NOT VALID`},
	"grants": {sql: roles + plainTable + `ALTER TABLE t OWNER TO keeper; GRANT SELECT ON t TO PUBLIC; GRANT UPDATE (v), INSERT ON t TO guest WITH GRANT OPTION;
		REVOKE TRUNCATE ON t FROM keeper; ALTER DEFAULT PRIVILEGES GRANT DELETE ON TABLES TO guest`},
	"no grants": {sql: roles + plainTable + "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO guest"},
	"views": {sql: roles + plainTable + `CREATE VIEW a WITH (security_barrier) AS SELECT * FROM t WHERE id > 0 WITH CHECK OPTION; CREATE VIEW b AS TABLE a;
		CREATE VIEW c AS SELECT id, v FROM t GROUP BY id; CREATE MATERIALIZED VIEW m AS TABLE b; ALTER VIEW a OWNER TO keeper; GRANT SELECT ON a TO guest`},
	"foreign keys": {sql: plainTable + children + `CREATE TABLE parent AS SELECT generate_series(1, 3) AS id; ALTER TABLE parent ADD PRIMARY KEY (id);
		ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES parent, ADD FOREIGN KEY (id) REFERENCES t`},
	"trigger and foreign key": {plainTable + children + trigger, true},
	"materialized view":       {plainTable + "CREATE MATERIALIZED VIEW m AS TABLE t", true},
	"aliases by position":     {plainTable + "CREATE VIEW a AS SELECT x FROM t AS q(x, y)", true},
	"row type":                {plainTable + "CREATE FUNCTION f() RETURNS SETOF t LANGUAGE sql AS 'TABLE t'", true},
	"identity and generated":  {"CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, v text, size int GENERATED ALWAYS AS (length(v)) STORED)", true},
	"serial":                  {"CREATE TABLE t (id serial, v text)", true},
	"partitions":              {partitioned + children + "CREATE TABLE near (id int REFERENCES low ON DELETE CASCADE); INSERT INTO near VALUES (2)", true},
	"row security":            {plainTable + "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id > 1)", true},
	"publication":             {plainTable + "CREATE PUBLICATION p FOR ALL TABLES", true},
	"statistics":              {plainTable + "CREATE STATISTICS s ON id, v FROM t", true},
	"storage":                 {plainTable + "ALTER TABLE t ALTER v SET STORAGE EXTERNAL", true},
}

func TestWhatHangsOnATableSurvives(t *testing.T) {
	for name, c := range survivors {
		t.Run(name, func(t *testing.T) {
			box := rig.New(t)
			box.DB.Exec(t, c.sql)
			others := []string{"--exclude-table-data", "t|low|rest"}
			before := dump(t, box, others...)
			for _, jobs := range []string{"1", "2"} {
				result := box.OK(send("--table t -j "+jobs), newRows)
				if result.Stdout != "public.t\n" || strings.Contains(result.Stderr, "row by row") != c.inPlace {
					t.Error(result)
				}
				expect(t, box, "SELECT id, v FROM t ORDER BY id", "1|new;2|new;3|new")
				expect(t, box, "SELECT count(DISTINCT attname) FROM pg_stats WHERE tablename = 't' AND attname IN ('id', 'v')", "2")
				if after := dump(t, box, others...); after != before {
					t.Errorf("with %s jobs:\n%s", jobs, difference(before, after))
				}
			}
		})
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	const view = "CREATE VIEW uses AS TABLE t"
	for name, c := range map[string]struct{ sql, query, flags, message string }{
		"duplicate key":           {plainTable, "SELECT 1 AS id, 'x' AS v FROM generate_series(1, 2)", "-j 2", "(id)=(1)"},
		"NULL key":                {plainTable, "SELECT NULL::int AS id, 'x' AS v", "", "null values"},
		"no rows":                 {plainTable, newRows + " LIMIT 0", "-j 2", "--allow-empty"},
		"no rows in place":        {plainTable + trigger, newRows + " LIMIT 0", "", "--allow-empty"},
		"column of a view":        {plainTable + view, "SELECT 1 AS id", "", `lack column "v"`},
		"column of a key":         {plainTable, "SELECT 'x' AS v", "", `lack column "id"`},
		"type under a view":       {plainTable + view, "SELECT 1 AS id, 2 AS v", "--type v=int32", "from text to integer"},
		"type in place":           {plainTable + trigger, "SELECT 1 AS id, true AS v", "--type v=boolean", "cannot be rebuilt"},
		"orphans":                 {plainTable + children, "SELECT 1 AS id, 'x' AS v", "", `"link"`},
		"orphans in place":        {plainTable + children + trigger, "SELECT 1 AS id, 'x' AS v", "", `"link"`},
		"orphans of a partition":  {partitioned + children, "SELECT 1 AS id, 'x' AS v", "--table low", `"link"`},
		"rows that stay":          {plainTable + "CREATE RULE r AS ON DELETE TO t DO INSTEAD NOTHING", "SELECT 9 AS id, 'x' AS v", "", "keeps old rows"},
		"heirs":                   {plainTable + "CREATE TABLE heir () INHERITS (t)", newRows, "", "inherit"},
		"a view":                  {"CREATE VIEW t AS SELECT 1 AS id", newRows, "", "not a table but a view"},
		"a catalog":               {"", "SELECT 'x' AS description", "--table pg_catalog.pg_description --append", "server's own"},
		"someone else's":          {roles + plainTable + "GRANT ALL ON t TO guest", newRows, "-U guest", "only the owner"},
		"rows hidden by a policy": {roles + plainTable + "ALTER TABLE t OWNER TO keeper, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", newRows, "-U keeper", "row-level security"},
	} {
		t.Run(name, func(t *testing.T) {
			box := rig.New(t)
			box.DB.Exec(t, c.sql)
			refused(t, box, c.query, "--table t "+c.flags, c.message)
		})
	}
}

func TestRoles(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, "CREATE ROLE loader LOGIN CREATEROLE; GRANT CREATE ON DATABASE "+box.DB.Name+" TO loader")
	for _, flags := range []string{"", "-j 2", "--append"} {
		box.OK(send("-U loader --roles --table crsp.dsi "+flags), "SELECT 1 AS n")
		expect(t, box, `SELECT relowner::regrole, nspowner::regrole, has_table_privilege('crsp_access', c.oid, 'SELECT'),
			has_table_privilege('crsp_access', c.oid, 'INSERT'), has_schema_privilege('crsp_access', n.oid, 'USAGE')
			FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relname = 'dsi'`, "crsp|crsp|t|f|t")
	}
	refused(t, box, "SELECT 1 AS n", "--roles --table public.t", "--roles", "reserved")
}
