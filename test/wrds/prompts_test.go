package wrds_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/wrdstest"
)

const (
	askID       = "WRDS ID"
	askPassword = "Password for ann at WRDS: "
	askSave     = "Save the password in "
	askCopy     = "Copy WRDS_PASSWORD"
	ctrlC       = "\x03"
)

func TestFirstRunAsksOnceAndSaves(t *testing.T) {
	for _, script := range []string{"wrds-update-pq crsp.dsi", "pgplan --wrds crsp.dsi | pgarrow --wrds | arrowpq"} {
		wrds, box := newcomer(t)
		run := onTerminal(t, box, script)
		run.answer(askID, " ann \n")
		run.answer(askPassword, wrdstest.Password+"\n")
		run.answer(askSave, "\n")
		check.Contains(t, run.finish(0), "WRDS_ID=ann")
		check.Is(t, "files", saved(box), "crsp/dsi.parquet")
		check.Is(t, ".pgpass", box.ReadFile(pgpass(box)), wrds.Entry(wrdstest.Password))
		onTerminal(t, box, script).finish(0)
	}
}

func TestAnUnsavedPasswordServesTheWholeScript(t *testing.T) {
	_, box := newcomer(t)
	run := onTerminal(t, box, "echo 'SELECT * FROM crsp.dsi' | wrds-sql-to-pq --as my.dsi")
	run.answer(askID, "ann\n")
	run.answer(askPassword, wrdstest.Password+"\n")
	run.answer(askSave, "perhaps\n")
	run.answer(askSave, "No\n")
	run.finish(0)
	check.Is(t, "files", saved(box), "my/dsi.parquet")
	check.Is(t, "files that hold the password", box.Run(`grep -rl s3cret . ~ "$TMPDIR" "$DATA_DIR"`).Stdout, "")
}

func TestNoCommandLineHoldsAPassword(t *testing.T) {
	wrds, box := newcomer(t)
	holder := wrds.DB.Conn(t)
	if _, err := holder.Exec(t.Context(), "SELECT pg_advisory_lock(1)"); err != nil {
		t.Fatal(err)
	}
	run := onTerminal(t, box, `echo 'SELECT pg_advisory_xact_lock(1)::text AS x' | wrds-sql-to-pq --wrds-id ann -o x.parquet`)
	run.answer(askPassword, wrdstest.Password+"\n")
	run.answer(askSave, "n\n")
	wrds.DB.Exec(t, `SET statement_timeout = '60s';
		DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted) LOOP PERFORM pg_sleep(0.02); END LOOP; END $$`)
	var ours string
	for line := range strings.Lines(box.OK("ps -Aww -o pgid=,args=").Stdout) {
		if strings.Fields(line)[0] == fmt.Sprint(run.cmd.Process.Pid) {
			ours += line
		}
	}
	check.Contains(t, ours, "pgarrow")
	discreet(t, ours)
	holder.Close(t.Context())
	run.finish(0)
}

func TestAWrongTypedPasswordIsTriedOnce(t *testing.T) {
	wrds, box := newcomer(t)
	run := onTerminal(t, box, "wrds-update-pq --wrds-id ann crsp.dsi crsp.dsf")
	run.answer(askPassword, "s3cret typo\n")
	check.Contains(t, run.finish(1), "authentication failed")
	check.Is(t, "failed logins", wrds.Failures(), 1)
	check.Is(t, ".pgpass exists", exists(pgpass(box)), false)
}

func TestWRDSPasswordIsOfferedOnce(t *testing.T) {
	wrds, box := newcomer(t)
	box.Setenv("WRDS_ID=ann", "WRDS_PASSWORD="+wrdstest.Password)
	box.OK("wrds-pg-to-pq crsp.dsi") // under cron nothing is offered
	run := onTerminal(t, box, "wrds-pg-to-pq crsp.dsi; wrds-pg-to-pq crsp.dsi")
	run.answer(askCopy, "n\n")
	run.finish(0)
	check.Is(t, "logins of three runs", wrds.Logins(), 6)
	check.Is(t, ".pgpass exists", exists(pgpass(box)), false)

	run = onTerminal(t, box, "wrdsauth setup")
	run.answer(askCopy, "y\n")
	run.finish(0)
	check.Is(t, ".pgpass", box.ReadFile(pgpass(box)), wrds.Entry(wrdstest.Password))
}

func TestNobodyIsAskedWithoutATerminal(t *testing.T) {
	wrds, box := newcomer(t)
	for _, command := range []string{"wrds-update-pq crsp.dsi", "pgplan --wrds crsp.dsi", "pgarrow --wrds -c 'SELECT 1'", "wrdsauth setup"} {
		box.Fails(1, "yes ann | "+command, "no WRDS ID", "WRDS_ID=")
		box.Fails(1, "yes s3cret | WRDS_ID=ann "+command, "none is set", "WRDS_PASSWORD")
	}
	check.Contains(t, onTerminal(t, box, "set -m; wrds-update-pq crsp.dsi & wait $!").finish(1), "no WRDS ID")
	check.Is(t, "passwords sent", wrds.Logins()+wrds.Failures(), 0)
}

func TestCtrlCRestoresTheEcho(t *testing.T) {
	wrds, box := newcomer(t)
	for _, command := range []string{"wrdsauth save", "wrds-pg-to-pq crsp.dsi"} {
		run := onTerminal(t, box, "trap 'stty -a' EXIT; trap : INT; WRDS_ID=ann "+command+" || exit 9")
		run.answer(askPassword, "s3cret"+ctrlC)
		if screen := run.finish(9); !regexp.MustCompile(`\secho\s`).MatchString(screen) {
			t.Errorf("%s left the echo off:\n%s", command, screen)
		}
	}
	check.Is(t, "passwords sent", wrds.Logins()+wrds.Failures(), 0)
}

func TestALocalServerGetsTheSameHelp(t *testing.T) {
	box := asBob(t, guarded(t, wrdstest.Password))
	run := onTerminal(t, box, "db-to-pq public.t")
	run.answer("Password for bob at 127.0.0.1:", wrdstest.Password+"\n")
	run.answer(askSave, "yes\n")
	run.finish(0)
	box.OK("db-to-pq public.t")
}

func TestAMirrorKeepsItsTwoPasswordsApart(t *testing.T) {
	local := guarded(t, "s3cret of bob")
	wrds, box := wrdstest.New(t), asBob(t, local)
	wrds.Reach(box)
	run := onTerminal(t, box, "wrds-update-pg --wrds-id ann crsp.dsi")
	run.answer("Password for bob", "s3cret of bob\n")
	run.answer(askSave, "n\n")
	run.answer(askPassword, wrdstest.Password+"\n")
	run.answer(askSave, "n\n")
	run.finish(0)
	check.Is(t, "rows", local.Value(t, "SELECT count(*) FROM crsp.dsi"), "20")
}
