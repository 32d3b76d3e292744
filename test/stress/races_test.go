//go:build stress

package stress_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/relay"
	"github.com/pqpipe/pqpipe/test/rig"
)

// heldAtSecondLogin exports the file plans with two jobs. The second connection
// waits for meanwhile, and is then cut after so many bytes, if that is not negative.
func heldAtSecondLogin(w *world, cutAfter int64, meanwhile func()) rig.Result {
	t, box := w.t, w.Sandbox
	knocked, admitted := make(chan struct{}), make(chan struct{})
	link := relayTo(t, box, relay.Options{CutAfter: func(connection int) int64 {
		if connection == 1 {
			close(knocked)
			<-admitted
			return cutAfter
		}
		return -1
	}})
	r := start(t, box, fmt.Sprint("export PGSSLMODE=disable PGPORT=", link.Port, "; pgarrow --any-source --jobs=2 < plans | arrowpq"))
	select {
	case <-knocked:
		meanwhile()
	case <-time.After(patience):
		t.Error("no second connection was opened")
	}
	close(admitted)
	return r.wait()
}

// Without the first connection's locks, the table could be rewritten under the snapshot.
func TestASplitStartsOverWithoutItsFirstConnection(t *testing.T) {
	t.Parallel()
	w := newWorld(t, rig.New(t))
	if !w.splits() {
		return
	}
	w.OK("pgplan s.next > plans")
	result := heldAtSecondLogin(w, -1, func() {
		w.DB.Exec(t, "SELECT pg_terminate_backend(pid)"+ourSessions)
		awaitSessions(t, w.DB, "true", false)
	})
	mentions(t, result, 0, "trying again")
	equal(t, "files", w.holdings(), "map[s/next.parquet:0]")
}

// A new edition is often swapped in by renaming schemas, which waits for no reader.
func TestASchemaSwapCannotMixTwoTables(t *testing.T) {
	eachJobs(t, func(t *testing.T, jobs string) {
		w := newWorld(t, rig.New(t))
		w.DB.Exec(t, strings.Replace(gateSQL, "4000", "100", 1)+`; CREATE SCHEMA live; CREATE TABLE live.t AS TABLE s.next;
			CREATE SCHEMA edition; CREATE TABLE edition.t AS SELECT 7 AS vintage, * FROM s.rows; ANALYZE`)
		open := shutGate(t, w.Sandbox)
		r := start(t, w.Sandbox, "exec db-to-pq live.t --where 's.pass(id)' "+jobs)
		awaitSessions(t, w.DB, atGate, true)
		w.DB.Exec(t, "ALTER SCHEMA live RENAME TO retired; ALTER SCHEMA edition RENAME TO live")
		open()
		result := r.wait()
		mentions(t, result, 0)
		want := 0
		if strings.Contains(result.Stderr, "another table has taken its name; trying again") {
			want = 7
		}
		equal(t, "files", w.holdings(), holdings{"live/t.parquet": want})
	})
}

// The types are read before the jobs log in, and the rows after they have failed to.
func TestASchemaSwapCannotGiveRowsTheOldTypes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, rig.New(t))
	if !w.splits() {
		return
	}
	w.DB.Exec(t, `CREATE SCHEMA live; CREATE TABLE live.t AS TABLE s.next;
		CREATE SCHEMA edition; CREATE TABLE edition.t AS SELECT 7::real AS vintage, * FROM s.rows; ANALYZE`)
	w.OK("pgplan live.t > plans")
	result := heldAtSecondLogin(w, 0, func() {
		w.DB.Exec(t, "ALTER SCHEMA live RENAME TO retired; ALTER SCHEMA edition RENAME TO live")
	})
	mentions(t, result, 0, "another table has taken its name")
	equal(t, "the value", duck.Value(t, "SELECT max(vintage)::int FROM "+duck.File(w.Data("live/t.parquet"))), 7)
}

// splits reports whether the server is new enough for --jobs. If not, pgarrow must say so.
func (w *world) splits() bool {
	mentions(w.t, w.Run("db-to-pq -v --jobs=3 s.t -o split.parquet"), 0, howRead(w.t, w.DB))
	return w.DB.Server.Major(w.t) >= 14
}
