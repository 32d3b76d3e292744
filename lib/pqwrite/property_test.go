package pqwrite

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestEveryTypeReadsBack(t *testing.T) {
	for seed, dataType := range leafTypes {
		t.Run(dataType.String(), func(t *testing.T) {
			g := seeded(seed)
			schema := arrow.NewSchema([]arrow.Field{{Name: "a", Type: dataType, Nullable: true}, {Name: "b", Type: dataType}}, nil)
			var batches []arrow.RecordBatch
			for range 12 {
				batches = append(batches, g.batch(schema, 300))
			}
			content := write(t, Options{RowGroupRows: 300}, batches...)
			checkStatistics(t, content, batches)
			checkRows(t, content, batches...)
			checkPages(t, content)
		})
	}
}

func TestRandomTablesReadBack(t *testing.T) {
	for seed := range 200 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := seeded(seed)
			var fields []arrow.Field
			for i := range 1 + g.IntN(4) {
				fields = append(fields, g.field(fmt.Sprint(pick(g, "a", "a.b", `"q" `, "größe"), i), 3))
			}
			schema := arrow.NewSchema(fields, nil)
			var batches, recut []arrow.RecordBatch
			for range 1 + g.IntN(3) {
				batch := g.batch(schema, pick(g, 1, 64, g.IntN(400)))
				cut := g.Int64N(batch.NumRows() + 1)
				batches, recut = append(batches, batch), append(recut, batch.NewSlice(0, cut), batch.NewSlice(cut, batch.NumRows()))
			}
			opts := Options{Compression: pick(g, "", "snappy", "gzip", "LZ4", "brotli", "none"), RowGroupRows: pick(g, 0, 0, 7, 100)}
			content := write(t, opts, batches...)
			checkRows(t, content, batches...)
			checkPages(t, content)
			if !bytes.Equal(content, write(t, opts, recut...)) {
				t.Error("other batches gave other bytes")
			}
		})
	}
}
