package chunk

import (
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// Indices are packed by the encoder of one of arrow-go's column writers. Each encoder is taken
// from its writer once and then serves any column, so that no chunk pays for setting one up.

// noPages satisfies a column writer that is never asked for a page.
type noPages struct{ file.PageWriter }

func (noPages) HasCompressor() bool { return false }

func newIndexEncoder() indexEncoder {
	properties := parquet.NewWriterProperties(parquet.WithDictionaryDefault(true), parquet.WithStats(false))
	leaf := schema.NewInt32Node("values", parquet.Repetitions.Required, -1)
	meta := metadata.NewColumnChunkMetaDataBuilder(properties, schema.NewColumn(leaf, 0, 0))
	return file.NewColumnChunkWriter(meta, noPages{}, properties).CurrentEncoder().(indexEncoder)
}

// indexEncoder is the part of arrow-go's dictionary encoder that packs ready indices.
type indexEncoder interface {
	Put([]int32)
	PutIndices(arrow.Array) error
	NumEntries() int
	EstimatedDataEncodedSize() int64
	WriteIndices([]byte) (int, error)
}

// indexEncoders has a pool for each bit width, since an encoder takes the width from its number of entries.
var indexEncoders [33]pool[indexEncoder]

// appendIndices appends the bit width that entries need, then indices in the RLE and bit-packed hybrid.
func appendIndices(dst []byte, indices []int32, entries int) ([]byte, error) {
	width := bits.Len(uint(entries - 1))
	encoder, ok := indexEncoders[width].get()
	if !ok {
		encoder = newIndexEncoder()
	}
	defer indexEncoders[width].put(encoder)
	if err := growTo(encoder, entries); err != nil {
		return nil, err
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(indices))}
	if err := encoder.PutIndices(array.NewInt32Data(array.NewData(arrow.PrimitiveTypes.Int32, len(indices), buffers, nil, 0, 0))); err != nil {
		return nil, err
	}
	dst = slices.Grow(dst, int(encoder.EstimatedDataEncodedSize()))
	n, err := encoder.WriteIndices(dst[len(dst):cap(dst)])
	if err != nil {
		return nil, err
	}
	return dst[:len(dst)+n], nil
}

// growTo fills encoder with placeholders until it accepts every index below entries.
func growTo(encoder indexEncoder, entries int) error {
	have := encoder.NumEntries()
	if have >= entries {
		return nil
	}
	placeholders := make([]int32, entries-have)
	for i := range placeholders {
		placeholders[i] = int32(have + i)
	}
	encoder.Put(placeholders)
	_, err := encoder.WriteIndices(make([]byte, encoder.EstimatedDataEncodedSize()))
	return err
}
