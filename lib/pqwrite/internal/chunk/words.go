package chunk

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Amounts, times and keys of 64 bits mostly have the high bytes of the value before them. A zstd block
// can say so for all its values at once: each is a few literal bytes and then the same match, and
// sequences that are all alike take no bits (RFC 8878, section 3.1.1.3.2.1, RLE_Mode).

const (
	wordBytes = 8
	// maxLowBytes leaves a match of three bytes, zstd's shortest.
	maxLowBytes = 5
	// minWordRun is the fewest values that pay for a block.
	minWordRun = 8
	// breakBytes is about what a change of the high bytes costs: a whole value, and the headers of two blocks.
	breakBytes = 24
)

func wordAt(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at:]) }

// lowBytesOf returns how many bytes of each value are best kept, and about what size that gives.
// It judges by a sample. The values end where data does.
func lowBytesOf(data []byte) (low, size int) {
	const samples = 256
	words := len(data) / wordBytes
	var differing [wordBytes + 1]int // how many values differ from the one before in just so many low bytes
	seen := 1
	for at := len(data) - wordBytes; at >= wordBytes; at -= wordBytes * (words/samples | 1) {
		differing[(bits.Len64(wordAt(data, at)^wordAt(data, at-wordBytes))+7)/8]++
		seen++
	}
	low, size = maxLowBytes, len(data)
	breaks := 0
	for kept := wordBytes - 1; kept > 0; kept-- {
		breaks += differing[kept+1]
		if estimate := words*kept + breakBytes*breaks*words/seen; kept <= maxLowBytes && estimate < size {
			low, size = kept, estimate
		}
	}
	return low, size
}

// appendWordFrame appends a frame that holds only the low bytes of most of the 64-bit values that src ends with.
func appendWordFrame(dst, src []byte) []byte {
	low, _ := lowBytesOf(src)
	dst = appendFrameHeader(dst, len(src))
	done, knowsOffset := 0, false
	for at := len(src)%wordBytes + wordBytes; at < len(src); {
		run := sharingHighBytes(src[at-wordBytes:min(len(src), at+frameBlockBytes)], low)
		if run < minWordRun {
			at += (run + 1) * wordBytes
			continue
		}
		for raw := range slices.Chunk(src[done:at], frameBlockBytes) {
			dst = appendBlock(dst, raw, false, nil)
		}
		if !knowsOffset {
			run = minWordRun
		}
		done = at + run*wordBytes
		dst = appendWordBlock(dst, src[at:done], low, knowsOffset)
		at, knowsOffset = done, true
	}
	return appendBlocks(dst, src[done:], nil)
}

// sharingHighBytes counts the values after the first that differ from it only in their low bytes.
func sharingHighBytes(values []byte, low int) (count int) {
	first, limit := wordAt(values, 0), uint64(1)<<(8*low)
	for values = values[wordBytes:]; len(values) >= wordBytes && wordAt(values, 0)^first < limit; values = values[wordBytes:] {
		count++
	}
	return count
}

// appendWordBlock appends values whose high bytes are those of the value before them. A frame's
// first such block has minWordRun values, and spells out the offset that the later ones repeat.
func appendWordBlock(dst, values []byte, low int, knowsOffset bool) []byte {
	const (
		rawLiteralsWith20BitSize = 3 << 2
		allAlike                 = 1<<6 | 1<<4 | 1<<2 // the modes of literal lengths, offsets and match lengths
		minMatch                 = 3
	)
	// The bits end with a 1. An offset of 8 is written as 11: the code 3, and the three bits 011.
	offsetCode, sequenceBits := byte(0), "\x01"
	if !knowsOffset {
		offsetCode, sequenceBits = 3, "\xdb\xb6\x6d\x01"
	}
	count, start := len(values)/wordBytes, len(dst)
	dst = appendBlockHeader(dst, compressedBlock, 0, false) // its size is not known yet
	dst = binary.LittleEndian.AppendUint32(dst, uint32(count*low<<4|rawLiteralsWith20BitSize))[:len(dst)+3]

	dst = slices.Grow(dst, count*low+wordBytes)
	literals := dst[len(dst):cap(dst)]
	for i := range count {
		binary.LittleEndian.PutUint64(literals[i*low:], wordAt(values, i*wordBytes)) // the next overwrites the excess
	}
	dst = dst[:len(dst)+count*low]

	if count >= 0x80 {
		dst = append(dst, byte(0x80|count>>8))
	}
	dst = append(dst, byte(count), allAlike, byte(low), offsetCode, byte(wordBytes-low-minMatch))
	dst = append(dst, sequenceBits...)
	appendBlockHeader(dst[:start], compressedBlock, len(dst)-start-blockHeaderBytes, false)
	return dst
}
