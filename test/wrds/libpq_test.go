package wrds_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/rig"
)

// sameAsPsql runs a query in one way with psql and with pgarrow: both must fail, or give the same answer.
func sameAsPsql(t *testing.T, box *rig.Sandbox, way, query string) (succeeds bool) {
	t.Helper()
	want, got := box.Run(`run="psql -XwAt"; `+way+` -c "$1"`, query), box.Run(`run=pgarrow; `+way+` -c "$1"`, query)
	if (want.Status == 0) != (got.Status == 0) || !strings.Contains(got.Stdout, strings.TrimSpace(want.Stdout)) {
		t.Errorf("%s\npsql: %v\npgarrow: %v", way, want, got)
	}
	return want.Status == 0
}

func TestServiceFilesReadAsInPsql(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, "CREATE ROLE first_named LOGIN; CREATE ROLE last_named LOGIN")
	for _, text := range []string{
		"[lab]\nuser=first_named\nuser=last_named\n",
		"[lab]\nuser=first_named\n[lab]\nuser=last_named\ndbname=postgres\n",
		"stray\n[other]\nbroken\nno_such=1\n[lab] # mine\n# user=last_named\n  user=first_named\n[labs]\nbroken\n",
		"[lab]\nservice=other\n[other]\nuser=first_named\n",
		"[lab]\nuser\n",
		"[labs]\nuser=first_named\n",
	} {
		box.WriteFile(box.Home+"/.pg_service.conf", text)
		sameAsPsql(t, box, "$run -d service=lab", "SELECT 'as ' || user || ' in ' || current_database() || '.'")
	}
}

func TestTLSVersionsAsInPsql(t *testing.T) {
	certificate, err := pgtest.NewCertificate()
	check.Must(t, err)
	const query = "SELECT 'over ' || coalesce(version, 'nothing') FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
	for _, options := range []pgtest.Options{
		{TLS: certificate}, {TLS: certificate, Settings: map[string]string{"ssl_max_protocol_version": "TLSv1.2"}}, {},
	} {
		box := rig.On(t, pgtest.New(t, options).Database("postgres"))
		box.Unsetenv("PGSSLMODE")
		for _, way := range []string{
			"$run -d 'sslmode=require ssl_min_protocol_version=TLSv1.3'",
			"$run -d 'postgresql://?ssl_max_protocol_version=tlsv1.2'",
			"PGSSLMODE=require PGSSLMINPROTOCOLVERSION=TLSv1.3 $run",
			"PGSSLMAXPROTOCOLVERSION=TLSv1.2 $run",
			"$run -d 'ssl_min_protocol_version=TLSv1.3 ssl_max_protocol_version=TLSv1.2'",
			"$run -d ssl_min_protocol_version=1.3",
			"PGREQUIRESSL=1 $run",
			"PGSSLMODE=disable $run -d requiressl=1",
			"$run -d replication=false",
		} {
			sameAsPsql(t, box, way, query)
		}
	}
}

func TestACertificateWithOnlyACommonName(t *testing.T) {
	certificate, err := pgtest.NewCertificate()
	check.Must(t, err)
	pair, err := tls.X509KeyPair(certificate.CertPEM, certificate.KeyPEM)
	check.Must(t, err)
	pair.Leaf.DNSNames, pair.Leaf.IPAddresses = nil, nil
	reissued, err := x509.CreateCertificate(nil, pair.Leaf, pair.Leaf, pair.Leaf.PublicKey, pair.PrivateKey)
	check.Must(t, err)
	certificate.CertPEM = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: reissued})

	box := rig.On(t, pgtest.New(t, pgtest.Options{TLS: certificate}).Database("postgres"))
	box.Setenv("PGHOST=localhost", "PGSSLMODE=verify-full", "PGSSLROOTCERT="+box.WriteFile("root.crt", string(certificate.CertPEM)))
	box.OK("psql -Xw -c 'SELECT 1'")
	box.Fails(1, "pgarrow -c 'SELECT 1'", "CN=localhost", "subjectAltName", "sslmode=verify-ca")
	box.OK("PGSSLMODE=verify-ca pgarrow -c 'SELECT 1'")
}
