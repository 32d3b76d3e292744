//go:build stress

package stress_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pqpipe/pqpipe/test/rig"
)

// capped gives each process 512 MiB of memory and 10 seconds of processor time.
const capped = "ulimit -d 524288 -t 10; "

func streamOf(t *testing.T, batch arrow.RecordBatch, options ...ipc.Option) []byte {
	var out bytes.Buffer
	writer := ipc.NewWriter(&out, append(options, ipc.WithSchema(batch.Schema()))...)
	must(t, writer.Write(batch))
	must(t, writer.Close())
	return out.Bytes()
}

func batchOf(columns ...arrow.Array) arrow.RecordBatch {
	var fields []arrow.Field
	for i, column := range columns {
		fields = append(fields, arrow.Field{Name: fmt.Sprint("c", i), Type: column.DataType(), Nullable: true})
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, -1)
}

func columnOf(t *testing.T, kind arrow.DataType, values string) arrow.Array {
	column, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader(values))
	must(t, err)
	return column
}

func nested(t *testing.T, depth int) []byte {
	var kind arrow.DataType = arrow.PrimitiveTypes.Int32
	for range depth {
		kind = arrow.ListOf(kind)
	}
	var out bytes.Buffer
	must(t, ipc.NewWriter(&out, ipc.WithSchema(arrow.NewSchema([]arrow.Field{{Name: "deep", Type: kind}}, nil))).Close())
	return out.Bytes()
}

// swapped replaces the first count occurrences of some integers with others.
func swapped[T int32 | int64](t *testing.T, data []byte, count int, from, to []T) []byte {
	old, replacement := arrow.GetBytes(from), arrow.GetBytes(to)
	if !bytes.Contains(data, old) {
		t.Fatalf("the stream lacks %v", from)
	}
	return bytes.Replace(data, old, replacement, count)
}

func TestMalformedStreamsAreRefused(t *testing.T) {
	const rows = 1234
	number := columnOf(t, arrow.PrimitiveTypes.Int32, "[null"+strings.Repeat(",7", rows-1)+"]")
	numbers := streamOf(t, batchOf(number))
	texts := streamOf(t, batchOf(columnOf(t, arrow.BinaryTypes.String, `["one", null, "three", "é"]`)))
	noise, random := make([]int32, 200_000), seeded(t)
	for i := range noise {
		noise[i] = random.Int32N(1 << 20)
	}
	large := array.NewInt32Data(array.NewData(number.DataType(), len(noise), []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(noise))}, nil, 0, 0))
	vastWindow := streamOf(t, batchOf(large), ipc.WithZstd())
	copy(vastWindow[bytes.Index(vastWindow, []byte("\x28\xb5\x2f\xfd"))+4:], "\x04\x98") // 512 MiB, in the frame's header
	wide := make([]arrow.Array, 100_001)
	for i := range wide {
		wide[i] = array.NewNull(0)
	}

	box := rig.New(t)
	box.WriteFile("good", string(numbers))
	box.OK("arrowpq -o out.parquet < good; arrowpg --table t < good")
	old := box.ReadFile("out.parquet")
	for name, c := range map[string]struct {
		stream  []byte
		message string
	}{
		"huge metadata":         {[]byte("\xff\xff\xff\xff\xf8\xff\xff\x7f"), "limit of 64 MiB"},
		"fewer rows":            {swapped(t, numbers, 1, []int64{rows}, []int64{5}), "1234 values in a batch of 5 rows"},
		"more rows":             {swapped(t, numbers, -1, []int64{rows}, []int64{2 * rows}), "malformed"},
		"negative rows":         {swapped(t, numbers, 1, []int64{rows}, []int64{-1}), "claims"},
		"rows without data":     {swapped(t, streamOf(t, batchOf(array.NewNull(rows))), -1, []int64{rows}, []int64{1 << 50}), "values without data"},
		"a false count":         {swapped(t, numbers, 1, []int64{rows, 1}, []int64{rows, 9}), "has 1 NULLs and counts 9"},
		"offsets out of order":  {swapped(t, texts, 1, []int32{0, 3, 3, 8}, []int32{0, 9, 3, 8}), "out of order"},
		"a split character":     {swapped(t, texts, 1, []int32{3, 8, 10}, []int32{3, 9, 10}), "UTF"},
		"Latin-1":               {bytes.Replace(texts, []byte("three"), []byte("thr\xe9e"), 1), "UTF"},
		"a name in Latin-1":     {bytes.Replace(texts, []byte("c0\x00"), []byte("c\xe9\x00"), 1), "name is not UTF-8"},
		"a false expansion":     {swapped(t, streamOf(t, batchOf(number), ipc.WithLZ4()), 1, []int64{4 * rows}, []int64{3 << 30}), "claims more"},
		"a vast expansion":      {swapped(t, streamOf(t, batchOf(large, large), ipc.WithZstd()), -1, []int64{800_000}, []int64{3 << 30}), "limit of 4.0 GiB"},
		"a vast window":         {vastWindow, "claims more"},
		"a short list of parts": {swapped(t, numbers, 1, []int32{1, rows, 0}, []int32{0, rows, 0}), "fewer parts"},
		"deep nesting":          {nested(t, 101), "limit of 100"},
		"many fields":           {streamOf(t, batchOf(wide...)), "limit of 100000 fields"},
	} {
		box.WriteFile(name, string(c.stream))
		for _, stage := range []string{"arrowpq -o out.parquet", "arrowpg --table t --replace"} {
			box.Fails(1, capped+stage+" < '"+name+"'", c.message)
		}
	}

	// Sound streams, for which no file could be read back.
	box.WriteFile("deep", string(nested(t, 60)))
	box.Fails(1, capped+"arrowpq -o out.parquet < deep", "limit of 100")
	words := array.NewDictionaryArray(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String},
		columnOf(t, arrow.PrimitiveTypes.Int8, "[0"+strings.Repeat(",0", 9999)+"]"), columnOf(t, arrow.BinaryTypes.String, `["`+strings.Repeat("a", 1<<20)+`"]`))
	row := array.NewData(arrow.FixedSizeListOf(10_000, words.DataType()), 1, []*memory.Buffer{nil}, []arrow.ArrayData{words.Data()}, 0, 0)
	box.WriteFile("repeats", string(streamOf(t, batchOf(array.MakeFromData(row)))))
	box.Fails(1, capped+"arrowpq -o out.parquet < repeats", "a row of 10000 MiB")

	equal(t, "the old file stays", box.ReadFile("out.parquet") == old, true)
	equal(t, "the old table stays", box.DB.Value(t, "SELECT count(*) FROM t"), rows)
}

