package load

import (
	"fmt"
	"testing"

	"github.com/pqpipe/pqpipe/test/rig"
)

// A value is stored exactly in a column of another type, or refused. An empty want is a refusal.
var fits = []struct{ value, column, want string }{
	{"2::bigint", "numeric(10,2)", "2.00"},
	{"2::bigint", "smallint", "2"},
	{"40000", "smallint", ""},
	{"7", "float8", "7"},
	{"9007199254740993", "float8", ""},
	{"16777217", "real", ""},
	{"1", "boolean", "t"},
	{"2", "boolean", ""},
	{"14593::float8", "integer", "14593"},
	{"14593.5::float8", "integer", ""},
	{"'NaN'::float8", "bigint", ""},
	{"0.1::float8", "numeric", "0.1"},
	{"0.125::float8", "numeric(5,2)", ""},
	{"0.1::float8", "real", ""},
	{"0.5::float8", "real", "0.5"},
	{"1.500::numeric(9,3)", "numeric(5,1)", "1.5"},
	{"1.55::numeric(9,3)", "numeric(5,1)", ""},
	{"1000::numeric(9,3)", "numeric(3,1)", ""},
	{"12.00::numeric(30,2)", "integer", "12"},
	{"12.01::numeric(9,2)", "integer", ""},
	{"0.1::numeric(9,2)", "float8", "0.1"},
	{"0.12345678901234567891::numeric(30,20)", "float8", ""},
	{"1.005::numeric(9,3)", "money", ""},
	{"1.5::numeric(9,3)", "money", "$1.50"},
	{"-1.50::numeric(9,2)", "text", "-1.50"},
	{"'12'::text", "integer", "12"},
	{"'twelve'::text", "numeric", ""},
	{"'abc  '::text", "varchar(3)", ""},
	{"'ééé'::text", "varchar(3)", "ééé"},
	{"repeat('n', 64)", "name", ""},
	{"'ab'::text", `"char"`, ""},
	{"'01:02:03.45+02'::text", "timetz(1)", ""},
	{"'2020-01-31'::text", "date", "2020-01-31"},
	{"'2020-01-31 10:00'::text", "date", ""},
	{"'nonsense'::text", "uuid", ""},
	{"'nonsense'::text", "inet", ""},
	{"'{'::text", "jsonb", ""},
	{"'{{1,2},{3,4}}'::text", "int[]", "{{1,2},{3,4}}"},
	{"'{1.55}'::text", "numeric(5,1)[]", ""},
	{"'{1.50}'::text", "numeric(5,1)[]", "{1.5}"},
	{"'{' || repeat('n', 64) || '}'", "name[]", ""},
	{`'{ a b , "c\"\\,}", nUll ,"NULL",\NULL,d\ ,""}'::text`, "name[]", `{"a b","c\"\\,}",NULL,"NULL","NULL","d ",""}`},
	{`'{"a""b"}'::text`, "name[]", ""},
	{`'{a"b"}'::text`, "name[]", ""},
	{`'{"a}'::text`, "name[]", ""},
	{"'{ab}'::text", `"char"[]`, ""},
	{"'{a,b}'::text", `"char"[]`, "{a,b}"},
	{`'{"abc  "}'::text`, "varchar(3)[]", ""},
	{"'{01:02:03.1234567+02}'::text", "timetz[]", ""},
	{"'{01:02:03.1234567}'::text", "time[]", ""},
	{"'{0:00:00.1234567}'::text", "interval[]", ""},
	{`'{"1 day -02:00:00"}'::text`, "interval[]", `{"1 day -02:00:00"}`},
	{"'{1.005}'::text", "money[]", ""},
	{"'{1.5}'::text", "money[]", "{$1.50}"},
	{"'{2020-01-31 10:00}'::text", "date[]", ""},
	{"'[0:1]={2020-01-31,infinity}'::text", "date[]", "[0:1]={2020-01-31,infinity}"},
	{"'{2020-01-31 10:00+02}'::text", "timestamp[]", `{"2020-01-31 08:00:00"}`},
	{"'{16777217}'::text", "real[]", ""},
	{"'{0.12345678901234567891}'::text", "float8[]", ""},
	{"'{{0.1,NaN},{-0,NULL},{1e23,-Infinity}}'::float8[]::text", "float8[]", "{{0.1,NaN},{-0,NULL},{9.999999999999999e+22,-Infinity}}"},
	{"'{}'::text", "float8[]", "{}"},
	{"date '2020-01-31'", "timestamp", "2020-01-31 00:00:00"},
	{"date 'infinity'", "timestamptz", "infinity"},
	{"date '2020-01-31'", "integer", ""},
	{"timestamp '-infinity'", "date", "-infinity"},
	{"timestamp '1960-01-31 00:00:01'", "date", ""},
	{"timestamp '2020-01-31 00:00:00.5'", "timestamp(0)", ""},
	{"time '10:00:00.25'", "time(1)", ""},
	{"interval '1 day 2 hours'", "interval day", ""},
	{"interval '13 months'", "interval year", ""},
	{"interval '1.5 seconds'", "interval(0)", ""},
	{"ARRAY[1, NULL]", "numeric(3,1)[]", "{1.0,NULL}"},
	{"ARRAY[1, NULL]", "jsonb", "[1, null]"},
	{"ARRAY[1]", "integer", ""},
	{"1", "integer[]", ""},
	{"1.5::float8", "tenth", "1.5"},
	{"1.55::float8", "tenth", ""},
	{"-1.5::float8", "tenth", ""},
	{"ARRAY[1.5::float8]", "tenth[]", "{1.5}"},
	{"ARRAY[1.55::float8]", "tenth[]", ""},
}

