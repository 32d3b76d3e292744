// Package planner is pgplan: it turns names, schemas, table lists and queries
// into plans, in a fixed number of round trips on one connection.
package planner

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/connect"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/plan"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/retry"
)

// Run writes the plans that the command line asks for.
func Run(ctx context.Context, f *flags.Pgplan, out io.Writer, reporter *report.Reporter) error {
	request, err := readRequest(ctx, f)
	if err != nil {
		return err
	}
	server, err := connect.Resolve(f.Connection, reporter)
	if err != nil {
		return err
	}
	if pipe, ok := out.(*os.File); ok {
		ctx = cli.WhileRead(ctx, pipe)
	}
	plans, err := Make(ctx, server, request, reporter)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	for _, p := range plans {
		if f.Names {
			_, err = fmt.Fprintln(buffered, p.Name)
		} else {
			err = plan.Write(buffered, p)
		}
		if err != nil {
			break // Flush returns it
		}
	}
	if err := buffered.Flush(); err != nil {
		return fmt.Errorf("writing plans: %w", err)
	}
	return nil
}

// Make returns the plans for a request. A table that cannot be planned is
// reported and left out. The connection is closed by the time Make returns, so
// that a slow reader of the plans holds no login idle.
func Make(ctx context.Context, server *connect.Server, request Request, reporter *report.Reporter) ([]plan.Plan, error) {
	if len(request.Recipes)+len(request.Schemas) == 0 {
		return nil, nil
	}
	var sources []*source
	var said *remarks
	err := retry.Do(ctx, reporter, "planning", func() error {
		said = new(remarks)
		conn, err := server.Connect(ctx)
		if err == nil {
			sources, err = lookUp(ctx, conn, server.Identity(), request, said)
			pgsql.Close(conn)
		}
		return err
	})
	if said.report(reporter); err != nil {
		return nil, err
	}
	shared, err := newSharedOptions(request.Shared, sources)
	if err != nil {
		for _, source := range sources {
			if source.err != nil { // it may be the one with that column
				reporter.Fail(source.title(), server.ExplainRefusal(source.err))
			}
		}
		return nil, err
	}
	noteIdleDrops(request.Shared.Drop, sources, reporter)
	if err := stampFromSAS(ctx, server, sources, request, reporter); err != nil {
		return nil, err
	}

	var plans []plan.Plan
	recipeOf := map[string]string{}
	for _, source := range sources {
		if source.recipe.IfExists && !source.isQuery() && source.Name.Table == "" {
			reporter.Count(source.title(), report.Skipped)
			reporter.Notef("%s: skipped: %s has no such table", source.title(), server.Identity())
			continue
		}
		var p plan.Plan
		if source.err == nil {
			p, source.err = source.plan(shared)
		}
		if source.err != nil {
			reporter.Fail(source.title(), server.ExplainRefusal(source.err))
			continue
		}
		p.Source = server.Identity()
		name, recipe := p.Name.String(), p.Recipe.String()
		switch earlier, taken := recipeOf[name]; {
		case !taken || name == "":
			recipeOf[name], plans = recipe, append(plans, p)
		case earlier != recipe:
			reporter.Fail(name, fmt.Errorf("asked for twice, in different ways: as %s, and as %s", earlier, recipe))
		}
	}
	return plans, nil
}
