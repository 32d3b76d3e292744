package chunk

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
)

// A chunk gives up its dictionary at either limit.
const (
	maxEntries         = 1<<17 - 1
	maxDictionaryBytes = 2 << 20
)

// dictionary numbers distinct values in the order they appear. It compares bits, so NaNs
// and negative zero stay as they are, and unlike arrow-go's it keeps its memory for reuse.
type dictionary struct {
	layout layout
	count  int
	values []byte  // the entries, in PLAIN layout
	starts []int32 // where each entry starts, and the last ends; not for numbers
	table  []int32 // open addressing: an entry's number plus one, or zero
}

var (
	dictionaries = sync.Pool{New: func() any { return new(dictionary) }}
	hashSeed     = maphash.MakeSeed()
)

func newDictionary(l layout) *dictionary {
	d := dictionaries.Get().(*dictionary)
	*d = dictionary{layout: l, values: d.values[:0], starts: append(d.starts[:0], 0), table: d.table}
	d.rebuild(64)
	return d
}

func (d *dictionary) release() { dictionaries.Put(d) }

func (d *dictionary) size() int { return len(d.values) + 4*len(d.starts) + 4*len(d.table) }

// index sets indices to the entry of each value. If the dictionary is full it reports false,
// and may not be used again; the entries that it added stay, and are values of the chunk.
func (d *dictionary) index(indices []int32, values []byte) bool {
	switch d.layout {
	case 4:
		return indexNumbers(d, indices, arrow.GetData[uint32](values))
	case 8:
		return indexNumbers(d, indices, arrow.GetData[uint64](values))
	}
	var previous []byte
	for i := range indices {
		value := values[:d.layout.size(values)]
		values = values[len(value):]
		if bytes.Equal(value, previous) {
			indices[i] = indices[i-1]
			continue
		}
		previous = value
		slot := d.slotOf(maphash.Bytes(hashSeed, value))
		for d.table[slot] != 0 && !bytes.Equal(value, d.entry(d.table[slot]-1)) {
			slot = (slot + 1) & (len(d.table) - 1)
		}
		if indices[i] = d.table[slot] - 1; indices[i] >= 0 {
			continue
		}
		if d.count == maxEntries || len(d.values)+len(value) > maxDictionaryBytes {
			return false
		}
		d.values = append(d.values, value...)
		d.starts = append(d.starts, int32(len(d.values)))
		indices[i] = d.insert(slot)
	}
	return true
}

func indexNumbers[T uint32 | uint64](d *dictionary, indices []int32, values []T) bool {
	for i := 0; ; i++ {
		known, slot := lookUp(indices[i:], values[i:], arrow.GetData[T](d.values), d.table)
		if i += known; i == len(values) {
			return true
		}
		if d.count == maxEntries {
			return false
		}
		d.values = append(d.values, arrow.GetBytes(values[i:i+1])...)
		indices[i] = d.insert(slot)
	}
}

// lookUp indexes values up to the first that has no entry, and returns its position and its free slot.
func lookUp[T uint32 | uint64](indices []int32, values, entries []T, table []int32) (known, slot int) {
	mask := len(table) - 1
	shift := uint(bits.LeadingZeros64(uint64(mask))) & 63
	indices = indices[:len(values)]
	for i, v := range values {
		for slot := int(hashNumber(uint64(v)) >> shift); ; slot = (slot + 1) & mask {
			entry := table[slot] - 1
			if entry < 0 {
				return i, slot
			}
			if entries[entry] == v {
				indices[i] = entry
				break
			}
		}
	}
	return len(values), 0
}

// hashNumber is Fibonacci hashing: the high bits are the good ones.
func hashNumber(v uint64) uint64 { return (v ^ v>>32) * 0x9e3779b97f4a7c15 }

func (d *dictionary) slotOf(hash uint64) int {
	return int(hash >> bits.LeadingZeros64(uint64(len(d.table)-1)))
}

func (d *dictionary) entry(i int32) []byte { return d.values[d.starts[i]:d.starts[i+1]] }

// insert gives slot to the value last appended, and returns its number.
func (d *dictionary) insert(slot int) int32 {
	d.count++
	d.table[slot] = int32(d.count)
	if 4*d.count > len(d.table) {
		d.rebuild(2 * len(d.table))
	}
	return int32(d.count - 1)
}

func (d *dictionary) rebuild(slots int) {
	d.table = slices.Grow(d.table[:0], slots)[:slots]
	clear(d.table)
	for i := range int32(d.count) {
		var hash uint64
		switch d.layout {
		case 4:
			hash = hashNumber(uint64(binary.LittleEndian.Uint32(d.values[4*i:])))
		case 8:
			hash = hashNumber(binary.LittleEndian.Uint64(d.values[8*i:]))
		default:
			hash = maphash.Bytes(hashSeed, d.entry(i))
		}
		slot := d.slotOf(hash)
		for d.table[slot] != 0 {
			slot = (slot + 1) & (slots - 1)
		}
		d.table[slot] = i + 1
	}
}