func TestValuesFitTheirColumnOrAreRefused(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, "CREATE DOMAIN tenth AS numeric(4,1) CHECK (VALUE > 0)")
	for i, fit := range fits {
		// An inet column makes the whole COPY text.
		for form, more := range []string{"", ", NULL::inet AS other"} {
			table := fmt.Sprintf("t%d_%d", i, form)
			box.DB.Exec(t, "CREATE TABLE "+table+" (v "+fit.column+", other inet)")
			result := box.Run(send("--append --table "+table), "SELECT "+fit.value+" AS v"+more)
			if got := box.DB.Query(t, "SELECT v FROM "+table); (result.Status == 0) != (fit.want != "") || fit.want != "" && got[0][0] != fit.want || fit.want == "" && len(got) > 0 {
				t.Errorf("%s%s into %s gave %v, want %q\n%v", fit.value, more, fit.column, got, fit.want, result)
			}
		}
	}
}

func TestArraysGivenAsText(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TABLE t (at timestamptz[], f real[]); CREATE TABLE back (f real[], d float8[]);
		SELECT setseed(0.5);
		CREATE TABLE floats AS SELECT ARRAY[[x], [-x]]::real[] AS f, ARRAY[[x], [1 / x]] AS d
		FROM (SELECT 10 ^ (random() * 30 - 5) FROM generate_series(1, 20000)) r(x)`)
	box.OK(send("--append --table back"), "SELECT f::text, d::text FROM floats")
	expectSame(t, box, "floats", "back")

	const query = "SELECT '{2020-01-31 10:00}' AS at, '{16777217}' AS f"
	refused(t, box, query, "--append --table t", `column "f", row 1: in the array, 16777217 does not fit`, "--type 'f=real[]'")
	box.OK("export PGTZ=Asia/Tokyo; "+send("--append --table t --type 'f=real[]'"), query)
	expect(t, box, "SELECT at[1] AT TIME ZONE 'UTC', f[1]::int FROM t", "2020-01-31 10:00:00|16777216")
	box.OK(send("--table u --type 'v=time[]'"), "SELECT '{24:00:00}' AS v")
	expect(t, box, "TABLE u", "{24:00:00}")
}

func TestTypeAndRename(t *testing.T) {
	box := rig.New(t)
	box.OK(send(`--table t --rename xmin=low --type 'low=numeric(5,1)' --type 'at=timestamp(0)' --type ip=inet --type f=float32`),
		"SELECT 1.26::float8 AS xmin, timestamp '1969-12-31 23:59:58.6' AS at, '10.0.0.1' AS ip, 0.1::float8 AS f")
	expect(t, box, "TABLE t", "1.3|1969-12-31 23:59:59|10.0.0.1|0.1")
	refused(t, box, "SELECT 1 AS xmin", "--table t", "system column", "--rename xmin=")
	refused(t, box, "SELECT 1.5 AS n", "--table t --type n=int32", `column "n", row 1: 1.5 does not fit`)
	refused(t, box, "SELECT 1e-60::float8 AS f", "--table t --type f=real", "1e-60 does not fit")
	refused(t, box, "SELECT 1e60::float8 AS f", "--table t --type f=real", "1e+60 does not fit")
	refused(t, box, "SELECT 1 AS n", "--table t --type 'n=int); DROP TABLE t; --'", "no type")
	refused(t, box, "SELECT 1 AS name", "--table t --type nme=text", "did you mean name?")
	refused(t, box, "SELECT 1 AS n", "--table $(printf 'n%.0s' {1..64})", "only 63", "--table")
}

func TestAppend(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, a int, b text DEFAULT 'default', twice int GENERATED ALWAYS AS (a * 2) STORED);
		COMMENT ON TABLE t IS 'Updated 2026-01-07'`)
	box.OK(send("--table t --append"), "SELECT 'x' AS b, 1 AS a")
	box.OK(send("--table t --append -j 2"), "SELECT 2 AS a, 4 AS twice, 9 AS id")
	expect(t, box, "TABLE t ORDER BY id", "1|1|x|2;9|2|default|4")
	expect(t, box, "SELECT obj_description('t'::regclass, 'pg_class')", "NULL")
	refused(t, box, "SELECT 3 AS a, 7 AS twice", "--table t --append", `"twice" is generated`)
	refused(t, box, "SELECT 3 AS twise", "--table t --append", `no column "twise"`, "did you mean twice?")

	box.DB.Exec(t, `CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN CASE WHEN NEW.a > 0 THEN NEW END; END';
		CREATE TRIGGER skip BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION skip()`)
	refused(t, box, "SELECT unnest('{1,-1}'::int[]) AS a", "--table t --append", "stored 1 rows of 2")
	box.DB.Exec(t, "TRUNCATE t")
	refused(t, box, "SELECT unnest('{1,-1}'::int[]) AS a", "--table t", "stored 1 rows of 2")
}
