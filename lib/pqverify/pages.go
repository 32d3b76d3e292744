package pqverify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pqpipe/pqpipe/lib/pqfooter"
	"github.com/pqpipe/pqpipe/lib/pqfooter/compact"
)

// maxHeaderSize is the limit that Arrow's readers put on a page header.
const maxHeaderSize = 16 << 20

// The fields of PageHeader in parquet.thrift.
var (
	plainSizeField  = compact.Field{ID: 2, Kind: compact.Int32}
	storedSizeField = compact.Field{ID: 3, Kind: compact.Int32}
	checksumField   = compact.Field{ID: 4, Kind: compact.Int32}
	dataField       = compact.Field{ID: 5, Kind: compact.Struct}
	dictionaryField = compact.Field{ID: 7, Kind: compact.Struct}
	dataV2Field     = compact.Field{ID: 8, Kind: compact.Struct}
)

type header struct {
	size, plainSize, storedSize int64
	values, entries             int64 // of a data page, of a dictionary
	checksum                    uint32
	hasChecksum                 bool
	definitions, repetitions    parquet.Encoding // of a data page of version 1
}

// unsupported refuses BIT_PACKED levels, which arrow-go reads from the wrong end
// of each byte. parquet-mr gives that label to levels that a column does not have.
func (h header) unsupported(column *schema.Column) error {
	packed := parquet.Encodings.BitPacked
	if h.definitions == packed && column.MaxDefinitionLevel() > 0 || h.repetitions == packed && column.MaxRepetitionLevel() > 0 {
		return pqfooter.Unsupported("BIT_PACKED levels, an encoding")
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// Open returns the reader of one column chunk, in a file with dataSize bytes before
// its footer, once the chunk's page headers and checksums have passed. It returns
// pqfooter.ErrUnsupported for sound pages that must not be given to arrow-go.
func Open(ctx context.Context, source io.ReaderAt, dataSize int64, group *file.RowGroupReader, index int) (file.ColumnChunkReader, error) {
	return (&check{source: source, dataSize: dataSize}).open(ctx, group, index)
}

func (c *check) open(ctx context.Context, group *file.RowGroupReader, index int) (file.ColumnChunkReader, error) {
	meta, err := group.MetaData().ColumnChunk(index)
	if err != nil {
		return nil, err
	}
	column := group.MetaData().Schema.Column(index)
	if err := c.checkPages(ctx, meta, column); err != nil {
		return nil, err
	}
	if column.PhysicalType() == parquet.Types.FixedLenByteArray {
		return openFixed(group, index)
	}
	return group.Column(index)
}

// checkPages walks a chunk's pages and checks their checksums, which arrow-go
// does not. It also refuses sizes that would make a decoder claim much memory.
func (c *check) checkPages(ctx context.Context, chunk *metadata.ColumnChunkMetaData, column *schema.Column) error {
	buffer := buffers.Get().(*[128 << 10]byte)
	defer buffers.Put(buffer)
	at := chunk.DataPageOffset()
	if chunk.HasDictionaryPage() && chunk.DictionaryPageOffset() > 0 {
		at = min(at, chunk.DictionaryPageOffset())
	}
	values := int64(0)
	var unsupported error
	for values < chunk.NumValues() && ctx.Err() == nil {
		page, err := c.readHeader(at, buffer[:1<<10])
		if err != nil {
			return fmt.Errorf("the page header at byte %d is damaged: %w", at, err)
		}
		if page.storedSize < 0 || at+page.size+page.storedSize > c.dataSize || page.values < 0 ||
			page.plainSize > chunk.TotalUncompressedSize() || page.entries > 8*page.plainSize {
			return fmt.Errorf("the page at byte %d has an impossible size", at)
		}
		if page.hasChecksum {
			hash := crc32.NewIEEE()
			if _, err := io.CopyBuffer(hash, io.NewSectionReader(c.source, at+page.size, page.storedSize), buffer[:]); err != nil {
				return err
			}
			if hash.Sum32() != page.checksum {
				return fmt.Errorf("the page at byte %d does not match its checksum", at)
			}
			c.checksums.Add(1)
		}
		c.pages.Add(1)
		unsupported = cmp.Or(unsupported, page.unsupported(column))
		at, values = at+page.size+page.storedSize, values+page.values
	}
	if values != chunk.NumValues() {
		return fmt.Errorf("the pages hold %d values where the footer counts %d", values, chunk.NumValues())
	}
	return unsupported
}

func (c *check) readHeader(at int64, buffer []byte) (header, error) {
	if at < 0 || at >= c.dataSize {
		return header{}, errors.New("it lies outside the data")
	}
	r := &compact.Reader{Data: buffer[:min(int64(len(buffer)), c.dataSize-at)]}
	if _, err := c.source.ReadAt(r.Data, at); err != nil {
		return header{}, err
	}
	var h header
	for field := range r.Fields() {
		switch field {
		case plainSizeField:
			h.plainSize = int64(int32(r.Int()))
		case storedSizeField:
			h.storedSize = int64(int32(r.Int()))
		case checksumField:
			h.checksum, h.hasChecksum = uint32(r.Int()), true
		case dataField:
			n := readNumbers(r)
			h.values, h.definitions, h.repetitions = int64(n[1]), parquet.Encoding(n[3]), parquet.Encoding(n[4])
		case dataV2Field:
			h.values = int64(readNumbers(r)[1])
		case dictionaryField:
			h.entries = int64(readNumbers(r)[1])
		}
	}
	if errors.Is(r.Err, compact.ErrShort) && len(r.Data) == len(buffer) && len(buffer) < maxHeaderSize {
		return c.readHeader(at, make([]byte, 4*len(buffer))) // statistics can be long
	}
	h.size = int64(r.At)
	return h, r.Err
}

// readNumbers returns a struct's first 32-bit fields, by their IDs in parquet.thrift.
func readNumbers(r *compact.Reader) (numbers [5]int32) {
	for field := range r.Fields() {
		if field.Kind == compact.Int32 && field.ID > 0 && field.ID < len(numbers) {
			numbers[field.ID] = int32(r.Int())
		}
	}
	return numbers
}
