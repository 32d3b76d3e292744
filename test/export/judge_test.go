package export_test

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/pgtest"
)

// A shape is a type as it is read from Parquet. It has the server and DuckDB
// each print a value, written @, in a form that leaves nothing out.
type shape struct {
	duckType       string
	server, reader string
	respell        func(string) string // where the two print one number differently
}

const clockMicros = "(extract(epoch FROM (@ AT TIME ZONE 'UTC')::time) * 1000000)::int8"

var (
	asText  = shape{duckType: "VARCHAR", server: "concat(@)", reader: "@"}
	asChar  = shape{duckType: "VARCHAR", server: "@::text", reader: "@"}
	asBytes = shape{duckType: "BLOB", server: "encode(@, 'hex')", reader: "lower(hex(@))"}
	asDate  = shape{
		duckType: "DATE",
		server:   "CASE WHEN isfinite(@) THEN (@ - date '1970-01-01')::text ELSE @::text END",
		reader:   "CASE WHEN isfinite(@) THEN (@ - date '1970-01-01')::text ELSE @::text END",
	}
	asInstant = shape{
		duckType: "TIMESTAMP WITH TIME ZONE",
		server: "CASE WHEN isfinite(@) THEN (((@ AT TIME ZONE 'UTC')::date - date '1970-01-01') * 86400000000 + " +
			clockMicros + ")::text ELSE @::text END",
		reader: "CASE WHEN isfinite(@) THEN epoch_us(@)::text ELSE @::text END",
	}
	asInterval = shape{
		duckType: `STRUCT(months INTEGER, days INTEGER, microseconds BIGINT)`,
		server: "concat_ws(' ', ('x' || encode(substr(interval_send(@), 13, 4), 'hex'))::bit(32)::int4, " +
			"('x' || encode(substr(interval_send(@), 9, 4), 'hex'))::bit(32)::int4, " +
			"('x' || encode(substr(interval_send(@), 1, 8), 'hex'))::bit(64)::int8)",
		reader: "concat_ws(' ', @['months'], @['days'], @['microseconds'])",
	}
)

func plain(duckType string) shape {
	return shape{duckType: duckType, server: "@::text", reader: "@::text"}
}

func asNaive() shape {
	s := asInstant
	s.duckType, s.server = "TIMESTAMP", strings.ReplaceAll(s.server, "@", "(@::timestamptz)")
	return s
}

func asFloat(duckType string) shape {
	return shape{duckType, "@::float8::text", "@::double::text", func(text string) string {
		if f, err := strconv.ParseFloat(strings.Replace(text, "-nan", "nan", 1), 64); err == nil {
			return strconv.FormatFloat(f, 'g', -1, 64)
		}
		return text
	}}
}

func asDecimal(precision, scale int) shape {
	return shape{fmt.Sprintf("DECIMAL(%d,%d)", precision, scale), "@::numeric::text", "@::text", func(text string) string {
		if r, ok := new(big.Rat).SetString(text); ok {
			return r.FloatString(scale + 3)
		}
		return text
	}}
}

// A judged column is one of both the server's table and the file.
type judged struct {
	name, about string
	shape
	list bool
}

// A value prints as = and its text, and NULL as ~. A list is its length and its values.
const separator = "\x1f\x1e"

func printed(form, value string) string {
	return "'=' || (" + strings.ReplaceAll(form, "@", value) + ")"
}

func (c judged) onServer() string {
	one := func(value string) string {
		return "CASE num_nulls(" + value + ") WHEN 1 THEN '~' ELSE " + printed(c.server, value) + " END"
	}
	if !c.list {
		return one(c.name)
	}
	return fmt.Sprintf("coalesce(cardinality(%s) || coalesce((SELECT string_agg('%s' || %s, '' ORDER BY i) FROM generate_subscripts(%[1]s, 1) i), ''), '~')",
		c.name, separator, one("("+c.name+"[i])"))
}

func (c judged) inFile() string {
	one := func(value string) string {
		return "CASE WHEN " + value + " IS NULL THEN '~' ELSE " + printed(c.reader, value) + " END"
	}
	if !c.list {
		return one(c.name)
	}
	return fmt.Sprintf("coalesce(len(%s) || coalesce(array_to_string(list_transform(%[1]s, lambda e: '%s' || %s), ''), ''), '~')",
		c.name, separator, one("e"))
}

func (c judged) canonical(text string) string {
	parts := strings.Split(text, separator)
	for i, part := range parts {
		if value, ok := strings.CutPrefix(part, "="); ok && c.respell != nil {
			parts[i] = "=" + c.respell(value)
		}
	}
	return strings.Join(parts, " | ")
}

// A verdict is what the server says of a table that has the column id.
type verdict struct {
	columns []judged
	rows    [][]string
}

func askServer(t *testing.T, db *pgtest.Database, table string, columns []judged) verdict {
	t.Helper()
	list := "id::text"
	for _, column := range columns {
		list += ", " + column.onServer()
	}
	rows := db.Query(t, "SET client_encoding = UTF8; SET jit = off; SELECT "+list+" FROM "+table+" AS t ORDER BY t.id")
	if len(rows) == 0 {
		t.Fatalf("%s has no rows to compare", table)
	}
	return verdict{columns, rows}
}

// check reports each column's type if it is wrong, and its first wrong values.
func (v verdict) check(t *testing.T, what, path string) {
	t.Helper()
	types := map[string]string{}
	for _, column := range duck.Columns(t, path) {
		name, duckType, _ := strings.Cut(column, " ")
		types[name] = strings.ReplaceAll(duckType, `"`, "")
	}
	list := "id::text"
	for _, column := range v.columns {
		want := column.duckType
		if column.list {
			want += "[]"
		}
		if types[column.name] != want {
			t.Fatalf("%s: %s is read as %s, want %s", what, column.about, types[column.name], want)
		}
		list += ", " + column.inFile()
	}
	rows := duck.Query(t, "SELECT "+list+" FROM "+duck.File(path)+" AS t ORDER BY t.id")
	if len(rows) != len(v.rows) {
		t.Fatalf("%s: %d rows, want %d", what, len(rows), len(v.rows))
	}
	for c, column := range v.columns {
		for r, wrong := 0, 0; r < len(rows) && wrong < 4; r++ {
			if got, want := column.canonical(rows[r][c+1]), column.canonical(v.rows[r][c+1]); got != want {
				t.Errorf("%s: %s, row %s: got %.200q, the server says %.200q", what, column.about, rows[r][0], got, want)
				wrong++
			}
		}
	}
}
