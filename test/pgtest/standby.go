package pgtest

import (
	"errors"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Replication is the rule that a server needs in Options.HBA to have a standby.
const Replication = "host replication all 127.0.0.1/32 trust"

// NewStandby starts a hot standby that follows s until the test ends.
func (s *Server) NewStandby(t testing.TB, options Options) *Server {
	t.Helper()
	space, err := newWorkspace()
	if err != nil {
		t.Fatal(err)
	}
	standby := &Server{bin: s.bin, space: space}
	t.Cleanup(func() {
		if err := standby.Close(); err != nil {
			t.Error(err)
		}
	})
	out, err := space.command(filepath.Join(s.bin, "pg_basebackup"), "--pgdata=data", "--no-sync", "--checkpoint=fast",
		"--write-recovery-conf", "--host="+Host, "--port="+strconv.Itoa(s.Port), "--username="+Superuser).CombinedOutput()
	if err != nil {
		t.Fatalf("pg_basebackup: %v\n%s", err, out)
	}
	for name, text := range options.files(space.dir) {
		err = errors.Join(err, space.writeFile(filepath.Join("data", name), text))
	}
	if err := errors.Join(err, standby.launchOnFreePort()); err != nil {
		t.Fatal(err)
	}
	return standby
}

// Crash ends the server without a checkpoint or an error to its sessions.
func (s *Server) Crash() { s.shutDown(syscall.SIGQUIT) }
