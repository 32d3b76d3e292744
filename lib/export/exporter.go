package export

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/connect"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/pgcopy"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/plan"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/stream"
)

// Exporter connects when it gets its first plan, and keeps its connections
// until Close.
type Exporter struct {
	// ShowProgress draws the bar and prints the closing line, which are
	// otherwise left to the stage that reads the stream.
	ShowProgress bool

	server   *connect.Server
	out      *stream.Writer
	transfer flags.Transfer
	reporter *report.Reporter

	conn     *pgconn.PgConn
	loggedIn bool
	helpers  helpers
	link     link
}

// New returns an Exporter that writes to out.
func New(server *connect.Server, out io.Writer, transfer flags.Transfer, reporter *report.Reporter) *Exporter {
	return &Exporter{server: server, out: stream.NewWriter(out), transfer: transfer, reporter: reporter}
}

// retryPauses come before the second and the third try. The longer one lets a
// server restart, or a laptop find its network.
var retryPauses = []time.Duration{time.Second, 10 * time.Second}

// Export writes one table. If that table fails, it is reported and aborted in
// the stream; an error is returned only if no further table can succeed.
func (e *Exporter) Export(ctx context.Context, p plan.Plan) error {
	announced := false // whether the reader has seen the table's name
	for try := 0; ; try++ {
		err := e.connect(ctx)
		hopeless := err != nil && (!e.loggedIn || connect.IsRejected(err))
		retry := err != nil
		if err == nil {
			if err = e.attempt(ctx, p); err == nil {
				return nil
			}
			retry = isTransient(err)
		}
		giveUp := hopeless || ctx.Err() != nil || e.out.Err() != nil
		last := giveUp || !retry || try == len(retryPauses)
		if e.out.Open() || last && !announced {
			announced = true
			_ = e.out.Abort() // its error stays in e.out
		}
		switch {
		case giveUp:
			return cmp.Or(context.Cause(ctx), err)
		case last:
			e.reporter.Fail(p.Name.String(), explainEncoding(e.server.ExplainRefusal(err)))
			return e.out.Err()
		}
		e.reporter.Notef("%s: %v; trying again in %v", title(p), err, retryPauses[try])
		_ = cli.Sleep(ctx, retryPauses[try]) // after an interrupt, the next try fails at once
	}
}

// fail reports a plan that will not run, and tells the reader of the stream.
func (e *Exporter) fail(p plan.Plan, err error) error {
	e.reporter.Fail(p.Name.String(), err)
	return e.out.Abort()
}

func title(p plan.Plan) string {
	if name := p.Name.String(); name != "" {
		return name
	}
	return "the query"
}

func (e *Exporter) connect(ctx context.Context) error {
	if e.conn != nil && !e.conn.IsClosed() {
		return nil
	}
	conn, err := e.server.Connect(ctx)
	if err == nil {
		e.conn, e.loggedIn = conn, true
	}
	return err
}

// isTransient reports whether the same statement may well succeed a moment later.
func isTransient(err error) bool {
	var server *pgconn.PgError
	if errors.As(err, &server) && !errors.Is(err, pgcopy.ErrLost) {
		// A replica cancels a query that holds up its replay with one of these.
		return server.SeverityUnlocalized == "FATAL" || server.Severity == "FATAL" ||
			server.Code == pgsql.SerializationFailure || server.Code == pgsql.Deadlock
	}
	return errors.Is(err, pgcopy.ErrLost) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		errors.Is(err, pgconn.ErrConnClosed) || errors.As(err, new(*net.OpError))
}

// Close ends the connections.
func (e *Exporter) Close() {
	pgsql.CloseAll(append(e.helpers.conns, e.conn)...)
}
