// Package pqread reads a Parquet file, whoever wrote it, as Arrow batches of
// bounded size.
//
// arrow-go decodes the pages. This package assembles their values itself, in
// buffers that it reuses: arrow-go's own assembly links gRPC, sizes a batch by
// rows alone, and cannot read INT96 times outside the years 1677 to 2262.
package pqread

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pqfooter"
)

// A batch aims at smallBatch bytes, which stay in the processor's cache. A wide
// table gets up to largeBatch, or the cost per column would outweigh its rows.
const (
	smallBatch = 1 << 20
	largeBatch = 8 << 20
	fewRows    = 1024
	manyRows   = 1 << 15
)

// MaxPageSize is the limit on one page, and so on one value.
const MaxPageSize = 1<<30 + 1<<20

// Pages over a megabyte are decoded piece by piece. That takes a decompressor
// for each column, which only a file with few columns can afford.
const maxStreamedColumns = 64

// Reader reads one file.
type Reader struct {
	file    io.ReaderAt
	footer  *pqfooter.Footer
	schema  *arrow.Schema
	columns []*node
	leaves  []*leaf
}

// New reads the schema of the file that has the given footer.
func New(source io.ReaderAt, footer *pqfooter.Footer) (_ *Reader, err error) {
	defer fault.Recover(&err, "the schema is unreadable")
	tree, err := footer.Schema()
	if err != nil {
		return nil, err
	}
	r := &Reader{file: source, footer: footer}
	return r, r.readSchema(tree)
}

// Schema returns the columns, with the footer's keys as metadata.
func (r *Reader) Schema() *arrow.Schema { return r.schema }

// Each gives consume the file's rows, in batches that are valid during the call.
func (r *Reader) Each(consume func(arrow.RecordBatch) error) error {
	var total int64
	err := r.eachRowGroup(func(group *rowGroup) error {
		total += group.NumRows()
		return r.readRowGroup(group, consume)
	})
	if err == nil && total != r.footer.Rows {
		return fmt.Errorf("the file is damaged: its footer counts %d rows, and its row groups %d", r.footer.Rows, total)
	}
	return err
}

type rowGroup struct {
	*file.RowGroupReader
	data *io.SectionReader
}

func (r *Reader) eachRowGroup(visit func(*rowGroup) error) (err error) {
	defer fault.Recover(&err, "the file is damaged")
	properties := parquet.NewReaderProperties(nil)
	properties.BufferedStreamEnabled, properties.BufferSize = true, 4096
	properties.PageStreamingEnabled = len(r.leaves) <= maxStreamedColumns
	properties.MaxCompressedPageSize, properties.MaxUncompressedPageSize = min(MaxPageSize, r.footer.DataSize), MaxPageSize
	data := io.NewSectionReader(r.file, 0, r.footer.DataSize)
	for encoded := range r.footer.EachRowGroup() {
		meta, err := metadata.NewFileMetaData(encoded, nil)
		if err != nil {
			return fmt.Errorf("the footer is unreadable: %w", err)
		}
		meta.SetSourceFileSize(r.footer.DataSize)
		reader, err := file.NewParquetReader(data, file.WithMetadata(meta), file.WithReadProps(properties))
		if err != nil {
			return err
		}
		if group := reader.RowGroup(0); group.NumRows() != 0 {
			if err := visit(&rowGroup{group, data}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reader) readRowGroup(group *rowGroup, consume func(arrow.RecordBatch) error) error {
	rowSize, unbounded := 1, 1
	for _, l := range r.leaves {
		if err := l.open(group); err != nil {
			return l.damaged(err)
		}
		defer l.chunk.Close()
		if rowSize += max(l.width, 4); l.width == 0 || l.maxRep > 0 {
			unbounded++
		}
	}
	wanted := max(min(smallBatch/rowSize, manyRows), min(largeBatch/rowSize, fewRows), 1)
	budget := min(smallBatch, largeBatch/unbounded)
	for left := group.NumRows(); left > 0; {
		rows := int(min(left, int64(wanted)))
		for _, l := range r.leaves {
			var err error
			if rows, err = l.fill(rows, budget); err != nil {
				return l.damaged(err)
			}
		}
		if err := consume(r.take(rows)); err != nil {
			return err
		}
		left -= int64(rows)
	}
	for _, l := range r.leaves {
		if err := l.finish(); err != nil {
			return l.damaged(err)
		}
	}
	return nil
}

func (r *Reader) take(rows int) arrow.RecordBatch {
	for _, l := range r.leaves {
		l.mark(rows)
	}
	arrays := make([]arrow.Array, len(r.columns))
	for i, column := range r.columns {
		arrays[i] = array.MakeFromData(column.assemble())
	}
	return array.NewRecordBatch(r.schema, arrays, int64(rows))
}
