package chunk

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pqpipe/pqpipe/lib/pqwrite/internal/shred"
)

// encoder is the working memory for encoding one page.
type encoder struct {
	body    []byte
	indices []int32
	probe   dictionary // tries a chunk's first page
}

var encoders pool[*encoder]

func getEncoder() *encoder {
	if e, ok := encoders.get(); ok {
		return e
	}
	return new(encoder)
}

func putEncoder(e *encoder) {
	e.body = trimmed(e.body)
	encoders.put(e)
}

func (e *encoder) indicesFor(count int) []int32 {
	e.indices = slices.Grow(e.indices[:0], count)[:count]
	return e.indices
}

// appendLevels appends the repetition and definition levels with which a data page starts.
func (e *encoder) appendLevels(dst []byte, column *schema.Column, b *shred.Buffer) (_ []byte, err error) {
	if len(b.Def) == 0 {
		if column.MaxDefinitionLevel() == 0 {
			return dst, nil
		}
		return appendPresence(dst, arrow.GetBytes(b.Present), b.Slots, b.Count), nil
	}
	if dst, err = appendNestedLevels(dst, b.Rep, column.MaxRepetitionLevel()); err != nil {
		return nil, err
	}
	return appendNestedLevels(dst, b.Def, column.MaxDefinitionLevel())
}

// appendPresence appends the levels of a column that is not nested. They are one run:
// a repeated value, or else the bitmap as it stands.
func appendPresence(dst []byte, present []byte, slots, count int) []byte {
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0)
	if count == 0 || count == slots {
		dst = append(binary.AppendUvarint(dst, uint64(slots)<<1), byte(min(count, 1)))
	} else {
		size := (slots + 7) / 8
		dst = append(binary.AppendUvarint(dst, uint64(size)<<1|1), present[:size]...)
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// appendNestedLevels packs levels as dictionary indices are packed, but with their length in place of the bit width.
func appendNestedLevels(dst []byte, levels []int32, highest int16) ([]byte, error) {
	if highest == 0 {
		return dst, nil
	}
	start := len(dst)
	dst, err := appendIndices(append(dst, 0, 0, 0), levels, int(highest)+1)
	if err != nil {
		return nil, err
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst, nil
}

func appendBools(dst, values []byte) []byte {
	for eight := range slices.Chunk(values, 8) {
		var packed byte
		for i, v := range eight {
			packed |= v << i
		}
		dst = append(dst, packed)
	}
	return dst
}
