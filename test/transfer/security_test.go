package transfer

import (
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/rig"
)

func TestRowSecurityIsAnErrorWithoutVisibleRows(t *testing.T) {
	t.Parallel()
	box := rig.New(t)
	role := "reader_" + box.DB.Name
	box.DB.Exec(t, `CREATE ROLE `+role+` LOGIN; CREATE TABLE open AS SELECT generate_series(1, 10) AS n;
		CREATE TABLE secured AS TABLE open; ALTER TABLE secured ENABLE ROW LEVEL SECURITY; CREATE POLICY even ON secured USING (n % 2 = 0);
		CREATE TABLE forced AS TABLE open; ALTER TABLE forced OWNER TO `+role+`, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
		CREATE POLICY even ON forced USING (n % 2 = 0);
		CREATE VIEW viewed AS TABLE secured; ALTER VIEW viewed OWNER TO `+role+`;
		CREATE FUNCTION f() RETURNS SETOF secured LANGUAGE plpgsql AS 'BEGIN RETURN QUERY TABLE secured; END'; CREATE VIEW called AS SELECT * FROM f();
		GRANT SELECT ON ALL TABLES IN SCHEMA public TO `+role)
	rows := func(path string) string { return duck.Value(t, "SELECT count(*) FROM "+duck.File(path)) }
	box.OK("db-to-pq secured -o all.parquet")
	check.Is(t, "rows for one whom no policy binds", rows(box.Path("all.parquet")), "10")

	box.Setenv("PGUSER=" + role)
	for _, name := range []string{"secured", "forced", "viewed", "called"} {
		box.Fails(1, "db-to-pq "+name, "row-level security", "hint: give --visible-rows")
	}
	box.Fails(1, "pgarrow -c 'SELECT count(*) FROM open JOIN secured USING (n)' > out", "--visible-rows")
	box.Fails(1, grouped("open secured")+" | pgarrow | arrowpq", "public.secured: query would be affected", "public.open: not exported")
	check.Is(t, "files", len(box.Files(box.DataDir)), 0)

	box.OK("PGOPTIONS='-c row_security=off' db-to-pq secured forced viewed called --visible-rows")
	for _, name := range []string{"secured", "forced", "viewed", "called"} {
		check.Is(t, name, rows(box.Data("public/"+name+".parquet")), "5")
	}
	box.OK("pgarrow --visible-rows -c 'TABLE secured' | arrowpq -o query.parquet")
	check.Is(t, "the query", rows(box.Path("query.parquet")), "5")
	check.Contains(t, box.OK("pqmeta show query.parquet").Stdout, "--visible-rows")

	// Each member of a group has its own say.
	box.WriteFile("asked", "open\nsecured --visible-rows\nopen --as public.again\n")
	box.OK(grouped("--list asked") + " | pgarrow | arrowpq")
	box.WriteFile("unasked", "secured --visible-rows\ncalled\nforced --visible-rows\n")
	box.Fails(1, grouped("--list unasked")+" | pgarrow | arrowpq", "public.called: query would be affected")
}
