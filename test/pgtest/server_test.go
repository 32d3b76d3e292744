package pgtest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestOptionsAndRestart(t *testing.T) {
	certificate, err := NewCertificate()
	if err != nil {
		t.Fatal(err)
	}
	server := New(t, Options{
		Settings: map[string]string{"cluster_name": `it's a\b`},
		HBA:      []string{"hostssl all all 127.0.0.1/32 trust"},
		TLS:      certificate,
		Encoding: "LATIN1",
	})
	db := server.NewDatabase(t)
	db.Exec(t, "CREATE TABLE t (s text); INSERT INTO t VALUES ('é'), (''), (NULL)")
	if err := server.Restart(); err != nil {
		t.Fatal(err)
	}
	want := [][]string{{"é", "1"}, {"", "0"}, {Null, Null}}
	if got := db.Query(t, "SELECT s, octet_length(s) FROM t"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := db.Value(t, "SELECT current_setting($1)", "cluster_name"); got != `it's a\b` {
		t.Errorf("cluster_name is %q", got)
	}

	rootCert := filepath.Join(t.TempDir(), "root.crt")
	if err := os.WriteFile(rootCert, certificate.CertPEM, 0o600); err != nil {
		t.Fatal(err)
	}
	conn, err := pgconn.Connect(t.Context(), db.URI()+"?sslmode=verify-full&sslrootcert="+rootCert)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := pgconn.Connect(t.Context(), db.URI()+"?sslmode=disable"); err == nil {
		t.Error("a connection without TLS was let in")
	}
	if !strings.Contains(server.Log(), "no pg_hba.conf entry") {
		t.Errorf("the log lacks the refusal:\n%s", server.Log())
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	_, err := Start(Options{Settings: map[string]string{"no_such_setting": "1"}})
	if err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("got %v", err)
	}
}

// The test runs itself as a child that starts a server and is killed with its
// whole process group.
func TestNothingOutlivesAKilledOwner(t *testing.T) {
	if os.Getenv("PGTEST_OWNER") != "" {
		server := New(t, Options{})
		fmt.Println(server.Port, server.space.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), "PGTEST_OWNER=1")
	owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, inErr := owner.StdinPipe()
	out, outErr := owner.StdoutPipe()
	if err := errors.Join(inErr, outErr, owner.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	port, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	if _, err := os.Stat(dir); err != nil {
		t.Fatalf("the owner said %q: %v", line, err)
	}
	if err := syscall.Kill(-owner.Process.Pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	_ = owner.Wait()

	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
	}
	if _, err := net.Dial("tcp", net.JoinHostPort(Host, port)); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("the server's port answered: %v", err)
	}
}
