package pqread

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/pqpipe/pqpipe/lib/pqfooter"
)

var mixed = arrow.NewSchema([]arrow.Field{
	{Name: "required", Type: arrow.BinaryTypes.String},
	{Name: "text", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "number", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "lists", Type: arrow.ListOf(arrow.ListOf(arrow.BinaryTypes.String)), Nullable: true},
}, nil)

// randomRows returns rows of mixed, whose strings have up to that many bytes.
func randomRows(t *testing.T, seed uint64, count, length int) arrow.RecordBatch {
	random := rand.New(rand.NewPCG(seed, 1))
	text := func() any { return strings.Repeat(fmt.Sprint(random.IntN(10)), random.IntN(length)) }
	orNull := func(value any) any { return []any{value, value, value, nil}[random.IntN(4)] }
	list := func(element func() any) any {
		elements := make([]any, random.IntN(4))
		for i := range elements {
			elements[i] = orNull(element())
		}
		return elements
	}
	rows := make([]map[string]any, count)
	for i := range rows {
		rows[i] = map[string]any{"required": text(), "text": orNull(text()), "number": orNull(i), "lists": orNull(list(func() any { return list(text) }))}
	}
	encoded, _ := json.Marshal(rows)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, mixed, bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

// written returns a reader of the file that arrow-go makes of a batch, with one page for each chunk.
func written(t *testing.T, batch arrow.RecordBatch, options ...parquet.WriterProperty) *Reader {
	var out bytes.Buffer
	properties := parquet.NewWriterProperties(append(options, parquet.WithDataPageSize(1<<30), parquet.WithStats(false))...)
	writer, err := pqarrow.NewFileWriter(batch.Schema(), &out, properties, pqarrow.DefaultWriterProps())
	if err != nil || errors.Join(writer.Write(batch), writer.Close()) != nil {
		t.Fatal("the sample was not written", err)
	}
	source := bytes.NewReader(out.Bytes())
	footer, err := pqfooter.Read(source, source.Size())
	if err != nil {
		t.Fatal(err)
	}
	reader, err := New(source, footer)
	if err != nil {
		t.Fatal(err)
	}
	return reader
}

// compare reads a file, and calls during after each batch.
func compare(t *testing.T, reader *Reader, want arrow.RecordBatch, during func()) {
	t.Helper()
	var at int64
	err := reader.Each(func(got arrow.RecordBatch) error {
		for i, column := range got.Columns() {
			if !array.SliceEqual(column, 0, got.NumRows(), want.Column(i), at, at+got.NumRows()) {
				return fmt.Errorf("column %d differs after row %d", i, at)
			}
		}
		at += got.NumRows()
		during()
		return nil
	})
	if err != nil || at != want.NumRows() {
		t.Errorf("read %d rows: %v", at, err)
	}
}

func TestColumnsThatAreSetAsideReadTheSame(t *testing.T) {
	for seed := range uint64(4) {
		folder := t.TempDir()
		hasDisk := seed > 0
		t.Setenv("TMPDIR", filepath.Join(folder, "missing"))
		if hasDisk {
			t.Setenv("TMPDIR", folder)
		}
		want := randomRows(t, seed, 9000, 1000)
		reader := written(t, want, parquet.WithDictionaryDefault(seed == 3), parquet.WithMaxRowGroupLength(int64(9000/(seed+1))))
		reader.pageBudget = 0
		setAside := 0
		compare(t, reader, want, func() { setAside = max(setAside, int(reader.spill.size)) })
		if left, _ := os.ReadDir(folder); setAside > 0 != hasDisk || len(left) > 0 {
			t.Errorf("seed %d: %d bytes were set aside, and %v is left", seed, setAside, left)
		}
	}
}

func TestLargePagesOfTextAreReadInPieces(t *testing.T) {
	want := randomRows(t, 7, 6000, 4000)
	for i, codec := range []compress.Compression{compress.Codecs.Zstd, compress.Codecs.Gzip, compress.Codecs.Uncompressed, compress.Codecs.Zstd} {
		version := []parquet.DataPageVersion{parquet.DataPageV1, parquet.DataPageV2}[i/2]
		reader := written(t, want, parquet.WithDictionaryDefault(false), parquet.WithCompression(codec), parquet.WithDataPageVersion(version))
		compare(t, reader, want, func() {})
		for _, l := range reader.leaves {
			if l.width == 0 && l.memory >= l.pages.LargestPage() {
				t.Errorf("%s: %s holds its page of %d bytes whole", codec, l.path, l.pages.LargestPage())
			}
		}
	}
}

func TestAWideRowGroupKeepsToTheBudget(t *testing.T) {
	const columns, rows, budget = 64, 1 << 16, 4 << 20 // pages of 32 MiB together
	numbers := array.NewInt64Builder(memory.DefaultAllocator)
	for i := range int64(rows) {
		numbers.Append(i)
	}
	column := numbers.NewArray()
	fields, arrays := make([]arrow.Field, columns), make([]arrow.Array, columns)
	for i := range fields {
		fields[i], arrays[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: column.DataType()}, column
	}
	want := array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, rows)
	reader := written(t, want, parquet.WithDictionaryDefault(false), parquet.WithCompression(compress.Codecs.Snappy))
	reader.pageBudget = budget
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // pools take two
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, peak := live(), int64(0)
	compare(t, reader, want, func() { peak = max(peak, live()) })
	if peak-before > 2*budget {
		t.Errorf("reading held %d bytes", peak-before)
	}
}
