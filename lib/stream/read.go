package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/pqpipe/pqpipe/lib/facts"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/progress"
	"github.com/pqpipe/pqpipe/lib/report"
)

// Table is one table as it arrives.
type Table struct {
	Schema *arrow.Schema
	Facts  facts.Table
	// Progress counts the rows that Next has returned.
	Progress *progress.Bar

	frames  *frames
	batches *ipc.Reader
	needs   needs
	alone   bool // no other table may follow
	touched bool
	end     error // the frame that ended it
}

// Next returns the next batch, valid until the call after it. It returns io.EOF
// only when the table is whole: a consumer must keep nothing before that.
func (t *Table) Next() (arrow.RecordBatch, error) {
	if t.touched = true; t.end == nil && t.batches.Next() {
		batch := t.batches.RecordBatch()
		t.Progress.Add(batch.NumRows())
		return batch, validate(batch)
	}
	t.Progress.Clear()
	switch {
	case t.end == nil:
		return nil, fmt.Errorf("malformed Arrow stream: %w", t.batches.Err())
	case !errors.Is(t.end, errEndOfTable):
		return nil, t.end
	case t.alone && !errors.Is(t.frames.peek().err, errEndOfInput):
		if err := t.frames.peek().err; isFinal(err) {
			return nil, err
		}
		return nil, errSeveral
	}
	return nil, io.EOF
}

// Touched reports whether Next has been called.
func (t *Table) Touched() bool { return t.touched }

// Skip reads to the end of the table, and returns nil if it was whole.
func (t *Table) Skip() error {
	for {
		if _, err := t.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// messages feeds one table's frames to ipc.Reader.
type messages struct{ *Table }

func (messages) Retain()  {}
func (messages) Release() {}

func (m messages) Message() (*ipc.Message, error) {
	next := m.frames.next()
	if m.end = next.err; errors.Is(m.end, errEndOfInput) {
		m.end = ErrCutOff
	}
	if m.end != nil {
		return nil, m.end
	}
	if err := m.needs.check(next); err != nil {
		return nil, err
	}
	return next.message, nil
}

// ErrNoTable is One's error for empty input.
var ErrNoTable = errors.New("the input holds no table, and the destination takes exactly one")

var errSeveral = errors.New("the input holds more than one table, and the destination takes exactly one")

type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// Fatal marks a consumer's error, such as a failed login, as one that stops
// all the tables.
func Fatal(err error) error { return fatal{err} }

// Each calls consume for every table in r. A table that fails is reported and
// the rest go on; one that was aborted and then sent whole is no failure. The
// error returned is one that ended the input.
func Each(ctx context.Context, r io.Reader, reporter *report.Reporter, consume func(*Table) error) error {
	return each(ctx, r, reporter, false, consume)
}

// One is Each for input that must hold exactly one table. If a second follows,
// the first does not count as whole.
func One(ctx context.Context, r io.Reader, reporter *report.Reporter, consume func(*Table) error) error {
	return each(ctx, r, reporter, true, consume)
}

func each(ctx context.Context, r io.Reader, reporter *report.Reporter, alone bool, consume func(*Table) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	frames := readFrames(ctx, r)
	var aborted []facts.Table // and not sent again so far
	var refused *facts.Table  // the last one, if it was reported as failed and then aborted
	defer func() {
		for _, table := range aborted {
			reporter.Fail(table.Name.String(), fmt.Errorf("not written: %w", ErrAborted))
		}
	}()
	for seen := false; ; seen = true {
		if errors.Is(frames.peek().err, errEndOfInput) {
			if alone && !seen {
				return ErrNoTable
			}
			return nil
		}
		table := &Table{frames: frames, alone: alone}
		if err := table.open(); errors.Is(err, ErrAborted) && !alone {
			reporter.Error(fmt.Errorf("a table was not written: %w", err))
			continue
		} else if err != nil {
			return err
		}
		name := table.Facts.Name.String()
		if i := slices.IndexFunc(aborted, table.retries); i >= 0 {
			aborted = slices.Delete(aborted, i, i+1)
		} else if alone && seen {
			return errSeveral
		}
		table.Progress = progress.Start(reporter, name, table.Facts.EstimatedRows)
		var err error
		// An error says that the old copy stays, so a retry must not replace it after all.
		failed := refused != nil && table.retries(*refused)
		if !failed {
			err = table.feed(consume)
		}
		table.Progress.Clear()
		switch {
		case err == nil:
		case errors.Is(table.end, ErrAborted):
			aborted = append(aborted, table.Facts)
		case alone || isFinal(table.end) || errors.As(err, new(fatal)) || ctx.Err() != nil:
			reporter.Count(name, report.Failed)
			return named(name, err)
		default:
			failed = true
			reporter.Fail(name, err)
		}
		for table.end == nil {
			_, _ = messages{table}.Message() // skip what the consumer left
		}
		if isFinal(table.end) {
			return named(name, table.end)
		}
		if refused = nil; failed && errors.Is(table.end, ErrAborted) {
			refused = &table.Facts
		}
	}
}

// retries reports whether t is another try at a table. Only their SQL tells
// unnamed queries apart.
func (t *Table) retries(earlier facts.Table) bool {
	return t.Facts.Name == earlier.Name && (earlier.Name.Table != "" || t.Facts.SQL == earlier.SQL)
}

func named(name string, err error) error {
	if name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (t *Table) open() (err error) {
	defer fault.Recover(&err, "malformed Arrow schema")
	if t.batches, err = ipc.NewReaderFromMessageReader(messages{t}, ipc.WithEnsureNativeEndian(true)); err != nil {
		if errors.Is(t.end, errEndOfTable) {
			return errors.New("malformed Arrow stream: an end marker without a schema")
		}
		return cmp.Or(t.end, fmt.Errorf("malformed Arrow stream: %w", err))
	}
	t.Schema = t.batches.Schema()
	t.needs = needsOf(t.Schema)
	t.Facts = facts.FromMetadata(t.Schema.Metadata().Keys(), t.Schema.Metadata().Values())
	return nil
}

func (t *Table) feed(consume func(*Table) error) (err error) {
	defer fault.Recover(&err, "malformed Arrow data")
	return consume(t)
}
