package coltype

// Built-in OIDs never change; these are from pg_type.dat.
var kindByOID = map[uint32]Kind{
	16: Bool, 17: Bytes, 19: Text, 20: Int64, 21: Int16, 23: Int32, 25: Text, 114: JSON,
	700: Float32, 701: Float64, 790: Money, 1042: Char, 1043: Text, 1082: Date, 1083: Time,
	1114: Timestamp, 1184: TimestampTZ, 1186: Interval, 1700: Numeric, 2950: UUID, 3802: JSONB,
}

// Built-in types that cut a long value short without an error.
const (
	OIDByteChar = 18 // "char"
	OIDName     = 19
	OIDTimeTZ   = 1266
)

// MaxNameBytes is the longest name that PostgreSQL keeps whole.
const MaxNameBytes = 63

// FromOID returns the type with the given OID and modifier, which must be
// neither an array nor a domain.
func FromOID(oid uint32, modifier int32) Type {
	t := Type{Kind: kindByOID[oid]}
	const header = 4 // modifiers count a varlena header
	if modifier < header {
		return t
	}
	switch bits := int(modifier - header); t.Kind {
	case Numeric:
		// The scale is 11 bits with a sign: numeric_typmod_scale in numeric.c.
		t.Precision, t.Scale = bits>>16, (bits&0x7ff^0x400)-0x400
	case Text, Char:
		t.Precision = bits
	}
	return t
}

// IsPlain reports whether FromOID and String say all there is to say of a type,
// so that the catalog need not be asked.
func IsPlain(oid uint32, modifier int32) bool {
	const varchar = 1043
	switch kindByOID[oid] {
	case Other, Money:
		return false
	case Text:
		return oid != OIDName && (oid != varchar || modifier >= 0)
	case Time, Timestamp, TimestampTZ, Interval:
		return modifier < 0
	default:
		return true
	}
}
