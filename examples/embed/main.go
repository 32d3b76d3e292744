// Embed exports one table to a Parquet file, without running any other program.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/pipeline"
	"github.com/pqpipe/pqpipe/lib/recipe"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: embed CONNECTION TABLE FILE")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	server := flags.Connection{Server: flags.Server{DBName: os.Args[1]}}
	err := pipeline.Export(ctx, server, recipe.Recipe{Table: os.Args[2]}, os.Args[3])
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
