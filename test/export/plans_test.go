package export_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/rig"
)

func TestPsqlRunsPlans(t *testing.T) {
	box := sandbox(t, stocks)
	result := box.OK("pgplan crsp.dsf crsp.v --keep no --where 'permno < 3' | psql -XAt -v ON_ERROR_STOP=1")
	same(t, "rows", result.Stdout, "1\n2\n1\n2\n")
}

func TestAPlanRunsAsEdited(t *testing.T) {
	box := sandbox(t, stocks)
	plan := box.OK("pgplan crsp.dsf --keep no --type permno=float64 --limit 1").Stdout
	run := func(text string) map[string]string {
		box.WriteFile("plan", text)
		box.OK("pgarrow < plan | arrowpq -o out.parquet")
		return duck.Metadata(t, box.Path("out.parquet"))
	}
	same(t, "saved on Windows", run("\ufeff" + strings.ReplaceAll(plan, "\n", "\r\n"))["pqpipe.recipe"], "crsp.dsf --keep no --type permno=float64 --limit 1")
	check.Contains(t, run(strings.Replace(plan, "LIMIT 1", "LIMIT 2 -- more\n", 1))["pqpipe.recipe"], "--query 'SELECT", "LIMIT 2' --type permno=float64")
	same(t, "rows", content(t, box.Path("out.parquet")), "permno: 1.0; 2.0")

	box.WriteFile("plan", strings.Replace(plan, "LIMIT 1", "; SELECT 2", 1))
	box.Fails(1, "pgarrow < plan | arrowpq", "crsp.dsf", "more than one statement")
}

func TestAPlanThatIsCutOffNeverRuns(t *testing.T) {
	box := sandbox(t, stocks)
	plan := strings.TrimSpace(box.OK("pgplan crsp.dsf --keep no --where 'permno < 3' --limit 12").Stdout)
	box.WriteFile("plan", plan)
	offline := rig.Offline(t) // to connect would be a different error
	result := offline.OK(`for ((n = 1; n < $2; n++)); do head -c $n "$1" | pgarrow > /dev/null && echo "ran at $n"; done; true`, box.Path("plan"), strconv.Itoa(len(plan)))
	same(t, "stdout", result.Stdout, "")
	same(t, "refusals", strings.Count(result.Stderr, "cut off"), len(plan)-1)
}

func TestAPlanForAnotherServerIsRefused(t *testing.T) {
	box := sandbox(t, stocks)
	other := rig.Server(t).NewDatabase(t)
	other.Exec(t, stocks+"DELETE FROM crsp.dsf WHERE permno > 1")
	box.Fails(1, "pgplan crsp.dsf | pgarrow -d "+other.Name+" | arrowpq", "the plan was made for", "--any-source")
	same(t, "files", written(box), "[]")
	box.OK("pgplan crsp.dsf | pgarrow --any-source -d " + other.Name + " | arrowpq")
	same(t, "rows", read(t, box.Data("crsp/dsf.parquet"), "permno"), "1")
}

func TestSQLWithoutAHeaderIsOnePlan(t *testing.T) {
	box := sandbox(t, stocks)
	box.WriteFile("q.sql", "-- a note\nWITH t AS (SELECT $x$;'$x$ AS s, E'\\';' AS e)\nTABLE t; -- done")
	for _, command := range []string{"pgarrow < q.sql | arrowpq -o out.parquet", "sql-to-pq -o out.parquet < q.sql", "sql-to-pq q.sql -o out.parquet"} {
		box.OK("rm -f out.parquet; " + command)
		same(t, command, content(t, box.Path("out.parquet")), "s,e: ;',';")
	}
	box.Fails(1, "echo '-- nothing' | pgarrow | arrowpq -o out.parquet", "only comments")
}

func TestExportsCannotWrite(t *testing.T) {
	box := sandbox(t, stocks+`CREATE SEQUENCE counter;
		CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM crsp.dsf RETURNING 1'`)
	for _, query := range []string{
		"SELECT wipe()", "SELECT nextval('counter')", "WITH d AS (DELETE FROM crsp.dsf RETURNING *) TABLE d", "SELECT 1 INTO made",
		"DELETE FROM crsp.dsf RETURNING *", "SELECT 1; DELETE FROM crsp.dsf", "COMMIT",
	} {
		for _, command := range []string{`pgarrow -c "$1" | arrowpq -o out.parquet`, `sql-to-pq -c "$1" -o out.parquet`} {
			same(t, query, box.Run(command, query).Status, 1)
		}
	}
	same(t, "the database", box.DB.Value(t, "SELECT concat(count(*), nextval('counter'), to_regclass('made')) FROM crsp.dsf"), "31")
	box.OK(`sql-to-pq -o out.parquet -c "SELECT current_setting('transaction_read_only') AS v"`)
	same(t, "read only", read(t, box.Path("out.parquet"), "v"), "on")
}
