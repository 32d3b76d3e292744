package export

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/decode"
)

type link struct{}
type helpers struct{ conns []*pgconn.PgConn }

func (h *helpers) inUse() []*pgconn.PgConn { return nil }

func (e *Exporter) arrange(_ context.Context, t *table) (work, error) {
	wire := decode.Binary
	if e.transfer.Wire == "text" {
		wire = decode.Trimmed
	}
	return work{
		layout: decode.NewLayout(t.schema, t.columns, t.rules, wire), conns: []*pgconn.PgConn{e.conn},
		pieces: 1, query: func(int) string { return t.SQL }, buffer: 8 << 20,
	}, nil
}
