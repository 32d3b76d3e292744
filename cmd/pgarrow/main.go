// Pgarrow runs plans and writes their rows as Arrow streams.
package main

import (
	"context"
	"os"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/export"
	"github.com/pqpipe/pqpipe/lib/flags"
)

func main() {
	cli.TightenHeap()
	var f flags.Pgarrow
	os.Exit(cli.Main("pgarrow", &f, func(ctx context.Context, call cli.Call) error {
		return export.Run(ctx, &f, call.Reporter)
	}))
}
