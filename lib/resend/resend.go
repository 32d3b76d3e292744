// Package resend lets a load try a table again, although a pipe cannot be read
// twice. A script names, in flags.ResendVariable, the stage that turns a plan
// into its stream. Each stream then carries its plan, for the load to run that stage on.
package resend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/kballard/go-shellquote"

	"github.com/pqpipe/pqpipe/lib/facts"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/plan"
	"github.com/pqpipe/pqpipe/lib/pqfooter/arrowschema"
	"github.com/pqpipe/pqpipe/lib/progress"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/stream"
)

// Offer adds to a stream's schema the plan that it comes from, if a script wants that.
func Offer(schema *arrow.Schema, p plan.Plan) *arrow.Schema {
	if os.Getenv(flags.ResendVariable) == "" {
		return schema
	}
	var text strings.Builder
	_ = plan.Write(&text, p) // a Builder takes everything
	return arrowschema.WithMetadata(schema, facts.KeyPlan, text.String())
}

// Source can send one table again.
type Source struct {
	command []string
	plan    string
}

// SourceOf returns nil if the table cannot be had again.
func SourceOf(table *stream.Table) *Source {
	command, _ := shellquote.Split(os.Getenv(flags.ResendVariable))
	text, _ := table.Schema.Metadata().GetValue(facts.KeyPlan)
	if len(command) == 0 || text == "" {
		return nil
	}
	return &Source{command, text}
}

// Feed has the table sent once more, and returns what consume made of it.
func (s *Source) Feed(ctx context.Context, reporter *report.Reporter, consume func(*stream.Table) error) error {
	if counts, _ := report.ReadTally(reporter.TallyPath); counts[report.Rejected] > 0 {
		return errors.New("not sent again, since a login was rejected")
	}
	messages := &mutable{Writer: reporter.Out}
	stage := exec.Command(s.command[0], s.command[1:]...)
	stage.Stdin, stage.Stderr = strings.NewReader(s.plan), messages
	out, err := stage.StdoutPipe()
	if err == nil {
		err = stage.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot have it sent again: %w", err)
	}
	var outcome error
	// The caller reports a failure, once.
	err = stream.One(ctx, out, &report.Reporter{Out: io.Discard}, func(table *stream.Table) error {
		table.Progress = progress.Start(reporter, table.Facts.Name.String(), table.Facts.EstimatedRows)
		outcome = consume(table)
		return outcome
	})
	// The closed pipe stops a stage that is still sending, which is not worth its complaint.
	messages.muted.Store(outcome != nil && err != nil)
	_ = out.Close()
	_ = stage.Wait() // the stream has told whether it succeeded
	return cmp.Or(outcome, err)
}

type mutable struct {
	io.Writer
	muted atomic.Bool
}

func (m *mutable) Write(p []byte) (int, error) {
	if m.muted.Load() {
		return len(p), nil
	}
	return m.Writer.Write(p)
}
