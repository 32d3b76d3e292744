package export_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/duck"
)

var oddNames = []string{
	`a"b`, "it's", "two\nlines", "cr\r\nlf", `back\slash`, "Übung 表 😀", "-rf", "--help", " edge ", "a,b=c", "$(touch ran) `x` $HOME", "..", "../../up",
	"select", "x\n-- end of plan\n", "; DROP TABLE x; --", ":psql", "a*b?", "NULL", strings.Repeat("é", 31),
}

func TestNamesAndLabelsStayText(t *testing.T) {
	setup := "CREATE SCHEMA odd;"
	for _, name := range oddNames {
		setup += fmt.Sprintf("CREATE TABLE odd.%s AS SELECT %s::text AS %[1]s, 1 AS n; COMMENT ON TABLE odd.%[1]s IS %[2]s;"+
			"COMMENT ON COLUMN odd.%[1]s.%[1]s IS %[2]s;", identifier(name), literal(name))
	}
	box := sandbox(t, setup)
	for i, name := range oddNames {
		quoted := identifier(name)
		box.OK(`db-to-pq -o out.parquet --columns="$1" --type="$1=varchar(99)" --where="$2" --wire "$3" -- "odd.$1"`, quoted, quoted+" = "+literal(name), wires[i%2])
		out := box.Path("out.parquet")
		same(t, "content", flat(duck.Query(t, "SELECT name FROM parquet_schema(?) OFFSET 1", out))+": "+flat(duck.Rows(t, out)), name+": "+name)
		same(t, "stamp", duck.Metadata(t, out)["last_modified"], name)
	}
	stream := box.OK("pgplan -n odd | tee plans | pgarrow").Stdout
	for _, name := range oddNames {
		label := string([]byte{byte(len(name)), 0, 0, 0}) + name + "\x00" // as a flatbuffer holds a string
		if count := strings.Count(stream, label); count < 3 {
			t.Errorf("%q is in the stream %d times; want it as a field, a label and a stamp", name, count)
		}
	}
	same(t, "rows through psql", box.OK("psql -XAt -v ON_ERROR_STOP=1 -f plans | grep -c '|1$'").Stdout, fmt.Sprintln(len(oddNames)))

	// Each name is either a file in its schema's folder, or refused.
	result := box.Run("db-schema-to-pq odd")
	files := written(box)
	same(t, "files and refusals", len(files)+strings.Count(result.Stderr, "arrowpq: error: "), len(oddNames))
	for _, file := range files {
		same(t, "folder of "+file, filepath.Dir(file), "odd")
	}
	if _, err := os.Stat(filepath.Join(box.DataDir, "..", "up.parquet")); err == nil {
		t.Error("a name led outside the repository")
	}
	same(t, "the working directory", box.Files(box.Dir), "[out.parquet plans]")
}

func TestUnquotedNamesMatchExactlyIfTheyCan(t *testing.T) {
	box := sandbox(t, `CREATE TABLE "Both" (n int); CREATE TABLE "both" (n int); CREATE TABLE lower (n int)`)
	same(t, "names", box.OK(`pgplan --names public.Both PUBLIC.BOTH Lower`).Stdout, "public.\"Both\"\npublic.both\npublic.lower\n")
}

func TestScriptArgumentsStayText(t *testing.T) {
	box := sandbox(t, `CREATE TABLE "-t" AS SELECT 1 AS "-n", 2 AS m`)
	for _, text := range []string{"a  b", `"it's"`, "$HOME`touch ran`$(touch ran)", "-x", "*", "{a,b}", `a\nb\`, "a\nb\n", "#", "%s!", "a;b&"} {
		file := "-" + text + ".parquet"
		box.WriteFile(file+".sql", "SELECT "+literal(text)+" AS v")
		same(t, "the path printed", filepath.Base(box.OK(`sql-to-pq --output="$1" --last-modified="$2 Updated 2026-01-07" -- "$1.sql"`, file, text).Stdout), file+"\n")
		box.OK(`mv -- "$1" out.parquet; rm -- "$1.sql"`, file)
		same(t, "value", read(t, box.Path("out.parquet"), "v"), text)
		same(t, "stamp", duck.Metadata(t, box.Path("out.parquet"))["last_modified"], text+" Updated 2026-01-07")
	}
	box.OK(`db-to-pq --keep=-n -o out.parquet -- -t`)
	same(t, "leading dashes", content(t, box.Path("out.parquet")), "-n: 1")
	same(t, "files", box.Files(box.Dir), "[out.parquet]")
}
