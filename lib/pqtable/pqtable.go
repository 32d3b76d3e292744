// Package pqtable reads a Parquet file, a folder of them or several of either as
// the one table that their writer meant. Package pqread gives a file's columns as
// they are stored; this one adds those that live in folder names and in pandas's
// metadata, and unites the columns of the parts.
package pqtable

import (
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pqpipe/pqpipe/lib/pqfooter"
	"github.com/pqpipe/pqpipe/lib/pqread"
)

// Table is the columns and rows of one or more files.
type Table struct {
	Schema *arrow.Schema
	// Notes says what the files hold and the table leaves out.
	Notes []string
	each  func(consume func(arrow.RecordBatch) error) error
}

// Each gives consume the rows, in batches that are valid during the call.
func (t *Table) Each(consume func(arrow.RecordBatch) error) error { return t.each(consume) }

// OfFile returns the table of one file, whose schema has the footer's keys.
func OfFile(source io.ReaderAt, footer *pqfooter.Footer) (*Table, error) {
	reader, err := pqread.New(source, footer)
	if err != nil {
		return nil, err
	}
	meant, notes, err := meantShape(reader.Schema(), footer.Rows)
	if err != nil {
		return nil, err
	}
	stored, columns := reader.Schema(), meant.columns
	if notes == nil && len(columns) == stored.NumFields() && !slices.ContainsFunc(columns, column.isMade) {
		return &Table{Schema: stored, each: reader.Each}, nil
	}
	keys := stored.Metadata().ToMap()
	delete(keys, keyPandas) // it describes other columns
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = c.Field
	}
	schema := arrow.NewSchema(fields, new(arrow.MetadataFrom(keys)))
	each := func(consume func(arrow.RecordBatch) error) error {
		return eachOf(reader, columns, func(arrays []arrow.Array, rows int64) error {
			return consume(array.NewRecordBatch(schema, arrays, rows))
		})
	}
	return &Table{schema, notes, each}, nil
}

// eachOf gives consume the values of a file's columns, batch by batch.
func eachOf(reader *pqread.Reader, columns []column, consume func(arrays []arrow.Array, rows int64) error) error {
	arrays := make([]arrow.Array, len(columns))
	var done int64
	return reader.Each(func(batch arrow.RecordBatch) (err error) {
		for i := range columns {
			arrays[i], err = columns[i].values(batch, done)
			if err != nil {
				return fmt.Errorf("column %q: %w", columns[i].Name, err)
			}
		}
		done += batch.NumRows()
		return consume(arrays, batch.NumRows())
	})
}

// Open reads every part's footer, and returns their table. Of the footers'
// keys it has only GeoParquet's: the others describe one part, and not the whole.
func (ps Parts) Open() (*Table, error) {
	if err := ps.readFooters(true); err != nil {
		return nil, err
	}
	united, err := unite(ps)
	if err != nil {
		return nil, err
	}
	t := &Table{Schema: arrow.NewSchema(united.fields(), new(arrow.MetadataFrom(united.geoKeys())))}
	for _, p := range ps {
		t.Notes = append(t.Notes, p.notes...)
	}
	slices.Sort(t.Notes)
	t.Notes = slices.Compact(t.Notes)
	t.each = func(consume func(arrow.RecordBatch) error) error {
		return ps.each(sender{t.Schema, united, consume})
	}
	return t, nil
}
