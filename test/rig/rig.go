// Package rig runs the real stages and scripts in real bash pipelines, each test
// in a sandbox with its own folders, environment and database.
//
//	func TestMain(m *testing.M) { rig.Main(m) }
//
//	func TestExport(t *testing.T) {
//		box := rig.New(t)
//		box.DB.Exec(t, "CREATE TABLE t AS SELECT 1 AS n")
//		box.OK("pgplan public.t | pgarrow | arrowpq -o t.parquet")
//		box.Fails(1, "pgplan public.missing", "missing")
//	}
//
// The programs are built, and the package's one server is started, when a test
// first needs them. Run such tests with -count=1: the go command cannot see that
// a cached result depends on the stages' source.
package rig

import (
	"fmt"
	"net"
	"os"
	"sync"
	"testing"

	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/project"
)

// What the tests of one package share. Main sets both.
var (
	sharedBin    func() (string, error)
	sharedServer func() (*pgtest.Server, error)
)

// Main is the whole body of a TestMain. The tests can run the named stages (all,
// if none is named) and every script.
func Main(m *testing.M, stages ...string) {
	var bin string
	var server *pgtest.Server
	sharedBin = sync.OnceValues(func() (_ string, err error) {
		bin, err = project.Build(stages...)
		return bin, err
	})
	sharedServer = sync.OnceValues(func() (_ *pgtest.Server, err error) {
		server, err = pgtest.Start(pgtest.Options{})
		return server, err
	})
	m.Run()
	if server != nil {
		warn(server.Close())
	}
	warn(os.RemoveAll(bin))
}

func warn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "rig: cleaning up:", err)
	}
}

// Bin returns the folder that holds the stages and scripts.
func Bin(t testing.TB) string {
	t.Helper()
	return must(t, sharedBin)
}

// Server returns the server that the package's tests share. A test that restarts
// a server or needs its own settings starts one with pgtest.New instead.
func Server(t testing.TB) *pgtest.Server {
	t.Helper()
	return must(t, sharedServer)
}

// ClosedPort returns a loopback port that refuses connections.
func ClosedPort(t testing.TB) int {
	t.Helper()
	return must(t, closedPort)[0].LocalAddr().(*net.TCPAddr).Port
}

// closedPort keeps both ends of a connection whose listener is gone: while they
// are open, the system gives the port to no other listener.
var closedPort = sync.OnceValues(func() ([2]net.Conn, error) {
	listener, err := net.Listen("tcp", pgtest.Host+":0")
	if err != nil {
		return [2]net.Conn{}, err
	}
	defer listener.Close()
	dialed, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return [2]net.Conn{}, err
	}
	accepted, err := listener.Accept()
	return [2]net.Conn{accepted, dialed}, err
})

func must[T any](t testing.TB, get func() (T, error)) T {
	t.Helper()
	if get == nil {
		t.Fatal("the package lacks: func TestMain(m *testing.M) { rig.Main(m) }")
	}
	value, err := get()
	if err != nil {
		t.Fatal(err)
	}
	return value
}
