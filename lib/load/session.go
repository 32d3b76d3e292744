package load

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/connect"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/report"
)

// begin starts a transaction that sees what other sessions commit. Without row
// security, a policy is an error and not a filter. The rest makes the server give
// up the locks of a client that has vanished.
const begin = "BEGIN ISOLATION LEVEL READ COMMITTED; " + pgsql.Pinned + `;
SET LOCAL row_security = off; SET LOCAL xmloption = content; SET LOCAL array_nulls = on;
SET LOCAL tcp_keepalives_idle = 60; SET LOCAL tcp_keepalives_interval = 5; SET LOCAL tcp_user_timeout = '90s'`

// cleanUpTime leaves room to exit within a second of a signal.
const cleanUpTime = 400 * time.Millisecond

// session holds the connections of a run. It connects on first use.
type session struct {
	server   *connect.Server
	reporter *report.Reporter
	conn     *pgconn.PgConn
	helpers  []*pgconn.PgConn // for --jobs

	latest     *trace // of the last load that began
	poolIsFull bool
}

func newSession(server flags.Server, reporter *report.Reporter) (*session, error) {
	resolved, err := connect.Resolve(flags.Connection{Server: server}, reporter)
	return &session{server: resolved, reporter: reporter}, err
}

func (s *session) connect(ctx context.Context) (err error) {
	s.conn, err = s.server.Connect(ctx)
	return err
}

// connectToLoad keeps the connection from the table before, if it still answers.
func (s *session) connectToLoad(ctx context.Context) error {
	if s.conn != nil && s.conn.Ping(ctx) == nil {
		return nil
	}
	s.close()
	if err := s.connect(ctx); err != nil {
		return err
	}
	s.endOrphans(ctx)
	s.sweep(ctx)
	return nil
}

// jobs returns up to count connections beside the main one: as many as the server admits.
func (s *session) jobs(ctx context.Context, count int) ([]*pgconn.PgConn, error) {
	s.helpers = slices.DeleteFunc(s.helpers, func(conn *pgconn.PgConn) bool { return !reserve(ctx, conn) })
	for count > 1 && len(s.helpers) < count && !s.poolIsFull {
		conn, err := s.server.Connect(ctx)
		if pgsql.Code(err) == pgsql.TooManyConnections {
			s.reporter.Detailf("the server admits only %d jobs", len(s.helpers))
			break
		} else if err != nil {
			return nil, err
		}
		if s.poolIsFull = !reserve(ctx, conn); s.poolIsFull {
			s.reporter.Detailf("the connection pool has room for only %d jobs", len(s.helpers))
		} else {
			s.helpers = append(s.helpers, conn)
		}
	}
	for _, conn := range s.helpers {
		if err := pgsql.Exec(ctx, conn, "ROLLBACK"); err != nil {
			return nil, err
		}
	}
	return s.helpers, nil
}

// reserve starts a transaction on conn, or closes it. A pool admits more clients
// than it has servers for, and a job without one would wait for us for ever.
func reserve(ctx context.Context, conn *pgconn.PgConn) bool {
	ctx, cancel := context.WithTimeout(ctx, pgsql.PoolPatience)
	defer cancel()
	_, err := pgsql.Begin(ctx, conn, "BEGIN")
	if err != nil {
		pgsql.Close(conn)
	}
	return err == nil
}

// abandon undoes a failed load. Whatever it cannot do in time, the server does
// when the connection ends, or the next run's sweep.
func (s *session) abandon(ctx context.Context, mayHaveStaged bool) {
	limit := 10 * time.Second
	if ctx.Err() != nil {
		limit = cleanUpTime
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	pgsql.CloseAll(s.helpers...)
	s.helpers = nil
	if s.conn != nil && pgsql.Exec(ctx, s.conn, "ROLLBACK") == nil && mayHaveStaged {
		s.endOrphans(ctx)
		s.sweep(ctx)
	}
}

func (s *session) close() {
	pgsql.CloseAll(append(s.helpers, s.conn)...)
	s.conn, s.helpers = nil, nil
}
