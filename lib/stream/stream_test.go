package stream

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pqpipe/pqpipe/lib/facts"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

func batchOf(t testing.TB, name, sql string, dataType arrow.DataType) arrow.RecordBatch {
	metadata := arrow.NewMetadata(facts.Table{Name: tablename.Name{Table: name}, SQL: sql}.Metadata())
	schema := arrow.NewSchema([]arrow.Field{{Name: "s", Type: dataType, Nullable: true}}, &metadata)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"s": "longer than twelve bytes"}, {"s": null}]`))
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

// table returns a stream of four rows that is whole or aborted.
func table(t testing.TB, name, sql string, whole bool) string {
	batch := batchOf(t, name, sql, arrow.BinaryTypes.String)
	return written(t, batch.Schema(), whole, batch, batch)
}

func written(t testing.TB, schema *arrow.Schema, whole bool, batches ...arrow.RecordBatch) string {
	var out strings.Builder
	w := NewWriter(&out)
	err := w.Begin(schema)
	for _, batch := range batches {
		err = errors.Join(err, w.Write(batch))
	}
	finish := map[bool]func() error{true: w.End, false: w.Abort}[whole]
	if err := errors.Join(err, finish()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// outcome lists the tables that arrived whole, and then what was reported.
func outcome(t testing.TB, input string, alone bool) (whole, said string) {
	var messages strings.Builder
	reporter := &report.Reporter{Out: &messages}
	each := map[bool]func(context.Context, io.Reader, *report.Reporter, func(*Table) error) error{false: Each, true: One}[alone]
	err := each(t.Context(), strings.NewReader(input), reporter, func(table *Table) error {
		if table.Facts.Name.Table == "refused" || table.Facts.SQL == "refused" {
			return errors.New("no room")
		}
		for rows := int64(0); ; {
			batch, err := table.Next()
			if errors.Is(err, io.EOF) {
				whole += fmt.Sprintf("%s:%d ", table.Facts.Name, rows)
				return nil
			} else if err != nil {
				return err
			}
			rows += batch.NumRows()
		}
	})
	if err != nil {
		reporter.Error(err)
	}
	return whole, messages.String()
}

func TestFraming(t *testing.T) {
	a, b, abortedA := table(t, "a", "", true), table(t, "b", "", true), table(t, "a", "", false)
	for what, c := range map[string]struct {
		input       string
		alone       bool
		whole, said string
	}{
		"nothing":            {"", false, "", ""},
		"two":                {a + b, false, "a:4 b:4 ", ""},
		"aborted":            {abortedA + b, false, "b:4 ", "a: not written"},
		"retried":            {abortedA + abortedA + b + a, false, "b:4 a:4 ", ""},
		"no schema":          {AbortMarker + b, false, "b:4 ", "a table was not written"},
		"refused":            {table(t, "refused", "", true) + b, false, "b:4 ", "refused: no room"},
		"refused, retried":   {table(t, "a", "refused", false) + abortedA + a + b + a, false, "b:4 a:4 ", "a: no room"},
		"no end marker":      {a[:len(a)-8] + b, false, "", "malformed"},
		"a stray end marker": {a + endMarker, false, "a:4 ", "without a schema"},
		"junk after":         {a + "PAR1....", false, "a:4 ", "Parquet"},
		"too large":          {"\xff\xff\xff\xff\xff\xff\xff\x7f", false, "", "past the limit"},
		"one: nothing":       {"", true, "", "no table"},
		"one: two":           {a + b, true, "", "more than one"},
		"one: retried":       {abortedA + a, true, "a:4 ", ""},
		"one: another":       {abortedA + b, true, "", "more than one"},
		"one: query retried": {table(t, "", "q", false) + table(t, "", "q", true), true, ":4 ", ""},
		"one: another query": {table(t, "", "q", false) + table(t, "", "r", true), true, "", "more than one"},
	} {
		if whole, said := outcome(t, c.input, c.alone); whole != c.whole || !strings.Contains(said, c.said) || (said == "") != (c.said == "") {
			t.Errorf("%s: got %q, and the message %q", what, whole, said)
		}
	}
}

func TestAStreamCutAtAnyByteIsRefused(t *testing.T) {
	a := table(t, "a", "", true)
	for size := 1; size < len(a); size++ {
		if whole, said := outcome(t, a+a[:size], false); whole != "a:4 " || !strings.Contains(said, "cut off") {
			t.Errorf("at %d: got %q, and the message %q", size, whole, said)
		}
	}
}

func TestOtherReadersFailOnTheAbortMarker(t *testing.T) {
	reader, err := ipc.NewReader(strings.NewReader(table(t, "a", "", false)))
	if err != nil {
		t.Fatal(err)
	}
	for reader.Next() {
	}
	if reader.Err() == nil {
		t.Error("arrow-go took it for a clean end")
	}
}

// foreign returns streams with the parts that ours never have.
func foreign(t testing.TB) (streams [][]byte) {
	for _, dataType := range []arrow.DataType{arrow.BinaryTypes.StringView, &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}} {
		var out bytes.Buffer
		batch := batchOf(t, "a", "", dataType)
		w := ipc.NewWriter(&out, ipc.WithSchema(batch.Schema()), ipc.WithLZ4())
		if err := errors.Join(w.Write(array.NewRecordBatchWithMetadata(batch.Schema(), batch.Columns(), 2, batch.Schema().Metadata())), w.Close()); err != nil {
			t.Fatal(err)
		}
		streams = append(streams, out.Bytes())
	}
	return streams
}

// A count that is believed would end the test for want of memory or stack.
func TestFalseCountsClaimNoMemory(t *testing.T) {
	for _, good := range foreign(t) {
		if whole, said := outcome(t, string(good), true); whole != "a:2 " {
			t.Fatalf("got %q, and the message %q", whole, said)
		}
		for at := 0; at < len(good); at += 4 {
			for _, word := range []uint32{1 << 8, 1<<32 - 4, 1<<32 - 24} {
				bad := bytes.Clone(good)
				binary.LittleEndian.PutUint32(bad[at:], word)
				if whole, said := outcome(t, string(bad), true); (whole == "") == (said == "") {
					t.Errorf("%x at %d: got %q, and the message %q", word, at, whole, said)
				}
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(table(f, "a", "", false) + table(f, "a", "", true)))
	for _, seed := range foreign(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if whole, said := outcome(t, string(input), false); len(input) > 0 && whole+said == "" {
			t.Error("the input vanished without a word")
		}
	})
}
