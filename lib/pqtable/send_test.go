package pqtable

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pqpipe/pqpipe/lib/pqwrite"
)

const sampleParts = 11

// writePart writes the numbers as a column of the given name.
func writePart(t *testing.T, path, name string, numbers ...int64) {
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{{Name: name, Type: arrow.PrimitiveTypes.Int64, Nullable: true}}, nil))
	b.Field(0).(*array.Int64Builder).AppendValues(numbers, nil)
	var out bytes.Buffer
	writer, err := pqwrite.NewWriter(&out, b.Schema(), pqwrite.Options{})
	if err != nil || errors.Join(writer.Write(b.NewRecordBatch()), writer.Close(), os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, out.Bytes(), 0o600)) != nil {
		t.Fatal("the part was not written", err)
	}
}

// openSample returns a table whose column k counts its rows, one for each part.
func openSample(t *testing.T) (Parts, *Table) {
	folder := t.TempDir()
	for i := range sampleParts {
		writePart(t, filepath.Join(folder, fmt.Sprint("k=", i), "p.parquet"), fmt.Sprint("n", i%2), 7)
	}
	parts, _, err := Find([]string{folder})
	if err != nil {
		t.Fatal(err)
	}
	table, err := parts.Open()
	if err != nil {
		t.Fatal(err)
	}
	return parts, table
}

func TestAPartThatChangesEndsTheTableThere(t *testing.T) {
	for changed := range sampleParts {
		parts, table := openSample(t)
		writePart(t, parts[changed].Path, "n0", 8, 9)
		var sent []int64
		err := table.Each(func(batch arrow.RecordBatch) error {
			sent = append(sent, batch.Column(2).(*array.Int64).Int64Values()...)
			return nil
		})
		if !strings.Contains(fmt.Sprint(err), parts[changed].Path+": it changed") || len(sent) != changed || !slices.IsSorted(sent) {
			t.Errorf("part %d: sent %v, and then %v", changed, sent, err)
		}
	}
}

func TestTheConsumersFailureIsNotBlamedOnAPart(t *testing.T) {
	_, table := openSample(t)
	calls := 0
	err := table.Each(func(arrow.RecordBatch) error {
		calls++
		return os.ErrClosed
	})
	if fmt.Sprint(err) != os.ErrClosed.Error() || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}
