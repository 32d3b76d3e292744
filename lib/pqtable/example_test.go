package pqtable_test

import (
	"fmt"
	"log"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pqpipe/pqpipe/lib/pqtable"
)

func ExampleFind() {
	folder, _ := filepath.Abs("../pqread/testdata")
	parts, _, err := pqtable.Find([]string{folder})
	if err != nil {
		log.Fatal(err)
	}
	table, err := parts.Open()
	if err != nil {
		log.Fatal(err)
	}
	var rows int64
	err = table.Each(func(batch arrow.RecordBatch) error {
		rows += batch.NumRows()
		return nil
	})
	fmt.Println(len(parts), "parts,", table.Schema.NumFields(), "columns,", rows, "rows,", err)
	// Output: 2 parts, 6 columns, 6 rows, <nil>
}
