package chunk

import (
	"encoding/binary"

	"github.com/klauspost/compress/huff0"
)

// The zstd library always searches for repeats, which is most of its time. These are
// ordinary zstd frames (RFC 8878, section 3.1.1) made without that search.

const (
	frameBlockBytes = 128 << 10
	// minHuffmanBytes is the least input that pays for a Huffman table.
	minHuffmanBytes = 1 << 10

	rawBlock, compressedBlock = 0, 2
)

var huffmanScratch pool[*huff0.Scratch]

// appendStoredFrame appends a frame that holds src as it is.
func appendStoredFrame(dst, src []byte) []byte { return appendFrame(dst, src, nil) }

// appendHuffmanFrame appends a frame that holds src as Huffman-coded literals.
func appendHuffmanFrame(dst, src []byte) []byte {
	scratch, ok := huffmanScratch.get()
	if !ok {
		scratch = &huff0.Scratch{Reuse: huff0.ReusePolicyNone, WantLogLess: 5}
	}
	defer huffmanScratch.put(scratch)
	return appendFrame(dst, src, scratch)
}

func appendFrame(dst, src []byte, huffman *huff0.Scratch) []byte {
	const (
		fourByteContentSize = 2 << 6
		windowOfOneBlock    = (17 - 10) << 3
	)
	dst = append(dst, 0x28, 0xb5, 0x2f, 0xfd, fourByteContentSize, windowOfOneBlock)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
	for last := false; !last; {
		block := src[:min(len(src), frameBlockBytes)]
		src = src[len(block):]
		last = len(src) == 0
		dst = appendBlock(dst, block, last, huffman)
	}
	return dst
}

func appendBlock(dst, block []byte, last bool, huffman *huff0.Scratch) []byte {
	if huffman != nil && len(block) >= minHuffmanBytes {
		// The errors say that coding gains nothing, or that all bytes are equal.
		if coded, _, err := huff0.Compress4X(block, huffman); err == nil {
			const fourStreamsWith18BitSizes, noSequences = 2 | 3<<2, 0
			dst = appendBlockHeader(dst, compressedBlock, 5+len(coded)+1, last)
			header := fourStreamsWith18BitSizes | uint64(len(block))<<4 | uint64(len(coded))<<22
			dst = binary.LittleEndian.AppendUint64(dst, header)[:len(dst)+5]
			return append(append(dst, coded...), noSequences)
		}
	}
	return append(appendBlockHeader(dst, rawBlock, len(block), last), block...)
}

func appendBlockHeader(dst []byte, kind, size int, last bool) []byte {
	header := kind<<1 | size<<3
	if last {
		header |= 1
	}
	return append(dst, byte(header), byte(header>>8), byte(header>>16))
}
