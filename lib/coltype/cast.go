package coltype

import (
	"fmt"

	"github.com/pqpipe/pqpipe/lib/fault"
)

// IsTextual reports whether values of the kind are text to begin with, so that
// a cast parses them.
func (k Kind) IsTextual() bool {
	return k == Other || k == Text || k == Char || k == UUID || k == JSON || k == JSONB
}

// IsInteger reports whether the kind is one of the integers.
func (k Kind) IsInteger() bool { return k == Int16 || k == Int32 || k == Int64 }

// IsFloat reports whether the kind is one of the floats.
func (k Kind) IsFloat() bool { return k == Float32 || k == Float64 }

// IsNumber reports whether the kind is an integer, a float, numeric or money.
func (k Kind) IsNumber() bool { return k.IsInteger() || k.IsFloat() || k == Numeric || k == Money }

// IsMoment reports whether the kind is a date or a timestamp.
func (k Kind) IsMoment() bool { return k == Date || k == Timestamp || k == TimestampTZ }

// CheckCast returns an error if no value of source could ever fit target.
// Left to the rows, such a cast would fail late, or make a column of NULLs.
func CheckCast(source, target Type) error {
	from, to := source.Kind, target.Kind
	toText := to == Text || to == Char
	switch {
	case source.Array && !target.Array && !toText:
		return fault.Hint(fmt.Errorf("cannot cast an array to %s", target.Spelling()), "use %s[] to cast its elements", target.Spelling())
	case target.Array && !source.Array && !from.IsTextual():
	case from == to, from.IsTextual(), toText,
		(from.IsNumber() || from == Bool) && (to.IsNumber() || to == Bool),
		(from.IsNumber() || from.IsMoment()) && to.IsMoment(), // 20200131
		from.IsMoment() && from != Date && to == Time:
		return nil
	}
	return fault.Hint(fmt.Errorf("cannot cast %s to %s", source, target.Spelling()), "write the conversion in a query, and give that to --sql")
}
