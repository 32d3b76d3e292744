package chunk

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pqpipe/pqpipe/lib/pqwrite/internal/shred"
)

// The choice is between PLAIN and a dictionary, which every reader knows. fastparquet and nanoparquet
// silently misread DELTA_BINARY_PACKED, and Spark's vectorized reader has no BYTE_STREAM_SPLIT.

const (
	// A dictionary is judged on each page from a chunk's minSample-th value until it has seen maxSample.
	minSample, maxSample = 64, 4096
	// plainShare is the part of PLAIN values that is expected to remain after compression.
	// zstd leaves 0.35 of 64-bit decimals and 0.9 of rounded doubles, and is slow on both.
	plainShare = 0.7
	// An entry costs time and memory as well as bytes. At 1, bench.wide has dictionaries that save nothing.
	entryWeight = 1.25
)

// encodingFor returns the encoding of the page b. For a dictionary it leaves the indices in e.
// A chunk uses a dictionary from its first page or never, which is all that some readers handle.
func (c *Column) encodingFor(e *encoder, b *shred.Buffer, pagesToCome int) parquet.Encoding {
	if c.values == 0 && b.Count > 0 && c.column.PhysicalType() != parquet.Types.Boolean {
		e.probe.reset(c.layout, b.Count, needsDictionary(c.column))
		c.dictionary, c.indexed = &e.probe, true
	}
	if !c.indexed {
		return parquet.Encodings.Plain
	}
	known, indices := c.dictionary.count, e.indicesFor(b.Count)
	c.indexed = c.dictionary.index(indices, b.Values)
	// A sparse column shows what it is like only over several pages.
	tooEarly := b.Count == 0 || (c.values+b.Count < minSample && pagesToCome > 1)
	if c.indexed && !c.dictionary.endless && c.values < maxSample && !tooEarly {
		c.indexed = dictionaryBits(c.dictionary, known, indices, pagesToCome) < plainBits(c.layout, b.Values, b.Count)
	}
	if c.values == 0 {
		c.dictionary = nil
		if c.indexed {
			c.dictionary = e.probe.copyTo(c.spare)
		}
	}
	if c.indexed {
		return parquet.Encodings.RLEDict
	}
	return parquet.Encodings.Plain
}

// needsDictionary reports whether fastparquet would misread the column's PLAIN pages. In a list it
// applies a type's scale or unit only to a dictionary, and returns all other values as they are stored.
func needsDictionary(column *schema.Column) bool {
	switch t := column.LogicalType().(type) {
	case schema.DecimalLogicalType, schema.DateLogicalType, schema.TimeLogicalType, schema.TimestampLogicalType:
		return column.MaxRepetitionLevel() > 0
	case schema.IntLogicalType:
		return column.MaxRepetitionLevel() > 0 && !t.IsSigned()
	}
	return false
}

// plainBits estimates the bits that each of count PLAIN values takes after compression.
func plainBits(l layout, values []byte, count int) float64 {
	size := plainShare * float64(len(values))
	if l == wordBytes {
		size = min(size, float64(wordsSize(values)))
	}
	return 8 * size / float64(count)
}

// dictionaryBits estimates the bits per value of the rest of a chunk from one page, before which
// d had known entries. It supposes that new entries keep thinning out as they did from the first
// half of the page to the second.
func dictionaryBits(d *dictionary, known int, indices []int32, pagesToCome int) float64 {
	// Entries are numbered as they appear.
	halfway := max(known, int(slices.Max(indices[:(len(indices)+1)/2]))+1)
	early, late := float64(halfway-known), float64(d.count-halfway)
	added := (early + late) * float64(pagesToCome)
	// Only the part of the drop that chance does not explain counts.
	if decay := (late + 2*math.Sqrt(early)) / early; decay < 1 {
		added = min(added, early*(1-math.Pow(decay, float64(2*pagesToCome)))/(1-decay))
	}
	entryBits := entryWeight * plainBits(d.layout, d.values, d.count)
	return math.Ceil(math.Log2(float64(known)+added)) + entryBits*added/float64(len(indices)*pagesToCome)
}
