package export_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A sample is a type, its boundary values, and an expression for a random one.
type sample struct {
	pgType string
	shape
	random string
	edges  []string
}

const sampleSetup = `
CREATE TYPE mood AS ENUM ('sad', 'NULL', '', 'a "b", {c}', 'é');
CREATE TYPE pair AS (n int, s text);
CREATE DOMAIN price AS numeric(12,3);
CREATE DOMAIN dear AS price CHECK (VALUE <> 7777777);
CREATE DOMAIN code AS char(4);
CREATE DOMAIN feeling AS mood;
CREATE DOMAIN day AS date;
CREATE FUNCTION upto(n int8) RETURNS int8 LANGUAGE sql AS 'SELECT floor(random() * n)::int8';
CREATE FUNCTION digits(n int8) RETURNS text LANGUAGE sql AS
  $$SELECT coalesce(string_agg(CASE WHEN random() < 0.25 THEN 0 ELSE upto(10) END::text, ''), '') FROM generate_series(1, n)$$;
CREATE FUNCTION sign() RETURNS text LANGUAGE sql AS $$SELECT CASE WHEN random() < 0.5 THEN '-' ELSE '' END$$;
CREATE FUNCTION number(most int, scale int) RETURNS numeric LANGUAGE sql AS
  $$SELECT (sign() || '0' || digits(upto(most + 1)) || 'e' || -scale)::numeric$$;
CREATE FUNCTION words(n int) RETURNS text LANGUAGE sql AS
  $$SELECT coalesce(string_agg(substr(E'ab Z09,"\\{}''\n\r\t.Né\u00a0\u2003中😀', 1 + upto(22)::int, 1), ''), '') FROM generate_series(1, upto(n + 1))$$;
CREATE FUNCTION moment() RETURNS timestamp LANGUAGE sql AS
  $$SELECT date '1800-01-01' + CASE WHEN random() < 0.7 THEN upto(110000) ELSE upto(99000000) - 2300000 END::int
    + upto(86400000000) * interval '1 microsecond'$$;
`

