package connect

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/stall"
)

// watchLink has a long wait on conn looked into. The times follow from the
// keepalive settings, so that both ways of noticing take about as long.
func (s *Server) watchLink(conn *pgconn.PgConn, traffic *stall.Watch, user string, password Password) {
	patience := max(s.keepAlive.Interval*time.Duration(s.keepAlive.Count)/2, time.Second)
	silence := s.keepAlive.Idle + patience
	// On WRDS a login can cost a Duo push, and nothing stands in for a local socket's far end.
	if !s.keepAlive.Enable || s.wrds || conn.Conn().RemoteAddr().Network() == "unix" {
		silence = 0
	}
	pid := conn.PID()
	traffic.Start(conn, silence, func(wait stall.Wait) bool {
		s.inquiring.Lock()
		defer s.inquiring.Unlock()
		s.mutex.Lock()
		barred := s.rejection != nil
		s.mutex.Unlock()
		if barred || !wait.Lasts() {
			return false
		}
		witness, g, cause := s.logIn(context.Background(), user, password, patience)
		if cause != nil {
			s.remember(s.explain(cause, user, password, g.sent))
			// Something that takes connections and says nothing is a dead tunnel's near end.
			return pgconn.Timeout(cause) && !isDialError(cause) && !g.sent
		}
		defer pgsql.Close(witness)
		return endIfStalled(witness, pid, wait, patience)
	})
}

// ownSession finds nothing behind a pooler, whose clients get made-up process IDs.
const ownSession = ` FROM pg_catalog.pg_stat_activity WHERE pid = $1::pg_catalog.int8 AND pid <> pg_catalog.pg_backend_pid()
  AND usename = session_user AND datname = pg_catalog.current_database() AND application_name = pg_catalog.current_setting('application_name')`

// endIfStalled ends our session pid, and so frees its locks, if it waits for us
// while we wait for it. One look could catch an answer that is on its way.
func endIfStalled(witness *pgconn.PgConn, pid uint32, wait stall.Wait, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for look := range 2 {
		time.Sleep(time.Duration(look) * patience / 3)
		rows, _ := pgsql.Query(ctx, witness, "SELECT wait_event"+ownSession, fmt.Sprint(pid)) // an error proves nothing
		if len(rows) == 0 || !wait.IsMutual(rows[0][0]) || !wait.Lasts() {
			return false
		}
	}
	_, _ = pgsql.Query(ctx, witness, "SELECT pg_catalog.pg_terminate_backend(pid)"+ownSession, fmt.Sprint(pid)) // we hang up either way
	return true
}

func (s *Server) remember(err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if IsRejected(err) {
		s.rejection = err
	}
}
