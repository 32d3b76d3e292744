//go:build stress

package stress_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/rig"
)

const manyTypes = `SELECT i, i / 7.0::float8 AS ratio, (i / 3.0)::numeric(8,2) AS price, nullif(repeat('é', i % 4), '') AS note, i % 2 = 0 AS even,
	DATE '2020-01-01' + i AS day, i * interval '1 day' AS span, ARRAY[i, NULL] AS pair, ARRAY[i::text] AS words FROM generate_series(1, 40) i`

// mutated changes a few places, mostly to the integers that break sizes and offsets.
func mutated(random *rand.Rand, data []byte) string {
	data = slices.Clone(data)
	edges := []uint32{0, 1, 2, 8, 0x7f, 0xff, 1 << 16, 1 << 24, 1 << 30, 1<<31 - 1, 1 << 31, 1<<32 - 1}
	for range 1 + random.IntN(2) {
		switch at := random.IntN(len(data) - 8); random.IntN(5) {
		case 0:
			data[at] ^= 1 << random.IntN(8)
		case 1:
			data[at] = byte(random.Uint32())
		case 2:
			binary.PutUvarint(data[at:], uint64(edges[random.IntN(len(edges))]))
		default:
			binary.LittleEndian.PutUint32(data[at&^3:], edges[random.IntN(len(edges))])
		}
	}
	return string(data)
}

// survives runs a command that may refuse its input, but only with a message and status 1.
func survives(t *testing.T, box *rig.Sandbox, command string) (accepted bool) {
	t.Helper()
	result := box.Run(capped + command)
	if result.Status != 0 && (result.Status != 1 || !strings.Contains(result.Stderr, "error: ")) || strings.Contains(result.Stderr, "internal fault") {
		t.Fatalf("%s: %v", command, result)
	}
	return result.Status == 0
}

func TestMutatedStreams(t *testing.T) {
	box, random := rig.New(t), seeded(t)
	text, integer := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32
	foreign := batchOf(
		columnOf(t, arrow.BinaryTypes.StringView, `["short", null, "too long to lie in its view"]`),
		columnOf(t, &arrow.DictionaryType{IndexType: integer, ValueType: text}, `["a", null, "a"]`),
		columnOf(t, arrow.LargeListOf(arrow.BinaryTypes.LargeString), `[["a", "é"], null, []]`),
		columnOf(t, arrow.FixedSizeListOf(2, integer), `[[1, 2], null, [3, null]]`),
		columnOf(t, arrow.MapOf(text, integer), `[[{"key": "a", "value": 1}], null, []]`),
		columnOf(t, &arrow.FixedSizeBinaryType{ByteWidth: 3}, `["YWJj", null, "YWJj"]`),
		columnOf(t, arrow.Null, `[null, null, null]`))
	samples := [][]byte{
		[]byte(box.OK(`pgarrow -c "$1"`, manyTypes).Stdout),
		streamOf(t, foreign), streamOf(t, foreign, ipc.WithZstd()), streamOf(t, foreign, ipc.WithLZ4()),
	}
	const write, load = "arrowpq -o out.parquet < in.arrow", "arrowpg --table t < in.arrow"
	for _, sample := range samples {
		box.WriteFile("in.arrow", string(sample))
		box.OK(capped + write + "; " + load + "; arrowpg exec 'DROP TABLE t'")
	}
	count, accepted := rounds(60, 1500), 0
	for round := range count {
		box.WriteFile("in.arrow", mutated(random, samples[round%len(samples)]))
		if survives(t, box, write) {
			accepted++
			box.OK("pqrepo verify ./out.parquet")
			duck.Query(t, "SELECT max(hash(COLUMNS(*))) FROM "+duck.File(box.Path("out.parquet")))
		}
		if survives(t, box, load) {
			box.DB.Exec(t, "DROP TABLE t")
		}
	}
	t.Logf("%d streams, of which %d were still valid", count, accepted)
}

func TestMutatedFiles(t *testing.T) {
	box, random := rig.New(t), seeded(t)
	box.OK(`pgarrow -c "$1" | arrowpq -o ours.parquet`, manyTypes)
	samples := [][]byte{[]byte(box.ReadFile("ours.parquet"))}
	// DuckDB writes no checksums, so the damage reaches the decoders.
	for _, options := range []string{"COMPRESSION uncompressed", "COMPRESSION snappy", "COMPRESSION uncompressed, PARQUET_VERSION v2"} {
		_, err := duck.DB(t).Exec(fmt.Sprintf("COPY (FROM %s) TO %s (%s)", duck.File(box.Path("ours.parquet")), duck.Quote(box.Path("theirs.parquet")), options))
		must(t, err)
		samples = append(samples, []byte(box.ReadFile("theirs.parquet")))
	}
	count, accepted := rounds(40, 1500), 0
	for round := range count {
		box.WriteFile(box.Data(current), mutated(random, samples[round%len(samples)]))
		for i, reader := range fileReaders {
			if survives(t, box, reader) && i == 0 {
				accepted++
			}
		}
	}
	t.Logf("%d files, of which pqarrow could still read %d", count, accepted)
}
