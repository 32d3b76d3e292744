// Command bench times pqpipe beside the floor and the peers, and prints Markdown
// tables. Run it with `make bench`. It fails if a run fails or delivers the wrong
// number of rows; a missed target is only reported.
//
// A suite is one file, which adds itself to suites, hands its contenders to
// bench.race and prints their results with printTable. export.go is an example.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/project"
)

var suites = map[string]func(*bench) error{}

type options struct {
	Scale  float64  `default:"0.1" help:"Size of the tables. The targets are for 1, which is about 3 GB."`
	Runs   int      `default:"3" help:"Runs of each contender; the median is shown."`
	Suites []string `default:"${suites}" enum:"${suites}" help:"Suites to run."`
	Tables []string `help:"Only these tables, such as daily or bench_views.wide."`
	Server string   `placeholder:"URI" help:"A loopback server that has the tables of tables.sql, instead of a throwaway one."`
	Python string   `type:"existingfile" help:"A Python in which to look for the peers."`
	Peers  []string `default:"adbc,duckdb,db2pq" enum:"adbc,duckdb,db2pq,none" help:"Peers to run, if installed."`
}

// A bench is what the suites share.
type bench struct {
	options
	ctx       context.Context
	source    string // this command's folder
	bin       string // the stages, the scripts and drain
	scratch   string // removed at the end
	server    endpoint
	throwaway *pgtest.Server // nil with --server
	loaded    bool           // whether the throwaway server has the tables
	peers     []string       // those that are installed
}

func main() {
	var b bench
	parser := kong.Parse(&b.options, kong.Name("bench"),
		kong.Vars{"suites": strings.Join(slices.Sorted(maps.Keys(suites)), ",")})
	parser.FatalIfErrorf(b.run())
}

func (o *options) Validate() error {
	if o.Runs < 1 || o.Scale <= 0 {
		return errors.New("--runs and --scale must be positive")
	}
	for _, name := range o.Tables {
		if !slices.ContainsFunc(tables, func(t table) bool { return t.isCalled(name) }) && !slices.Contains(shapes, name) && name != "tiny" {
			return fmt.Errorf("--tables: there is no table or shape %q", name)
		}
	}
	return nil
}

func (b *bench) run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b.ctx = ctx
	defer func() { err = errors.Join(err, b.cleanUp()) }()
	for _, step := range []func() error{b.build, b.findServer, b.describeRun, b.findPeers} {
		if err := step(); err != nil {
			return err
		}
	}
	for _, name := range b.Suites {
		if err := suites[name](b); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (b *bench) build() error {
	root, err := project.Root()
	if err != nil {
		return err
	}
	b.source = filepath.Join(root, "test", "bench")
	if b.scratch, err = os.MkdirTemp("", "pqpipe-bench-"); err != nil {
		return err
	}
	if b.bin, err = project.Build(); err != nil {
		return err
	}
	drain := exec.Command("go", "build", "-C", b.source, "-trimpath", "-o", b.bin, "./drain")
	drain.Env, drain.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return drain.Run()
}

func (b *bench) describeRun() error {
	version, err := b.value("SHOW server_version")
	fmt.Printf("%s/%s, %d cores shared with PostgreSQL %s. Runs: %d, with the median shown. Peak MB is the sum over the client's processes.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), version, b.Runs)
	return err
}

func (b *bench) cleanUp() error {
	err := errors.Join(os.RemoveAll(b.bin), os.RemoveAll(b.scratch))
	if b.throwaway != nil {
		err = errors.Join(err, b.throwaway.Close())
	}
	return err
}
