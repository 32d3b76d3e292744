// Package wrds_test runs the programs against the WRDS stand-in, and against
// local servers that want a password.
package wrds_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/rig"
	"github.com/pqpipe/pqpipe/test/wrdstest"
)

func TestMain(m *testing.M) { rig.Main(m) }

// newcomer returns a stand-in, and a sandbox that has no credentials for it.
func newcomer(t *testing.T) (*wrdstest.WRDS, *rig.Sandbox) {
	t.Helper()
	wrds, box := wrdstest.New(t), rig.Offline(t)
	wrds.Reach(box)
	return wrds, box
}

func signedIn(t *testing.T) (*wrdstest.WRDS, *rig.Sandbox) {
	t.Helper()
	wrds, box := newcomer(t)
	wrds.SignIn(box)
	return wrds, box
}

// guarded returns a local database, with a table t, whose owner bob needs a password.
func guarded(t *testing.T, password string) *pgtest.Database {
	t.Helper()
	db := pgtest.New(t, pgtest.Options{
		HBA: []string{"host all bob 127.0.0.1/32 scram-sha-256"}, Settings: map[string]string{"password_encryption": "scram-sha-256"},
	}).NewDatabase(t)
	db.Exec(t, db.Value(t, "SELECT format('CREATE ROLE bob LOGIN SUPERUSER PASSWORD %L', $1::text)", password))
	db.Exec(t, "CREATE TABLE t AS SELECT 1 AS n")
	return db
}

func asBob(t *testing.T, db *pgtest.Database) *rig.Sandbox {
	box := rig.On(t, db)
	box.Setenv("PGUSER=bob")
	box.Unsetenv("PGPASSWORD")
	return box
}

func pgpass(box *rig.Sandbox) string { return filepath.Join(box.Home, ".pgpass") }

// discreet fails if text shows the word that all the tests' passwords hold.
func discreet(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, "s3cret") {
		t.Errorf("a password shows in:\n%s", text)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func saved(box *rig.Sandbox) string { return strings.Join(box.Files(box.DataDir), " ") }
