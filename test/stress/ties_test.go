//go:build stress

package stress_test

import (
	"fmt"
	"testing"

	"github.com/pqpipe/pqpipe/test/rig"
)

// A pool of one has no room for the second connection that an untied table would take.
func TestTiedLoadsThroughPgBouncer(t *testing.T) {
	t.Parallel()
	for size, printed := range map[int]string{1: "d.users\nd.orders\nd.notes\n", 2: "d.notes\nd.users\nd.orders\n"} {
		box := rig.New(t)
		box.DB.Exec(t, `CREATE SCHEMA s; CREATE TABLE s.users AS SELECT 2 AS id; CREATE TABLE s.orders AS TABLE s.users; CREATE TABLE s.notes AS TABLE s.users;
			CREATE SCHEMA d; CREATE TABLE d.users (id int PRIMARY KEY); CREATE TABLE d.orders (id int REFERENCES d.users);
			INSERT INTO d.users VALUES (1); INSERT INTO d.orders VALUES (1)`)
		box.OK("db-schema-to-pq s")
		result := box.OK(fmt.Sprint("timeout 100 pq-to-pg s.users s.notes s.orders --dst-schema d --replace -p ", box.DB.Server.NewPooler(t, size)))
		equal(t, "the names printed", result.Stdout, printed)
		equal(t, "the rows", box.DB.Value(t, "SELECT id FROM d.users JOIN d.orders USING (id) JOIN d.notes USING (id)"), 2)
	}
}
