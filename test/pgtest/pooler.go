package pgtest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// NewPooler starts a PgBouncer in transaction mode, which gives all its clients
// size connections to each database of s. It returns the port.
func (s *Server) NewPooler(t testing.TB, size int) int {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("PgBouncer: %v", err)
		}
	}
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	check(err)
	listener, err := net.Listen("tcp", Host+":0")
	check(err)
	port := listener.Addr().(*net.TCPAddr).Port
	name := "pooler" + strconv.Itoa(port)
	check(errors.Join(listener.Close(), s.space.writeFile(name+".users", `"`+Superuser+`" ""`), s.space.writeFile(name, fmt.Sprintf(
		"[databases]\n* = host=%s port=%d\n[pgbouncer]\nlisten_addr = %[1]s\nlisten_port = %[3]d\nunix_socket_dir =\nlogfile = %[4]s.log\n"+
			"auth_type = trust\nauth_file = %[4]s.users\npool_mode = transaction\ndefault_pool_size = %[5]d\nserver_round_robin = 1\n",
		Host, s.Port, port, name, size))))

	watched, lifeline, err := os.Pipe()
	check(err)
	defer watched.Close()
	cmd := s.space.command("/bin/sh", "-c", watchedExec, "pgtest-watcher", program, name)
	cmd.Stdin = watched
	check(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_, _ = lifeline.WriteString("\n")
		_, _ = lifeline.Close(), cmd.Wait()
	})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", net.JoinHostPort(Host, strconv.Itoa(port)))
		if err == nil {
			check(conn.Close())
			return port
		}
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(s.space.path(name + ".log"))
			check(fmt.Errorf("%w\n%s", err, log))
		}
	}
}
