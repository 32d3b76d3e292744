package pqread_test

import (
	"fmt"
	"log"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pqpipe/pqpipe/lib/pqfooter"
	"github.com/pqpipe/pqpipe/lib/pqread"
)

func ExampleReader_Each() {
	file, footer, err := pqfooter.Open("../../test/repo/testdata/db2pq-repo/crsp/dsi.parquet")
	if err != nil {
		log.Fatal(err)
	}
	reader, err := pqread.New(file, footer)
	if err != nil {
		log.Fatal(err)
	}
	err = reader.Each(func(batch arrow.RecordBatch) error {
		fmt.Println(batch.NumRows(), "rows of", batch.ColumnName(0), "and", batch.NumCols()-1, "more")
		return nil
	})
	file.Close()
	if err != nil {
		log.Fatal(err)
	}
	// Output: 20 rows of date and 3 more
}
