// Package pqverify checks a Parquet file, whoever wrote it: every page is read,
// held against its checksum and decoded, and the rows are counted.
package pqverify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"golang.org/x/sync/errgroup"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pqfooter"
)

// maxWorkers bounds the pages in memory on a large machine.
const maxWorkers = 8

// Result describes a sound file.
type Result struct {
	Rows, Pages int64
	Checksums   int64 // the pages that have one
}

type check struct {
	source           io.ReaderAt
	dataSize         int64
	reader           *file.Reader
	pages, checksums atomic.Int64
}

// File checks the file at path. The error names the first damage found.
// Without any, it is pqfooter.ErrUnsupported if a part could not be decoded.
func File(ctx context.Context, path string) (result Result, err error) {
	defer fault.Recover(&err, "the footer is damaged")
	source, footer, err := pqfooter.Open(path)
	if err != nil {
		return Result{}, err
	}
	defer source.Close()
	var start [len(pqfooter.Magic)]byte
	if _, err := source.ReadAt(start[:], 0); err != nil {
		return Result{}, err
	} else if string(start[:]) != pqfooter.Magic {
		return Result{}, errors.New("the file does not start as Parquet does")
	}
	if err := footer.CheckEmbeddedSchema(); err != nil {
		return Result{}, err
	}
	if _, err := footer.Schema(); err != nil {
		return Result{}, err
	}
	properties := parquet.NewReaderProperties(nil)
	properties.BufferedStreamEnabled, properties.BufferSize = true, 64<<10
	properties.MaxCompressedPageSize, properties.MaxUncompressedPageSize = math.MaxInt32, math.MaxInt32 // checkPages bounds them
	c := &check{source: source, dataSize: footer.DataSize}
	if c.reader, err = file.NewParquetReader(source, file.WithReadProps(properties)); err != nil {
		return Result{}, err
	}
	rows, err := c.countRows()
	if err != nil {
		return Result{}, err
	}
	if rows != footer.Rows {
		return Result{}, fmt.Errorf("the footer counts %d rows, and its row groups %d", footer.Rows, rows)
	}
	err = c.chunks(ctx)
	return Result{rows, c.pages.Load(), c.checksums.Load()}, err
}

func (c *check) countRows() (rows int64, err error) {
	meta := c.reader.MetaData()
	for i := range meta.NumRowGroups() {
		group := meta.RowGroup(i)
		if group.NumColumns() != meta.Schema.NumColumns() {
			return 0, fmt.Errorf("row group %d has %d columns, and the schema %d", i+1, group.NumColumns(), meta.Schema.NumColumns())
		}
		rows += group.NumRows()
	}
	return rows, nil
}

func (c *check) chunks(ctx context.Context) error {
	columns := c.reader.MetaData().Schema
	var unsupported atomic.Pointer[error]
	workers, running := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0), maxWorkers))
	for i := 0; i < c.reader.NumRowGroups() && running.Err() == nil; i++ {
		group := c.reader.RowGroup(i)
		for column := 0; column < group.NumColumns() && running.Err() == nil; column++ {
			workers.Go(func() error {
				err := c.chunk(running, group, column)
				if err != nil {
					err = fmt.Errorf("column %q, row group %d: %w", columns.Column(column).Path(), i+1, err)
				}
				if errors.Is(err, pqfooter.ErrUnsupported) { // the other chunks may still be damaged
					unsupported.CompareAndSwap(nil, &err)
					return nil
				}
				return err
			})
		}
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	if err := unsupported.Load(); err != nil && ctx.Err() == nil {
		return *err
	}
	return context.Cause(ctx)
}

func (c *check) chunk(ctx context.Context, group *file.RowGroupReader, column int) (err error) {
	defer fault.Recover(&err, "the data cannot be decoded")
	meta, err := group.MetaData().ColumnChunk(column)
	if err != nil {
		return err
	}
	rows := int64(0)
	if meta.NumValues() != 0 { // a chunk without values may have no pages and no offset
		values, err := c.open(ctx, group, column)
		if err != nil {
			return err
		}
		defer values.Close()
		if rows, err = decode(ctx, values, meta.NumValues()); err != nil {
			return err
		}
	}
	if rows != group.NumRows() {
		return fmt.Errorf("found %d rows where the footer counts %d", rows, group.NumRows())
	}
	return nil
}
