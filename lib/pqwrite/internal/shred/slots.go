package shred

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
)

// slots says which positions of an array hold a value. It reads 64 at a time.
type slots struct {
	data     arrow.ArrayData
	validity []byte // nil if every slot is the same
	offset   int
	allNull  bool
}

func slotsOf(data arrow.ArrayData) slots {
	s := slots{data: data, offset: data.Offset(), allNull: data.DataType().ID() == arrow.NULL}
	if validity := bufferOf(data, 0); len(validity) > 0 && data.NullN() != 0 {
		s.validity = validity
	}
	return s
}

// word has a bit set for each value among the first 64 slots of [lo, hi).
func (s *slots) word(lo, hi int) uint64 {
	n := min(64, hi-lo)
	mask := ^uint64(0) >> (64 - n)
	if s.allNull {
		return 0
	}
	if s.validity == nil {
		return mask
	}
	at := uint(s.offset + lo)
	from, shift := s.validity[at/8:], at%8
	if len(from) < 9 {
		var padded [9]byte
		copy(padded[:], from[:(int(shift)+n+7)/8:len(from)])
		from = padded[:]
	}
	return (binary.LittleEndian.Uint64(from)>>shift | uint64(from[8])<<(64-shift)) & mask
}

// count returns the number of values in [lo, hi).
func (s *slots) count(lo, hi int) int {
	if s.validity == nil && !s.allNull {
		return hi - lo
	}
	n := 0
	for ; lo < hi; lo += 64 {
		n += bits.OnesCount64(s.word(lo, hi))
	}
	return n
}

// run returns the end of the run of values, or of NULLs, that starts at lo.
func (s *slots) run(lo, hi int) (end int, present bool) {
	present = s.word(lo, lo+1) != 0
	for ; lo < hi; lo += 64 {
		other := s.word(lo, hi)
		if present {
			other = ^other
		}
		if other != 0 {
			return min(hi, lo+bits.TrailingZeros64(other)), present
		}
	}
	return hi, present
}

// each yields the position of every value in [lo, hi).
func (s *slots) each(lo, hi int) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for at := lo; at < hi; at += 64 {
			for word := s.word(at, hi); word != 0; word &= word - 1 {
				if !yield(at + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// bufferOf returns a buffer of data, clipped so that no slice of it can reach further.
func bufferOf(data arrow.ArrayData, i int) []byte {
	buffers := data.Buffers()
	if i >= len(buffers) || buffers[i] == nil {
		return nil
	}
	b := buffers[i].Bytes()
	return b[:len(b):len(b)]
}

// elements returns a buffer of data as values of type T, from the array's first slot on.
func elements[T arrow.FixedWidthType | arrow.ViewHeader](data arrow.ArrayData, i int) []T {
	return arrow.GetData[T](bufferOf(data, i))[data.Offset():]
}

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}
