package pqverify

import (
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// Snappy and zstd data state a size of their own, and arrow-go's decoders claim
// that much memory, whatever the page's header says. The other codecs keep to dst.
func init() {
	for id, decode := range map[compress.Compression]func(dst, src []byte) ([]byte, error){
		compress.Codecs.Snappy: decodeSnappy, compress.Codecs.Zstd: decodeZstd,
	} {
		codec, _ := compress.GetCodec(id)
		compress.RegisterCodec(id, bounded{codec, decode})
	}
}

type bounded struct {
	compress.Codec
	decode func(dst, src []byte) ([]byte, error)
}

func (c bounded) DecodeWithError(dst, src []byte) ([]byte, error) {
	if len(src) == 0 { // parquet-java stores that for a version 2 page of only nulls
		return dst[:0], nil
	}
	return c.decode(dst, src)
}

func decodeSnappy(dst, src []byte) ([]byte, error) {
	if size, err := snappy.DecodedLen(src); err == nil && size > len(dst) {
		return nil, errors.New("its size exceeds that in the page's header")
	}
	return snappy.Decode(dst, src)
}

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) // only an option could fail it
	return decoder
})

func decodeZstd(dst, src []byte) ([]byte, error) { return zstdDecoder().DecodeAll(src, dst[:0]) }
