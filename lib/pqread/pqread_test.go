package pqread

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pqpipe/pqpipe/lib/pqfooter"
)

// pyarrow wrote these with an encoding of its own for each column. They have neither
// compression nor checksums, so that damage reaches the decoders.
var samples = []string{"testdata/pages-v1.parquet", "testdata/pages-v2.parquet"}

func load(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func each(data []byte, consume func(arrow.RecordBatch) error) error {
	footer, err := pqfooter.Read(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	reader, err := New(bytes.NewReader(data), footer)
	if err != nil {
		return err
	}
	return reader.Each(consume)
}

func TestEveryEncoding(t *testing.T) {
	const want = `[{"d":"1.25","l":[true,null],"m":[{"key":"k","value":1.5}],"n":1,"s":"ab","t":"2020-01-31T00:00:00"},` +
		`{"d":null,"l":[],"m":null,"n":null,"s":"ab","t":null},{"d":"-1.26","l":null,"m":[],"n":300,"s":null,"t":null}]`
	for _, path := range samples {
		var got []byte
		err := each(load(t, path), func(batch arrow.RecordBatch) (err error) {
			got, err = json.Marshal(batch)
			return err
		})
		if err != nil || string(got) != want {
			t.Errorf("%s: got %s (%v)", path, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range samples {
		f.Add(load(f, path))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = each(data, func(batch arrow.RecordBatch) error {
			for i, column := range batch.Columns() {
				if int64(column.Len()) != batch.NumRows() {
					t.Errorf("column %d has %d of %d rows", i, column.Len(), batch.NumRows())
				}
				if err := array.Validate(column); err != nil {
					t.Errorf("column %d: %v", i, err)
				}
			}
			return nil
		})
	})
}
