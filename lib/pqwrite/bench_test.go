package pqwrite

import (
	"errors"
	"io"
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// BenchmarkColumn writes one column of each shape that the benchmark tables have.
func BenchmarkColumn(b *testing.B) {
	const rows = 1 << 20
	g := seeded(1)
	for name, build := range map[string]func() arrow.RecordBatch{
		"key": func() arrow.RecordBatch {
			return integers(rows, func(i int) (int64, bool) { return int64(i / 2500), true })
		},
		"price": func() arrow.RecordBatch {
			return integers(rows, func(i int) (int64, bool) { return 1000 * g.Int64N(20_000), g.IntN(7) > 0 })
		},
		"sparse": func() arrow.RecordBatch {
			return integers(rows, func(int) (int64, bool) { return int64(math.Exp(7 + 12*g.Float64())), g.IntN(4) == 0 })
		},
		"return": func() arrow.RecordBatch {
			return generated(array.NewFloat64Builder(memory.DefaultAllocator), rows, func(int) (float64, bool) {
				return math.Round(20_000*g.NormFloat64()) / 1e6, true
			})
		},
		"code": func() arrow.RecordBatch {
			return texts(rows, func(int) (string, bool) { return pick(g, "INDL", "STD", "C", "USD"), true })
		},
		"prose": func() arrow.RecordBatch {
			return texts(rows/16, func(int) (string, bool) { return g.prose(600), true })
		},
	} {
		b.Run(name, func(b *testing.B) {
			batch := build()
			b.ReportAllocs()
			for b.Loop() {
				w := must(NewWriter(io.Discard, batch.Schema(), Options{}))
				if err := errors.Join(w.Write(batch), w.Close()); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(8*float64(w.Size())/float64(w.Rows()), "bits/row")
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(batch.NumRows()), "ns/row")
		})
	}
}

func TestNothingIsAllocatedPerValue(t *testing.T) {
	const rows = 100_000
	g := seeded(1)
	for _, dataType := range []arrow.DataType{
		primitive.Int16, primitive.Float64, fixed.Boolean, text, arrow.BinaryTypes.StringView, arrow.ListOf(primitive.Int64),
		&arrow.Decimal64Type{Precision: 17, Scale: -4}, &arrow.Decimal128Type{Precision: 18}, fixed.MonthDayNanoInterval,
		&arrow.DictionaryType{IndexType: primitive.Int32, ValueType: text},
	} {
		batch := g.batch(schemaOf(arrow.Field{Name: "a", Type: dataType}), rows)
		if n := testing.AllocsPerRun(1, func() { write(t, Options{}, batch) }); n > rows/50 {
			t.Errorf("%d rows of %s take %.0f allocations", rows, dataType, n)
		}
	}
}
