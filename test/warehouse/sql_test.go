package warehouse_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/rig"
)

// load runs pqrepo sql, and then its output twice, in the package's one database.
// The views go when the test ends.
func load(t *testing.T, box *rig.Sandbox, args ...string) rig.Result {
	t.Helper()
	result := box.OK(`pqrepo sql "$@"`, args...)
	t.Cleanup(func() {
		for _, view := range duck.Query(t, "SELECT schema_name, view_name FROM duckdb_views() WHERE NOT internal") {
			_, err := duck.DB(t).Exec("DROP VIEW " + quoted(view[0]) + "." + quoted(view[1]))
			check.Must(t, err)
		}
	})
	if _, err := duck.DB(t).Exec(result.Stdout + result.Stdout); err != nil {
		_, _ = duck.DB(t).Exec("ROLLBACK")
		t.Fatal(err)
	}
	return result
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func views(t *testing.T) string {
	t.Helper()
	return duck.Value(t, "SELECT string_agg(schema_name || '.' || view_name, ' ' ORDER BY lower(schema_name), lower(view_name)) FROM duckdb_views() WHERE NOT internal")
}

func labels(t *testing.T, schema, view string) [][]string {
	t.Helper()
	return duck.Query(t, "SELECT column_name, comment FROM duckdb_columns() WHERE schema_name = ? AND table_name = ? ORDER BY column_index", schema, view)
}

func TestViewsOfAnExport(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE SCHEMA comp;
		CREATE TABLE comp.funda AS SELECT n AS gvkey, (n * 1.5)::numeric(18,4) AS at FROM generate_series(1, 4) n;
		COMMENT ON TABLE comp.funda IS 'Fundamentals (Updated 2026-01-07)';
		COMMENT ON COLUMN comp.funda.at IS 'Assets - Total'`)
	box.OK("db-to-pq comp.funda; db-to-pq comp.funda --limit 3")
	put(t, box, "", "notes", "", column{name: "note"})
	box.WriteFile(box.Data("comp/empty.parquet"), "")
	box.WriteFile(box.Data("comp/junk.parquet"), "this is not Parquet at all")
	box.WriteFile(box.Data("comp/.hidden.parquet"), "")

	check.Contains(t, load(t, box).Stderr, "skipped comp.empty: the file is empty", "skipped comp.junk")
	check.Equal(t, views(t), "comp.funda main.notes")
	check.Equal(t, len(box.Files(box.Data("comp/archive"))), 1)
	check.Equal(t, duck.Value(t, `SELECT sum("at") FROM comp.funda`), "9.0000")
	check.Equal(t, duck.Value(t, "FROM notes"), "note")
	check.Equal(t, labels(t, "comp", "funda"), [][]string{{"gvkey", duck.Null}, {"at", "Assets - Total"}})
	check.Equal(t, duck.Value(t, "SELECT comment FROM duckdb_views() WHERE view_name = 'funda'"), "Fundamentals (Updated 2026-01-07)")

	// A view follows a refresh, and its labels stay with their columns.
	box.OK("db-to-pq comp.funda --columns at,gvkey")
	check.Equal(t, duck.Query(t, "FROM comp.funda WHERE gvkey = 4"), [][]string{{"6.0000", "4"}})
	check.Equal(t, labels(t, "comp", "funda"), [][]string{{"at", "Assets - Total"}, {"gvkey", duck.Null}})
}

func TestViewsOfDB2PQsFiles(t *testing.T) {
	box := rig.Offline(t)
	check.Must(t, os.CopyFS(box.DataDir, os.DirFS("../repo/testdata/db2pq-repo")))
	load(t, box, "crsp")
	check.Equal(t, views(t), "crsp.dsi")
	load(t, box)
	check.Equal(t, views(t), "comp.company comp.undated crsp.dsi")
	check.Equal(t, duck.Query(t, "FROM crsp.dsi"), duck.Rows(t, box.Data("crsp/dsi.parquet")))
}

func TestNothingToView(t *testing.T) {
	box := rig.Offline(t)
	result := box.OK("pqrepo sql")
	check.Equal(t, result.Stdout, "")
	check.Contains(t, result.Stderr, "found no tables")
	box.Fails(1, "pqrepo sql --data-dir missing", "does not exist")
	box.Fails(1, "pqrepo sql crsp", "there is no crsp")
}

func TestTextStaysTextInSQL(t *testing.T) {
	box := rig.Offline(t)
	moveRepository(t, box, awkwardFolder)
	for _, text := range awkward {
		put(t, box, text, text, text, column{text, text})
	}
	put(t, box, "s", "bytes", "", column{"c", "nul\x00 latin\xe9"})
	addLookalikes(t, box)

	check.Equal(t, load(t, box).Stderr, "")
	for _, text := range awkward {
		check.Equal(t, duck.Query(t, "FROM "+quoted(text)+"."+quoted(text)), [][]string{{text}})
		label := text
		if strings.Contains(text, "\r\n") {
			label = duck.Null // DuckDB's shell could not name the column
		}
		check.Equal(t, labels(t, text, text), [][]string{{text, label}})
		check.Equal(t, duck.Value(t, "SELECT comment FROM duckdb_views() WHERE view_name = ?", text), text)
	}
	check.Equal(t, labels(t, "s", "bytes"), [][]string{{"c", "nul\uFFFD latin\uFFFD"}})
}

func TestAwkwardFolders(t *testing.T) {
	for _, folder := range []string{`back\slash`, `back\slash[1]`, "line\nbreak", "line\nbreak\\", `**`, `c=other`, `[`, `~`} {
		t.Run(folder, func(t *testing.T) {
			box := rig.Offline(t)
			put(t, box, "s", "t", "", column{name: "c"})
			check.Must(t, os.CopyFS(box.Path(`back_slash[1]`), os.DirFS(box.DataDir)))
			moveRepository(t, box, folder)
			load(t, box)
			check.Equal(t, duck.Query(t, "FROM s.t"), [][]string{{"c"}})
		})
	}
}

func TestNamesThatAreTaken(t *testing.T) {
	box := rig.Offline(t)
	put(t, box, "s", "t", "", column{name: "s.t"})
	put(t, box, "s", "t_1", "", column{name: "s.t_1"})
	put(t, box, "main", "top", "", column{name: "main.top"})
	put(t, box, "", "top", "", column{name: "top"})
	want := map[string]string{"s.t": "s.t", "s.t_1": "s.t_1", "main.top": "main.top", "main.top_1": "top"}
	for _, schema := range []string{"Temp", "system", "memory", "pg_catalog", "information_schema"} {
		put(t, box, schema, "t", "", column{name: schema})
		want[schema+"_.t"] = schema
	}
	// A disk that ignores case cannot hold the others.
	_, err := os.Stat(box.Data("S/T.parquet"))
	if tellsCase := err != nil; tellsCase {
		put(t, box, "S", "t", "", column{name: "S.t"})
		put(t, box, "s", "T", "", column{name: "s.T"})
		want["s.t_2"], want["s.t_3"] = "S.t", "s.T"
	}
	check.Contains(t, load(t, box).Stderr, "top is the view main.top_1", `"Temp".t is the view "Temp_".t`)
	check.Equal(t, len(strings.Fields(views(t))), len(want))
	for view, value := range want {
		check.Equal(t, duck.Value(t, "FROM "+view), value)
	}
}

// DuckDB numbers columns that differ only by case, and each label must follow.
func TestLabelsFollowRenamedColumns(t *testing.T) {
	box := rig.Offline(t)
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"ab", "AB", "Ab", "aB", "ab_1", "AB_1", "ab_2", "Ab_1_1", "é", "É", ""}
	const tables = 20
	for i := range tables {
		var columns []column
		for _, n := range random.Perm(len(names))[:8] {
			columns = append(columns, column{names[n], "of " + names[n]})
		}
		put(t, box, "s", fmt.Sprint("t", i), "", columns...)
	}
	put(t, box, "s", "clash", "", column{name: "c1"}, column{name: ""})
	check.Contains(t, load(t, box).Stderr, "skipped s.clash")
	for i := range tables {
		for _, labelled := range labels(t, "s", fmt.Sprint("t", i)) {
			check.Equal(t, labelled[1], "of "+duck.Value(t, fmt.Sprintf("SELECT %s FROM s.t%d", quoted(labelled[0]), i)))
		}
	}
}

func TestPathsAreAbsolute(t *testing.T) {
	box := rig.Offline(t)
	put(t, box, "s", "t", "", column{name: "c"})
	relative, err := filepath.Rel(box.Dir, box.DataDir)
	check.Must(t, err)
	load(t, box, "--data-dir", relative)
	check.Equal(t, duck.Value(t, "FROM s.t"), "c")
}
