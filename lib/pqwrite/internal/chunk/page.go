package chunk

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/apache/arrow-go/v18/parquet"
)

// page is a data page (version 1, which every reader knows) or a dictionary page.
type page struct {
	dictionary bool
	encoding   parquet.Encoding
	count      int

	// Set by Store.seal: the header and the compressed body, and their size before compression.
	pieces       [][]byte
	uncompressed int
}

// appendHeader appends the PageHeader of parquet.thrift, in Thrift's compact protocol.
// arrow-go keeps that type to itself and never fills in the checksum.
func (p *page) appendHeader(dst []byte, bodySize int, compressed []byte) []byte {
	const (
		dataPage, dictionaryPage = 0, 2
		// A field starts with a byte: how far its number is from the one before, and its type.
		nextInt32        = 1<<4 | 5
		dataHeader       = 1<<4 | 12 // field 5
		dictionaryHeader = 3<<4 | 12 // field 7
		stop             = 0
	)
	ints := func(values ...int32) {
		for _, v := range values {
			dst = binary.AppendVarint(append(dst, nextInt32), int64(v))
		}
	}
	checksum := int32(crc32.ChecksumIEEE(compressed))
	if p.dictionary {
		ints(dictionaryPage, int32(bodySize), int32(len(compressed)), checksum)
		dst = append(dst, dictionaryHeader)
		ints(int32(p.count), int32(p.encoding))
	} else {
		ints(dataPage, int32(bodySize), int32(len(compressed)), checksum)
		dst = append(dst, dataHeader)
		ints(int32(p.count), int32(p.encoding), int32(parquet.Encodings.RLE), int32(parquet.Encodings.RLE))
	}
	return append(dst, stop, stop)
}
