package pgtest

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"strings"
	"time"
)

// Options shape a server. The zero value is a UTF-8 server in UTC, without TLS,
// that trusts every connection from loopback.
type Options struct {
	// Settings are postgresql.conf entries, unquoted. They override ours.
	Settings map[string]string
	// HBA replaces the pg_hba.conf rules for TCP. This package's own
	// connections use a private Unix socket and are not affected.
	HBA []string
	// TLS turns TLS on with this certificate; see NewCertificate.
	TLS *Certificate
	// Encoding is the server encoding, such as LATIN1.
	Encoding string
}

// files returns the configuration files of the data directory by name.
func (o Options) files(socketDir string) map[string]string {
	settings := map[string]string{
		"listen_addresses":        Host,
		"unix_socket_directories": socketDir,
		"timezone":                "UTC",
		"fsync":                   "off",
		"full_page_writes":        "off",
		"synchronous_commit":      "off",
	}
	rules := cmp.Or(strings.Join(o.HBA, "\n"), "host all all 127.0.0.1/32 trust")
	files := map[string]string{"pg_hba.conf": "local all all trust\n" + rules + "\n"}
	if o.TLS != nil {
		settings["ssl"] = "on"
		files["server.crt"], files["server.key"] = string(o.TLS.CertPEM), string(o.TLS.KeyPEM)
	}
	maps.Copy(settings, o.Settings)
	escape := strings.NewReplacer(`'`, `''`, `\`, `\\`)
	for name, value := range settings {
		files["postgresql.conf"] += fmt.Sprintf("%s = '%s'\n", name, escape.Replace(value))
	}
	return files
}

// A Certificate is a server's TLS certificate and its key.
type Certificate struct{ CertPEM, KeyPEM []byte }

// NewCertificate returns a self-signed certificate for localhost and 127.0.0.1.
// CertPEM also serves as a client's root certificate.
func NewCertificate() (*Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "localhost"},
		DNSNames:              []string{"localhost"},
		IPAddresses:           []net.IP{net.ParseIP(Host)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(0, 0, 7),
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return &Certificate{
		CertPEM: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		KeyPEM:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
	}, nil
}
