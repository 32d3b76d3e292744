package arrowschema

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestRoundTripKeepsMetadata(t *testing.T) {
	facts := arrow.MetadataFrom(map[string]string{"last_modified": "Updated 2026-01-07"})
	label := arrow.MetadataFrom(map[string]string{"pqpipe.label": "Prix é"})
	want := arrow.NewSchema([]arrow.Field{{Name: "a.b", Type: arrow.ListOf(arrow.BinaryTypes.String), Metadata: label}}, &facts)
	for _, value := range []string{Encode(want), strings.TrimRight(Encode(want), "=")} {
		got, err := Decode(value)
		if err != nil {
			t.Fatal(err)
		}
		if !got.Equal(want) || !got.Metadata().Equal(facts) || !got.Field(0).Metadata.Equal(label) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestDecodeRefusesDamage(t *testing.T) {
	whole := Encode(arrow.NewSchema([]arrow.Field{{Name: "a", Type: arrow.Null}}, nil))
	for _, value := range []string{"", "not base64!", "AAAA", whole[:40]} {
		if _, err := Decode(value); err == nil {
			t.Errorf("Decode(%q) succeeded", value)
		}
	}
}
