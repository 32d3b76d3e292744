package chunk

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Dictionary indices and levels are stored in Parquet's hybrid of runs and bit-packed groups.
// arrow-go offers its encoder only behind a dictionary of its own, and is three times as slow.

// groupSize is how many values are packed together.
const groupSize = 8

// widthFor returns the bits that the numbers below limit take. Some readers fail on a width of 0.
func widthFor(limit int) int { return max(bits.Len(uint(limit-1)), 1) }

// appendHybrid appends values, none of which is wider than width.
func appendHybrid(dst []byte, values []int32, width int) []byte {
	packFrom := 0
	for at := 0; at+groupSize <= len(values); {
		end := at + 1
		if values[at] == values[at+groupSize-1] {
			for end < len(values) && values[end] == values[at] {
				end++
			}
		}
		if end-at < groupSize {
			at += groupSize
			continue
		}
		dst = appendPacked(dst, values[packFrom:at], width)
		dst = binary.AppendUvarint(dst, uint64(end-at)<<1)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(values[at]))[:len(dst)+(width+7)/8]
		at, packFrom = end, end
	}
	return appendPacked(dst, values[packFrom:], width)
}

// appendPacked fills the last group with zeros, so only a page's last values may leave one short.
func appendPacked(dst []byte, values []int32, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	groups := (len(values) + groupSize - 1) / groupSize
	dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
	size := groups * width
	dst = slices.Grow(dst, size+8)
	out := dst[len(dst):][:size+8] // each value is stored with a whole word
	var word uint64
	var at, filled uint
	for _, v := range values {
		word |= uint64(v) << (filled & 63)
		filled += uint(width)
		binary.LittleEndian.PutUint64(out[at:], word)
		at, word, filled = at+filled/8, word>>(filled&56), filled%8
	}
	clear(out[at+1:])
	return dst[:len(dst)+size]
}
