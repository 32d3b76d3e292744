package pqfooter

import (
	"errors"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

var required, optional, repeated = parquet.Repetitions.Required, parquet.Repetitions.Optional, parquet.Repetitions.Repeated

func group(name string, repetition parquet.Repetition, as schema.ConvertedType, fields ...schema.Node) schema.Node {
	return schema.MustGroup(schema.NewGroupNodeConverted(name, repetition, fields, as, -1))
}

func columnsOf(t *testing.T, node schema.Node) ([]Column, error) {
	t.Helper()
	root := group("root", required, schema.ConvertedTypes.None, node).(*schema.GroupNode)
	meta, err := metadata.NewFileMetadataBuilder(schema.NewSchema(root), parquet.NewWriterProperties(), nil).Finish()
	if err != nil {
		t.Fatal(err)
	}
	encoded, _ := meta.Serialize(t.Context())
	footer, err := read(around(encoded))
	if err != nil {
		t.Fatal(err)
	}
	return footer.Columns()
}

func TestListsAndMapsOfOlderWriters(t *testing.T) {
	as := schema.ConvertedTypes
	x := func(repetition parquet.Repetition) schema.Node { return schema.NewInt32Node("x", repetition, -1) }
	y := func() schema.Node { return schema.NewBooleanNode("y", optional, -1) }
	list := func(entry schema.Node) schema.Node { return group("v", optional, as.List, entry) }
	for _, test := range []struct {
		node schema.Node
		want string
	}{
		{x(repeated), "list<int32>"},
		{list(x(repeated)), "list<int32>"},
		{list(group("e", repeated, as.None, x(optional))), "list<int32>"},
		{list(group("e", repeated, as.None, x(required), y())), "list<struct<x int32, y bool>>"},
		{list(group("array", repeated, as.List, x(repeated))), "list<list<int32>>"},
		{list(group("e", repeated, as.None, x(repeated))), "list<struct<x list<int32>>>"},
		{list(group("array", repeated, as.None, x(required))), "list<struct<x int32>>"},
		{list(group("v_tuple", repeated, as.None, x(required))), "list<struct<x int32>>"},
		{list(x(optional)), "struct<x int32>"},
		{group("v", optional, as.Map, group("map", repeated, as.MapKeyValue, x(required), y())), "map<int32, bool>"},
		{group("v", optional, as.MapKeyValue, group("map", repeated, as.None, x(required), y())), "map<int32, bool>"},
		{group("v", optional, as.Map, group("key_value", repeated, as.None, x(required))), "list<int32>"},
	} {
		if columns, err := columnsOf(t, test.node); err != nil || columns[0].Type != test.want {
			t.Errorf("got %v (%v), want %s", columns, err, test.want)
		}
	}
}

func TestAGroupWithoutFieldsIsNoBoolean(t *testing.T) {
	if columns, err := columnsOf(t, group("v", optional, schema.ConvertedTypes.None)); !errors.Is(err, ErrUnsupported) {
		t.Errorf("got %v (%v)", columns, err)
	}
}
