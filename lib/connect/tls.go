package connect

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/fault"
)

// eachTLS visits the TLS settings of every host that has any.
func eachTLS(config *pgconn.Config, visit func(host string, settings *tls.Config)) {
	first := &pgconn.FallbackConfig{Host: config.Host, TLSConfig: config.TLSConfig}
	for _, way := range append([]*pgconn.FallbackConfig{first}, config.Fallbacks...) {
		if way.TLSConfig != nil {
			visit(way.Host, way.TLSConfig)
		}
	}
}

var tlsVersions = map[string]uint16{
	"tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

// limitTLSVersions applies two keywords that the driver does not know.
func (t target) limitTLSVersions(config *pgconn.Config) error {
	oldest := tlsVersions[strings.ToLower(cmp.Or(t.params["ssl_min_protocol_version"], "TLSv1.2"))]
	newest := tlsVersions[strings.ToLower(cmp.Or(t.params["ssl_max_protocol_version"], "TLSv1.3"))]
	switch {
	case oldest == 0 || newest == 0:
		return errors.New("ssl_min_protocol_version and ssl_max_protocol_version must be TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3")
	case oldest > newest:
		return errors.New("ssl_max_protocol_version is below ssl_min_protocol_version, whose default is TLSv1.2")
	}
	eachTLS(config, func(_ string, settings *tls.Config) { settings.MinVersion, settings.MaxVersion = oldest, newest })
	return nil
}

func isTLSVersionMismatch(err error) bool {
	return strings.Contains(err.Error(), "tls: ") && strings.Contains(err.Error(), "protocol version")
}

func isBadCertificate(err error) bool {
	return errors.As(err, new(*tls.CertificateVerificationError)) ||
		errors.As(err, new(x509.UnknownAuthorityError)) || errors.As(err, new(x509.CertificateInvalidError))
}

// explainCertificate adds to err the way out for the certificate that cause refused.
func (s *Server) explainCertificate(err, cause error) error {
	mismatch, namesOtherHost := errors.AsType[x509.HostnameError](cause)
	if namesOtherHost && len(mismatch.Certificate.DNSNames)+len(mismatch.Certificate.IPAddresses) == 0 {
		err = fault.Hint(err, "the certificate names its host only as a Common Name (CN=%s), which psql accepts and pqpipe does not; "+
			"have it issued again with a subjectAltName", mismatch.Certificate.Subject.CommonName)
	}
	switch {
	case errors.Is(cause, errOnceVerified):
		return fault.Hint(fmt.Errorf("%w; %w", err, errOnceVerified), "%s", "someone may be intercepting the connection, so no password was sent; "+
			"try another network, or set WRDS_SSLMODE=require if you know that WRDS has changed its certificate")
	case s.wrdsFlag:
		return fault.Hint(err, "WRDS_SSLMODE has the certificate checked against this machine's authorities; no password was sent")
	case namesOtherHost:
		return fault.Hint(err, "sslmode=verify-ca checks who issued the certificate, and not the host's name")
	}
	return fault.Hint(err, "sslrootcert (PGSSLROOTCERT) names the authority to check the certificate against")
}
