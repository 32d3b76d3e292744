package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pqpipe/pqpipe/lib/coltype"
	"github.com/pqpipe/pqpipe/lib/coltype/arrowtype"
	"github.com/pqpipe/pqpipe/lib/encode"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/recipe"
)

// chooseType settles between the stream's type for a column and the old table's.
func (l *load) chooseType(ctx context.Context, finder *typeFinder, field arrow.Field, c column, asked string) (pgType, error) {
	chosen, stated, err := l.streamType(ctx, finder, field, c, asked)
	if err != nil {
		return chosen, err
	}
	old := c.old
	keepable := old != nil && asked == "" && related(field, old.Type) && encode.Check(field, old.Target) == nil
	switch {
	case old == nil:
	case chosen.sameBase(old.pgType):
		chosen.sql, chosen.ElementOID = old.sql, old.ElementOID // a domain stays
	case l.options.Append && asked == "":
		chosen = old.pgType
	case l.options.Append:
		return chosen, fmt.Errorf("--type asks for %s, and --append cannot change it from %s", chosen.sql, old.sql)
	case keepable && !stated && (old.user != "" || !l.old.typesAreOurs()),
		keepable && l.old.inPlace != "",
		keepable && old.view != "" && isString(old.Type) && isString(chosen.Type):
		if l.designed = true; stated {
			l.notes = append(l.notes, fmt.Sprintf("column %q stays %s, although its source is %s", c.name, old.sql, chosen.sql))
		}
		chosen = old.pgType
	case old.view != "":
		return chosen, fault.Hint(fmt.Errorf("its type would change from %s to %s, and %s uses it", old.sql, chosen.sql, old.view),
			"drop that first, or keep the type with --type %s", typeOption(c.name, old.sql))
	case l.old.inPlace != "":
		return chosen, fault.Hint(fmt.Errorf("its type would change from %s to %s, and the table cannot be rebuilt, since %s", old.sql, chosen.sql, l.old.inPlace),
			"alter the column first, or keep the type with --type %s", typeOption(c.name, old.sql))
	}
	if err := encode.Check(field, chosen.Target); err != nil {
		return chosen, fault.Hint(fmt.Errorf("it is %s: %w", chosen.sql, err), "cast it on export with pgplan --type, or give the column another type")
	}
	return chosen, nil
}

func typeOption(column, sql string) string {
	return "'" + recipe.Pair{Column: column, Value: sql}.String() + "'"
}

// streamType returns the type that was asked for, or else recorded, or else suits
// the field. It is stated in the first two cases.
func (l *load) streamType(ctx context.Context, finder *typeFinder, field arrow.Field, c column, asked string) (_ pgType, stated bool, _ error) {
	if asked != "" {
		t, err := finder.find(ctx, asked)
		if t == nil {
			return pgType{}, true, cmp.Or(err, fmt.Errorf("--type: the server has no type %q", asked))
		}
		rounding := *t
		rounding.Round = true
		return rounding, true, err
	}
	recorded := recordedType(field)
	t, err := finder.find(ctx, recorded)
	if err != nil {
		return pgType{}, false, err
	}
	// A tool that converts a column may keep its metadata.
	if t != nil && related(field, t.Type) && encode.Check(field, t.Target) == nil {
		return *t, true, nil
	}
	suited := arrowtype.From(field).String()
	if t == nil && recorded != "" && c.old == nil {
		l.notes = append(l.notes, fmt.Sprintf("column %q is %s, since the server has no type %.200q", c.name, suited, recorded))
	}
	if t, err = finder.find(ctx, suited); t == nil {
		return pgType{}, false, cmp.Or(err, fmt.Errorf("PostgreSQL has no counterpart of Arrow's %s", field.Type))
	}
	return *t, false, err
}

func isString(t coltype.Type) bool { return t.Kind == coltype.Text || t.Kind == coltype.Char }

// relatives lists, for the kind of an Arrow field, the other kinds that hold the same sort of thing.
var relatives = map[coltype.Kind][]coltype.Kind{
	coltype.Text:        {coltype.Char, coltype.UUID, coltype.JSON, coltype.JSONB, coltype.Numeric, coltype.Bytes, coltype.Other},
	coltype.Bytes:       {coltype.Text, coltype.Char, coltype.UUID},
	coltype.UUID:        {coltype.Text},
	coltype.JSON:        {coltype.JSONB, coltype.Text},
	coltype.JSONB:       {coltype.JSON},
	coltype.Date:        {coltype.Timestamp, coltype.TimestampTZ},
	coltype.Timestamp:   {coltype.TimestampTZ, coltype.Date},
	coltype.TimestampTZ: {coltype.Timestamp, coltype.Date},
}

// related reports whether a column of type t would give a field's values their own meaning.
func related(field arrow.Field, t coltype.Type) bool {
	switch own := arrowtype.From(field); {
	case field.Type.ID() == arrow.NULL:
		return true
	case own.Array && !t.Array:
		return t.Kind == coltype.JSON || t.Kind == coltype.JSONB
	case t.Array && !own.Array:
		return own.Kind == coltype.Text || own.Kind == coltype.JSONB && t.Kind == coltype.JSONB
	default:
		return own.Kind == t.Kind || own.Kind.IsNumber() && t.Kind.IsNumber() || slices.Contains(relatives[own.Kind], t.Kind)
	}
}
