// Pqarrow writes Parquet files as Arrow streams.
package main

import (
	"context"
	"os"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/unpack"
)

func main() {
	cli.TightenHeap()
	var f flags.Pqarrow
	os.Exit(cli.Main("pqarrow", &f, func(ctx context.Context, call cli.Call) error {
		return unpack.Run(ctx, &f, call.Reporter)
	}))
}
