package encode

import (
	"errors"
)

// escapes says how a byte is written after a backslash; 0 is for as it is.
type escapes [256]byte

var (
	fieldEscapes   = escapes{'\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}
	elementEscapes = escapes{'\\': '\\', '"': '"'}
)

// apply escapes out[start:] in place.
func (e *escapes) apply(out []byte, start int) []byte {
	end := len(out)
	for _, c := range out[start:end] {
		if e[c] != 0 {
			out = append(out, 0)
		}
	}
	for from, to := end-1, len(out)-1; from < to; from, to = from-1, to-1 {
		if out[to] = out[from]; e[out[to]] != 0 {
			out[to], out[to-1] = e[out[to]], '\\'
			to--
		}
	}
	return out
}

// appendTextRow is appendFields for text COPY.
func (e *Encoder) appendTextRow(out []byte) (_ []byte, failed int, err error) {
	for i := range e.bound {
		if i > 0 {
			out = append(out, '\t')
		}
		start := len(out)
		switch e.scratch, err = e.bound[i].get(e.scratch[:0], e.next); {
		case errors.Is(err, errNull):
			out = append(out, `\N`...)
		case err != nil:
			return nil, i, err
		case e.columns[i].Array:
			out = fieldEscapes.apply(appendArrayText(out, e.columns[i].Target, e.scratch), start)
		default:
			out = fieldEscapes.apply(appendPrinted(out, e.columns[i].Kind, e.scratch), start)
		}
	}
	return append(out, '\n'), 0, nil
}

func appendArrayText(out []byte, target Target, value []byte) []byte {
	const header = 20 // an empty array has less
	out = append(out, '{')
	for rest := value[min(header, len(value)):]; len(rest) > 0; {
		size := signed(rest[:4])
		if rest = rest[4:]; size < 0 {
			out = append(out, "NULL"...)
		} else {
			start := len(out) + 1
			out = append(elementEscapes.apply(appendPrinted(append(out, '"'), target.Kind, rest[:size]), start), '"')
			rest = rest[size:]
		}
		if len(rest) > 0 {
			out = append(out, target.Delimiter)
		}
	}
	return append(out, '}')
}
