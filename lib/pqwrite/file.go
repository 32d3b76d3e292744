package pqwrite

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/parquet/schema"
	"golang.org/x/sync/errgroup"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pqwrite/internal/chunk"
	"github.com/pqpipe/pqpipe/lib/pqwrite/internal/shred"
)

const (
	magic = "PAR1"
	// rowGroupBytes bounds a row group as encoded, before compression. It is the largest share of
	// memory: a process that writes bench.wide peaks at 214 MB with 32 MiB, and at 233 MB with 48.
	rowGroupBytes = 40 << 20
	// maxWorkers bounds the memory of compressors and pages in flight on a large machine.
	maxWorkers = 8
)

// file encodes slabs and writes them out in row groups. One goroutine uses it at a time.
type file struct {
	out     output
	footer  *footer
	schema  *schema.Schema
	store   *chunk.Store
	columns []*chunk.Column
	workers int

	groupRows     int // a row group ends at each multiple of this
	rows, written int64
}

// output counts the bytes that it passes on.
type output struct {
	*bufio.Writer
	size atomic.Int64
}

func (o *output) Write(p []byte) (int, error) {
	n, err := o.Writer.Write(p)
	o.size.Add(int64(n))
	return n, err
}

func newFile(w io.Writer, shredder *shred.Shredder, opts Options, groupRows int) (*file, error) {
	c := codecs[opts.codecName()]
	var err error
	f := &file{schema: shredder.Parquet, groupRows: groupRows, workers: min(runtime.GOMAXPROCS(0), maxWorkers)}
	if f.footer, err = newFooter(shredder.Parquet, shredder.Arrow, c.id); err != nil {
		return nil, err
	}
	if f.store, err = chunk.NewStore(c.id, cmp.Or(opts.CompressionLevel, c.defaultLevel), f.workers); err != nil {
		return nil, err
	}
	for i := range f.schema.NumColumns() {
		f.columns = append(f.columns, chunk.NewColumn(f.schema.Column(i), f.store))
	}
	f.out.Writer = bufio.NewWriterSize(w, 64<<10)
	_, err = f.out.Write([]byte(magic))
	return f, err
}

// addSlab makes a page of each column of s, empties s, and writes the row group if it is full.
func (f *file) addSlab(s *slab, last bool) (err error) {
	defer fault.Recover(&err, "internal fault")
	rowsToCome := f.groupRows - int(f.rows%int64(f.groupRows))
	pagesToCome := 1
	if !last {
		// Encoding about halves the bytes of a slab.
		pagesToCome = max(1, min(rowsToCome/s.rows, 2*rowGroupBytes/(s.weight+1)))
	}
	err = f.eachColumn(func(i int) error {
		defer s.columns[i].Reset()
		return f.columns[i].AddPage(&s.columns[i], pagesToCome)
	})
	if err != nil {
		return err
	}
	f.rows += int64(s.rows)
	full := s.rows == rowsToCome
	s.rows, s.weight = 0, 0

	size := 0
	for _, column := range f.columns {
		size += column.Size()
	}
	if full || size >= rowGroupBytes {
		return f.writeRowGroup()
	}
	return nil
}

// eachColumn runs work for every column, in parallel.
func (f *file) eachColumn(work func(i int) error) error {
	var next atomic.Int64
	worker := func() (err error) {
		defer fault.Recover(&err, "internal fault")
		for i := int(next.Add(1)) - 1; i < len(f.columns); i = int(next.Add(1)) - 1 {
			if err := work(i); err != nil {
				return fmt.Errorf("column %q: %w", f.schema.Column(i).ColumnPath()[0], err)
			}
		}
		return nil
	}
	var others errgroup.Group
	for range min(f.workers, len(f.columns)) - 1 {
		others.Go(worker)
	}
	return cmp.Or(worker(), others.Wait())
}

func (f *file) writeRowGroup() error {
	err := f.eachColumn(func(i int) error {
		f.columns[i].Finish()
		return nil
	})
	if err := cmp.Or(err, f.store.Wait()); err != nil {
		return err
	}
	defer f.store.Release()
	group := f.footer.startRowGroup(int(f.rows - f.written))
	for _, column := range f.columns {
		if err := column.WriteTo(&f.out, f.out.size.Load(), group.NextColumnChunk()); err != nil {
			return err
		}
	}
	f.written = f.rows
	return f.footer.endRowGroup(group)
}

// finish writes the last slab, which may be empty, and the footer.
func (f *file) finish(last *slab) (err error) {
	defer fault.Recover(&err, "internal fault")
	if last.rows > 0 {
		if err := f.addSlab(last, true); err != nil {
			return err
		}
	}
	if f.rows > f.written {
		if err := f.writeRowGroup(); err != nil {
			return err
		}
	}
	if err := f.footer.writeTo(&f.out, f.rows); err != nil {
		return err
	}
	return f.out.Flush()
}
