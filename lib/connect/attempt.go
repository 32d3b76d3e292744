package connect

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pqpipe/pqpipe/lib/pgsql"
)

var (
	errPasswordWanted = errors.New("the server wants a password")
	errOneAttempt     = errors.New("a password has been tried already")
)

// guard follows one login. Left alone, pgconn answers a challenge with an empty
// password, and after any rejection but 28P01 (PAM's is 28000) it tries the
// password again: without TLS, and at each other address of the host.
type guard struct {
	hasPassword bool
	sent        bool // the password went out and has not been accepted
	used        bool
	done        bool // the login is over, and the guard lets everything pass
}

// guardedWriter sees what pgconn sends. The connection itself stays unwrapped.
type guardedWriter struct {
	io.Writer
	*guard
}

func (w guardedWriter) Write(message []byte) (int, error) {
	if !w.done && len(message) > 0 && message[0] == 'p' { // every answer to a challenge
		if !w.hasPassword {
			return 0, errPasswordWanted
		}
		w.sent, w.used = true, true
	}
	return w.Writer.Write(message)
}

func (g *guard) watch(config *pgconn.Config) {
	dial, validate := config.DialFunc, config.ValidateConnect
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(r, guardedWriter{w, g})
	}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !g.done && g.sent {
			return nil, errOneAttempt
		}
		return dial(ctx, network, address)
	}
	if validate != nil { // target_session_attrs may move on after a good login
		config.ValidateConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
			g.sent = false
			return validate(ctx, conn)
		}
	}
}

// attempt logs in, and reports whether the server asked for the password.
func (s *Server) attempt(ctx context.Context, user string, password Password) (conn *pgconn.PgConn, used bool, err error) {
	config := s.config.Copy()
	config.User, config.Password = user, password.Text
	g := &guard{hasPassword: password.Text != ""}
	g.watch(config)
	if s.wrds {
		defer time.AfterFunc(duoNoticeAfter, func() {
			s.report.Notef("still logging in to WRDS; a Duo push may be waiting on your phone")
		}).Stop()
	}
	conn, err = pgconn.ConnectConfig(ctx, config)
	g.done = true
	switch {
	case err == nil:
		s.report.Detailf("logged in to %s as %s", s, user)
		return conn, g.used, nil
	case ctx.Err() != nil:
		return nil, g.used, context.Cause(ctx)
	}
	return nil, g.used, s.explain(mainCause(err), user, password, g.sent)
}

// Verify logs in once with password. It reports whether the server asked for
// it: one that did not has shown nothing about it.
func (s *Server) Verify(ctx context.Context, user string, password Password) (asked bool, err error) {
	conn, asked, err := s.attempt(ctx, user, password)
	if err == nil {
		pgsql.Close(conn)
	}
	return asked, err
}
