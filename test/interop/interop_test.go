//go:build interop

// Package interop exchanges files and streams with pyarrow, Polars and other readers. The
// tests are the Python files here; `make interop` runs them through this package, which
// gives them a sandbox. $PYTEST_ADDOPTS is passed on, to select some,
// and so is $SEED, for other random tables.
package interop

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/project"
	"github.com/pqpipe/pqpipe/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestPython(t *testing.T) {
	root, err := project.Root()
	if err != nil {
		t.Fatal(err)
	}
	pgBin, err := pgtest.BinDir()
	if err != nil {
		t.Fatal(err)
	}
	box := rig.New(t)
	box.Setenv("PSQL="+filepath.Join(pgBin, "psql"), "PYTEST_ADDOPTS="+os.Getenv("PYTEST_ADDOPTS"), "SEED="+os.Getenv("SEED"))
	pytest := box.Command(`"$1/.cache/python/bin/python" -m pytest -q -p no:cacheprovider --tb=short "$1/test/interop"`, root)
	pytest.Stdout, pytest.Stderr = os.Stdout, os.Stderr
	if err := pytest.Run(); err != nil {
		t.Fatal(err)
	}
}
