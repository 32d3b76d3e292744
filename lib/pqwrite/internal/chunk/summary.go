package chunk

import (
	"sort"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
)

// Summary is what a footer says of a chunk, wherever in the file that lies.
type Summary struct {
	Slots, Nulls           int64
	Size, UncompressedSize int64
	DictionarySize         int64 // 0 without a dictionary
	DataPages              map[parquet.Encoding]int32
	Lowest, Highest        string
	HasBounds, HasNaNCount bool
	NaNs                   int64
}

// Summary describes the finished chunk.
func (c *Column) Summary() Summary {
	s := Summary{Slots: int64(c.slots), Nulls: int64(c.slots - c.values), DataPages: map[parquet.Encoding]int32{}, NaNs: c.nans}
	for _, p := range c.allPages() {
		for _, piece := range p.pieces {
			s.Size += int64(len(piece))
		}
		s.UncompressedSize += int64(p.uncompressed)
		if p.dictionary {
			s.DictionarySize = s.Size
		} else {
			s.DataPages[p.encoding]++
		}
	}
	lowest, highest, ok := c.bounds.result()
	s.Lowest, s.Highest, s.HasBounds = string(lowest), string(highest), ok
	_, s.HasNaNCount = c.bounds.(nanCounter)
	return s
}

// Describe fills in meta for the chunk, which starts at offset in the file.
func (s Summary) Describe(meta *metadata.ColumnChunkMetaDataBuilder, offset int64) error {
	info := metadata.ChunkMetaInfo{
		NumValues: s.Slots, IndexPageOffset: -1, DataPageOffset: offset + s.DictionarySize,
		CompressedSize: s.Size, UncompressedSize: s.UncompressedSize,
	}
	used := metadata.EncodingStats{DataEncodingStats: s.DataPages}
	if s.DictionarySize > 0 {
		info.DictPageOffset, used.DictEncodingStats = offset, map[parquet.Encoding]int32{parquet.Encodings.Plain: 1}
	}
	s.setStatistics(meta)
	// Told of a dictionary, arrow-go lists its own encodings. Told of a fallback, it lists ours and PLAIN.
	if err := meta.Finish(info, false, s.DictionarySize > 0, used); err != nil {
		return err
	}
	sortEncodingStats(meta)
	return nil
}

func (s Summary) setStatistics(meta *metadata.ColumnChunkMetaDataBuilder) {
	stats := metadata.EncodedStatistics{HasNullCount: true, NullCount: s.Nulls}
	if s.HasBounds {
		// Thrift leaves out a nil value, but the empty string is a bound like any other.
		stats.SetMin(append([]byte{}, s.Lowest...)).SetMax(append([]byte{}, s.Highest...))
	}
	meta.SetStats(stats)
	if s.HasNaNCount {
		meta.Contents().MetaData.Statistics.NanCount = new(s.NaNs) // required, and unknown to arrow-go's builder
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
