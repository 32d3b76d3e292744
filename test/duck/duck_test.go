package duck_test

import (
	"path/filepath"
	"reflect"
	"testing"

	"github.com/pqpipe/pqpipe/test/duck"
)

func TestReadsAFileAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "o'neil.parquet")
	_, err := duck.DB(t).Exec(`COPY (SELECT 1.50::DECIMAL(4,2) AS d, NULL::INT AS n, '' AS s, [1, NULL] AS l,
		TIMESTAMPTZ '2021-07-01 16:00:00-04' AS ts) TO ` + duck.Quote(path) + ` (KV_METADATA {last_modified: 'é'})`)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ got, want any }{
		{duck.Rows(t, path), [][]string{{"1.50", duck.Null, "", "[1, NULL]", "2021-07-01 20:00:00+00"}}},
		{duck.Columns(t, path), []string{"d DECIMAL(4,2)", "n INTEGER", "s VARCHAR", "l INTEGER[]", "ts TIMESTAMP WITH TIME ZONE"}},
		{duck.Metadata(t, path), map[string]string{"last_modified": "é"}},
		{duck.Value(t, "SELECT count(*) FROM "+duck.File(path)), "1"},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
