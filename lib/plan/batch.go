package plan

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/recipe"
	"github.com/pqpipe/pqpipe/lib/report"
)

var errUnnamed = fault.Hint(errors.New("a query without a name has no copy to check or refresh"), "name it with pgplan --as schema.table")

// ReadNamed returns all the plans in a stream, for a filter that needs them at
// once. Those that are faulty or have no name are reported and left out.
func ReadNamed(ctx context.Context, in io.Reader, reporter *report.Reporter) ([]Plan, error) {
	var plans []Plan
	for p, err := range All(ctx, in) {
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			reporter.Fail(p.Name.String(), err)
		case p.Name.Table == "":
			reporter.Fail("", errUnnamed)
		case len(plans) == recipe.MaxListTables:
			return nil, fmt.Errorf("more than the limit of %d plans", recipe.MaxListTables)
		default:
			plans = append(plans, p)
		}
	}
	return plans, nil
}

// WriteAll appends plans to a plan stream.
func WriteAll(w io.Writer, plans []Plan) error {
	for _, p := range plans {
		if err := Write(w, p); err != nil {
			return err
		}
	}
	return nil
}
