package pqwrite_test

import (
	"bytes"
	"cmp"
	"fmt"
	"log"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pqpipe/pqpipe/lib/pqwrite"
)

func ExampleWriter() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "permno", Type: arrow.PrimitiveTypes.Int32}}, nil)
	rows := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	rows.Field(0).(*array.Int32Builder).AppendValues([]int32{10107, 14593}, nil)

	var file bytes.Buffer
	writer, err := pqwrite.NewWriter(&file, schema, pqwrite.Options{Compression: "snappy"})
	if err != nil {
		log.Fatal(err)
	}
	if err := cmp.Or(writer.Write(rows.NewRecordBatch()), writer.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d rows, ending in %s\n", writer.Rows(), file.Bytes()[file.Len()-4:])
	// Output: 2 rows, ending in PAR1
}
