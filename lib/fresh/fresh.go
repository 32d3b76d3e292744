// Package fresh is the freshness rule, for files and for tables: it judges a
// copy against the plan that would refresh it, and filters plans by the verdict.
package fresh

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pqpipe/pqpipe/lib/plan"
	"github.com/pqpipe/pqpipe/lib/recipe"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/stamp"
)

// Copy describes what a plan's output holds now. The zero Copy does not exist.
type Copy struct {
	Exists     bool
	Unreadable error // why nothing more is known of it
	Stamp      string
	Recipe     string    // as stored; empty if it has none
	Fetched    time.Time // zero if unknown

	// Hold, if set, is why the copy must be left alone even when it is stale.
	Hold string
	// Err fails this table alone.
	Err error
}

// Verdict is what to do about one table, and why.
type Verdict struct {
	Outcome report.Outcome // Stale, Current, Unchecked or Skipped
	Reason  string
}

// Judge applies the rule at the time now.
func Judge(p plan.Plan, c Copy, force bool, now time.Time) Verdict {
	verdict := judge(p, c, now)
	if force && verdict.Outcome != report.Stale {
		verdict = Verdict{report.Stale, "--force was given"}
	}
	if verdict.Outcome == report.Stale && c.Hold != "" {
		return Verdict{report.Skipped, c.Hold}
	}
	return verdict
}

func judge(p plan.Plan, c Copy, now time.Time) Verdict {
	switch {
	case !c.Exists:
		return Verdict{report.Stale, "there is no copy yet"}
	case c.Unreadable != nil:
		return Verdict{report.Stale, fmt.Sprintf("the copy is unreadable: %v", c.Unreadable)}
	case c.Recipe != "" && !recipe.Same(c.Recipe, p.Recipe.Stored()):
		return Verdict{report.Stale, fmt.Sprintf("the recipe has changed from [%s]", abridge(c.Recipe))}
	}
	source, sourceHasStamp := stamp.Parse(p.Stamp)
	if !sourceHasStamp {
		return judgeByAge(p, c, now)
	}
	copied, copyHasStamp := stamp.Parse(c.Stamp)
	if !copyHasStamp {
		return Verdict{report.Stale, fmt.Sprintf("the source is from %s, and the copy has no stamp", source)}
	}
	switch source.Compare(copied) {
	case 1:
		return Verdict{report.Stale, fmt.Sprintf("the source (%s) is newer than the copy (%s)", source, copied)}
	case -1:
		return Verdict{report.Current, fmt.Sprintf("the source (%s) is older than the copy (%s)", source, copied)}
	}
	return Verdict{report.Current, fmt.Sprintf("unchanged since %s", source)}
}

// abridge puts a recipe, which may hold a long query, on one short line.
func abridge(stored string) string {
	const most = 120
	line := []rune(strings.Join(strings.Fields(stored), " "))
	if len(line) > most {
		return string(line[:most]) + "..."
	}
	return string(line)
}

func judgeByAge(p plan.Plan, c Copy, now time.Time) Verdict {
	maxAge, _ := p.Recipe.Age() // checked when the plan was read
	age := strings.TrimSpace(humanize.RelTime(c.Fetched, now, "ago", "from now"))
	switch {
	case maxAge == 0:
		return Verdict{report.Unchecked, "the source has no stamp; refresh it with --force or --max-age"}
	case c.Fetched.IsZero():
		return Verdict{report.Stale, "the source has no stamp, and the copy's age is unknown"}
	case now.Sub(c.Fetched) > maxAge:
		return Verdict{report.Stale, fmt.Sprintf("the copy was fetched %s, past --max-age %s", age, p.Recipe.MaxAge)}
	}
	return Verdict{report.Unchecked, fmt.Sprintf("the source has no stamp, and the copy is within --max-age %s; --force refreshes it now", p.Recipe.MaxAge)}
}
