package fresh_test

import (
	"fmt"
	"time"

	"github.com/pqpipe/pqpipe/lib/fresh"
	"github.com/pqpipe/pqpipe/lib/plan"
)

func ExampleJudge() {
	local := fresh.Copy{Exists: true, Stamp: "Daily Stock (Updated 2025-02-08)"}
	for _, comment := range []string{"Daily Stock (Updated 2026-01-07)", local.Stamp, "Daily Stock"} {
		fmt.Println(fresh.Judge(plan.Plan{Stamp: comment}, local, false, time.Now()).Outcome)
	}
	// Output:
	// stale
	// current
	// unchecked
}
