package pqread

import (
	"bytes"
	"errors"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pqpipe/pqpipe/lib/pqfooter"
)

func TestShapesKeepTheirSystem(t *testing.T) {
	for logical, want := range map[schema.LogicalType]string{
		schema.GeometryLogicalType{}:                            `{"crs":"OGC:CRS84","crs_type":"authority_code"}`,
		schema.GeometryLogicalType{Crs: "srid:3857"}:            `{"crs":"3857","crs_type":"srid"}`,
		schema.GeometryLogicalType{Crs: "projjson:system"}:      `{"crs":{"name":"in the footer"},"crs_type":"projjson"}`,
		schema.GeometryLogicalType{Crs: "projjson:missing"}:     `{"crs":"projjson:missing"}`,
		schema.GeometryLogicalType{Crs: `{"name": "in place"}`}: `{"crs":{"name":"in place"},"crs_type":"projjson"}`,
		schema.GeographyLogicalType{Crs: "EPSG:4269"}:           `{"crs":"EPSG:4269","crs_type":"authority_code","edges":"spherical"}`,
	} {
		column := schema.MustPrimitive(schema.NewPrimitiveNodeLogical("g", parquet.Repetitions.Optional, logical, parquet.Types.ByteArray, -1, -1))
		var out bytes.Buffer
		writer := file.NewParquetWriter(&out, schema.MustGroup(schema.NewGroupNode("root", parquet.Repetitions.Required, schema.FieldList{column}, -1)))
		written := errors.Join(writer.AppendKeyValueMetadata("system", `{"name": "in the footer"}`), writer.Close())
		source := bytes.NewReader(out.Bytes())
		footer, err := pqfooter.Read(source, source.Size())
		if written != nil || err != nil {
			t.Fatal(written, err)
		}
		reader, err := New(source, footer)
		if err != nil {
			t.Fatal(err)
		}
		if got := reader.Schema().Field(0).Metadata; !got.Equal(extension(ExtensionWKB, want)) {
			t.Errorf("%s: got %s", logical, got)
		}
	}
}
