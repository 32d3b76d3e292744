package pqwrite

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/parquet"
	parquetfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// checkStatistics compares the statistics of a flat table, with one row group for each
// batch, against the values that arrow-go decodes from each chunk.
func checkStatistics(t *testing.T, content []byte, batches []arrow.RecordBatch) {
	t.Helper()
	file := open(content)
	meta := file.MetaData()
	if len(meta.ColumnOrders) != meta.NumColumns() {
		t.Fatalf("%d column orders for %d columns", len(meta.ColumnOrders), meta.NumColumns())
	}
	for g, batch := range batches {
		for c := range meta.NumColumns() {
			column, stats := meta.Schema.Column(c), meta.RowGroups[g].Columns[c].MetaData.Statistics
			values := plainValues(must(file.RowGroup(g).Column(c)), batch.NumRows())
			if nulls := batch.NumRows() - int64(len(values)); stats.NullCount == nil || *stats.NullCount != nulls {
				t.Fatalf("%s: %v, want %d NULLs", column.Path(), stats, nulls)
			}
			compare := func(a, b string) int { return compareAs(column, a, b) }
			nans := int64(0)
			for _, v := range values {
				if math.IsNaN(floatOf(column, v)) {
					nans++
				}
			}
			if stats.IsSetNanCount() != isFloat(column) || stats.GetNanCount() != nans {
				t.Fatalf("%s: %v, want %d NaNs", column.Path(), stats, nans)
			}
			bounded := len(values) > 0 && nans == 0 &&
				len(slices.MinFunc(values, compare)) <= 256 && len(slices.MaxFunc(values, compare)) <= 256
			if stats.IsSetMinValue() != bounded || stats.IsSetMaxValue() != bounded {
				t.Fatalf("%s: %v, want bounds: %t", column.Path(), stats, bounded)
			}
			if bounded && (compare(string(stats.MinValue), slices.MinFunc(values, compare)) != 0 ||
				compare(string(stats.MaxValue), slices.MaxFunc(values, compare)) != 0) {
				t.Fatalf("%s: %v, want %x to %x", column.Path(), stats, slices.MinFunc(values, compare), slices.MaxFunc(values, compare))
			}
		}
	}
}

func plainValues(reader parquetfile.ColumnChunkReader, rows int64) []string {
	switch r := reader.(type) {
	case *parquetfile.BooleanColumnChunkReader:
		return readValues(r.ReadBatch, rows, func(v bool) string { return map[bool]string{false: "\x00", true: "\x01"}[v] })
	case *parquetfile.Int32ColumnChunkReader:
		return readValues(r.ReadBatch, rows, bitsOf[int32])
	case *parquetfile.Int64ColumnChunkReader:
		return readValues(r.ReadBatch, rows, bitsOf[int64])
	case *parquetfile.Float32ColumnChunkReader:
		return readValues(r.ReadBatch, rows, bitsOf[float32])
	case *parquetfile.Float64ColumnChunkReader:
		return readValues(r.ReadBatch, rows, bitsOf[float64])
	case *parquetfile.ByteArrayColumnChunkReader:
		return readValues(r.ReadBatch, rows, func(v parquet.ByteArray) string { return string(v) })
	}
	r := reader.(*parquetfile.FixedLenByteArrayColumnChunkReader)
	return readValues(r.ReadBatch, rows, func(v parquet.FixedLenByteArray) string { return string(v) })
}

func readValues[T any](read func(int64, []T, []int16, []int16) (int64, int, error), rows int64, plain func(T) string) (all []string) {
	values := make([]T, rows)
	_, n, err := read(rows, values, make([]int16, rows), nil)
	for _, v := range values[:must(n, err)] {
		all = append(all, plain(v))
	}
	return all
}

func bitsOf[T arrow.FixedWidthType](v T) string { return string(arrow.GetBytes([]T{v})) }

