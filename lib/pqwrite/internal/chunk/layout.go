package chunk

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// layout is the width of a value in a shred.Buffer, or lengthPrefixed.
type layout int

const lengthPrefixed layout = 0

func layoutOf(column *schema.Column) layout {
	switch column.PhysicalType() {
	case parquet.Types.ByteArray:
		return lengthPrefixed
	case parquet.Types.FixedLenByteArray:
		return layout(column.TypeLength())
	case parquet.Types.Boolean:
		return 1
	default:
		return layout(column.PhysicalType().ByteSize())
	}
}

// size returns the bytes that the first of values takes.
func (l layout) size(values []byte) int {
	if l == lengthPrefixed {
		return 4 + int(binary.LittleEndian.Uint32(values))
	}
	return int(l)
}
