package wrdstest

import (
	"crypto/tls"
	"io"
	"net"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/rig"
)

// IgnorePushes lets the first logins of a sandbox through, and ends each later
// one as authentication_timeout does when a Duo push goes unanswered: it takes
// the password, and closes without an error. It returns the count of those.
func (w *WRDS) IgnorePushes(t testing.TB, box *rig.Sandbox, approved int) *atomic.Int64 {
	t.Helper()
	certificate, err := tls.X509KeyPair(w.Certificate.CertPEM, w.Certificate.KeyPEM)
	check.Must(t, err)
	listener, err := net.Listen("tcp", pgtest.Host+":0")
	check.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	box.Setenv("WRDS_PORT="+strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), "WRDS_PASSWORD="+Password)

	unanswered := new(atomic.Int64)
	go func() {
		for login := 0; ; login++ {
			client, err := listener.Accept()
			switch {
			case err != nil:
				return
			case login < approved:
				go w.forward(client)
			default:
				go takePassword(client, certificate, unanswered)
			}
		}
	}()
	return unanswered
}

func (w *WRDS) forward(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", net.JoinHostPort(pgtest.Host, strconv.Itoa(w.DB.Server.Port)))
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// takePassword ignores errors: after any of them, no password arrives to be counted.
func takePassword(client net.Conn, certificate tls.Certificate, count *atomic.Int64) {
	defer client.Close()
	_, _ = pgproto3.NewBackend(client, client).ReceiveStartupMessage()
	_, _ = client.Write([]byte("S"))
	encrypted := tls.Server(client, &tls.Config{Certificates: []tls.Certificate{certificate}})
	backend := pgproto3.NewBackend(encrypted, encrypted)
	_, _ = backend.ReceiveStartupMessage()
	backend.Send(&pgproto3.AuthenticationCleartextPassword{})
	_ = backend.Flush()
	answer, _ := backend.Receive()
	if _, ok := answer.(*pgproto3.PasswordMessage); ok {
		count.Add(1)
	}
}
