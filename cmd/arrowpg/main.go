// Arrowpg loads Arrow streams into PostgreSQL.
package main

import (
	"context"
	"os"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/load"
)

func main() {
	cli.TightenHeap()
	var f flags.Arrowpg
	os.Exit(cli.Main("arrowpg", &f, func(ctx context.Context, call cli.Call) error {
		switch call.Command {
		case "stale":
			return load.Stale(ctx, f.Server, f.Stale, call.Reporter)
		case "exec":
			return load.Exec(ctx, f.Server, f.Exec, call.Reporter)
		case "comment":
			return load.Comment(ctx, f.Server, f.Comment, call.Reporter)
		}
		return load.Run(ctx, f.Server, f.Load, call.Reporter)
	}))
}
