//go:build engines

package engines

import (
	"fmt"
	"strings"
	"testing"
)

// limits are the table in docs/cluster.md: each value that an engine cannot take
// as it is, and the way out. An expected error need only be part of the message.
// sparkSQL, if given, is how Spark reads FILE, whose columns are n and v.
var limits = []struct{ value, flags, sparkSQL, spark, r string }{
	{"time '09:30:00.25'", "", "", "error: UNSUPPORTED_TIME_TYPE", "09:30:00.250000"},
	{"time '09:30:00.25'", "", "SELECT n FROM parquet.FILE", "error: UNSUPPORTED_TIME_TYPE", "09:30:00.250000"},
	{"time '09:30:00.25'", "", "CREATE TEMP VIEW t (n int) USING parquet OPTIONS (path 'PATH'); SELECT n, 'skipped' FROM t", "skipped", "09:30:00.250000"},
	{"time '09:30:00.25'", "", "SET spark.sql.timeType.enabled=true; SELECT * FROM parquet.FILE", "09:30:00.250000", "09:30:00.250000"},
	{"time '09:30:00.25'", "--type v=text", "", "09:30:00.25", "09:30:00.25"},

	{"date 'infinity'", "", asText, "+5881580-07-11", "5881580-07-11"},
	{"date '-infinity'", "", asText, "-5877641-06-24", "-5877641-06-24"},
	{"timestamptz 'infinity'", "", asText, "+294247-01-10 04:00:54.775807", "294247-01-10 04:00:54.775391"},
	{"timestamptz '-infinity'", "", asText, "-290308-12-21 19:59:05.224193", "-290308-12-21 19:59:05.224609"},
	{"date 'infinity'", "", "", "error: greater than maximum", "5881580-07-11"},
	{"timestamptz 'infinity'", "", "", "error: year", "294247-01-10 04:00:54.775391"},
	{"date 'infinity'", "--type v=text", "", "infinity", "infinity"},
	{"timestamptz '-infinity'", "--type v=text", "", "-infinity", "-infinity"},

	{"timestamp '2024-03-10 02:30'", "--tz none", "", "2024-03-10T02:30:00", "2024-03-10 02:30:00.000000"},
	{"timestamptz '9999-12-30 00:00:00.000001'", "", "", "9999-12-30T00:00:00.000001", "9999-12-30 00:00:00.000000"},
	{"(-2147483648)::int4", "", "", "-2147483648", ""},
	{"(-2147483648)::int4", "--type v=float64", "", "-2147483648.0", "-2147483648"},
	{"(-9223372036854775808)::int8", "", "", "-9223372036854775808", ""},
	{"12345678901234.5678::numeric(18,4)", "", "", "12345678901234.5678", "12345678901234.568"},
	{"12345678901234.5678::numeric(18,4)", "--numeric text", "", "12345678901234.5678", "12345678901234.5678"},

	{"2", "--compression snappy", "", "2", "2"},
	{"2", "--compression gzip", "", "2", "2"},
	{"2", "--compression lz4", "", "2", "2"},
	{"2", "--compression none", "", "2", "2"},
	{"2", "--compression brotli", "", "error: BrotliCodec", "2"},
}

const asText = "SELECT n, string(v) FROM parquet.FILE"

func TestLimits(t *testing.T) {
	box := newBox(t)
	inputs := map[string][]string{}
	for i, limit := range limits {
		path := box.Path(fmt.Sprint(i, ".parquet"))
		box.OK(`sql-to-pq -c "SELECT 1 AS n, $1 AS v" -o "$2" `+limit.flags, limit.value, path)
		inputs["r"] = append(inputs["r"], path)
		if limit.sparkSQL != "" {
			path = box.WriteFile(path+".sql", strings.NewReplacer("FILE", "`"+path+"`", "PATH", path).Replace(limit.sparkSQL))
		}
		inputs["spark"] = append(inputs["spark"], path)
	}
	for engine, command := range engines {
		box.OK(command, inputs[engine]...)
		for i, limit := range limits {
			got := strings.Trim(strings.TrimPrefix(box.ReadFile(inputs[engine][i]+"."+engine), `"1",`), "\"\n")
			want := map[string]string{"spark": limit.spark, "r": limit.r}[engine]
			message, wantError := strings.CutPrefix(want, "error: ")
			if got != want && (!wantError || !strings.Contains(got, message)) {
				t.Errorf("%s reads %s %s %s as %.600q, want %q", engine, limit.value, limit.flags, limit.sparkSQL, got, want)
			}
		}
	}
}
