package publish

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/pqpipe/pqpipe/lib/atomicfile"
	"github.com/pqpipe/pqpipe/lib/facts"
	"github.com/pqpipe/pqpipe/lib/pqfooter"
	"github.com/pqpipe/pqpipe/lib/pqfooter/arrowschema"
	"github.com/pqpipe/pqpipe/lib/pqwrite"
	"github.com/pqpipe/pqpipe/lib/stream"
)

// fill writes a table to a draft, and reads its footer back: no file may be
// replaced by one that is past our own readers' limits.
func (p *publisher) fill(table *stream.Table, draft *atomicfile.File) (int64, error) {
	size, err := p.encode(table, draft)
	if err != nil {
		return 0, err
	}
	if _, err := pqfooter.Read(draft, size); err != nil {
		return 0, fmt.Errorf("the new file: %w", err)
	}
	return size, nil
}

// encode writes a whole table to out, or fails before the footer.
func (p *publisher) encode(table *stream.Table, out io.Writer) (size int64, err error) {
	schema := arrowschema.WithMetadata(table.Schema, facts.KeyEstimatedRows, "")
	writer, err := pqwrite.NewWriter(out, arrowschema.WithMetadata(schema, facts.KeyFormat, format(table)), p.options)
	if err != nil {
		return 0, err
	}
	defer writer.Abort()
	for {
		batch, err := table.Next()
		if errors.Is(err, io.EOF) {
			err = writer.Close()
			return writer.Size(), err
		}
		if err == nil {
			err = writer.Write(batch)
		}
		if err != nil {
			return 0, err
		}
	}
}

// format keeps the version of a stream that was read from a file, since its
// facts are passed on as they were written.
func format(table *stream.Table) string {
	version, _ := table.Schema.Metadata().GetValue(facts.KeyFormat)
	return cmp.Or(version, facts.FormatVersion)
}
