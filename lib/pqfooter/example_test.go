package pqfooter_test

import (
	"fmt"
	"log"

	"github.com/pqpipe/pqpipe/lib/pqfooter"
)

func ExampleOpen() {
	file, footer, err := pqfooter.Open("../../test/repo/testdata/db2pq-repo/comp/company.parquet")
	if err != nil {
		log.Fatal(err)
	}
	file.Close()
	columns, err := footer.Columns()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(footer.Rows, "rows;", footer.Facts.Stamp)
	for _, column := range columns {
		fmt.Println(column.Name, column.Type)
	}
	// Output:
	// 5 rows; Last modified: 11/26/2025 01:40:41
	// gvkey string
	// conm string
	// listed timestamp[us, UTC]
}
