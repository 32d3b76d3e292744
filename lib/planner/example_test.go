package planner_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pqpipe/pqpipe/lib/connect"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/planner"
	"github.com/pqpipe/pqpipe/lib/report"
)

func ExampleMake() {
	reporter := &report.Reporter{Program: "mine", Out: os.Stderr}
	server, err := connect.Resolve(flags.Connection{WRDS: true}, reporter)
	if err != nil {
		log.Fatal(err)
	}
	plans, err := planner.Make(context.Background(), server, planner.Request{Schemas: []string{"ff"}}, reporter)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range plans {
		fmt.Println(p.Name, p.EstimatedRows, p.Stamp)
	}
}