var (
	textEdges = []string{"", " ", `\N`, `\.`, "NULL", "null", `"`, `""`, ",", "a\r\nb", "\n\\.\n", " a ", `\`, "{}", "\u00a0x\u2003", "\ufeff", "\v"}
	dateEdges = []string{
		"infinity", "-infinity", "4713-01-01 BC", "0001-12-31 BC", "0001-01-01", "0005-02-29 BC", "1582-10-10", "1969-12-31", "1970-01-01",
		"1999-12-31", "2000-01-01", "2000-02-29", "9999-12-31", "10000-01-01",
	}
	momentEdges = append([]string{
		"1969-12-31 23:59:59.999999", "1999-12-31 23:59:59.999999", "2021-03-14 07:00", "2021-11-07 05:30", "2021-11-07 06:30",
		"1883-11-18 16:59:59.5", "0001-12-31 23:59:59.9 BC", "294247-01-10 04:00:54.775806",
	}, dateEdges...)
	floatEdges = []string{"0", "-0", "NaN", "Infinity", "-Infinity", "0.1", "1e-45", "3.4028235e38", "16777217", "1e22", "1e23"}
)

func numericSample(precision, scale int, as shape) sample {
	nines := strings.Repeat("9", precision) + fmt.Sprint("e", -scale)
	return sample{
		fmt.Sprintf("numeric(%d,%d)", precision, scale), as, fmt.Sprintf("number(%d, %d)", precision, scale),
		[]string{"0", nines, "-" + nines, fmt.Sprint("1e", -scale), fmt.Sprint("-1e", precision-scale-1)},
	}
}

func samples() []sample {
	all := []sample{
		{"bool", plain("BOOLEAN"), "random() < 0.5", nil},
		{"int2", plain("SMALLINT"), "upto(65536) - 32768", []string{"-32768", "32767", "0"}},
		{"int4", plain("INTEGER"), "number(9, 0)", []string{"-2147483648", "2147483647", "0"}},
		{"int8", plain("BIGINT"), "number(18, 0)", []string{"-9223372036854775808", "9223372036854775807", "1000000000000000000"}},
		{"float4", asFloat("FLOAT"), "number(9, upto(50)::int - 20)", floatEdges},
		{"float8", asFloat("DOUBLE"), "number(18, (CASE WHEN random() < 0.5 THEN upto(20) ELSE upto(590) - 285 END)::int)",
			append([]string{"5e-324", "2.2250738585072014e-308", "1.7976931348623157e308", "9007199254740993"}, floatEdges...)},
		{"date", asDate, "moment()", append([]string{"5874897-12-31"}, dateEdges...)},
		{"day", asDate, "moment()", dateEdges},
		{"time", plain("TIME"), "moment()", []string{"00:00", "23:59:59.999999", "00:00:00.000001", "12:00:00.1"}},
		{"time(0)", plain("TIME"), "time '00:00' + upto(86399) * interval '1 s'", nil},
		{"timestamp", shape{asInstant.duckType, asNaive().server, asInstant.reader, nil}, "moment()", momentEdges},
		{"timestamptz", asInstant, "moment()", momentEdges},
		{"timestamptz(2)", asInstant, "moment()", nil},
		{"interval", asInterval, "make_interval(months => number(9, 0)::int, days => number(9, 0)::int) + (number(18, 0) || ' microseconds')::interval",
			[]string{"0", "1 mon", "30 days", "-1 year 1 day", "1 year -1 day +1 s", "-0.000001 s", "2147483647 mons 2147483647 days",
				"-2147483648 mons -2147483648 days", "9223372036854775807 microseconds", "-9223372036854775807 microseconds"}},
		{"bytea", asBytes, "substr(sha256(random()::text::bytea), 1, upto(33)::int)", []string{"", `\x00`, `\x5c78`, `\x222c0a`, `\xff`}},
		{"text", asText, "words(30)", textEdges},
		{"varchar(9)", asText, "words(9)", textEdges},
		{"name", asText, "words(9)", textEdges},
		{"char(6)", asChar, "words(6)", textEdges},
		{"code", asChar, "words(4)", textEdges},
		{`"char"`, asText, "chr(32 + upto(95)::int)", []string{""}},
		{"mood", asText, "(enum_range(NULL::mood))[1 + upto(5)]", nil},
		{"feeling", asText, "(enum_range(NULL::mood))[1 + upto(5)]", nil},
		{"json", asText, "json_build_object(words(4), words(9))", []string{" null ", `{"a":1,  "a":2}`, `""`, `"\u0000"`}},
		{"jsonb", asText, "jsonb_build_array(words(4), number(40, 9))", []string{"null", `""`, "{}"}},
		{"xml", asText, "xmlelement(name a, words(9))", []string{"", `<?xml version="1.0" encoding="UTF-8"?><a/>`}},
		{"uuid", asText, "md5(random()::text)", []string{"00000000-0000-0000-0000-000000000000"}},
		{"money", asDecimal(19, 2), "number(18, 2)", []string{"-92233720368547758.08", "92233720368547758.07", "0", "-0.01"}},
		{"price", asDecimal(12, 3), "number(12, 3)", nil},
		{"dear", asDecimal(12, 3), "number(12, 3)", nil},
		{"numeric", asText, "number(60, upto(80)::int - 20)", []string{"NaN", "Infinity", "-Infinity", "0", "0.000", "1e-300", "1e300", "10000", "0.00010"}},
		{"pair", asText, "ROW(upto(9), words(5))", []string{"(,)", `(1,"")`}},
		{"box", asText, "box(point(random(), 1), point(2, random()))", nil},
		{"point", asText, "point(random(), random())", []string{"(NaN,-0)"}},
		{"inet", asText, "inet '10.0.0.0' + upto(99999)", []string{"::1", "10.1.0.0/16"}},
		{"timetz", asText, "moment()::time", []string{"24:00-15:59", "01:15+09:30"}},
		{"varbit", asText, "upto(999)::bit(11)", []string{""}},
		{"oid", asText, "upto(4294967296)", nil},
		{"int4range", asText, "int4range(upto(5)::int, 4 + upto(5)::int)", []string{"empty", "(,)"}},
		{"daterange", asText, "daterange(moment()::date, NULL)", nil},
		{"int2vector", asText, "upto(9) || ' 2'", []string{""}},
		{"tsvector", asText, "to_tsvector('simple', words(20))", []string{""}},
		numericSample(39, 2, asText), numericSample(30, -9, asText), numericSample(5, 40, asText),
		numericSample(5, -3, asDecimal(8, 0)), numericSample(17, -2, asDecimal(19, 0)), numericSample(1, -37, asDecimal(38, 0)),
		numericSample(3, 5, asDecimal(5, 5)), numericSample(2, 17, asDecimal(17, 17)), numericSample(10, 38, asDecimal(38, 38)),
	}
	for _, size := range [][2]int{{1, 0}, {9, 0}, {9, 6}, {9, 9}, {10, 1}, {18, 0}, {18, 4}, {18, 18}, {19, 3}, {24, 7}, {38, 0}, {38, 10}, {38, 38}} {
		all = append(all, numericSample(size[0], size[1], asDecimal(size[0], size[1])))
	}
	return all
}

// samplesFor leaves out what a version lacks: infinite numerics before 14, and
// unusual scales and 64-bit fields of intervals before 15.
func samplesFor(version int) (all []sample) {
	for _, s := range samples() {
		var precision, scale int
		_, _ = fmt.Sscanf(s.pgType, "numeric(%d,%d)", &precision, &scale)
		if version < 14 && s.pgType == "numeric" {
			s.edges = slices.DeleteFunc(s.edges, func(edge string) bool { return strings.HasSuffix(edge, "Infinity") })
		}
		if version < 15 && s.pgType == "interval" {
			s.random, s.edges = strings.Replace(s.random, "number(18, 0)", "number(9, 0)", 1), s.edges[:7]
		}
		if version >= 15 || 0 <= scale && scale <= precision {
			all = append(all, s)
		}
	}
	return all
}

// value returns the expression that gives row id an edge, NULL or a random value.
func (s sample) value() string {
	sql := "CASE"
	for i, edge := range s.edges {
		sql += fmt.Sprintf(" WHEN id = %d THEN %s::%s", i+1, literal(edge), s.pgType)
	}
	return fmt.Sprintf("(%s WHEN random() > 0.1 THEN (%s)::%s END)::%[3]s", sql, cmp.Or(s.random, "NULL"), s.pgType)
}
