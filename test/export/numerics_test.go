package export_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
)

func TestTheDecimalOfANumeric(t *testing.T) {
	box := sandbox(t, "")
	nines := func(count int) string { return strings.Repeat("9", count) }
	for _, c := range []struct{ pgType, values, want, note string }{
		{"numeric", "9.5,10,100,NULL,-0.000000001", "DECIMAL(38,9)", ""},
		{"numeric", "NULL", "DECIMAL(38,9)", ""},
		{"numeric", "", "DECIMAL(38,9)", ""},
		{"numeric", "0.125" + strings.Repeat("0", 60), "DECIMAL(38,9)", ""},
		{"numeric", "3000000000000.25,-1", "DECIMAL(38,6)", ""},
		{"numeric", "9223372036854775807", "DECIMAL(38,0)", ""},
		{"numeric", "0.000000000001,1234", "DECIMAL(38,12)", ""},
		{"numeric", "0.33333333333333333333,7", "DECIMAL(38,24)", ""},
		{"numeric", nines(38) + ",-" + nines(38), "DECIMAL(38,0)", ""},
		{"numeric", "0." + nines(38) + ",-1e-38", "DECIMAL(38,38)", ""},
		{"numeric", nines(20) + ",1e-18", "DECIMAL(38,18)", ""},
		{"numeric(50,2)", "1.5,-1e30", "DECIMAL(38,2)", ""},
		{"numeric(100,60)", "1.5", "DECIMAL(38,9)", ""},
		{"numeric[]", `"{9.5,NULL,-10}","{}",NULL`, "DECIMAL(38,9)[]", ""},
		{"numeric(50,2)[]", `"{9.5}"`, "DECIMAL(38,2)[]", ""},
		{"numeric", "1.50,NaN", "VARCHAR", `v holds "NaN"`},
		{"numeric", "1e38", "VARCHAR", "v needs 39 digits before the point and 0 after it"},
		{"numeric", nines(20) + ",1e-19", "VARCHAR", "v needs 20 digits before the point and 19 after it"},
		{"numeric[]", `"{1,NaN}"`, "VARCHAR[]", "--type 'v=numeric(38,18)[]' --bad-values null"},
	} {
		about := c.pgType + " " + c.values
		box.DB.Exec(t, fmt.Sprintf("DROP TABLE IF EXISTS t, back; CREATE TABLE t AS SELECT n, v::%s FROM unnest(%s::text[]) WITH ORDINALITY u (v, n)",
			c.pgType, literal("{"+c.values+"}")))
		said := box.OK(pipe("public.t", "binary") + "; pqarrow ./out.parquet | arrowpg --table public.back").Stderr
		same(t, about, duck.Columns(t, box.Path("out.parquet"))[1], "v "+c.want)
		same(t, about+": has a note", strings.Contains(said, "--numeric float64"), c.note != "")
		check.Contains(t, said, c.note)
		same(t, about+": rows that came back changed",
			box.DB.Value(t, "SELECT count(*) FROM t FULL JOIN back USING (n) WHERE t.v IS DISTINCT FROM back.v OR t.n IS NULL OR back.n IS NULL"), 0)
		same(t, about+": the type that came back",
			box.DB.Value(t, "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'back'::regclass AND attname = 'v'"), c.pgType)
	}
}

func TestReadersComputeOnNumerics(t *testing.T) {
	box := sandbox(t, `CREATE DOMAIN amount AS numeric;
		CREATE TABLE t AS SELECT v::amount AS prc, v * 1e8 AS vol FROM unnest('{9.5,10,100}'::numeric[]) v`)
	for _, command := range []string{
		pipe("public.t", "text"), "pgarrow -c 'TABLE t' | arrowpq -o - >out.parquet", "pgarrow -c 'TABLE t' | arrowpq -o /dev/stdout | cat >out.parquet",
		`cp "$(db-to-pq public.t)" out.parquet`,
	} {
		box.OK("rm -f out.parquet; " + command)
		same(t, command, read(t, box.Path("out.parquet"), "max(prc)::double, sum(prc)::double, max(prc * vol)::bigint"), "100.0,119.5,1000000000000")
	}
	same(t, "files", written(box), "[public/t.parquet]")
	same(t, "temporary files", box.OK(`find . "$TMPDIR" -name '.pqpipe-*'`).Stdout, "")
}

