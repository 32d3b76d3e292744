package rig_test

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"syscall"
	"testing"

	"github.com/pqpipe/pqpipe/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestAFailureAnywhereInAPipeShows(t *testing.T) {
	got := rig.Offline(t).RunInput("in ", `{ cat; echo "$1"; echo err >&2; exit 3; } | cat; echo unreached`, "$arg")
	if want := (rig.Result{Stdout: "in $arg\n", Stderr: "err\n", Status: 3}); got != want {
		t.Errorf("got %v", got)
	}
}

func TestTheRealEnvironmentStaysOut(t *testing.T) {
	t.Setenv("WRDS_PASSWORD", "secret")
	box := rig.New(t)
	got := box.OK(`echo "${WRDS_PASSWORD-unset} $PGDATABASE $WRDS_HOST:$WRDS_PORT"; touch "$DATA_DIR/.hidden"`).Stdout
	closed := fmt.Sprintf("127.0.0.1:%d", rig.ClosedPort(t))
	if want := "unset " + box.DB.Value(t, "SELECT current_database()") + " " + closed + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, err := net.Dial("tcp", closed); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("dialing the closed port: %v", err)
	}
	if files := box.Files(box.DataDir); !slices.Equal(files, []string{".hidden"}) {
		t.Errorf("the repository holds %q", files)
	}
}
