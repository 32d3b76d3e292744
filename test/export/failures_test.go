package export_test

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/rig"
)

func TestOneTableThatFailsStopsNoOther(t *testing.T) {
	box := sandbox(t, `CREATE SCHEMA s; SET search_path = s;
		CREATE VIEW a AS SELECT pg_backend_pid() AS login; CREATE VIEW c AS TABLE a; CREATE VIEW e AS TABLE a; CREATE VIEW g AS TABLE a;
		CREATE VIEW b_misfit AS SELECT (CASE g WHEN 100000 THEN 'NaN' ELSE 1.5 END)::numeric(5,2) AS v FROM (SELECT generate_series(1, 2000000000) g) q;
		CREATE VIEW d_late AS SELECT 1 / (200000 - g) AS v FROM generate_series(1, 300000) g;
		CREATE MATERIALIZED VIEW f_unfilled AS SELECT 1 AS v WITH NO DATA`)
	for _, wire := range wires {
		result := box.Fails(1, "db-to-pq s.missing -n s --wire "+wire, "s.missing", "s.b_misfit: column v", "s.d_late: division by zero", "s.f_unfilled", "4 updated, 4 failed")
		same(t, "paths printed", strings.Count(result.Stdout, ".parquet\n"), 4)
		same(t, "files", written(box), "[s/a.parquet s/c.parquet s/e.parquet s/g.parquet]")
		same(t, "logins", read(t, box.Data("s/*.parquet"), "count(DISTINCT login)"), "1")
	}
}

func TestAFailedLoginStopsAll(t *testing.T) {
	box := sandbox(t, stocks)
	result := box.Fails(1, "pgplan -n crsp | pgarrow -U nobody_here | arrowpq", "nobody_here")
	same(t, "errors of pgarrow", strings.Count(result.Stderr, "pgarrow: error"), 1)
}

func TestAFailedQueryIsNotMendedByTheNextOne(t *testing.T) {
	box := sandbox(t, "")
	box.WriteFile("list", "--query 'SELECT 1 / (g - 2) AS n FROM generate_series(1, 2) g'\n--query 'SELECT 7 AS n'\n")
	box.Fails(1, "db-to-pq --list list -o out.parquet", "division by zero")
	same(t, "files", box.Files(box.Dir), "[list]")
}

// withOldCopy gives the view s.t a copy, and returns a check that it is all there is.
func withOldCopy(t *testing.T, query string) (*rig.Sandbox, func(what string)) {
	t.Helper()
	box := sandbox(t, "CREATE SCHEMA s; CREATE VIEW s.t AS SELECT 0 AS n, ''::text AS s")
	box.OK("db-to-pq s.t")
	old := box.ReadFile(box.Data("s/t.parquet"))
	box.DB.Exec(t, "CREATE OR REPLACE VIEW s.t AS SELECT n, md5(n::text) AS s FROM ("+query+") q(n)")
	return box, func(what string) {
		t.Helper()
		same(t, what+": files", written(box), "[s/t.parquet]")
		same(t, what+": the old file stays", box.ReadFile(box.Data("s/t.parquet")) == old, true)
	}
}

func TestACutStreamOrAFailedWriteLeavesTheOldFile(t *testing.T) {
	box, untouched := withOldCopy(t, "SELECT generate_series(1, 60000)")
	size := len(box.OK("pgplan s.t | pgarrow | tee stream").Stdout)
	for _, cut := range []int{1, 7, 8, 100, size / 3, size / 2, size - 9, size - 8, size - 4, size - 1} {
		box.Fails(1, "head -c "+strconv.Itoa(cut)+" stream | arrowpq", "cut off")
		untouched("cut at " + strconv.Itoa(cut))
	}
	box.Fails(1, "ulimit -f 64; db-to-pq s.t", "s.t", "file too large")
	untouched("a failed write")
	box.Fails(1, "pgplan s.t | pgarrow | head -c 10 > /dev/null", "pgarrow: error: the next stage closed the pipe")
	box.Fails(1, "ulimit -f 0; pgplan s.t > plan", "pgplan: error: writing plans")
}

func TestAKilledStageFailsTheScript(t *testing.T) {
	// Rows flow, and then only trickle, so that the export never ends.
	box, untouched := withOldCopy(t, "SELECT g FROM (SELECT generate_series(1, 2000000000) g) q WHERE g < 50000 OR g % 500 > 0 OR pg_sleep(0.02) IS NULL")
	busy := func(state string) func() bool {
		return func() bool {
			return box.DB.Value(t, "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event IN ('PgSleep', 'relation')") == state
		}
	}
	for _, stage := range []string{"pgplan", "pgarrow", "arrowpq"} {
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
			blocker := box.DB.Conn(t)
			if stage == "pgplan" { // which must then wait to check --where
				if _, err := blocker.Exec(t.Context(), "BEGIN; DROP VIEW s.t"); err != nil {
					t.Fatal(err)
				}
			}
			var stderr strings.Builder
			script := box.Command("exec db-to-pq s.t --where true")
			script.Stderr = &stderr
			if err := script.Start(); err != nil {
				t.Fatal(err)
			}
			check.Eventually(t, "the query", busy("t"))
			pid, err := strconv.Atoi(strings.TrimSpace(box.OK(`pgrep -x -P "$1" "$2"`, strconv.Itoa(script.Process.Pid), stage).Stdout))
			if err != nil || syscall.Kill(pid, signal) != nil {
				t.Fatalf("cannot signal %s: %v", stage, err)
			}
			_ = script.Wait() // the status is checked below
			what := stage + " " + signal.String()
			same(t, what+": status", script.ProcessState.ExitCode(), 1)
			check.Contains(t, stderr.String(), map[syscall.Signal]string{syscall.SIGKILL: stage + " was killed by signal 9", syscall.SIGTERM: stage + ": error: interrupted"}[signal])
			_ = blocker.Close(t.Context())
			check.Eventually(t, "the query to end", busy("f"))
			if what != "arrowpq killed" { // its hidden file is left for the next run to clear
				untouched(what)
			}
		}
	}
	box.OK("db-to-pq s.t --limit 5")
	entries, err := os.ReadDir(box.Data("s"))
	same(t, "the folder holds the file and its archive", []any{len(entries), err}, "[2 <nil>]")
}
