package pqwrite

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"

	"github.com/pqpipe/pqpipe/lib/atomicfile"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pqwrite/internal/chunk"
	"github.com/pqpipe/pqpipe/lib/pqwrite/internal/shred"
)

// spool holds a table on disk while the types of some columns are open. It is a
// sequence of steps. After that of a slab come the values of the open columns. After
// that of a row group come the summary and the finished bytes of each other column's chunk.
type spool struct {
	ctx     context.Context
	scratch *atomicfile.Scratch
	folder  string
	out     *bufio.Writer
	encoder *gob.Encoder
}

// step has one of its fields set.
type step struct {
	PagesToCome int   // of a slab
	GroupRows   int64 // of a row group
}

const (
	spoolBufferBytes = 256 << 10
	spoolHint        = "a table with a numeric of unknown precision waits there, beside its file or, for a pipe, in TMPDIR; " +
		"with --numeric float64 or --type COLUMN='numeric(p,s)' it need not"
)

func newSpool(ctx context.Context, folder string) (*spool, error) {
	scratch, err := atomicfile.NewScratch(folder)
	if err != nil {
		return nil, fault.Hint(err, spoolHint)
	}
	out := bufio.NewWriterSize(scratch, spoolBufferBytes)
	return &spool{ctx: ctx, scratch: scratch, folder: folder, out: out, encoder: gob.NewEncoder(out)}, nil
}

func (s *spool) explain(err error) error {
	if err == nil {
		return nil
	}
	return fault.Hint(fmt.Errorf("writing a temporary file in %s: %w", s.folder, fault.WithoutPath(err)), spoolHint)
}

func (s *spool) put(value any) error { return s.explain(s.encoder.Encode(value)) }

func (s *spool) putChunk(column *chunk.Column) error {
	if err := s.put(column.Summary()); err != nil {
		return err
	}
	return s.explain(column.Flush(s.out))
}

// spoolReader reads a spool back, in the order in which it was written.
type spoolReader struct {
	in      *bufio.Reader
	decoder *gob.Decoder // which reads no further than it must
}

func (s *spool) rewind() (*spoolReader, error) {
	if err := s.out.Flush(); err != nil {
		return nil, s.explain(err)
	}
	_, err := s.scratch.Seek(0, io.SeekStart)
	in := bufio.NewReaderSize(s.scratch, spoolBufferBytes)
	return &spoolReader{in, gob.NewDecoder(in)}, err
}

// nextStep reports false at the end.
func (r *spoolReader) nextStep() (next step, ok bool, err error) {
	err = r.decoder.Decode(&next)
	if errors.Is(err, io.EOF) {
		return next, false, nil
	}
	return next, err == nil, err
}

// nextPage fills b, which is empty.
func (r *spoolReader) nextPage(b *shred.Buffer) error { return r.decoder.Decode(b) }

func (r *spoolReader) copyChunk(to io.Writer) (summary chunk.Summary, err error) {
	if err := r.decoder.Decode(&summary); err != nil {
		return summary, err
	}
	_, err = io.CopyN(to, r.in, summary.Size)
	return summary, err
}
