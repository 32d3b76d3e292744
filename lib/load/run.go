package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/resend"
	"github.com/pqpipe/pqpipe/lib/retry"
	"github.com/pqpipe/pqpipe/lib/stream"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// Run loads the streams on stdin, and prints the name of each table that it changed.
func Run(ctx context.Context, server flags.Server, f flags.Load, reporter *report.Reporter) error {
	naming, namingErr := parseNaming(f.Destination)
	overrides, overridesErr := parseOverrides(f.LoadColumns)
	if err := cmp.Or(namingErr, overridesErr, f.LoadJobs.Check(), f.Appending.Check(f.Destination)); err != nil {
		return fault.Usage(err)
	}
	in, err := cli.PipedStdin("Arrow streams", "pipe pqarrow or pgarrow into it")
	if err != nil {
		return err
	}
	s, err := newSession(server, reporter)
	if err != nil {
		return err
	}
	defer s.leave(ctx)
	each := stream.Each
	if f.Table != "" {
		each = stream.One
	}
	r := &runner{session: s, options: f, naming: naming, overrides: overrides, sources: map[tablename.Name]tablename.Name{}}
	err = each(ctx, in, reporter, func(table *stream.Table) error { return r.persist(ctx, table) })
	if errors.Is(err, stream.ErrNoTable) && f.AfterStale.AfterStale {
		return nil
	}
	r.catchUp(ctx, err == nil)
	return err
}

// runner holds what the tables of one run share.
type runner struct {
	*session
	options   flags.Load
	naming    naming
	overrides overrides
	sources   map[tablename.Name]tablename.Name // of each table loaded
	postponed []postponed
	unreached int // tables in a row that got no connection
}

// postponed is a table that can be sent again. That waits for the end of the
// input, since its producer may hold all the connections that the source allows.
type postponed struct {
	name   tablename.Name
	source *resend.Source
	err    error
}

// mostUnreached ends a run whose server stays away, since a mirror would
// download every further table for nothing.
const mostUnreached = 3

func (r *runner) title(name tablename.Name) string { return cmp.Or(name.String(), r.options.Table) }

// persist tries a table for as long as that is worthwhile, and none of its rows is gone.
func (r *runner) persist(ctx context.Context, table *stream.Table) error {
	name := table.Facts.Name
	if name.Table == "" && r.options.Table == "" {
		return fault.Hint(errors.New("the stream does not name its table"), "give --table schema.table")
	}
	var lost bool
	err := retry.Do(ctx, r.reporter, r.title(name), func() error {
		err := r.try(ctx, table)
		lost = retry.IsWorthwhile(err)
		return retry.If(lost && !table.Touched(), err)
	})
	if r.unreached++; r.conn != nil {
		r.unreached = 0
	} else if r.unreached == mostUnreached || r.server.IsOutOfReach() {
		return stream.Fatal(err)
	}
	if err == nil && !r.options.KeepsRows() { // of two files for one table, the later wins
		r.postponed = slices.DeleteFunc(r.postponed, func(p postponed) bool { return p.name == name })
	}
	if !lost {
		return err
	}
	// A producer that fails in the rest sends the table again by itself, if at all.
	touched, source := table.Touched(), resend.SourceOf(table)
	switch end := table.Skip(); {
	case end != nil || !touched:
		return cmp.Or(end, err)
	case source == nil:
		return fault.Hint(err, "a pipe cannot be read twice; the scripts, such as pq-to-pg, have the table sent again")
	}
	r.reporter.Notef("%s: %v; set aside until the input has ended", r.title(name), err)
	r.postponed = append(r.postponed, postponed{name, source, retry.If(true, err)})
	return nil
}

// catchUp gives the postponed tables their second and third try, or else only their error.
func (r *runner) catchUp(ctx context.Context, mayTry bool) {
	for _, p := range r.postponed {
		err, first := p.err, true
		if mayTry && ctx.Err() == nil {
			err = retry.Do(ctx, r.reporter, r.title(p.name), func() error {
				if first {
					first = false
					return p.err
				}
				if err := r.connectToLoad(ctx); err != nil { // before the source is troubled
					return err
				}
				return p.source.Feed(ctx, r.reporter, func(again *stream.Table) error { return r.try(ctx, again) })
			})
		}
		if err != nil {
			r.reporter.Fail(p.name.String(), err)
		}
	}
}

// try is one attempt at a table.
func (r *runner) try(ctx context.Context, table *stream.Table) error {
	if err := r.connectToLoad(ctx); err != nil {
		return err
	}
	name, err := r.naming.resolve(ctx, r.conn, table.Facts.Name)
	if err != nil {
		return err
	}
	if earlier, loaded := r.sources[name]; loaded && earlier != table.Facts.Name && !r.options.KeepsRows() {
		return fault.Hint(fmt.Errorf("it would replace %s, which this run just loaded from %s", name, earlier), "give one of them another name")
	}
	l := &load{runner: r, table: table, name: name, staging: stagingFor(name)}
	if err := l.run(ctx); err != nil {
		return err
	}
	r.sources[name] = table.Facts.Name
	r.reporter.Count(table.Facts.Name.String(), report.Updated)
	r.reporter.Notef("%s: %s", name, table.Progress.Summary(l.sent))
	if _, err := fmt.Fprintln(os.Stdout, name); err != nil {
		r.reporter.Error(fmt.Errorf("%s is loaded, but its name was not printed: %w", name, err))
	}
	return nil
}
