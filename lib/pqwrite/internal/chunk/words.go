package chunk

import (
	"encoding/binary"
	"math/bits"
)

const wordBytes = 8

func wordAt(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at:]) }

// wordsSize estimates from a sample what zstd leaves of 64-bit values. Amounts, times and keys
// mostly have the high bytes of the value before them, and those cost next to nothing.
func wordsSize(data []byte) int {
	const (
		samples     = 256
		maxLowBytes = 5  // which leaves a match of three bytes, zstd's shortest
		breakBytes  = 24 // about what a change of the high bytes costs
	)
	words := len(data) / wordBytes
	var differing [wordBytes + 1]int // how many values differ from the one before in just so many low bytes
	seen := 1
	for at := len(data) - wordBytes; at >= wordBytes; at -= wordBytes * (words/samples | 1) {
		differing[(bits.Len64(wordAt(data, at)^wordAt(data, at-wordBytes))+7)/8]++
		seen++
	}
	size := len(data)
	breaks := 0
	for kept := wordBytes - 1; kept > 0; kept-- {
		breaks += differing[kept+1]
		if kept <= maxLowBytes {
			size = min(size, words*kept+breakBytes*breaks*words/seen)
		}
	}
	return size
}
