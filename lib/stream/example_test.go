package stream_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/stream"
)

func Example() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "permno", Type: arrow.PrimitiveTypes.Int32}}, nil)
	rows := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	rows.Field(0).(*array.Int32Builder).AppendValues([]int32{10107, 14593}, nil)

	var pipe bytes.Buffer
	writer := stream.NewWriter(&pipe)
	if err := cmp.Or(writer.Begin(schema), writer.Write(rows.NewRecordBatch()), writer.End()); err != nil {
		log.Fatal(err)
	}

	reporter := &report.Reporter{Program: "mine", Out: os.Stderr, Quiet: true}
	err := stream.Each(context.Background(), &pipe, reporter, func(table *stream.Table) error {
		for {
			batch, err := table.Next()
			if errors.Is(err, io.EOF) {
				fmt.Println("whole")
				return nil
			} else if err != nil {
				return err
			}
			fmt.Println(batch.Column(0))
		}
	})
	if err := cmp.Or(err, reporter.Err()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [10107 14593]
	// whole
}
