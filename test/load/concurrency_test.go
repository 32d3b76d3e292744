package load

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pqpipe/pqpipe/test/rig"
)

const stamped = plainTable + "COMMENT ON TABLE t IS 'Updated 2020-01-01';"

// The three ways in which a table is replaced.
var ways = map[string]struct{ sql, flags string }{
	"swap":     {stamped, "--table t"},
	"jobs":     {stamped, "--table t -j 2"},
	"in place": {stamped + trigger, "--table t"},
}

func eachWay(t *testing.T, test func(t *testing.T, box *rig.Sandbox, flags string)) {
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			box := rig.New(t)
			box.DB.Exec(t, way.sql+"CREATE VIEW seen AS SELECT count(*) AS n FROM t")
			test(t, box, way.flags)
		})
	}
}

// transaction returns a session that has run the statements and stays open.
func transaction(t *testing.T, box *rig.Sandbox, sql string) *pgx.Conn {
	conn := box.DB.Conn(t)
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
	return conn
}

func rowsSeen(t *testing.T, conn *pgx.Conn) (n int) {
	if err := conn.QueryRow(t.Context(), "TABLE seen").Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func TestReadersKeepTheOldRowsAndNeverSeeNone(t *testing.T) {
	eachWay(t, func(t *testing.T, box *rig.Sandbox, flags string) {
		earlier := transaction(t, box, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
		load := copying(t, box, newRows, flags)
		expect(t, box, "SET lock_timeout = '20s'; TABLE seen", "2")
		load.endInput().wait(0)
		if n := rowsSeen(t, earlier); n != 2 && n != 3 {
			t.Errorf("a snapshot from before the load sees %d rows", n)
		}
		expect(t, box, "TABLE seen", "3")
		expect(t, box, stagingTables, "0")
	})
}

func TestALongReaderHoldsUpNoOther(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, plainTable+"CREATE VIEW seen AS SELECT count(*) AS n FROM t")
	long := transaction(t, box, "BEGIN; TABLE t")
	load := start(t, box, newRows, "--table t").endInput()
	await(t, box, sessions("wait_event_type = 'Lock'"))
	expect(t, box, "SET lock_timeout = '20s'; TABLE seen", "2")
	if n := rowsSeen(t, long); n != 2 {
		t.Errorf("the long reader sees %d rows", n)
	}
	_ = long.Close(t.Context())
	load.wait(0)
	expect(t, box, "TABLE seen", "3")
}

func TestTwoRunsTakeTurns(t *testing.T) {
	eachWay(t, func(t *testing.T, box *rig.Sandbox, flags string) {
		first := copying(t, box, newRows, flags)
		second := start(t, box, "SELECT 9 AS id, 'second' AS v", flags).endInput()
		await(t, box, sessions("wait_event = 'advisory'"))
		box.OK(send("--table other"), newRows) // its sweep spares a live staging table
		first.endInput().wait(0)
		second.wait(0, "waiting for another run")
		expect(t, box, "TABLE t", "9|second")
		await(t, box, noSessions)
		expect(t, box, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'", "0")
	})
}

func TestTwoRunsMakeOneSchema(t *testing.T) {
	box := rig.New(t)
	first := copying(t, box, newRows, "--table fresh.a --roles")
	second := start(t, box, newRows, "--table fresh.b --roles").endInput()
	await(t, box, sessions("wait_event = 'advisory'"))
	first.endInput().wait(0)
	second.wait(0)
	expectSame(t, box, "fresh.a", "fresh.b")
}

func TestChangesDuringALoad(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, plainTable)
	load := copying(t, box, newRows, "--table t")
	box.DB.Exec(t, "CREATE INDEX late ON t (v); CREATE VIEW later AS TABLE t; GRANT SELECT ON t TO PUBLIC")
	before := dump(t, box, "--schema-only")
	load.endInput().wait(0)
	if after := dump(t, box, "--schema-only"); after != before {
		t.Error(difference(before, after))
	}
	for _, change := range []string{"ALTER TABLE t ADD COLUMN precious int DEFAULT 1", trigger} {
		load = copying(t, box, "SELECT 9 AS id, 'x' AS v", "--table t")
		box.DB.Exec(t, change)
		load.endInput().wait(1, "another session altered")
		expect(t, box, "SELECT count(precious) FROM t", "3")
	}
}

func TestAStoppedLoadLeavesTheOldTable(t *testing.T) {
	eachWay(t, func(t *testing.T, box *rig.Sandbox, flags string) {
		before := dump(t, box)
		for name, stop := range map[string]func(*running){
			"cut-off input": func(r *running) { _ = r.input.Close(); r.wait(1, "cut off") },
			"interrupt":     func(r *running) { _ = r.cmd.Process.Signal(syscall.SIGINT); r.wait(1, "interrupted") },
			"kill":          func(r *running) { _ = r.cmd.Process.Kill(); r.wait(-1) },
			"lost connection": func(r *running) {
				box.DB.Exec(t, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'arrowpg'")
				r.endInput().wait(1)
			},
		} {
			stop(copying(t, box, newRows, flags))
			await(t, box, noSessions)
			box.OK(send("--table other")+"; arrowpg exec 'DROP TABLE other'", newRows)
			if after := dump(t, box); after != before {
				t.Errorf("after %s:\n%s", name, difference(before, after))
			}
		}
	})
}

func TestInterruptCancelsOnTheServer(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE FUNCTION slow(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 FROM pg_sleep(600)';
		CREATE TABLE t (id int, v text); CREATE INDEX ON t (slow(id))`)
	for _, flags := range []string{"--table t", "--table t --append"} { // in CREATE INDEX, and in COPY
		load := start(t, box, newRows, flags).endInput()
		await(t, box, sessions("wait_event = 'PgSleep'"))
		_ = load.cmd.Process.Signal(syscall.SIGTERM)
		load.wait(1, "interrupted")
		await(t, box, noSessions)
	}
}

func TestKillsAtRandomMoments(t *testing.T) {
	eachWay(t, func(t *testing.T, box *rig.Sandbox, flags string) {
		random := rand.New(rand.NewPCG(6, 1))
		box.DB.Exec(t, "CREATE VIEW source AS SELECT i AS id, current_setting('application_name') AS v FROM generate_series(1, 5000) i")
		load := `PGAPPNAME=$1 pgarrow < <(pgplan public.source --last-modified "Updated $1") > rows; exec arrowpg --replace ` + flags + " < rows"
		started := time.Now()
		box.OK(load, "2000-01-01")
		took := time.Since(started)
		for round := range 12 {
			cmd := box.Command(load, fmt.Sprint(2001+round, "-01-01"))
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(took/3 + time.Duration(random.Int64N(int64(took))))
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			_ = cmd.Wait()
			await(t, box, noSessions)
			expect(t, box, "SELECT count(*) FROM t WHERE 'Updated ' || v = obj_description('t'::regclass, 'pg_class')", "5000")
		}
		box.OK(load, "2099-01-01")
		expect(t, box, stagingTables, "0")
	})
}
