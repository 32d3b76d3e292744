package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/pqpipe/pqpipe/test/pgtest"
)

// A table is a relation of tables.sql with its targets, which are for scale 1.
// A target of zero is none.
type table struct {
	schema, name string

	floorRatio  float64 // default flags, against the drain over two connections
	serialRatio float64 // --jobs 1, against the drain over one
	linkSpeedup float64 // over one slow connection, against the best peer
	peakMB      float64
	fileMB      float64 // the smallest file that a peer writes by default
	fullRows    int64

	rows, pages int64 // as loaded
	isView      bool  // set for shapes only
}

var tables = []table{
	{schema: "bench", name: "daily", floorRatio: 1.3, serialRatio: 1.25, peakMB: 250, fileMB: 164, fullRows: 8e6},
	{schema: "bench_views", name: "daily", floorRatio: 1.3, serialRatio: 1.25, peakMB: 250, fileMB: 164, fullRows: 8e6, linkSpeedup: 2},
	{schema: "bench", name: "wide", floorRatio: 1.7, serialRatio: 1.25, peakMB: 380, fileMB: 159, fullRows: 150e3},
	{schema: "bench_views", name: "wide", floorRatio: 1.7, serialRatio: 1.25, peakMB: 380, fileMB: 159, fullRows: 150e3, linkSpeedup: 2.3},
	{schema: "bench", name: "narrow", floorRatio: 1.3, serialRatio: 1.25, peakMB: 150, fileMB: 84, fullRows: 20e6},
	{schema: "bench", name: "text", floorRatio: 3, serialRatio: 2.5, peakMB: 250, fileMB: 426, fullRows: 1e6},
	{schema: "bench", name: "small", floorRatio: 2, serialRatio: 1.25, fullRows: 25e3},
}

func (t table) String() string { return t.schema + "." + t.name }

func (t table) isCalled(name string) bool { return name == t.name || name == t.String() }

// base is the table that holds the rows, also for a view.
func (t table) base() string { return "bench." + t.name }

// eachTable visits those of the named tables that the user chose, loaded and counted.
func (b *bench) eachTable(names []string, visit func(table) error) error {
	for _, t := range tables {
		if !slices.Contains(names, t.String()) || len(b.Tables) > 0 && !slices.ContainsFunc(b.Tables, t.isCalled) {
			continue
		}
		err := b.loadTables()
		if err != nil {
			return err
		}
		// Counting also brings the table into the cache.
		if t.rows, err = b.number("SELECT count(*) FROM " + t.String()); err != nil {
			return err
		}
		if t.pages, err = b.number("SELECT pg_relation_size('" + t.base() + "') / current_setting('block_size')::int"); err != nil {
			return err
		}
		if err := visit(t); err != nil {
			return fmt.Errorf("%v: %w", t, err)
		}
	}
	return nil
}

func (b *bench) loadTables() error {
	if b.throwaway == nil || b.loaded {
		return nil
	}
	b.loaded = true
	return b.runFile("tables.sql")
}

func (b *bench) runFile(name string) error {
	bin, err := pgtest.BinDir()
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "bench: loading %s at scale %g\n", name, b.Scale)
	psql := exec.CommandContext(b.ctx, filepath.Join(bin, "psql"), "--no-psqlrc", "--quiet",
		fmt.Sprintf("--set=scale=%f", b.Scale), "--file", filepath.Join(b.source, name), "--command=CHECKPOINT")
	psql.Env = b.server.env()
	if out, err := psql.CombinedOutput(); err != nil {
		return fmt.Errorf("loading %s: %w\n%s", name, err, out)
	}
	syscall.Sync() // or the first file that a contender syncs waits for the tables
	return nil
}
