package shred

import (
	"encoding/binary"
	"errors"
	"unicode/utf8"
)

var errNotUTF8 = errors.New("it holds text that is not UTF-8")

// onlyUTF8 adds a check to a copier of strings. Readers refuse a whole file for
// one string that is not UTF-8.
func onlyUTF8(c copier) copier {
	return func(out *Buffer, s *slots, lo, hi, count int) error {
		start := len(out.Values)
		if err := c(out, s, lo, hi, count); err != nil {
			return err
		}
		// The lengths of short values pass for ASCII too, so most columns need no walk.
		rest := out.Values[start:]
		if isASCII(rest) {
			return nil
		}
		for len(rest) > 0 {
			end := 4 + int(binary.LittleEndian.Uint32(rest))
			if !utf8.Valid(rest[4:end]) {
				return errNotUTF8
			}
			rest = rest[end:]
		}
		return nil
	}
}

func isASCII(data []byte) bool {
	word := binary.LittleEndian.Uint64
	for ; len(data) >= 32; data = data[32:] {
		if (word(data)|word(data[8:])|word(data[16:])|word(data[24:]))&0x8080808080808080 != 0 {
			return false
		}
	}
	var all byte
	for _, b := range data {
		all |= b
	}
	return all < utf8.RuneSelf
}
