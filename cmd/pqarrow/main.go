// Pqarrow writes Parquet files as Arrow streams.
package main

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/unpack"
)

func main() {
	debug.SetGCPercent(25) // the heap is pages, which cost little to collect and much to keep
	var f flags.Pqarrow
	os.Exit(cli.Main("pqarrow", &f, func(ctx context.Context, call cli.Call) error {
		return unpack.Run(ctx, &f, call.Reporter)
	}))
}
