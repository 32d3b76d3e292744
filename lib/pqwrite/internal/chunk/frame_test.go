package chunk

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestFramesDecodeAsZstd(t *testing.T) {
	decoder, err := zstd.NewReader(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer decoder.Close()
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, minHuffmanBytes - 1, minHuffmanBytes, frameBlockBytes, frameBlockBytes + 1, 3*frameBlockBytes + 5000} {
		for _, alphabet := range []int{1, 2, 20, 200, 256} {
			src := make([]byte, size)
			for i := range src {
				src[i] = byte(random.IntN(alphabet))
			}
			stored, coded := appendStoredFrame(nil, src), appendHuffmanFrame(nil, src)
			for _, frame := range [][]byte{stored, coded} {
				if got, err := decoder.DecodeAll(frame, nil); err != nil || !bytes.Equal(got, src) {
					t.Errorf("%d bytes of %d kinds come back as %d: %v", size, alphabet, len(got), err)
				}
			}
			if alphabet == 20 && size >= minHuffmanBytes && len(coded) > size*2/3 {
				t.Errorf("%d bytes of 20 kinds are coded in %d", size, len(coded))
			}
		}
	}
}
