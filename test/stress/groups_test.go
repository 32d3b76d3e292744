//go:build stress

package stress_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/rig"
)

// shopSQL makes two tables that agree at every moment. The orders are small, so
// that nearly all of an export's bytes belong to its second member.
const shopSQL = `CREATE TABLE orders AS SELECT generate_series(1, 100) AS id; CREATE SEQUENCE ids START 101;
	CREATE TABLE order_lines AS SELECT 1 + g % 100 AS order_id, repeat(md5(g::text), 4) AS note FROM generate_series(1, 30000) g; ANALYZE`

// planShop plans the two as a group, and takes orders on db until the test ends.
func planShop(t *testing.T, box *rig.Sandbox, db *pgtest.Database) {
	box.OK("pgplan --one-snapshot orders order_lines > plans")
	conn := db.Conn(t)
	var writing sync.WaitGroup
	writing.Go(func() {
		for t.Context().Err() == nil {
			const order = "INSERT INTO orders VALUES (nextval('ids')); INSERT INTO order_lines VALUES (currval('ids')); SELECT pg_sleep(0.001)"
			if _, err := conn.Exec(context.Background(), order); err != nil {
				t.Errorf("the writer: %v", err)
				return
			}
		}
	})
	t.Cleanup(writing.Wait)
	await(t, "an order", func() bool { return box.DB.Value(t, "SELECT count(*) FROM orders") != "100" })
}

const exportShop = "pgarrow -v --any-source --wire binary < plans "

func expectNoOrphans(t *testing.T, box *rig.Sandbox) {
	t.Helper()
	equal(t, "orphans", duck.Value(t, fmt.Sprintf("SELECT count(*) FROM %s FULL JOIN %s ON id = order_id WHERE id IS NULL OR order_id IS NULL",
		duck.File(box.Data("public/orders.parquet")), duck.File(box.Data("public/order_lines.parquet")))), 0)
	equal(t, "files", box.Files(box.DataDir), "[public/order_lines.parquet public/orders.parquet]")
}

func TestAGroupIsCutInItsSecondMember(t *testing.T) {
	eachJobs(t, func(t *testing.T, jobs string) {
		box := rig.New(t)
		box.DB.Exec(t, shopSQL)
		planShop(t, box, box.DB)
		link := cutting(t, box, 0, 600_000)
		result := box.OK(exportShop + jobs + " | arrowpq")
		equal(t, "cuts, retries, errors and paths", []any{
			link.Cuts.Load(), strings.Count(result.Stderr, "trying again"), strings.Count(result.Stderr, "error:"), strings.Count(result.Stdout, "\n"),
		}, "[1 1 0 2]")
		expectNoOrphans(t, box)
	})
}

func TestAGroupOnAStandby(t *testing.T) {
	eachJobs(t, func(t *testing.T, jobs string) {
		server := pgtest.New(t, pgtest.Options{HBA: []string{pgtest.Replication}, Settings: map[string]string{"synchronous_commit": "on"}})
		primary := server.Database("postgres")
		primary.Exec(t, shopSQL)
		box := rig.On(t, server.NewStandby(t, pgtest.Options{}).Database("postgres"))
		planShop(t, box, primary)

		// The standby holds this lock too, and the export's first snapshot is older than the commit.
		loader := primary.Conn(t)
		_, err := loader.Exec(t.Context(), "BEGIN; LOCK orders; CREATE TEMP TABLE kept AS TABLE orders; TRUNCATE orders; INSERT INTO orders TABLE kept")
		must(t, err)
		primary.Exec(t, "CHECKPOINT")
		await(t, "the lock's replay", func() bool {
			return box.DB.Value(t, "SELECT count(*) FROM pg_locks WHERE relation = 'orders'::regclass AND mode = 'AccessExclusiveLock'") != "0"
		})
		r := start(t, box, exportShop+jobs+" | arrowpq")
		awaitSessions(t, box.DB, "wait_event_type = 'Lock'", true)
		_, err = loader.Exec(t.Context(), "COMMIT")
		must(t, err)
		mentions(t, r.wait(), 0, "taking a new snapshot")
		expectNoOrphans(t, box)
	})
}

func TestAGroupThroughPgBouncer(t *testing.T) {
	eachJobs(t, func(t *testing.T, jobs string) {
		box := rig.New(t)
		box.DB.Exec(t, shopSQL)
		planShop(t, box, box.DB)
		box.Setenv(fmt.Sprint("PGPORT=", box.DB.Server.NewPooler(t, 4)))
		result := box.OK(exportShop + jobs + " | arrowpq")
		if jobs != "--jobs=1" {
			mentions(t, result, 0, howRead(t, box.DB))
		}
		expectNoOrphans(t, box)
	})
}
