package pqfooter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pqpipe/pqpipe/lib/coltype"
)

// Change says in a line how the columns after differ from those before, in
// names, types or order. It returns "" if they do not.
func Change(before, after []Column) string {
	oldTypes, newTypes := typesByName(before), typesByName(after)
	var added, dropped, retyped []string
	for _, column := range after {
		if old, known := oldTypes[column.Name]; !known {
			added = append(added, fmt.Sprintf("%q", column.Name))
		} else if old != column.Type {
			retyped = append(retyped, fmt.Sprintf("%q from %s to %s", column.Name, old, column.Type))
		}
	}
	for _, column := range before {
		if _, known := newTypes[column.Name]; !known {
			dropped = append(dropped, fmt.Sprintf("%q", column.Name))
		}
	}
	changes := slices.Concat(some("added", added), some("dropped", dropped), some("retyped", retyped))
	if changes == nil && !slices.EqualFunc(before, after, func(a, b Column) bool { return a.Name == b.Name }) {
		return "reordered"
	}
	return strings.Join(changes, "; ")
}

func typesByName(columns []Column) map[string]string {
	types := make(map[string]string, len(columns))
	for _, column := range columns {
		types[column.Name] = column.Type
	}
	return types
}

func some(verb string, items []string) []string {
	const shown = 8
	switch {
	case len(items) == 0:
		return nil
	case len(items) > shown:
		return []string{fmt.Sprintf("%s %s and %d more", verb, strings.Join(items[:shown], ", "), len(items)-shown)}
	}
	return []string{verb + " " + strings.Join(items, ", ")}
}

var exportedTypes = map[coltype.Kind]string{
	coltype.Bool: "bool", coltype.Int16: "int16", coltype.Int32: "int32", coltype.Int64: "int64",
	coltype.Float32: "float32", coltype.Float64: "float64", coltype.Bytes: "binary", coltype.Date: "date",
	coltype.Time: "time[us]", coltype.Timestamp: "timestamp[us]", coltype.TimestampTZ: "timestamp[us, UTC]",
	coltype.Interval: "struct<months int32, days int32, microseconds int64>",
}

// TypeOf returns the Column.Type that an export gives a column of type t.
func TypeOf(t coltype.Type) string {
	if t.Array {
		return "list<" + TypeOf(t.Element()) + ">"
	}
	if precision, scale, ok := t.Decimal(); ok {
		return fmt.Sprintf("decimal(%d,%d)", precision, scale)
	}
	if name, ok := exportedTypes[t.Kind]; ok {
		return name
	}
	return "string"
}
