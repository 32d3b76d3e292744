// Package login settles a user's credentials before a script's pipeline starts.
package login

import (
	"context"

	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/report"
)

// Settle returns the variables that a script must export to its stages.
func Settle(context.Context, flags.Connection, *report.Reporter) (env map[string]string, err error) {
	return nil, nil
}
