package pipeline_test

import (
	"context"
	"log"

	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/pipeline"
	"github.com/pqpipe/pqpipe/lib/recipe"
)

func ExampleExport() {
	table, err := recipe.Parse(`crsp.dsf --type permno=int32 --where "date >= '2024-01-01'"`)
	if err != nil {
		log.Fatal(err)
	}
	if err := pipeline.Export(context.Background(), flags.Connection{WRDS: true}, table, "recent.parquet"); err != nil {
		log.Fatal(err)
	}
}
