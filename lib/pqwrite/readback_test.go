package pqwrite

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	parquetfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tryWrite(schema *arrow.Schema, opts Options, batches ...arrow.RecordBatch) ([]byte, error) {
	var out bytes.Buffer
	w, err := NewWriter(&out, schema, opts)
	if err != nil {
		return nil, err
	}
	for _, batch := range batches {
		_ = w.Write(batch) // Close repeats the error
	}
	err = w.Close()
	return out.Bytes(), err
}

func write(t *testing.T, opts Options, batches ...arrow.RecordBatch) []byte {
	t.Helper()
	content, err := tryWrite(batches[0].Schema(), opts, batches...)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func open(content []byte) *parquetfile.Reader {
	return must(parquetfile.NewParquetReader(bytes.NewReader(content)))
}

// checkRows reads content with arrow-go and compares it with batches, value by value.
func checkRows(t *testing.T, content []byte, batches ...arrow.RecordBatch) {
	t.Helper()
	file := open(content)
	if strings.Contains(batches[0].Schema().String(), "duration") {
		file.MetaData().FileMetaData.KeyValueMetadata = nil // arrow-go refuses a duration in the embedded schema
	}
	reader := must(pqarrow.NewFileReader(file, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
	table, err := reader.ReadTable(t.Context())
	if err != nil {
		t.Fatalf("%v\n%s", err, batches[0].Schema())
	}
	for c, field := range batches[0].Schema().Fields() {
		var got, want []string
		for _, batch := range batches {
			want = append(want, render(batch.Column(c), 0, int(batch.NumRows()))...)
		}
		for _, chunk := range table.Column(c).Data().Chunks() {
			got = append(got, render(chunk, 0, chunk.Len())...)
		}
		if len(got) != len(want) || table.Schema().Field(c).Name != field.Name {
			t.Fatalf("%s: read %d rows of %q, want %d", field, len(got), table.Schema().Field(c).Name, len(want))
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("%s: row %d is %.200s, want %.200s", field, i, got[i], want[i])
			}
		}
	}
}

func render(a arrow.Array, lo, hi int) (values []string) {
	for i := lo; i < hi; i++ {
		values = append(values, meaning(a, i))
	}
	return values
}

// meaning renders a value so that it reads the same in every type that can hold it.
func meaning(a arrow.Array, i int) string {
	if a.DataType().ID() == arrow.NULL || a.IsNull(i) {
		return "null"
	}
	interval := func(months, days int32, micros int64) string { return fmt.Sprintf("{%d %d %d}", months, days, micros) }
	switch a := a.(type) {
	case array.ExtensionArray:
		return meaning(a.Storage(), i)
	case *array.Dictionary:
		return meaning(a.Dictionary(), a.GetValueIndex(i))
	case *array.RunEndEncoded:
		return meaning(a.Values(), a.GetPhysicalIndex(i))
	case *array.Struct:
		var members []string
		for m := range a.NumField() {
			members = append(members, meaning(a.Field(m), i))
		}
		return "{" + strings.Join(members, " ") + "}"
	case array.ListLike:
		start, end := a.ValueOffsets(i)
		return fmt.Sprint(render(a.ListValues(), int(start), int(end)))
	case *array.MonthInterval:
		return interval(int32(a.Value(i)), 0, 0)
	case *array.DayTimeInterval:
		return interval(0, a.Value(i).Days, int64(a.Value(i).Milliseconds)*1000)
	case *array.MonthDayNanoInterval:
		return interval(a.Value(i).Months, a.Value(i).Days, a.Value(i).Nanoseconds/1000)
	case interface{ Value(int) string }:
		return fmt.Sprintf("%q", a.Value(i))
	case interface{ Value(int) []byte }:
		return fmt.Sprintf("%x.", a.Value(i))
	case *array.Boolean:
		return fmt.Sprint(a.Value(i))
	}
	width := a.DataType().(arrow.FixedWidthDataType).Bytes()
	raw := bytes.Clone(a.Data().Buffers()[1].Bytes()[(a.Data().Offset()+i)*width:][:width])
	slices.Reverse(raw)
	value := new(big.Rat).SetInt(signedBigEndian(raw))
	switch t := a.DataType().(type) {
	case arrow.DecimalType:
		value, _ = value.SetString(fmt.Sprintf("%se%d", value.Num(), -t.GetScale()))
	case *arrow.Date64Type:
		value.Quo(value, big.NewRat(86400000, 1))
	case *arrow.DurationType: // arrow-go reads it back as an integer
	case arrow.TemporalWithUnit:
		value.Mul(value, big.NewRat(int64(t.TimeUnit().Multiplier()), 1))
	}
	return value.RatString()
}

func signedBigEndian(raw []byte) *big.Int {
	v := new(big.Int).SetBytes(raw)
	if raw[0] >= 0x80 {
		v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return v
}

// column makes a batch of one nullable column from JSON.
func column(t arrow.DataType, json string) arrow.RecordBatch {
	values, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(json))
	return batchOf(must(values, err))
}

// rawColumn makes a batch of one column without NULLs from the bits of its values.
func rawColumn[T arrow.FixedWidthType](t arrow.DataType, values ...T) arrow.RecordBatch {
	return batchOf(array.MakeFromData(array.NewData(t, len(values), []*memory.Buffer{nil, buffer(values)}, nil, 0, 0)))
}

func batchOf(values arrow.Array) arrow.RecordBatch {
	schema := arrow.NewSchema([]arrow.Field{{Name: "price", Type: values.DataType(), Nullable: true}}, nil)
	return array.NewRecordBatch(schema, []arrow.Array{values}, int64(values.Len()))
}
