package export_test

import (
	"cmp"
	"context"
	"log"
	"os"

	"github.com/pqpipe/pqpipe/lib/connect"
	"github.com/pqpipe/pqpipe/lib/export"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/plan"
	"github.com/pqpipe/pqpipe/lib/report"
)

func ExampleExporter() {
	reporter := &report.Reporter{Program: "mine", Out: os.Stderr}
	server, err := connect.Resolve(flags.Connection{Server: flags.Server{DBName: "research"}}, reporter)
	if err != nil {
		log.Fatal(err)
	}
	exporter := export.New(server, os.Stdout, flags.Transfer{Jobs: 2}, reporter)
	err = exporter.Export(context.Background(), plan.FromQuery("SELECT * FROM crsp.dsf"))
	exporter.Close()
	// A table's own failure goes to the reporter, so that the next table can follow.
	if err := cmp.Or(err, reporter.Err()); err != nil {
		log.Fatal(err)
	}
}
