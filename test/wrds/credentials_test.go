package wrds_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/rig"
	"github.com/pqpipe/pqpipe/test/wrdstest"
)

func TestAwkwardPasswordsWorkFromEverySource(t *testing.T) {
	wrds, box := newcomer(t)
	for _, password := range []string{`s3cret$HOME`, `s3cret#1`, `s3cret:a\b\`, `s3cret it's "so"`, `s3cret-ü€%40`} {
		wrds.SetPassword(t, password)
		box.WriteFile(".env", "\ufeffWRDS_ID=ann\r\nWRDS_PASSWORD="+password+"\r\n")
		discreet(t, box.OK(`rm -f ~/.pgpass; wrdsauth check -v
			WRDS_PASSWORD=$1 wrdsauth save -v; rm .env
			pgplan -v --wrds crsp.dsi; wrdsauth conninfo; psql -Xw "$(wrdsauth conninfo)" -c 'SELECT 1'`, password).String())
	}
	check.Is(t, "failed logins", wrds.Failures(), 0)
}

func TestADoubtfulPasswordIsRefusedBeforeAnyLogin(t *testing.T) {
	wrds, box := newcomer(t)
	box.WriteFile(".env", "WRDS_ID=ann\nWRDS_PASSWORD=s3cret #1\n")
	discreet(t, box.Fails(1, "pgplan --wrds crsp.dsi", ".env, line 2", "single quotes").Stderr)
	box.WriteFile(pgpass(box), strings.Replace(wrds.Entry("X"), "X", "s3cret:1", 1))
	discreet(t, box.Fails(1, "pgplan --wrds crsp.dsi", ".pgpass, line 1", `\:`).Stderr)
	check.Is(t, "connections", wrds.Dials(), 0)

	wrds.SignIn(box)
	box.OK("pgplan --wrds crsp.dsi") // which does not need the faulty line of .env
}

func TestALoosePasswordFileIsIgnored(t *testing.T) {
	wrds, box := signedIn(t)
	box.Fails(1, "chmod 644 ~/.pgpass; pgplan --wrds crsp.dsi", "is ignored", "chmod 0600 "+pgpass(box))
	check.Is(t, "connections", wrds.Dials(), 0)
	box.Setenv("WRDS_PASSWORD=" + wrdstest.Password)
	check.Contains(t, box.OK("pgplan --wrds crsp.dsi").Stderr, "chmod 0600")
}

func TestWRDSIgnoresTheLocalServersVariables(t *testing.T) {
	wrds, box := signedIn(t)
	box.Setenv("PGUSER=bob", "PGPASSWORD=local", "PGDATABASE=local", "PGSSLMODE=disable", "PGSERVICE=missing",
		"PGOPTIONS=-c no_such=1", "PGSSLROOTCERT=/missing", "PGREQUIREAUTH=md5", "PGTARGETSESSIONATTRS=read-write",
		"WRDS_PASSWORD=outranked by .pgpass")
	box.WriteFile(box.Home+"/.postgresql/root.crt", "for the local server")
	box.OK("pgplan --wrds crsp.dsi | pgarrow --wrds | arrowpq")
	box.Fails(1, "rm ~/.pgpass; WRDS_PASSWORD= pgplan --wrds crsp.dsi", "none is set")
	check.Is(t, "failed logins", wrds.Failures(), 0)
}

func TestWRDSPasswordGoesToWRDSAlone(t *testing.T) {
	box := asBob(t, guarded(t, wrdstest.Password))
	box.Setenv("WRDS_PASSWORD=" + wrdstest.Password)
	box.Fails(1, "pgplan public.t", "none is set")
}

func TestNoPlainTCP(t *testing.T) {
	plain := pgtest.New(t, pgtest.Options{HBA: []string{"host all all 127.0.0.1/32 password"}})
	box := rig.Offline(t)
	box.Setenv(fmt.Sprint("WRDS_PORT=", plain.Port), "WRDS_ID=ann", "WRDS_PASSWORD=s3cret")
	box.Fails(1, "pgplan --wrds crsp.dsi", "refused TLS", "no password was sent")
	for _, mode := range []string{"disable", "allow", "prefer"} {
		box.Fails(1, "WRDS_SSLMODE="+mode+" pgplan --wrds crsp.dsi", "TLS only")
	}
	check.Is(t, "a password arrived", strings.Contains(plain.Log(), "authentication failed"), false)
}

func TestVerifyFull(t *testing.T) {
	wrds, box := signedIn(t)
	box.WriteFile(".env", "WRDS_SSLMODE=verify-full\n")
	box.Fails(1, "wrdsauth check", "certificate", "no password was sent")
	check.Is(t, "logins", wrds.Logins(), 0)
	box.WriteFile(box.Home+"/.postgresql/root.crt", string(wrds.Certificate.CertPEM))
	box.Setenv("TYPED=" + wrdstest.Password)
	box.OK(`PGPASSWORD=$TYPED wrdsauth check -d "port=$WRDS_PORT user=ann dbname=wrds sslmode=verify-full"`)
}

func TestASlowLoginMentionsDuo(t *testing.T) {
	silent, err := net.Listen("tcp", pgtest.Host+":0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	box := rig.Offline(t)
	box.Setenv(fmt.Sprint("WRDS_PORT=", silent.Addr().(*net.TCPAddr).Port), "WRDS_ID=ann", "WRDS_PASSWORD=s3cret")
	run := onTerminal(t, box, "wrdsauth check")
	run.answer("a Duo push may be waiting", ctrlC)
	check.Contains(t, run.finish(1), "interrupted")
}

// Each way of naming the server must reach the database and role that psql reaches.
func TestSameLoginAsPsql(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE ROLE "o'b en" LOGIN; CREATE ROLE served LOGIN`)
	box.OK(`printf '[lab]\nuser=served\ndbname=postgres\n' > ~/.pg_service.conf`)
	const query = "SELECT 'as ' || user || ' in ' || current_database() || ' at ' || current_setting('TimeZone') || '.'"
	for _, way := range []string{
		`$run`,
		`$run -d postgres -U "o'b en"`,
		`$run -d "user='o\'b en' dbname = postgres" -U served`,
		`$run -d "postgresql://o%27b%20en@localhost:$PGPORT" -U served`,
		`$run -d "postgres:///postgres?options=-c%20TimeZone%3DAsia/Tokyo" -U served`,
		`PGTZ=Europe/Oslo PGSERVICE=lab $run`,
		`$run -d service=lab -U postgres`,
		`$run -d "host=127.0.0.1,localhost port=$WRDS_PORT,$PGPORT"`,
	} {
		check.Is(t, way+" logs in", sameAsPsql(t, box, way, query), true)
	}
}
