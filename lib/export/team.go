package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/split"
)

// helpers are the connections beyond the first.
type helpers struct {
	conns []*pgconn.PgConn
	// refusal is why the server gave no more. It is not asked again, since on
	// WRDS every attempt can cost a Duo push.
	refusal error
	allNew  bool // they were opened for this table
	busy    bool // they may be in a transaction
}

// sawFullPool reports whether err is a wait for a pool that has no server left,
// and spares later tables that wait. On an older connection, it may be a dead link.
func (h *helpers) sawFullPool(err error) bool {
	full := h.allNew && errors.Is(err, context.DeadlineExceeded)
	if full {
		h.refusal = errors.New("the connection pool is full")
	}
	return full
}

func (e *Exporter) openHelpers(ctx context.Context, want int) {
	h := &e.helpers
	h.conns = slices.DeleteFunc(h.conns, (*pgconn.PgConn).IsClosed)
	if h.allNew = len(h.conns) == 0; h.refusal != nil || len(h.conns) >= want {
		return
	}
	opened, errs := make([]*pgconn.PgConn, want-len(h.conns)), make([]error, want-len(h.conns))
	inParallel(len(opened), func(i int) { opened[i], errs[i] = e.server.Connect(ctx) })
	for i, conn := range opened {
		if errs[i] == nil {
			h.conns = append(h.conns, conn)
		}
	}
	// Logins that race for the last places can all be refused, so try once more in turn.
	for h.refusal = nil; len(h.conns) < want && h.refusal == nil; {
		var conn *pgconn.PgConn
		if h.refusal = cmp.Or(errs...); pgsql.Code(h.refusal) != pgsql.TooManyConnections {
			break
		}
		if conn, h.refusal = e.server.Connect(ctx); h.refusal == nil {
			h.conns = append(h.conns, conn)
		}
	}
	if h.refusal != nil {
		e.reporter.Detailf("going on with %d connections: %v", len(h.conns)+1, h.refusal)
	}
}

// gather returns up to jobs connections that share a snapshot of source. A
// helper leads, because the first connection must keep its locks meanwhile. On
// a split.Refusal, the first connection's transaction is as it was.
func (e *Exporter) gather(ctx context.Context, source *split.Table, jobs int) ([]*pgconn.PgConn, error) {
	if e.openHelpers(ctx, jobs-1); len(e.helpers.conns) == 0 {
		return nil, split.Refusal(fmt.Sprint("the server gave no second one: ", e.helpers.refusal))
	}
	e.helpers.busy = true
	leader := e.helpers.conns[0]
	snapshot, err := source.Lead(ctx, leader, scanSettings)
	if err != nil {
		e.helpers.sawFullPool(err)
		rollBack(ctx, leader)
		return nil, split.Refusal(fmt.Sprint("no snapshot could be shared: ", err))
	}
	// Only its answer shows that it held them. A standby ends a session whose locks
	// are in its way, and a table that it then rewrites is empty to the snapshot.
	if err := pgsql.Exec(ctx, e.conn, "ROLLBACK"); err != nil {
		return nil, err
	}
	others := append(slices.Clone(e.helpers.conns[1:]), e.conn)
	errs := make([]error, len(others))
	inParallel(len(others), func(i int) {
		if errs[i] = source.Join(ctx, others[i], snapshot, scanSettings); errs[i] != nil {
			rollBack(ctx, others[i])
		}
	})
	team := []*pgconn.PgConn{leader}
	for i, conn := range others {
		if errs[i] == nil {
			team = append(team, conn)
			continue
		}
		e.reporter.Detailf("a connection could not share the snapshot: %v", errs[i])
		if e.helpers.sawFullPool(errs[i]) && conn == e.conn { // or it would be opened again, for the same wait
			e.conn, e.helpers.conns = leader, e.helpers.conns[1:]
		}
	}
	return team, nil
}

// endTransactions releases the locks and the snapshot, since the next plan may
// be long in coming.
func (e *Exporter) endTransactions(ctx context.Context) {
	conns := []*pgconn.PgConn{e.conn}
	if e.helpers.busy {
		conns, e.helpers.busy = append(conns, e.helpers.conns...), false
	}
	inParallel(len(conns), func(i int) { rollBack(ctx, conns[i]) })
}

// rollBack closes a connection that fails at it, to be made anew when needed.
func rollBack(ctx context.Context, conn *pgconn.PgConn) {
	if !conn.IsClosed() && conn.TxStatus() != 'I' && pgsql.Exec(ctx, conn, "ROLLBACK") != nil {
		pgsql.Close(conn)
	}
}

func inParallel(count int, do func(i int)) {
	var running sync.WaitGroup
	for i := range count {
		running.Go(func() { do(i) })
	}
	running.Wait()
}
