// Package repo_test runs arrowpq, pqmeta, pqrepo and the update scripts on
// repositories, among them one that db2pq 0.3.0 wrote from made-up rows.
package repo_test

import (
	"os"
	"slices"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/rig"
)

func TestMain(m *testing.M) {
	rig.Main(m)
}

const db2pqRepo = "testdata/db2pq-repo"

var db2pqFiles = []string{
	"comp/archive/undated_unknown_modified.parquet", "comp/company.parquet", "comp/undated.parquet",
	"crsp/archive/dsi_20240701T060000Z.parquet", "crsp/dsi.parquet",
}

func withDB2PQ(t *testing.T, box *rig.Sandbox) *rig.Sandbox {
	check.Must(t, os.CopyFS(box.DataDir, os.DirFS(db2pqRepo)))
	return box
}

func original(t *testing.T, name string) string {
	data, err := os.ReadFile(db2pqRepo + "/" + name)
	check.Must(t, err)
	return string(data)
}

// withPrices gives a sandbox the table s.prices, of 100 rows.
func withPrices(t *testing.T) *rig.Sandbox {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE SCHEMA s;
		CREATE TABLE s.prices AS SELECT n AS id, (n / 4.0)::numeric(8,2) AS price FROM generate_series(1, 100) n;
		COMMENT ON COLUMN s.prices.price IS 'Closing price';
		COMMENT ON TABLE s.prices IS 'Prices (Updated 2025-02-08)'`)
	return box
}

// holds checks every file in the repository, hidden ones too.
func holds(t *testing.T, box *rig.Sandbox, want ...string) {
	t.Helper()
	if got := box.Files(box.DataDir); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("the repository holds %q, want %q", got, want)
	}
}

// paths returns what a command prints for these files of the repository.
func paths(box *rig.Sandbox, names ...string) (lines string) {
	for _, name := range names {
		lines += box.Data(name) + "\n"
	}
	return lines
}

func rows(t *testing.T, path string) string {
	t.Helper()
	return duck.Value(t, "SELECT count(*) FROM "+duck.File(path))
}
