package pqfooter

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/pqpipe/pqpipe/lib/pqfooter/compact"
)

// The fields of RowGroup, ColumnChunk and ColumnMetaData in parquet.thrift.
var (
	groupChunksField      = compact.Field{ID: 1, Kind: compact.List}
	groupRowsField        = compact.Field{ID: 3, Kind: compact.Int64}
	chunkDetailsField     = compact.Field{ID: 3, Kind: compact.Struct}
	chunkEncryptionField  = compact.Field{ID: 8, Kind: compact.Struct}
	chunkCodecField       = compact.Field{ID: 4, Kind: compact.Int32}
	chunkValuesField      = compact.Field{ID: 5, Kind: compact.Int64}
	chunkPlainSizeField   = compact.Field{ID: 6, Kind: compact.Int64}
	chunkStoredSizeField  = compact.Field{ID: 7, Kind: compact.Int64}
	dataOffsetField       = compact.Field{ID: 9, Kind: compact.Int64}
	dictionaryOffsetField = compact.Field{ID: 11, Kind: compact.Int64}
)

// RowGroup says where the pages of some rows are.
type RowGroup struct {
	Rows   int64
	Chunks []Chunk // one for each leaf of the schema
}

// Chunk is one column's pages in a row group.
type Chunk struct {
	Codec  compress.Compression
	Start  int64 // of the first page
	Values int64 // NULLs included
	// StoredSize is that of all pages in the file.
	StoredSize int64
	// PlainSize is that of all pages when decompressed. Old versions of DuckDB left it 0.
	PlainSize int64
}

// Groups yields the row groups of a file whose schema has that many leaves, each valid
// until the next. Decoded all at once, those of a long, wide file would fill memory.
func (f *Footer) Groups(leaves int) iter.Seq2[RowGroup, error] {
	return func(yield func(RowGroup, error) bool) {
		r := &compact.Reader{Data: f.values[rowGroupsField]}
		group := RowGroup{Chunks: make([]Chunk, leaves)}
		for i := range r.Structs() {
			err := group.read(r)
			if err != nil {
				err = fmt.Errorf("the footer's row group %d is unreadable: %w", i+1, err)
			}
			if !yield(group, err) || err != nil {
				return
			}
		}
	}
}

func (g *RowGroup) read(r *compact.Reader) (err error) {
	g.Rows = -1
	count := 0
	for field := range r.Fields() {
		switch field {
		case groupRowsField:
			g.Rows = r.Int()
		case groupChunksField:
			count = r.Structs()
			for i := range count {
				chunk, chunkErr := readChunk(r)
				err = cmp.Or(err, chunkErr)
				if i < len(g.Chunks) {
					g.Chunks[i] = chunk
				}
			}
		}
	}
	switch {
	case r.Err != nil || err != nil:
		return cmp.Or(r.Err, err)
	case g.Rows < 0:
		return errors.New("it lacks its number of rows")
	case count != len(g.Chunks):
		return fmt.Errorf("it has %d columns, and the schema %d", count, len(g.Chunks))
	}
	return nil
}

func readChunk(r *compact.Reader) (chunk Chunk, err error) {
	for field := range r.Fields() {
		switch field {
		case chunkDetailsField:
			chunk = readChunkDetails(r)
		case chunkEncryptionField:
			err = errEncrypted
		}
	}
	return chunk, err
}

func readChunkDetails(r *compact.Reader) (chunk Chunk) {
	var dictionary int64
	for field := range r.Fields() {
		switch field {
		case chunkCodecField:
			chunk.Codec = compress.Compression(r.Int())
		case chunkValuesField:
			chunk.Values = r.Int()
		case chunkPlainSizeField:
			chunk.PlainSize = r.Int()
		case chunkStoredSizeField:
			chunk.StoredSize = r.Int()
		case dataOffsetField:
			chunk.Start = r.Int()
		case dictionaryOffsetField:
			dictionary = r.Int()
		}
	}
	if dictionary > 0 {
		chunk.Start = min(chunk.Start, dictionary)
	}
	return chunk
}

// EncodedSchema returns the Parquet schema as it is stored, by which files of one writer can be compared quickly.
func (f *Footer) EncodedSchema() []byte { return f.values[schemaField] }