func TestTextPastItsLimitIsRefused(t *testing.T) {
	box := rig.New(t)
	for _, stage := range []string{"pgarrow", "pqmeta stale", "arrowpg stale", "pgplan --list -", "pgplan --sql -"} {
		for _, endless := range []string{"yes 'a.b --keep c'", `yes | tr -d '\n'`} {
			result := box.Run(capped + stage + " < <(" + endless + ") > /dev/null")
			if result.Status == 0 || result.Status > 2 || !strings.Contains(result.Stderr, "limit of 16 MiB") {
				t.Errorf("%s | %s: %v", endless, stage, result)
			}
		}
	}
	box.WriteFile("long", strings.Repeat("a.b\n", 200_001))
	if result := box.Run(capped + "pgplan --list long"); result.Status == 0 || !strings.Contains(result.Stderr, "200") {
		t.Errorf("a long list: %v", result)
	}
	for _, nesting := range []string{"(", "/*", "ARRAY["} {
		box.WriteFile("deep.sql", "SELECT "+strings.Repeat(nesting, 2<<20))
		for _, stage := range []string{"pgarrow < deep.sql", "pgplan --sql deep.sql"} {
			if result := box.Run(capped + stage + " > /dev/null"); result.Status == 0 || !strings.Contains(result.Stderr, "error: ") || len(result.Stderr) > 2000 {
				t.Errorf("%s nested in %s: %.3000v", nesting, stage, result.String())
			}
		}
	}
}

var fileReaders = []string{"pqarrow s.t > /dev/null", "pqmeta show s.t", "pqrepo verify", "pqmeta set s.t new"}

func TestFootersPastTheirLimitsAreRefused(t *testing.T) {
	box := rig.Offline(t)
	// In Thrift's compact form: the schema, as a list of so many structs.
	schema := func(count uint64, element string) string {
		return string(binary.AppendUvarint([]byte{0x29, 0xfc}, count)) + strings.Repeat(element, int(count)) + "\x00"
	}
	for _, c := range []struct {
		footer  string
		size    int
		message string
	}{
		{"", 1 << 30, "limit of 256 MiB"},
		{schema(5000, "\x55\x02\x00"), 0, "limit of 100"},
		{schema(1_000_000, "\x00"), 0, "limit of 100000 fields"},
		{"\x49\xfc\xff\xff\xff\xff\x07", 0, "unreadable"},
		{strings.Repeat("\xfc", 1<<20), 0, "unreadable"},
	} {
		size := max(c.size, len(c.footer))
		file, err := os.OpenFile(box.WriteFile(box.Data(current), "PAR1"+c.footer), os.O_WRONLY, 0)
		must(t, err)
		_, err = file.WriteAt(append(binary.LittleEndian.AppendUint32(nil, uint32(size)), "PAR1"...), int64(4+size))
		must(t, err)
		must(t, file.Close())
		for _, reader := range fileReaders {
			box.Fails(1, capped+reader, c.message)
		}
	}
}
