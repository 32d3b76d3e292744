package connect_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pqpipe/pqpipe/lib/connect"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/report"
)

// A connection of your own, with the password that the stages would find.
func ExampleServer_Connect() {
	ctx := context.Background()
	server, err := connect.Resolve(flags.Connection{WRDS: true}, &report.Reporter{Program: "mine", Out: os.Stderr})
	if err != nil {
		log.Fatal(err)
	}
	conn, err := server.Connect(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close(ctx)
	fmt.Println(conn.ParameterStatus("server_version"))
}
