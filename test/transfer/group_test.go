package transfer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/rig"
)

// grouped returns the command that plans tables as one group.
func grouped(arguments string) string {
	return "pgplan --one-snapshot " + arguments
}

const shop = `CREATE TABLE orders AS SELECT g AS id, md5(g::text) AS note FROM generate_series(1, 20000) g;
	CREATE TABLE order_lines AS SELECT id AS order_id, 1.5::numeric(9,2) AS price, note FROM orders;
	CREATE SEQUENCE ids START 20001; CREATE TABLE other AS SELECT 1 AS n; ANALYZE`

const order = "INSERT INTO orders VALUES (nextval('ids')); INSERT INTO order_lines VALUES (currval('ids'), 2)"

func TestAGroupHasNoOrphans(t *testing.T) {
	t.Parallel()
	box := rig.New(t)
	box.DB.Exec(t, shop+"; ALTER TABLE orders ADD PRIMARY KEY (id); ALTER TABLE order_lines ADD FOREIGN KEY (order_id) REFERENCES orders")
	box.OK("pgplan orders other order_lines > plans")
	awaitCommits := keepWriting(t, box.DB, order)
	for _, jobs := range []int{1, 1, 3, 3} {
		awaitCommits()
		said := box.OK(fmt.Sprint("pgarrow -v --jobs ", jobs, " < plans | arrowpq")).Stderr
		check.Is(t, "logins", strings.Count(said, "logged in"), jobs)
		check.Is(t, "split tables", strings.Count(said, "3 connections"), 2*(jobs/3))
		check.Is(t, "orphans", duck.Value(t, fmt.Sprintf("SELECT count(*) FROM %s FULL JOIN %s ON id = order_id WHERE id IS NULL OR order_id IS NULL",
			duck.File(box.Data("public/orders.parquet")), duck.File(box.Data("public/order_lines.parquet")))), "0")
	}
}

func TestAMembersFailureKeepsEveryOldFile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ change, edit, cause string }{
		"a bad value":   {"UPDATE order_lines SET price = 'NaN' WHERE order_id = 19000", "cat", "column price: NaN"},
		"no rows":       {"DELETE FROM order_lines", "cat", "zero rows would replace"},
		"no table":      {"DROP TABLE order_lines", "cat", "does not exist"},
		"a faulty plan": {"", `sed 's/^FROM "public"."order_lines"/&; SELECT 2/'`, "statement"},
		"a cut plan":    {"", `sed '/^FROM "public"."order_lines"/{n;d;}'`, "cut off"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := rig.New(t)
			box.DB.Exec(t, shop)
			box.OK(grouped("orders order_lines") + " | tee plans | pgarrow | arrowpq; pgplan other >> plans")
			files := func() string {
				return box.ReadFile(box.Data("public/orders.parquet")) + box.ReadFile(box.Data("public/order_lines.parquet"))
			}
			before := files()
			box.DB.Exec(t, order+"; "+c.change)
			result := box.Fails(1, c.edit+" < plans | pgarrow | arrowpq", c.cause, "error: public.orders: ", "error: public.order_lines: ")
			check.Equal(t, result.Stdout, box.Data("public/other.parquet")+"\n")
			check.Is(t, "the old files are there", files() == before, true)
			check.Equal(t, box.Files(box.DataDir), []string{"public/order_lines.parquet", "public/orders.parquet", "public/other.parquet"})
		})
	}
}

// The first member waits inside its query, while the second one's name changes hands.
func TestAGroupNeverMixesTwoEditions(t *testing.T) {
	t.Parallel()
	for _, tables := range []string{"live.a live.b", "live.a live.b next.b"} {
		box := rig.New(t)
		box.DB.Exec(t, `CREATE SCHEMA live; CREATE TABLE live.a AS SELECT 1 AS n; CREATE TABLE live.b AS TABLE live.a;
			CREATE SCHEMA next; CREATE TABLE next.a AS SELECT 2 AS n; CREATE TABLE next.b AS TABLE next.a`)
		box.OK(grouped(tables+` --where 'pg_advisory_xact_lock_shared(1) IS NOT NULL'`) + " > plans")
		behindLock(t, box, "SELECT pg_advisory_xact_lock(1); ALTER SCHEMA live RENAME TO old; ALTER SCHEMA next RENAME TO live; ALTER SCHEMA old RENAME TO next",
			"pgarrow < plans | arrowpq")
		for _, file := range []string{"live/a.parquet", "live/b.parquet"} {
			check.Is(t, tables+": "+file, duck.Value(t, "SELECT n FROM "+duck.File(box.Data(file))), "2")
		}
	}
}

func TestAMemberLeavesNoSettingToTheNext(t *testing.T) {
	t.Parallel()
	box := rig.New(t)
	box.DB.Exec(t, shop+`; CREATE VIEW sorted AS SELECT * FROM orders ORDER BY note;
		CREATE VIEW settings AS SELECT string_agg(name || setting, ' ') AS text FROM pg_settings WHERE name ~ '^(enable|max_parallel)_';
		CREATE VIEW workers AS SELECT current_setting('max_parallel_workers_per_gather') AS text`)
	read := func(name string) string {
		return duck.Value(t, "SELECT text FROM "+duck.File(box.Data("public/"+name+".parquet")))
	}
	box.OK("db-to-pq settings")
	alone := read("settings")
	check.Contains(t, box.OK(grouped("orders settings sorted workers")+" | pgarrow -v --jobs 2 | arrowpq").Stderr, "2 connections")
	check.Equal(t, []string{read("settings"), read("workers")}, []string{alone, "0"})
}
