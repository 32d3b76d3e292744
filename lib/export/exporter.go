package export

import (
	"cmp"
	"context"
	"io"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/connect"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/plan"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/retry"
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

	conn    *pgconn.PgConn
	helpers helpers
	link    link
}

// New returns an Exporter that writes to out.
func New(server *connect.Server, out io.Writer, transfer flags.Transfer, reporter *report.Reporter) *Exporter {
	return &Exporter{server: server, out: stream.NewWriter(out), transfer: transfer, reporter: reporter}
}

// Export writes one table. If that table fails, it is reported and aborted in
// the stream; an error is returned only if no further table can succeed.
func (e *Exporter) Export(ctx context.Context, p plan.Plan) error {
	if p.Source == e.server.Identity() {
		e.server.Expect()
	}
	var connected, aborted bool
	abort := func() {
		aborted = true
		_ = e.out.Abort() // its error stays in e.out
	}
	err := retry.Do(ctx, e.reporter, title(p), func() error {
		err := e.connect(ctx)
		if connected = err == nil; connected {
			err = e.attempt(ctx, p)
		}
		if e.out.Open() {
			abort()
		}
		return retry.If(e.out.Err() == nil && retry.IsWorthwhile(err), err)
	})
	if err == nil {
		return nil
	}
	if !aborted {
		abort()
	}
	if ctx.Err() != nil || e.out.Err() != nil || !connected && e.server.IsOutOfReach() {
		return cmp.Or(context.Cause(ctx), err)
	}
	e.reporter.Fail(p.Name.String(), explainEncoding(e.server.ExplainRefusal(err)))
	return nil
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
		e.conn = conn
	}
	return err
}

// Close ends the connections.
func (e *Exporter) Close() {
	pgsql.CloseAll(append(e.helpers.conns, e.conn)...)
}
