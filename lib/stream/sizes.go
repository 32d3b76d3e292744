package stream

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/klauspost/compress/zstd"
)

const (
	// MaxBodilessValues is how many values a column may have beyond one for each
	// bit of its batch. NULL and run-end encoded columns take no room, so a few
	// bytes could otherwise stand for any number of them.
	MaxBodilessValues = 1 << 24
	// maxExpansion is the most that either codec achieves: a zstd block of 4 bytes gives 128 KiB.
	maxExpansion = 1 << 15
	// maxWindow is that of zstd's highest level.
	maxWindow = 128 << 20
)

// Offsets in the vtable of RecordBatch, in Arrow's Message.fbs.
const batchLength, batchNodes, batchBuffers, batchCompression = 4, 6, 8, 10

var errFalseSize = errors.New("malformed Arrow message: it claims more than it holds")

// checkSizes holds a batch's lengths against its body, before anything is
// decompressed. It panics on a bad offset, as the flatbuffers package does.
func checkSizes(kind ipc.MessageType, metadata, body []byte) error {
	batch, ok := batchIn(kind, metadata)
	if !ok {
		return nil
	}
	var expanded uint64
	compressed := batch.Offset(batchCompression) != 0
	for offset, size := range pairs(batch, batchBuffers) {
		if size > 0 && (offset > uint64(len(body)) || size > uint64(len(body))-offset) {
			return errFalseSize
		}
		if compressed && size > 0 {
			const storedAsItIs = 1<<64 - 1
			switch claimed := binary.LittleEndian.Uint64(body[offset:][:size:size]); {
			case claimed == storedAsItIs:
			case claimed > size*maxExpansion, zstdWindow(body[offset+8:][:size-8]) > max(claimed, maxWindow):
				return errFalseSize
			default:
				size = claimed
			}
		}
		if expanded += size; expanded > MaxBodySize {
			return pastLimit("an Arrow message that expands to at least", int64(expanded), MaxBodySize)
		}
	}
	longest := batch.GetUint64Slot(batchLength, 0)
	for length := range pairs(batch, batchNodes) {
		longest = max(longest, length)
	}
	if longest > MaxBodilessValues+8*expanded {
		return smaller(fmt.Errorf("an Arrow batch claims %d values in %d bytes, and the limit on values without data is %d", longest, expanded, MaxBodilessValues))
	}
	return nil
}

// zstdWindow returns the memory that data asks of its decoder, or 0 if it is not zstd.
func zstdWindow(data []byte) uint64 {
	var header zstd.Header
	if header.Decode(data) != nil {
		return 0
	}
	return max(header.WindowSize, header.FrameContentSize)
}

// batchIn returns the RecordBatch table of a message that has one.
func batchIn(kind ipc.MessageType, metadata []byte) (batch flatbuffers.Table, ok bool) {
	if kind != ipc.MessageRecordBatch && kind != ipc.MessageDictionaryBatch {
		return batch, false
	}
	batch = member(flatbuffers.Table{Bytes: metadata, Pos: flatbuffers.GetUOffsetT(metadata)}, messageHeader)
	if kind == ipc.MessageDictionaryBatch {
		batch = member(batch, dictionaryData)
	}
	return batch, true
}

// pairs yields a vector of FieldNode or Buffer, each of which is two integers.
// A negative one comes out as too large.
func pairs(table flatbuffers.Table, slot flatbuffers.VOffsetT) func(yield func(uint64, uint64) bool) {
	return func(yield func(uint64, uint64) bool) {
		at := flatbuffers.UOffsetT(table.Offset(slot))
		if at == 0 {
			return
		}
		for rest := table.Bytes[table.Vector(at):][:16*table.VectorLen(at)]; len(rest) > 0; rest = rest[16:] {
			if !yield(binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint64(rest[8:])) {
				return
			}
		}
	}
}
