package unpack

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/plan"
	"github.com/pqpipe/pqpipe/lib/pqfooter"
	"github.com/pqpipe/pqpipe/lib/recipe"
	"github.com/pqpipe/pqpipe/lib/repo"
	"github.com/pqpipe/pqpipe/lib/report"
)

// A file's plan is the query with which DuckDB would read it.
const (
	beforePath = "SELECT * FROM read_parquet('"
	afterPath  = "')"
)

func writePlans(out io.Writer, sources []source, reporter *report.Reporter) error {
	for _, s := range sources {
		p, err := s.plan()
		if err != nil {
			reporter.Fail(s.typed, err)
		} else if err := plan.Write(out, p); err != nil {
			return err
		}
	}
	return nil
}

func (s source) plan() (plan.Plan, error) {
	if s.err != nil {
		return plan.Plan{}, s.err
	}
	footer, err := pqfooter.ReadFile(s.Path)
	if err != nil {
		return plan.Plan{}, err
	}
	return s.planFrom(footer), footer.CheckFormat()
}

func (s source) planFrom(footer *pqfooter.Footer) plan.Plan {
	recorded := footer.Facts
	if footer.IsEdited() {
		recorded = recorded.WithoutRecord()
	}
	p := plan.Plan{
		Name: s.name(footer), Stamp: recorded.Stamp, Source: "file", EstimatedRows: footer.Rows,
		SQL: beforePath + strings.ReplaceAll(s.Path, "'", "''") + afterPath,
	}
	p.FileVersion, p.Fetched = repo.Version(s.Path, footer), recorded.Fetched
	p.Expected = &plan.Range{Fewest: footer.Rows, Most: footer.Rows}
	p.Recipe, _ = recipe.Parse(recorded.Recipe) // one that cannot be read counts as none
	return p
}

func readPlans(ctx context.Context) ([]source, error) {
	in, err := cli.PipedStdin("plans", "pqarrow --plans writes them")
	if err != nil {
		return nil, err
	}
	var sources []source
	for p, err := range plan.All(ctx, in) {
		path, starts := strings.CutPrefix(p.SQL, beforePath)
		path, ends := strings.CutSuffix(path, afterPath)
		if err == nil && !(starts && ends) {
			err = fault.Hint(errors.New("the plan is not for a file"), "pgarrow runs plans for a server")
		}
		sources = append(sources, source{repo.File{Name: p.Name, Path: strings.ReplaceAll(path, "''", "'")}, p.Name.String(), err})
	}
	return sources, context.Cause(ctx)
}