// floatOf returns a float column's value, and 0 for other columns.
func floatOf(column *schema.Column, v string) float64 {
	switch {
	case column.PhysicalType() == parquet.Types.Float:
		return float64(arrow.GetData[float32]([]byte(v))[0])
	case column.PhysicalType() == parquet.Types.Double:
		return arrow.GetData[float64]([]byte(v))[0]
	case column.LogicalType().Equals(schema.Float16LogicalType{}):
		return float64(float16.FromLEBytes([]byte(v)).Float32())
	}
	return 0
}

func isFloat(column *schema.Column) bool {
	physical := column.PhysicalType()
	return physical == parquet.Types.Float || physical == parquet.Types.Double || column.LogicalType().Equals(schema.Float16LogicalType{})
}

func compareAs(column *schema.Column, a, b string) int {
	physical := column.PhysicalType()
	if isFloat(column) {
		return cmp.Compare(floatOf(column, a), floatOf(column, b))
	}
	if physical == parquet.Types.ByteArray {
		return strings.Compare(a, b)
	}
	number := func(v []byte) *big.Int {
		if physical != parquet.Types.FixedLenByteArray {
			slices.Reverse(v)
		}
		if column.SortOrder() == schema.SortUNSIGNED {
			return new(big.Int).SetBytes(v)
		}
		return signedBigEndian(v)
	}
	return number([]byte(a)).Cmp(number([]byte(b)))
}

func TestBoundsAtTheEdges(t *testing.T) {
	const none = "none"
	minusZero, long := math.Copysign(0, -1), strings.Repeat("m", 300)
	for name, test := range map[string]struct {
		batch           arrow.RecordBatch
		lowest, highest string
	}{
		"zero":          {rawColumn(primitive.Float64, 0.0), bitsOf(minusZero), bitsOf(0.0)},
		"minus zero":    {rawColumn(primitive.Float64, minusZero, -2), bitsOf(-2.0), bitsOf(0.0)},
		"infinities":    {rawColumn(primitive.Float64, 1, math.Inf(1), math.Inf(-1)), bitsOf(math.Inf(-1)), bitsOf(math.Inf(1))},
		"NaN":           {rawColumn(primitive.Float64, 1, math.NaN()), none, none},
		"unsigned":      {column(primitive.Uint32, `[4294967295, 1]`), bitsOf(uint32(1)), "\xff\xff\xff\xff"},
		"wide decimal":  {column(&arrow.Decimal128Type{Precision: 19}, `["1", "-1"]`), strings.Repeat("\xff", 9), strings.Repeat("\x00", 8) + "\x01"},
		"empty string":  {column(text, `["é", "", "z"]`), "", "é"},
		"long, inside":  {column(text, `["a", "`+long+`", "z"]`), "a", "z"},
		"long, a bound": {column(text, `["a", "`+long+`"]`), none, none},
	} {
		stats := open(write(t, Options{}, test.batch)).MetaData().RowGroups[0].Columns[0].MetaData.Statistics
		lowest, highest := none, none
		if stats.IsSetMinValue() || stats.IsSetMaxValue() {
			lowest, highest = string(stats.MinValue), string(stats.MaxValue)
		}
		if lowest != test.lowest || highest != test.highest {
			t.Errorf("%s: bounds are %q and %q, want %q and %q", name, lowest, highest, test.lowest, test.highest)
		}
	}
}

func TestNaNsAreCountedByRowInEachRowGroup(t *testing.T) {
	nan := math.NaN()
	repeats := slices.Repeat([]float64{nan, 1, math.Copysign(nan, -1), math.Inf(1)}, 20_000) // two pages, and a dictionary
	meta := open(write(t, Options{RowGroupRows: len(repeats)}, rawColumn(primitive.Float64, append(repeats, 2)...))).MetaData()
	if !meta.RowGroups[0].Columns[0].MetaData.IsSetDictionaryPageOffset() {
		t.Fatal("the chunk has no dictionary")
	}
	for group, want := range []int64{40_000, 0} {
		if stats := meta.RowGroups[group].Columns[0].MetaData.Statistics; !stats.IsSetNanCount() || *stats.NanCount != want {
			t.Errorf("row group %d has %d NaNs (stated: %t), want %d", group, stats.GetNanCount(), stats.IsSetNanCount(), want)
		}
	}
}
