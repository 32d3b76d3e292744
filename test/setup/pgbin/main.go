// Command pgbin prints the folder of the PostgreSQL programs that the tests use.
package main

import (
	"fmt"
	"os"

	"github.com/pqpipe/pqpipe/test/pgtest"
)

func main() {
	dir, err := pgtest.BinDir()
	if err != nil {
		fmt.Fprintln(os.Stderr, "setup: error:", err)
		os.Exit(1)
	}
	fmt.Println(dir)
}
