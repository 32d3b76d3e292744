package wrds_test

import (
	"fmt"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/rig"
	"github.com/pqpipe/pqpipe/test/wrdstest"
)

func TestOnePushGoesUnansweredAtMost(t *testing.T) {
	wrds, box := signedIn(t)
	const tables = " crsp.dsi crsp.dsf comp.company --where 'pg_terminate_backend(pg_backend_pid())'"
	// The plan's login, the first for the rows, and the one after a lost connection.
	for approved := range 3 {
		unanswered := wrds.IgnorePushes(t, box, approved)
		box.Fails(1, "wrds-pg-to-pq"+tables, "approve the Duo push")
		check.Is(t, fmt.Sprint("unanswered pushes after ", approved), unanswered.Load(), 1)
	}
	check.Is(t, "files", saved(box), "")
}

func TestACertificateThatHasVerifiedMustVerify(t *testing.T) {
	wrds, box := signedIn(t)
	impostor := wrdstest.New(t)
	box.Setenv("WRDS_PASSWORD="+wrdstest.Password, fmt.Sprint("IMPOSTOR=", impostor.DB.Server.Port))
	box.OK("wrdsauth check; WRDS_PORT=$IMPOSTOR wrdsauth check") // neither verifies yet

	box.Setenv("SSL_CERT_FILE=" + box.WriteFile("authority.pem", string(wrds.Certificate.CertPEM)))
	box.OK("wrdsauth check")
	check.Is(t, "connections", wrds.Dials(), 2)
	for _, command := range []string{"wrdsauth check", "wrdsauth save", "wrds-update-pq crsp.dsi", "pgarrow --wrds -c 'SELECT 1'"} {
		box.Fails(1, "rm -rf ~/.cache; WRDS_PORT=$IMPOSTOR "+command, "has verified on this machine before", "no password was sent", "WRDS_SSLMODE=require")
	}
	check.Is(t, "connections to the impostor", impostor.Dials(), 5)
	check.Is(t, "logins at the impostor", impostor.Logins(), 1)

	box.OK("WRDS_SSLMODE=require WRDS_PORT=$IMPOSTOR wrdsauth check; wrdsauth check")
	box.Fails(1, "WRDS_PORT=$IMPOSTOR wrdsauth check", "has verified on this machine before")
	box.OK("WRDS_HOST=localhost WRDS_PORT=$IMPOSTOR wrdsauth check") // another host has its own record
}

func TestWRDSCloudTakesThePublicHostsPassword(t *testing.T) {
	wrds, box := newcomer(t)
	wrds.SetPassword(t, "s3cret")
	box.WriteFile(pgpass(box), "wrds-pgdata.wharton.upenn.edu:9737:wrds:ann:s3cret\n*:*:*:*:for a local server\n")
	box.OK("wrdsauth find; wrds-update-pq crsp.dsi")
	check.Is(t, "failed logins", wrds.Failures(), 0)

	wrds.SetPassword(t, "new s3cret")
	box.OK("echo 'new s3cret' | wrdsauth save --password-stdin; wrdsauth check")
}

func TestWRDSCloudMayNeedNoPassword(t *testing.T) {
	certificate, err := pgtest.NewCertificate()
	check.Must(t, err)
	server := pgtest.New(t, pgtest.Options{TLS: certificate})
	server.Database("postgres").Exec(t, "CREATE DATABASE wrds")
	server.Database("wrds").Exec(t, "CREATE ROLE ann LOGIN")
	box := rig.Offline(t)
	box.Setenv(fmt.Sprint("WRDS_PORT=", server.Port), "WRDS_ID=ann")
	box.OK("wrds-sql-to-pq -c 'SELECT 1 AS n' --as my.one")
}

func TestEscapesOfPythonDotenvAndLibpq(t *testing.T) {
	wrds, box := newcomer(t)
	wrds.SetPassword(t, `s3cret's \ $1! \n`)
	box.WriteFile(".env", `WRDS_ID=ann`+"\n"+`WRDS_PASSWORD='s3cret\'s \\ $1! \n'`)
	box.OK("wrdsauth check")
	box.WriteFile(pgpass(box), `*:*:wrds:ann:s3cret\'s\ \\ \$1\! \\n`)
	box.OK(`echo WRDS_ID=ann > .env; wrdsauth check; psql -Xw "$(wrdsauth conninfo)" -c 'SELECT 1'`)
	check.Is(t, "failed logins", wrds.Failures(), 0)
}
