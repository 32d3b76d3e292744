// Package chunk turns the shredded values of one Parquet column into a column chunk. It
// chooses the encoding, keeps the statistics, and holds the compressed pages until their
// row group is written.
package chunk

import (
	"bytes"
	"fmt"
	"io"
	"sort"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pqpipe/pqpipe/lib/pqwrite/internal/shred"
)

// maxPageBytes leaves a compressor room to grow a page within Parquet's 32-bit sizes.
const maxPageBytes = 1800 << 20

// Column builds the chunks of one column, one after another.
type Column struct {
	column *schema.Column
	layout layout
	store  *Store

	// Pages use the dictionary while indexed is set.
	dictionary *dictionary
	indexed    bool
	spare      *dictionary // that of the chunk before, for its memory
	// The bodies of the first pages, if they have only NULLs, wait to learn whether there is a dictionary.
	waiting [][]byte

	trials         struct{ data, dictionary trial }
	dictionaryPage *page
	pages          []*page
	encodedBytes   int
	slots, values  int
	nans           int64
	bounds         bounds
}

// NewColumn returns a Column that keeps its pages in store.
func NewColumn(column *schema.Column, store *Store) *Column {
	return &Column{column: column, layout: layoutOf(column), store: store, bounds: boundsFor(column)}
}

// AddPage encodes b as one page. pagesToCome is a guess at how many like it the chunk will hold, this one included.
func (c *Column) AddPage(b *shred.Buffer, pagesToCome int) error {
	if size := len(b.Values) + len(b.Def); size > maxPageBytes {
		return fmt.Errorf("one row holds %d MB, more than a Parquet page can", size>>20)
	}
	e := getEncoder()
	defer putEncoder(e)

	encoding := c.encodingFor(e, b, pagesToCome)
	body, err := e.appendLevels(e.body[:0], c.column, b)
	if err != nil {
		return err
	}
	switch {
	case encoding == parquet.Encodings.RLEDict:
		body, err = appendIndices(body, e.indices, c.dictionary.count)
	case c.column.PhysicalType() == parquet.Types.Boolean:
		body = appendBools(body, b.Values)
	default:
		body = append(body, b.Values...)
	}
	if err != nil {
		return err
	}
	if encoding != parquet.Encodings.RLEDict {
		c.bounds.include(b.Values)
	}
	if floats, ok := c.bounds.(nanCounter); ok {
		c.nans += floats.countNaNs(b.Values)
	}
	if b.Count > 0 {
		c.sealWaiting()
	}
	p := &page{encoding: encoding, count: b.Slots}
	c.pages = append(c.pages, p)
	c.encodedBytes += len(body)
	c.slots += b.Slots
	c.values += b.Count
	e.body = body
	if c.values == 0 {
		c.waiting = append(c.waiting, bytes.Clone(body))
	} else {
		c.seal(p, &e.body)
	}
	return nil
}

func (c *Column) sealWaiting() {
	for i, body := range c.waiting {
		if c.indexed {
			c.pages[i].encoding = parquet.Encodings.RLEDict
			body = append(body, 1) // a bit width, and no indices
		}
		c.store.keep(c.pages[i], body, c.store.compress)
	}
	c.waiting = nil
}

// Size is the bytes of the chunk so far, before compression, and of the table that indexes its dictionary.
func (c *Column) Size() int {
	if c.dictionary == nil {
		return c.encodedBytes
	}
	return c.encodedBytes + c.dictionary.size()
}

// Finish completes the chunk. Wait for the Store before WriteTo.
func (c *Column) Finish() {
	c.sealWaiting()
	if c.dictionary == nil {
		return
	}
	d := c.dictionary
	c.bounds.include(d.values)
	c.dictionaryPage = &page{dictionary: true, encoding: parquet.Encodings.Plain, count: d.count}
	c.seal(c.dictionaryPage, &d.values)
}

// WriteTo writes the finished chunk, which starts at offset in the file, describes it in
// meta, and makes c ready for the next one.
func (c *Column) WriteTo(w io.Writer, offset int64, meta *metadata.ColumnChunkMetaDataBuilder) error {
	info := metadata.ChunkMetaInfo{NumValues: int64(c.slots), IndexPageOffset: -1, DataPageOffset: offset}
	used := metadata.EncodingStats{DataEncodingStats: map[parquet.Encoding]int32{}}
	pages := c.pages
	if c.dictionaryPage != nil {
		pages = append([]*page{c.dictionaryPage}, pages...)
	}
	for _, p := range pages {
		for _, piece := range p.pieces {
			if _, err := w.Write(piece); err != nil {
				return err
			}
			info.CompressedSize += int64(len(piece))
		}
		info.UncompressedSize += int64(p.uncompressed)
		if p.dictionary {
			info.DictPageOffset, info.DataPageOffset = offset, offset+info.CompressedSize
			used.DictEncodingStats = map[parquet.Encoding]int32{p.encoding: 1}
		} else {
			used.DataEncodingStats[p.encoding]++
		}
	}
	c.setStatistics(meta)
	// Told of a dictionary, arrow-go lists its own encodings. Told of a fallback, it lists ours and PLAIN.
	if err := meta.Finish(info, false, c.dictionaryPage != nil, used); err != nil {
		return err
	}
	sortEncodingStats(meta)
	*c = Column{column: c.column, layout: c.layout, store: c.store, bounds: boundsFor(c.column), spare: c.dictionary, trials: c.trials}
	return nil
}

func (c *Column) setStatistics(meta *metadata.ColumnChunkMetaDataBuilder) {
	stats := metadata.EncodedStatistics{HasNullCount: true, NullCount: int64(c.slots - c.values)}
	if lowest, highest, ok := c.bounds.result(); ok {
		stats.SetMin(lowest).SetMax(highest)
	}
	meta.SetStats(stats)
	if _, ok := c.bounds.(nanCounter); ok {
		meta.Contents().MetaData.Statistics.NanCount = new(c.nans) // required, and unknown to arrow-go's builder
	}
}

// sortEncodingStats undoes the order of a map, so that equal tables give equal files.
func sortEncodingStats(meta *metadata.ColumnChunkMetaDataBuilder) {
	stats := meta.Contents().MetaData.EncodingStats
	sort.Slice(stats, func(i, j int) bool {
		if stats[i].PageType != stats[j].PageType {
			return stats[i].PageType > stats[j].PageType
		}
		return stats[i].Encoding < stats[j].Encoding
	})
}
