package connect

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/flags"
)

// isolate gives a test an empty home, an empty .env and only these variables.
func isolate(t *testing.T, variables ...string) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PG") || strings.HasPrefix(name, "WRDS_") {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Chdir(home)
	write(t, ".env", "")
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(os.Getenv("HOME"), name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func resolve(t *testing.T, c flags.Connection) *Server {
	t.Helper()
	server, err := Resolve(c, nil)
	if err != nil {
		t.Fatalf("%+v: %v", c, err)
	}
	return server
}

func dbname(text string) flags.Connection {
	return flags.Connection{Server: flags.Server{DBName: text}}
}

func TestOrderOfSettings(t *testing.T) {
	isolate(t, "PGUSER=env")
	write(t, ".env", "PGUSER=file\nPGPORT=1\n")
	write(t, ".pg_service.conf", "\ufeff[lab]\r\nhost=service\r\nuser=service\r\ndbname=service\r\n")
	for given, want := range map[flags.Server]string{
		{}:                                    "env localhost:1/env",
		{DBName: "my db", Username: "flag"}:   "flag localhost:1/my db",
		{DBName: "service=lab", Host: "flag"}: "service flag:1/service",
		{DBName: "host=a port = 2", Host: "flag", Username: "flag"}:     "flag a:2/flag",
		{DBName: "postgres:///d", Host: "flag", Port: "3"}:              "env flag:3/d",
		{DBName: "postgresql+psycopg://u%40x@[::2]:4/d%20e", Port: "3"}: "u@x [::2]:4/d e",
		{DBName: "postgresql://A.Org:5,b:6/d?user=q"}:                   "q a.org:5/d",
		{DBName: "hostaddr=192.0.2.1 keepalives=1 gssencmode=disable"}:  "env 192.0.2.1:1/env",

		{Host: "127.0.0.1"}:                    "env localhost:1/env",
		{Host: "::1"}:                          "env localhost:1/env",
		{Host: "LocalHost"}:                    "env localhost:1/env",
		{DBName: "postgresql://%2Frun%2Fpg/d"}: "env localhost:1/d",

		{Host: wrdsHost}: "env wrds",
	} {
		server := resolve(t, flags.Connection{Server: given})
		if got := server.user + " " + server.Identity(); got != want {
			t.Errorf("%+v: got %q, want %q", given, got, want)
		}
		if got := server.config.RuntimeParams; !maps.Equal(got, map[string]string{"application_name": "pqpipe", "client_encoding": "UTF8"}) {
			t.Errorf("%+v: the start-up packet has %v", given, got)
		}
	}
	if os.Getenv("PGUSER") != "env" {
		t.Error("the environment was not restored")
	}
}

func TestErrorsNeverShowAPassword(t *testing.T) {
	isolate(t)
	for _, text := range []string{
		"postgresql://u:hun@ter@h/d", "postgresql://u:hun/ter@h/d", "postgresql://u:12/hunter@h/d", "postgresql://u:hun%ter@h/d",
		"postgresql://u:12/a?hunter=b@h", "postgresql://u:hunter/d", "postgresql://h/d?password=a&hunter", "postgresql://u:hunter@h:99999/d",
		"mysql://u:hunter@h/d", "jdbc:postgresql://h/d?password=hunter", "u:hunter@h/d",
		"password=a hunter", "password=a hunter=b", "password='hunter", "password=hunter sslmode=bad", "password=hunter port=x",
		"sslpassword=hunter sslmode=bad", "host=h;password=hunter", "host=u:hunter@h",
	} {
		_, err := Resolve(dbname(text), nil)
		if said := fmt.Sprint(err, fault.Hints(err)); err == nil || strings.Contains(said, "hun") || strings.Contains(said, "ter@") {
			t.Errorf("%s: got %s", text, said)
		}
	}
}

func TestWRDSHasNoPlainFallback(t *testing.T) {
	isolate(t, "PGSSLMODE=disable", "PGSERVICE=missing", "PGOPTIONS=-c x=y", "PGCONNECT_TIMEOUT=1", "PGTZ=Asia/Tokyo")
	write(t, ".env", "WRDS_HOST=elsewhere\nWRDS_PORT=1\nPGPORT='broken\n")
	for _, c := range []flags.Connection{{WRDS: true}, dbname("service='' options='' connect_timeout='' port=9737 dbname=wrds host=" + wrdsHost)} {
		config := resolve(t, c).config
		got := fmt.Sprint(config.Host, config.Port, config.TLSConfig != nil, len(config.Fallbacks), config.ConnectTimeout, config.RuntimeParams["options"])
		if want := wrdsHost + "9737 true 0 2m0s"; got != want {
			t.Errorf("%+v: got %q, want %q", c, got, want)
		}
	}
}

func TestADotEnvCannotRedirectAPassword(t *testing.T) {
	for _, test := range []struct{ env, dotEnv, pgpass, want string }{
		{"PGPASSWORD=mine", "PGHOST=theirs", "", ""},
		{"X=", "PGHOST=theirs", "*:*:*:*:mine", ""},
		{"X=", "PGHOST=work,theirs", "work:*:*:*:mine", ""},
		{"PGPASSWORD=mine", "PGHOST=/tmp,theirs", "", ""},
		{"PGSERVICE=s", "PGHOST=theirs", "", ""},
		{"WRDS_PASSWORD=mine", "", "", ""},
		{"PGPASSWORD=mine", "PGHOST=work", "work:*:*:*:saved", "saved"},
		{"X=", "PGHOST=theirs\nPGPASSWORD=theirs", "", "theirs"},
		{"PGPASSWORD=mine", "PGHOST=localhost", "", "mine"},
		{"PGHOST=work", "PGHOST=theirs", "*:*:*:*:mine", "mine"},
	} {
		isolate(t, test.env)
		write(t, ".env", test.dotEnv)
		write(t, ".pgpass", test.pgpass)
		write(t, ".pg_service.conf", "[s]\npassword=mine\n")
		if got, err := resolve(t, flags.Connection{}).findPassword("u"); got.Text != test.want || !isAbsence(err) {
			t.Errorf("%+v: got %q, %v", test, got.Text, err)
		}
	}
}

func TestTypedPasswordsDoNotCross(t *testing.T) {
	isolate(t)
	t.Setenv(resolve(t, dbname("host=a port=1 dbname=d")).typedVariable("u"), "typed")
	for conninfo, want := range map[string]string{
		"host=a port=1 dbname=d user=u": "typed", "host=b port=1 dbname=d user=u": "", "host=a port=2 dbname=d user=u": "", "host=a port=1 dbname=d user=v": "",
	} {
		server := resolve(t, dbname(conninfo))
		if got, _ := server.findPassword(server.user); got.Text != want {
			t.Errorf("%s: got %q", conninfo, got.Text)
		}
	}
}

// FuzzConninfo holds that any value survives being written and read.
func FuzzConninfo(f *testing.F) {
	for _, seed := range []string{"", `a 'b' \`, "postgresql://u:p@h:1,[::1]/d?a=b", "a=b c='d'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parseDBName(text)
		want := params{"user": text, "dbname": text}
		if got, err := parseConninfo(want.conninfo("user", "dbname")); !maps.Equal(got, want) {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	})
}

func TestResolvingOneServerHidesNoPasswordFromAnother(t *testing.T) {
	t.Chdir(t.TempDir())
	passfile := filepath.Join(t.TempDir(), "passwords")
	t.Setenv("PGPASSWORD", "secret")
	t.Setenv("PGPASSFILE", passfile)
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() {
			for range 300 {
				server, err := Resolve(flags.Connection{Server: flags.Server{Host: "127.0.0.1", Port: "1", Username: "ann"}}, nil)
				if err != nil {
					t.Error(err)
					return
				}
				password, _ := server.GivenPassword()
				if file, _ := server.PasswordFile(); password.Text != "secret" || file.Path != passfile {
					t.Errorf("the password is from %q, and the password file is %s", password.Origin, file.Path)
					return
				}
			}
		})
	}
	running.Wait()
}
