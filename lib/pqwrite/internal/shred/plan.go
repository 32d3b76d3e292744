package shred

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

const noFieldID = -1

// planner walks an Arrow schema and numbers the Parquet columns as it meets them.
type planner struct{ columns int }

// place is where a field stands: the names above it and the levels that they use.
type place struct {
	path     []string
	def, rep int32
}

func (at place) errorf(format string, args ...any) error {
	return fmt.Errorf("column %s: %w", strings.Join(at.path, "."), fmt.Errorf(format, args...))
}

// planned is one field in its three forms.
type planned struct {
	field  arrow.Field // as readers see it
	stored schema.Node
	node   *node
}

type members struct {
	fields []arrow.Field
	stored schema.FieldList
	nodes  []*node
}

func (m *members) add(p planned) {
	m.fields, m.stored, m.nodes = append(m.fields, p.field), append(m.stored, p.stored), append(m.nodes, p.node)
}

func (p *planner) members(fields []arrow.Field, at place) (members, error) {
	var all members
	seen := make(map[string]bool, len(fields))
	for _, field := range fields {
		if seen[field.Name] {
			return all, at.below(field).errorf("the name is used more than once")
		}
		seen[field.Name] = true
		member, err := p.field(field, at)
		if err != nil {
			return all, err
		}
		all.add(member)
	}
	return all, nil
}

func (at place) below(field arrow.Field) place {
	at.path = append(at.path[:len(at.path):len(at.path)], strconv.Quote(field.Name))
	if field.Nullable {
		at.def++
	}
	return at
}

func (p *planner) field(field arrow.Field, above place) (planned, error) {
	field = withoutExtension(field)
	source := field.Type
	field.Nullable = field.Nullable || source.ID() == arrow.NULL
	at := above.below(field)
	n := &node{nullable: field.Nullable, nested: len(at.path) > 1, def: at.def, rep: at.rep, first: p.columns}
	out := planned{field: field, node: n}

	var err error
	switch t := source.(type) {
	case *arrow.DictionaryType:
		out, err = p.lookup(out, t.ValueType, above)
	case *arrow.RunEndEncodedType:
		out, err = p.lookup(out, t.Encoded(), above)
	case *arrow.StructType:
		err = p.record(&out, t, at)
	case *arrow.MapType:
		err = p.mapping(&out, t, at)
	case arrow.ListLikeType:
		err = p.list(&out, t, at)
	default:
		if parts := intervalParts(t); parts != nil {
			err = p.interval(&out, parts, at)
		} else if l, leafErr := leafFor(field); leafErr != nil {
			err = at.errorf("%w", leafErr)
		} else {
			err = p.leaf(&out, l)
		}
	}
	if err != nil {
		return planned{}, err
	}
	n.last = p.columns
	if !sameLayout(source, out.field.Type) {
		out.field.Metadata = withoutExtensionKeys(out.field.Metadata)
	}
	return out, nil
}

func (p *planner) leaf(out *planned, l *leaf) (err error) {
	p.columns++
	out.node.leaf, out.field.Type = l, l.readAs
	out.stored, err = schema.NewPrimitiveNodeLogical(out.field.Name, repetition(out.field), l.logical, l.physical, l.width, noFieldID)
	return err
}

// lookup plans a dictionary or a run-end encoded array as the values that it stands for.
func (p *planner) lookup(out planned, valueType arrow.DataType, above place) (planned, error) {
	out.field.Type = valueType
	values, err := p.field(out.field, above)
	if err != nil {
		return out, err
	}
	n := out.node
	n.container = &lookup{values: values.node}
	n.nullable, n.nested, n.def = values.node.nullable, values.node.nested, values.node.def
	values.node = n
	return values, nil
}

func (p *planner) record(out *planned, t *arrow.StructType, at place) error {
	if t.NumFields() == 0 {
		return at.errorf("Parquet cannot hold a struct without fields")
	}
	parts, err := p.members(t.Fields(), at)
	if err != nil {
		return err
	}
	return out.group(arrow.StructOf(parts.fields...), &record{parts: parts.nodes}, nil, parts.stored...)
}

func (p *planner) interval(out *planned, leaves []*leaf, at place) error {
	var parts members
	for i, name := range []string{"months", "days", "microseconds"} {
		part := planned{
			field: arrow.Field{Name: name, Nullable: true},
			node:  &node{nullable: true, nested: true, def: at.def + 1, rep: at.rep, first: p.columns, last: p.columns + 1},
		}
		if err := p.leaf(&part, leaves[i]); err != nil {
			return err
		}
		parts.add(part)
	}
	return out.group(arrow.StructOf(parts.fields...), &record{parts: parts.nodes, interval: true}, nil, parts.stored...)
}

func (p *planner) list(out *planned, t arrow.ListLikeType, at place) error {
	field := t.ElemField()
	field.Name = "element"
	element, err := p.field(field, at.repeated())
	if err != nil {
		return err
	}
	repeated, err := schema.NewGroupNode("list", parquet.Repetitions.Repeated, schema.FieldList{element.stored}, noFieldID)
	if err != nil {
		return err
	}
	return out.group(arrow.ListOfField(element.field), &list{owner: out.node, element: element.node}, schema.ListLogicalType{}, repeated)
}

func (p *planner) mapping(out *planned, t *arrow.MapType, at place) error {
	key, value := t.KeyField(), t.ItemField()
	key.Name, key.Nullable, value.Name = "key", false, "value"
	at = at.repeated()
	entry := &node{nested: true, def: at.def, rep: at.rep, first: p.columns}
	parts, err := p.members([]arrow.Field{key, value}, at)
	if err != nil {
		return err
	}
	if parts.fields[0].Nullable {
		return at.errorf("Parquet cannot hold a map whose keys have the null type")
	}
	entry.last, entry.container = p.columns, &record{parts: parts.nodes}
	repeated, err := schema.NewGroupNode("key_value", parquet.Repetitions.Repeated, parts.stored, noFieldID)
	if err != nil {
		return err
	}
	return out.group(arrow.MapOfFields(parts.fields[0], parts.fields[1]), &list{owner: out.node, element: entry}, schema.MapLogicalType{}, repeated)
}

func (at place) repeated() place {
	at.def++
	at.rep++
	return at
}

// group completes a field that has children.
func (out *planned) group(readAs arrow.DataType, c container, logical schema.LogicalType, children ...schema.Node) (err error) {
	out.field.Type, out.node.container, out.node.nested = readAs, c, true
	out.stored, err = schema.NewGroupNodeLogical(out.field.Name, repetition(out.field), children, logical, noFieldID)
	return err
}

func repetition(field arrow.Field) parquet.Repetition {
	if field.Nullable {
		return parquet.Repetitions.Optional
	}
	return parquet.Repetitions.Required
}
