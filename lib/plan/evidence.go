package plan

import (
	"fmt"
	"time"

	"github.com/pqpipe/pqpipe/lib/tablename"
)

// Evidence is what shows whether a copy is still true to a plan's source. The
// fields that facts.Table has too mean the same.
type Evidence struct {
	Server, State string
	// StampOf names the relation that lent its stamp to a source without one.
	StampOf string

	// Watch lists the tables whose row versions make the row sum. With
	// WatchResult, the values of the query's own result make it instead.
	Watch       []tablename.Name
	WatchResult bool
	// RowSum is the sum at the time of planning, unless that was left out.
	RowSum string
	// Unchecked is why some change of the source could go unseen.
	Unchecked string

	// Expected holds the numbers of rows that a copy with no record may have.
	Expected *Range

	// A plan for a file has these, from the file.
	FileVersion string
	Fetched     time.Time
}

// Range is a closed range of row counts.
type Range struct{ Fewest, Most int64 }

// Holds reports whether rows lies in the range.
func (r Range) Holds(rows int64) bool { return r.Fewest <= rows && rows <= r.Most }

// IsWatched reports whether a row sum is part of the evidence.
func (e Evidence) IsWatched() bool { return e.WatchResult || len(e.Watch) > 0 }

// watchResult stands in a header in place of a table's name.
const watchResult = "(result)"

func (e Evidence) write(header func(key, value string)) {
	header("stamp-of", e.StampOf)
	header("server", e.Server)
	header("state", e.State)
	for _, table := range e.Watch {
		header("watch", table.String())
	}
	if e.WatchResult {
		header("watch", watchResult)
	}
	header("row-sum", e.RowSum)
	header("unchecked", e.Unchecked)
	if e.Expected != nil {
		header("expected", fmt.Sprintf("%d to %d", e.Expected.Fewest, e.Expected.Most))
	}
	header("file-version", e.FileVersion)
	if !e.Fetched.IsZero() {
		header("fetched", e.Fetched.UTC().Format(time.RFC3339Nano))
	}
}

func parseEvidence(fields map[string]string, watched []string) (Evidence, error) {
	e := Evidence{
		Server: fields["server"], State: fields["state"], RowSum: fields["row-sum"],
		StampOf: fields["stamp-of"], Unchecked: fields["unchecked"], FileVersion: fields["file-version"],
	}
	e.Fetched, _ = time.Parse(time.RFC3339, fields["fetched"]) // zero if absent
	var expected Range
	if _, err := fmt.Sscanf(fields["expected"], "%d to %d", &expected.Fewest, &expected.Most); err == nil {
		e.Expected = &expected
	}
	for _, text := range watched {
		if text == watchResult {
			e.WatchResult = true
			continue
		}
		typed, err := tablename.Parse(text)
		if err != nil {
			return e, fmt.Errorf("the plan's watch: %w", err)
		}
		e.Watch = append(e.Watch, typed.Name)
	}
	return e, nil
}
