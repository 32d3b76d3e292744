package fresh

import (
	"context"
	"io"
	"time"

	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/plan"
	"github.com/pqpipe/pqpipe/lib/progress"
	"github.com/pqpipe/pqpipe/lib/report"
)

// Lookup describes the copy of each plan, in order. Filter calls it once, with
// plans that all have names, and not at all if there are none. Its error stops
// all the tables; Copy.Err stops one.
type Lookup func(ctx context.Context, plans []plan.Plan) ([]Copy, error)

// Filter reads plans from in, reports the verdict on each, and writes the stale
// ones to out. A dry run writes none, so the stages after it have nothing to do.
func Filter(ctx context.Context, in io.Reader, out io.Writer, reporter *report.Reporter, refresh flags.Refresh, lookup Lookup) error {
	plans, err := plan.ReadNamed(ctx, in, reporter)
	if err != nil || len(plans) == 0 {
		return err
	}
	copies, err := lookup(ctx, plans)
	if err != nil {
		return err
	}
	// Every verdict comes first, since a write waits for the downloads before it.
	var stale []plan.Plan
	for i, p := range plans {
		if copies[i].Err != nil {
			reporter.Fail(p.Name.String(), copies[i].Err)
			continue
		}
		verdict := Judge(p, copies[i], refresh.Force, time.Now())
		announce(reporter, p, copies[i], verdict)
		if verdict.Outcome == report.Stale && !refresh.DryRun {
			stale = append(stale, p)
		}
	}
	return plan.WriteAll(out, stale)
}

func announce(reporter *report.Reporter, p plan.Plan, c Copy, verdict Verdict) {
	name, size := p.Name.String(), ""
	if verdict.Outcome == report.Stale && p.EstimatedRows > 0 {
		size = "; about " + progress.Rows(p.EstimatedRows)
	}
	reporter.Count(name, verdict.Outcome)
	reporter.Notef("%s: %s: %s%s", name, verdict.Outcome, verdict.Reason, size)
	if verdict.Outcome == report.Stale && c.Recipe != "" {
		reporter.Detailf("%s: the copy's recipe: %s", name, c.Recipe)
		reporter.Detailf("%s: the plan's recipe: %s", name, p.Recipe.Stored())
	}
}
