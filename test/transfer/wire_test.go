package transfer

import (
	"fmt"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/relay"
	"github.com/pqpipe/pqpipe/test/rig"
)

// through returns what an export sends over a link, in bytes, beside export's results.
func through(t *testing.T, box *rig.Sandbox, options relay.Options, query, flags string) (bytes int64, pages, said string) {
	t.Helper()
	link, err := relay.Start(box.DB.Server.Port, options)
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	pages, said = export(t, box, query, fmt.Sprint(flags, " --jobs 1 --port ", link.Port))
	return link.ToClient.Load(), pages, said
}

func TestAutoChoosesTextOnASlowLinkToLocalhost(t *testing.T) {
	t.Parallel()
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TABLE prices AS SELECT g AS id, date '2000-01-01' + g % 900 AS day,
		(g % 700 / 4.0)::numeric(11,5) AS a, (g % 90)::numeric(11,5) AS b, (g % 3000 / 100.0)::numeric(11,5) AS c,
		NULL::numeric(18,4) AS d FROM generate_series(1, 80000) g;
		CREATE TABLE blobs AS SELECT sha512(int4send(g)) || sha512(int4send(-g)) AS blob FROM generate_series(1, 40000) g; ANALYZE`)
	slow := relay.Options{BytesPerSecond: 8e6}

	binaryBytes, want, _ := through(t, box, relay.Options{}, "SELECT * FROM prices", "--wire binary")
	autoBytes, got, said := through(t, box, slow, "SELECT * FROM prices", "")
	if check.Contains(t, said, "trimmed text wire"); got != want {
		t.Error("the text wire gives another file")
	}
	if autoBytes > binaryBytes*6/10 {
		t.Errorf("auto took %d bytes, and binary %d", autoBytes, binaryBytes)
	}

	_, _, said = through(t, box, slow, "SELECT * FROM blobs", "")
	check.Contains(t, said, "binary wire (the link carries")
	_, _, said = through(t, box, slow, "SELECT * FROM prices LIMIT 10", "")
	check.Contains(t, said, "binary wire (the link was not measured)")
}
