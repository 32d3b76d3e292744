package pqverify_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pqpipe/pqpipe/lib/pqverify"
)

func ExampleFile() {
	result, err := pqverify.File(context.Background(), "../../test/repo/testdata/db2pq-repo/crsp/dsi.parquet")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Rows, "rows decode;", result.Checksums, "pages have a checksum")
	// Output: 20 rows decode; 0 pages have a checksum
}
