package pqverify

import "github.com/apache/arrow-go/v18/parquet/compress"

// A version 2 page of only nulls has no values, and parquet-java then stores
// zero bytes, which arrow-go's Snappy decoder calls corrupt.
func init() {
	snappy, _ := compress.GetCodec(compress.Codecs.Snappy)
	compress.RegisterCodec(compress.Codecs.Snappy, emptyIsEmpty{snappy})
}

type emptyIsEmpty struct{ compress.Codec }

func (c emptyIsEmpty) DecodeWithError(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return compress.Decode(c.Codec, dst, src)
}
