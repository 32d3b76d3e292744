package export_test

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/rig"
)

func TestHelpVersionAndBadUsage(t *testing.T) {
	t.Parallel()
	box := rig.Offline(t)
	for _, program := range []string{"pgplan", "pgarrow", "arrowpq", "db-to-pq", "db-schema-to-pq", "sql-to-pq"} {
		help := box.OK(program + " --help")
		check.Contains(t, help.Stdout, "Usage: "+program, "Example:", "--quiet")
		version := box.OK(program + " --version")
		check.Contains(t, version.Stdout, program+" ")
		same(t, program+": stderr", help.Stderr+version.Stderr, "")
		same(t, program+": stdout", box.Fails(2, program+" --nonsense", program+": error: ", "--nonsense", "hint: ").Stdout, "")
	}
	for _, command := range []string{
		"pgplan", "db-to-pq", "db-schema-to-pq", "sql-to-pq -c 'SELECT 1'", "db-to-pq a.b a.c -o x", "pgplan - --sql -", "pgarrow --wire smoke",
		"pgarrow --numeric int", "pgarrow -j 65", "db-to-pq a.b --bad-values zero", "db-to-pq a.b --max-age 7",
	} {
		same(t, command+": stdout", box.Fails(2, command, ": error: ").Stdout, "")
	}
	box.Fails(1, "db-to-pq a.b", "pgplan: error: ", "refused")
}

func TestEmptyInputSucceedsWithoutConnecting(t *testing.T) {
	t.Parallel()
	box := rig.Offline(t)
	for _, command := range []string{"pgplan -", "echo '# none' | pgplan --list -", "pgarrow", "echo | pgarrow", "arrowpq", "db-to-pq -q -"} {
		result := box.OK(command)
		same(t, command, result.Stdout+result.Stderr, "")
	}
	box.Fails(1, "pgarrow | arrowpq -o out.parquet", "exactly one")
}

func TestStdoutHoldsDataAndStderrTheRest(t *testing.T) {
	box := sandbox(t, stocks)
	result := box.OK("db-to-pq crsp.dsf")
	same(t, "stdout", result.Stdout, box.Data("crsp/dsf.parquet")+"\n")
	check.Contains(t, result.Stderr, "crsp.dsf: 3 rows, ", "1 updated, 0 failed")
	same(t, "lines, with no bar", strings.Count(result.Stderr, "\n")+strings.Count(result.Stderr, "\r"), 2)
	quiet := box.OK("db-to-pq crsp.dsf --quiet")
	same(t, "--quiet", quiet.Stdout+quiet.Stderr, result.Stdout)
	box.Fails(1, "db-to-pq crsp.nope --quiet", "no such table")
	box.Fails(1, "pgplan -n crsp | pgarrow | arrowpq -o out.parquet", "exactly one")
	same(t, "files", box.Files(box.Dir), "[]")
}

// onTerminal returns what a script shows on a pseudo-terminal, and its status.
func onTerminal(t *testing.T, box *rig.Sandbox, script string) (string, int) {
	t.Helper()
	cmd := box.Command(script)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	screen, _ := io.ReadAll(terminal) // Linux reports the end as an error
	_ = cmd.Wait()
	return string(screen), cmd.ProcessState.ExitCode()
}

func TestOnATerminal(t *testing.T) {
	box := sandbox(t, "CREATE TABLE t AS SELECT generate_series(1, 1234) n; ANALYZE t")
	for script, message := range map[string]string{
		"pgarrow -c 'TABLE t'": "to a terminal", "pgarrow -q -c 'TABLE t' > s; arrowpq -o - < s": "to a terminal",
		"arrowpq": "is a terminal", "pgarrow > s": "is a terminal",
	} {
		screen, status := onTerminal(t, box, script)
		same(t, script, status, 2)
		check.Contains(t, screen, message)
	}
	screen, status := onTerminal(t, box, "db-to-pq public.t")
	same(t, "status", status, 0)
	check.Contains(t, screen, "  0% |", "] public.t", "public.t: 1,234 rows")
	screen, _ = onTerminal(t, box, "db-to-pq -q public.t")
	same(t, "--quiet", screen, box.Data("public/t.parquet")+"\r\n")
}
