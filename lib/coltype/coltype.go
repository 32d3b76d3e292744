// Package coltype is the one place that knows column types: PostgreSQL's OIDs,
// the spellings that --type takes, and what each type becomes on export.
package coltype

import "fmt"

// Kind is a family of types that are read and written alike.
type Kind uint8

// The kinds. Other is any type that travels as PostgreSQL's own text form.
const (
	Other Kind = iota
	Bool
	Int16
	Int32
	Int64
	Float32
	Float64
	Numeric
	Money
	Text // text, varchar, name and enums
	Char // blank-padded
	Bytes
	UUID
	JSON
	JSONB
	Date
	Time
	Timestamp
	TimestampTZ
	Interval
)

// MaxDecimalDigits is the precision of decimal128.
const MaxDecimalDigits = 38

// Type is a column's type, with domains replaced by their base types.
type Type struct {
	Kind Kind
	// Precision is the digits of a Numeric, or the length of a Text or Char.
	// It is 0 where there is no limit.
	Precision int
	// Scale is the decimal places of a Numeric or Money.
	Scale int
	// Array makes it a one-dimensional array of the above.
	Array bool
}

// Element returns the type without its array dimension.
func (t Type) Element() Type {
	t.Array = false
	return t
}

// Decimal returns the precision and scale of the decimal that holds every
// finite value of t. PostgreSQL allows scales that Arrow does not: below zero,
// and above the precision. Without ok, t is not a decimal.
func (t Type) Decimal() (precision, scale int, ok bool) {
	switch {
	case t.Kind == Money:
		return 19, t.Scale, true // a 64-bit count of the smallest unit
	case t.Kind != Numeric || t.Precision == 0:
		return 0, 0, false
	case t.Scale < 0:
		precision, scale = t.Precision-t.Scale, 0
	default:
		precision, scale = max(t.Precision, t.Scale), t.Scale
	}
	return precision, scale, precision <= MaxDecimalDigits
}

var kindNames = [...]string{
	Other: "text", Bool: "boolean", Int16: "smallint", Int32: "integer", Int64: "bigint",
	Float32: "real", Float64: "double precision", Numeric: "numeric", Money: "money",
	Text: "text", Char: "bpchar", Bytes: "bytea", UUID: "uuid", JSON: "json", JSONB: "jsonb",
	Date: "date", Time: "time without time zone", Timestamp: "timestamp without time zone",
	TimestampTZ: "timestamp with time zone", Interval: "interval",
}

// String returns the type as PostgreSQL's format_type prints it. It holds only
// our own words and numbers, so it is safe in SQL.
func (t Type) String() string {
	name := kindNames[t.Kind]
	if t.Precision > 0 {
		switch t.Kind {
		case Numeric:
			name = fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
		case Text:
			name = fmt.Sprintf("character varying(%d)", t.Precision)
		case Char:
			name = fmt.Sprintf("character(%d)", t.Precision)
		}
	}
	if t.Array {
		name += "[]"
	}
	return name
}