func TestNumericsStayTextOnRequest(t *testing.T) {
	box := sandbox(t, `CREATE TABLE t AS SELECT 1.50 AS a, 2.50 AS "B b", '3.50'::text AS c`)
	for command, want := range map[string]string{
		"pgplan public.t --numeric text | pgarrow":                  "1.50,2.50,3.50",
		"pgplan public.t | pgarrow --numeric text":                  "1.50,2.50,3.50",
		"pgarrow -c 'TABLE t' --numeric text":                       "1.50,2.50,3.50",
		"echo 'TABLE t' | pgarrow --numeric TEXT":                   "1.50,2.50,3.50",
		"pgplan public.t --type a=text --type c=numeric | pgarrow":  "1.50,2.500000000,3.50",
		"pgplan public.t --rename a=z --type z=numeric | pgarrow":   "1.50,2.500000000,3.50",
		`pgplan public.t --type '"B b"=numeric' --drop c | pgarrow`: "1.500000000,2.50",
	} {
		said := box.OK(command + " | arrowpq -o out.parquet; pqarrow ./out.parquet | arrowpq -o again.parquet").Stderr
		same(t, command, read(t, box.Path("out.parquet"), "*"), want)
		same(t, command+", written again", read(t, box.Path("again.parquet"), "*"), want)
		same(t, command+": has a note", strings.Contains(said, "--numeric float64"), false)
	}
}

// The last row decides both types, long after the first row groups are complete.
func TestNumericsAmongManyRowGroups(t *testing.T) {
	box := sandbox(t, `CREATE VIEW v AS SELECT
		CASE WHEN n = 150000 THEN 1e-20 WHEN n % 7 > 0 THEN n * 0.25 END AS first, n, ARRAY[n * 0.5, NULL] AS list, md5(n::text) AS hash,
		CASE WHEN n = 150000 THEN 'NaN' ELSE n * 0.10 END AS spoilt, n % 3 = 0 AS flag, make_interval(days => n) AS span, -n::numeric AS last
		FROM generate_series(1, 150000) n`)
	box.OK(pipe("public.v", "binary") + " --row-group-size 70000; pqrepo verify ./out.parquet; pqarrow ./out.parquet | arrowpg --table public.back")
	same(t, "types", read(t, box.Path("out.parquet"), "DISTINCT typeof(first), typeof(list), typeof(spoilt), typeof(last)"),
		"DECIMAL(38,24),DECIMAL(38,9)[],VARCHAR,DECIMAL(38,9)")
	same(t, "rows that differ", box.DB.Value(t, "SELECT count(*) FROM ((TABLE v EXCEPT ALL TABLE back) UNION ALL (TABLE back EXCEPT ALL TABLE v)) d"), 0)
	same(t, "statistics", flat(duck.Query(t, "SELECT row_group_num_rows, stats_max_value::double FROM parquet_metadata(?) WHERE path_in_schema = 'last' ORDER BY row_group_id",
		box.Path("out.parquet"))), "70000,-1.0; 70000,-70001.0; 10000,-140001.0")
}

func TestNumericsNeedATemporaryFolderOnlyForAPipe(t *testing.T) {
	box := sandbox(t, "")
	box.OK("export TMPDIR=missing; pgarrow -c 'SELECT 1.5' | arrowpq -o out.parquet; pgarrow -c 'SELECT 1' | arrowpq -o - >plain.parquet")
	box.Fails(1, "pgarrow -c 'SELECT 1.5' | TMPDIR=missing arrowpq -o - >out.parquet", "temporary file in missing", "TMPDIR")
}
