//go:build stress

// Package stress_test breaks things under the real programs, and holds what is
// left against the promise: the old copy or the whole new one, and status 0 only
// for the new one. It runs on Linux. Without -short it needs root, for namespaces
// and small disks of its own.
package stress_test

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/rig"
)

var seed = flag.Uint64("seed", 1, "the seed of every random choice")

func TestMain(m *testing.M) { rig.Main(m) }

// seeded gives each test its own sequence, whichever others run.
func seeded(t *testing.T) *rand.Rand {
	name := fnv.New64()
	_, _ = name.Write([]byte(t.Name()))
	return rand.New(rand.NewPCG(*seed, name.Sum64()))
}

func rounds(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}

func onlyInFull(t *testing.T) {
	if testing.Short() {
		t.Skip("make stress runs this")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func mentions(t *testing.T, result rig.Result, status int, messages ...string) {
	t.Helper()
	if result.Status != status {
		t.Fatalf("want status %d, got %v", status, result)
	}
	for _, message := range messages {
		if !strings.Contains(result.Stderr, message) {
			t.Fatalf("want %q, got %v", message, result)
		}
	}
}

// patience ends a wait for something that will never happen. It is no measure of speed.
const patience = time.Minute

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}

// ourSessions selects the stages' sessions in a database.
const ourSessions = ` FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND application_name <> 'pgtest'`

func awaitSessions(t *testing.T, db *pgtest.Database, condition string, wanted bool) {
	t.Helper()
	conn, err := db.Connect(t.Context())
	must(t, err)
	defer conn.Close(t.Context())
	await(t, fmt.Sprintf("sessions with %s: %v", condition, wanted), func() (found bool) {
		must(t, conn.QueryRow(t.Context(), "SELECT count(*) > 0"+ourSessions+" AND "+condition).Scan(&found))
		return found == wanted
	})
}

// running is a command that the test disturbs.
type running struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr transcript
}

type transcript struct {
	sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.Lock()
	defer t.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.Lock()
	defer t.Unlock()
	return t.text.String()
}

func start(t *testing.T, box *rig.Sandbox, script string, args ...string) *running {
	t.Helper()
	r := &running{Cmd: box.Command(script, args...), t: t}
	r.Stdout, r.Stderr = &r.stdout, &r.stderr
	must(t, r.Start())
	return r
}

// wait returns once the command and all its children are gone.
func (r *running) wait() rig.Result {
	r.t.Helper()
	_ = r.Wait() // the status tells
	result := rig.Result{Stdout: r.stdout.String(), Stderr: r.stderr.String(), Status: r.ProcessState.ExitCode()}
	if strings.Contains(result.Stderr, "\ngoroutine ") {
		r.t.Fatalf("panicked: %v", result)
	}
	return result
}
