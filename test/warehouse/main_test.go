// Package warehouse_test runs pqrepo sql against DuckDB, and reads what pqrepo dbt
// writes. With the tag dbt, which make dbt sets, it also runs dbt itself.
package warehouse_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pqpipe/pqpipe/lib/facts"
	"github.com/pqpipe/pqpipe/lib/tablename"
	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m, "pgplan", "pgarrow", "arrowpq", "pqmeta", "pqrepo") }

// awkward holds text that means something in SQL, YAML, Jinja, a glob or str.format.
var awkward = []string{
	`O'Neil`, `say "hi"`, `{{ 1 + 1 }}`, `{% raw %}`, `{# note #}`, `{name} }} {`, "two\nlines\n", "cr\r\nlf\ttab", `back\slash\n`,
	`*?[a-z]`, `a=b`, `'); DROP VIEW x; --`, `no`, `null`, `1e3`, `2024-01-01`, `key: value # c`, `- item`, ` padded `, `&anchor`,
	`$$ $1 %s`, "é\u00a0\u0085\u2028\U0001F4C8", "\n.quit\n", `t.v2`,
}

// awkwardFolder would match the folders in lookalikes if it were taken for a glob.
const awkwardFolder = `Dropbox (O'Neil)/a=b/{{ x }} {y} "q" #1 %s/[ab]*?`

var lookalikes = []string{"a1", "[ab]12"}

type column struct{ name, label string }

// put writes a table of one row, in which each value is its column's name.
func put(t *testing.T, box *rig.Sandbox, schema, table, stamp string, columns ...column) {
	t.Helper()
	var fields []arrow.Field
	var arrays []arrow.Array
	for _, c := range columns {
		fields = append(fields, arrow.Field{
			Name: c.name, Type: arrow.BinaryTypes.String, Metadata: arrow.MetadataFrom(map[string]string{facts.KeyLabel: c.label}),
		})
		builder := array.NewStringBuilder(memory.DefaultAllocator)
		builder.Append(c.name)
		arrays = append(arrays, builder.NewArray())
	}
	metadata := arrow.NewMetadata(facts.Table{Name: tablename.Name{Schema: schema, Table: table}, Stamp: stamp}.Metadata())
	batch := array.NewRecordBatch(arrow.NewSchema(fields, &metadata), arrays, 1)
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(batch.Schema()))
	check.Must(t, writer.Write(batch))
	check.Must(t, writer.Close())
	if result := box.RunInput(stream.String(), "arrowpq"); result.Status != 0 {
		t.Fatal(result)
	}
}

// moveRepository points DATA_DIR at a new folder.
func moveRepository(t *testing.T, box *rig.Sandbox, folder string) {
	t.Helper()
	path := box.Path(folder)
	check.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check.Must(t, os.Rename(box.DataDir, path))
	box.DataDir = path
	box.Setenv("DATA_DIR=" + path)
}

// addLookalikes copies a repository in awkwardFolder to its lookalikes.
func addLookalikes(t *testing.T, box *rig.Sandbox) {
	t.Helper()
	for _, name := range lookalikes {
		check.Must(t, os.CopyFS(filepath.Join(filepath.Dir(box.DataDir), name), os.DirFS(box.DataDir)))
	}
}

// edit replaces text that must be in a file.
func edit(t *testing.T, box *rig.Sandbox, name, from, to string) {
	t.Helper()
	text := box.ReadFile(name)
	if !strings.Contains(text, from) {
		t.Fatalf("no %q in %s:\n%s", from, name, text)
	}
	box.WriteFile(name, strings.Replace(text, from, to, 1))
}
