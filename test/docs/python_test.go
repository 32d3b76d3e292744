//go:build interop

package docs

import (
	"strings"
	"testing"
)

// pythonRuns gives the command in which a page's Python, the file block.py, runs.
var pythonRuns = map[string]struct{ command, stdout string }{
	"docs/duckdb-and-dbt.md": {
		`"$1" -c 'import duckdb, subprocess; exec(open("block.py").read()); print(con.sql("SELECT count(*) FROM crsp.dsi").fetchall())'`, "[(20,)]\n",
	},
	"docs/formats.md": {`pgplan crsp.dsi crsp.dsf | pgarrow | "$1" block.py`, "crsp.dsi 20\ncrsp.dsf 100\n"},
}

func TestPythonBlocks(t *testing.T) {
	lab := newLab(t)
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.language != "python" || strings.HasPrefix(b.code, "wrds_update_pq(") { // that is db2pq's
				continue
			}
			t.Run(p.name, func(t *testing.T) {
				run, listed := pythonRuns[p.name]
				if !listed {
					t.Fatalf("pythonRuns does not say how to run:\n%s", b.code)
				}
				box := lab.sandbox(t, p)
				box.WriteFile("block.py", b.code)
				if got := box.OK(run.command, inCheckout(t, ".cache/python/bin/python")); got.Stdout != run.stdout {
					t.Errorf("want %q, got %v", run.stdout, got)
				}
			})
		}
	}
}
