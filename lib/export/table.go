package export

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pqpipe/pqpipe/lib/catalog"
	"github.com/pqpipe/pqpipe/lib/coltype"
	"github.com/pqpipe/pqpipe/lib/coltype/arrowtype"
	"github.com/pqpipe/pqpipe/lib/decode"
	"github.com/pqpipe/pqpipe/lib/facts"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/plan"
	"github.com/pqpipe/pqpipe/lib/progress"
	"github.com/pqpipe/pqpipe/lib/recipe"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/resend"
	"github.com/pqpipe/pqpipe/lib/split"
)

// scanSettings keep rows in the order of the table's pages, which a scan that
// joins another midway, or a parallel one, does not. Compiling a query of 950
// columns takes longer than it saves.
const scanSettings = `SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0;
SET LOCAL jit = off; ` + pgsql.Pinned

// begin is READ COMMITTED on purpose. The COPY then takes its snapshot after
// Describe has locked the tables; with an older one, a table that someone had
// meanwhile truncated and refilled would read as empty.
const begin = "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY; " + scanSettings

// table is a plan, and what the server says of its query.
type table struct {
	plan.Plan
	query   catalog.Query
	rules   recipe.Rules
	columns []decode.Column
	schema  *arrow.Schema
}

// attempt is one try at a table.
func (e *Exporter) attempt(ctx context.Context, p plan.Plan) error {
	defer e.endTransactions(ctx)
	t, err := e.describe(ctx, p)
	if err != nil {
		return err
	}
	if err := e.out.Begin(resend.Offer(t.schema, p)); err != nil {
		return err
	}
	work, err := e.arrange(ctx, t)
	if err != nil {
		return err
	}
	bar := progress.Start(&report.Reporter{Out: e.reporter.Out, Quiet: e.reporter.Quiet || !e.ShowProgress}, title(p), t.EstimatedRows)
	nulled := make([]int64, len(t.columns))
	err = work.run(ctx, func(batch *decode.Batch) error {
		batch.CountNulled(nulled)
		bar.Add(int64(batch.Rows()))
		return e.out.Write(batch.Record())
	})
	bar.Clear()
	if err == nil && !work.split && !t.query.Confirm(ctx, e.conn, t.SQL) { // each range checks for itself
		err = split.ErrReplaced
	}
	if err != nil {
		return split.Explain(err)
	}
	e.noteConversions(t, nulled)
	if err := e.out.End(); err != nil {
		return err
	}
	if e.ShowProgress {
		e.reporter.Notef("%s: %s", title(p), bar.Summary(e.out.Size()))
	}
	return nil
}

func (e *Exporter) describe(ctx context.Context, p plan.Plan) (*table, error) {
	rules, err := p.Recipe.Rules()
	if err != nil {
		return nil, err
	}
	if _, err := pgsql.Begin(ctx, e.conn, begin); err != nil {
		return nil, err
	}
	queries, err := catalog.Describe(ctx, e.conn, p.SQL)
	if err != nil {
		return nil, err
	}
	t := &table{Plan: p, query: queries[0], rules: rules}
	switch {
	case t.query.Err != nil:
		return nil, t.query.Err
	case len(t.query.Columns) == 0:
		return nil, errors.New("the result has no columns")
	}
	if err := catalog.ResolveTypes(ctx, e.conn, t.query.Columns); err != nil {
		return nil, err
	}
	if len(p.Columns) == 0 { // no header has brought the labels
		if err := catalog.Label(ctx, e.conn, t.query.Columns); err != nil {
			return nil, err
		}
	}
	t.EstimatedRows, t.Source = int64(t.query.Plan.Rows), e.server.Identity()
	return t, t.makeSchema()
}

func (t *table) makeSchema() error {
	labels := map[string]string{}
	for _, column := range t.Plan.Columns {
		labels[column.Name] = column.Label
	}
	var fields []arrow.Field
	var names []string
	for _, source := range t.query.Columns {
		target := t.rules.Target(source.Name, source.Type.Type)
		if err := coltype.CheckCast(source.Type.Type, target); err != nil {
			return fmt.Errorf("column %s: %w", source.Name, err)
		}
		keys, values := []string{facts.KeyPGType}, []string{t.recordedType(source, target)}
		if label := labels[source.Name] + source.Label; label != "" {
			keys, values = append(keys, facts.KeyLabel), append(values, label)
		}
		names = append(names, source.Name)
		fields = append(fields, arrow.Field{Name: source.Name, Type: arrowtype.Of(target), Nullable: true, Metadata: arrow.NewMetadata(keys, values)})
		t.columns = append(t.columns, decode.Column{Name: source.Name, Source: source.Type.Type, Target: target, OddDelimiter: source.Type.OddDelimiter})
	}
	known := t.Facts()
	known.Fetched = time.Now()
	metadata := arrow.NewMetadata(known.Metadata())
	t.schema = arrow.NewSchema(fields, &metadata)
	return plan.CheckDistinct(names)
}

// recordedType returns the type that the way back gives the column.
func (t *table) recordedType(source catalog.Column, target coltype.Type) string {
	asked, cast := t.rules.Types[source.Name]
	if !cast {
		asked = source.Type.Type
	}
	switch {
	case asked.Kind == coltype.Timestamp && t.rules.Zone != time.UTC:
		return target.String() // a zone has moved the clock, so only the instant is left
	case cast:
		return asked.String()
	case asked.Kind.IsNumber() && asked.Kind != target.Kind:
		return target.String()
	}
	return source.Type.PGName
}

func (e *Exporter) noteConversions(t *table, nulled []int64) {
	for i, column := range t.columns {
		if nulled[i] > 0 {
			e.reporter.Notef("%s: column %s: %d values that did not fit became NULL", title(t.Plan), column.Name, nulled[i])
		}
	}
}
