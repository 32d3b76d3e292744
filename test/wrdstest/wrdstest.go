// Package wrdstest runs a stand-in for WRDS on loopback: a real PostgreSQL with
// TLS only, a clear-text password and seven connections, and an SSH server with
// a stand-in for SAS.
//
//	wrds := wrdstest.New(t)
//	box := rig.New(t)
//	wrds.SignIn(box)
//	box.OK("wrds-update-pq crsp.dsi")
//	wrds.Logins() // 2
//
// The views of crsp, comp and ff select from product schemas; see catalog.sql.
package wrdstest

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/rig"
)

// The account. Its password has every character that is known to give trouble.
const (
	ID       = "ann"
	Password = `s3cret $HOME #1: it's \"so\\`
)

//go:embed catalog.sql
var catalog string

// WRDS is a running stand-in.
type WRDS struct {
	DB          *pgtest.Database // the database wrds, as its superuser
	Certificate *pgtest.Certificate
}

// New starts the database, which is closed when the test ends. For SAS, see NewCloud.
func New(t testing.TB) *WRDS {
	t.Helper()
	certificate, err := pgtest.NewCertificate()
	if err != nil {
		t.Fatal(err)
	}
	server := pgtest.New(t, pgtest.Options{
		TLS:      certificate,
		HBA:      []string{"hostssl wrds all 127.0.0.1/32 password"},
		Settings: map[string]string{"log_connections": "on", "lc_messages": "C"},
	})
	server.Database("postgres").Exec(t, "CREATE DATABASE wrds")
	w := &WRDS{server.Database("wrds"), certificate}
	w.DB.Exec(t, catalog)
	w.SetPassword(t, Password)
	return w
}

// SetPassword changes the account's password.
func (w *WRDS) SetPassword(t testing.TB, password string) {
	t.Helper()
	w.DB.Exec(t, w.DB.Value(t, "SELECT format('ALTER ROLE %I PASSWORD %L', $1::text, $2::text)", ID, password))
}

// Reach points a sandbox's --wrds at the stand-in, and gives it no credentials.
func (w *WRDS) Reach(box *rig.Sandbox) {
	box.Setenv("WRDS_HOST="+pgtest.Host, "WRDS_PORT="+strconv.Itoa(w.DB.Server.Port))
}

// SignIn is Reach with WRDS_ID set, and a .pgpass that holds the password alone.
func (w *WRDS) SignIn(box *rig.Sandbox) {
	w.Reach(box)
	box.Setenv("WRDS_ID=" + ID)
	box.WriteFile(filepath.Join(box.Home, ".pgpass"), w.Entry(Password))
}

// Entry returns the .pgpass line that gives the account this password.
func (w *WRDS) Entry(password string) string {
	return fmt.Sprintf("%s:%d:wrds:%s:%s\n", pgtest.Host, w.DB.Server.Port, ID, strings.NewReplacer(`\`, `\\`, `:`, `\:`).Replace(password))
}

// Dials counts the TCP connections so far, from the server's log.
func (w *WRDS) Dials() int { return w.count("connection received: host=" + pgtest.Host) }

// Logins counts the account's successful logins so far.
func (w *WRDS) Logins() int { return w.count("connection authorized: user=" + ID + " ") }

// Failures counts the wrong passwords so far.
func (w *WRDS) Failures() int { return w.count("password authentication failed") }

func (w *WRDS) count(text string) int { return strings.Count(w.DB.Server.Log(), text) }

// Republish gives a view, such as crsp.dsi, and its product table a new comment.
func (w *WRDS) Republish(t testing.TB, view, comment string) {
	t.Helper()
	w.DB.Exec(t, "CALL stand_in.describe($1, $2)", view, comment)
}

// Publish makes query's rows a new table of the product crsp_a_stock, behind a
// view of the same name in crsp. An empty comment is none.
func (w *WRDS) Publish(t testing.TB, table, query, comment string) {
	t.Helper()
	w.DB.Exec(t, "CALL stand_in.publish('crsp', 'crsp_a_stock', $1, $2, $3)", table, query, comment)
}
