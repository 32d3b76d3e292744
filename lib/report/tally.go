package report

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// TallyVariable is the environment variable through which a script gives its
// stages their TallyPath.
const TallyVariable = "PQPIPE_TALLY"

// Outcome is what became of one table in a run.
type Outcome string

// The outcomes that a script's summary counts.
const (
	Stale     Outcome = "stale" // due for a refresh; a later outcome replaces it
	Updated   Outcome = "updated"
	Current   Outcome = "current"
	Unchecked Outcome = "unchecked"
	Skipped   Outcome = "skipped"
	Failed    Outcome = "failed"
)

// Rejected is the outcome of a login, and not of a table.
const Rejected Outcome = "rejected"

// Count records a table's outcome for the script's summary.
func (r *Reporter) Count(table string, outcome Outcome) {
	if r.TallyPath == "" {
		return
	}
	file, err := os.OpenFile(r.TallyPath, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_, err = fmt.Fprintf(file, "%s %q\n", outcome, table)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		r.Detailf("the summary will miss %s: %v", table, err)
	}
}

// ReadTally counts the tables in a tally by their last outcome. A failure is
// never replaced, and counts once however many stages saw it.
func ReadTally(path string) (map[Outcome]int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	last := map[string]Outcome{}
	for line := range strings.Lines(string(text)) {
		if outcome, table, _ := strings.Cut(line, " "); last[table] != Failed {
			last[table] = Outcome(outcome)
		}
	}
	counts := map[Outcome]int{}
	for _, outcome := range last {
		counts[outcome]++
	}
	return counts, nil
}
