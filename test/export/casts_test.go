package export_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/rig"
)

// A cast is a --type, and the server's expression on v that the contract asks
// for. Where that raises an error, the value is a bad one.
type cast struct {
	to string
	shape
	judge string
}

// judgeCasts exports the column v of a table once for each cast, alone and as a
// list's element, with --bad-values null.
func judgeCasts(t *testing.T, box *rig.Sandbox, table, options string, casts []cast) {
	t.Helper()
	from := box.DB.Value(t, "SELECT pg_typeof(v)::text FROM "+table+" LIMIT 1")
	var setup, selected, expected, types string
	var columns []judged
	for i, c := range casts {
		name := fmt.Sprint("c", i)
		setup += fmt.Sprintf("CREATE FUNCTION pg_temp.%s(v %s) RETURNS %s STRICT LANGUAGE plpgsql AS "+
			"$$BEGIN RETURN %s; EXCEPTION WHEN data_exception THEN RETURN NULL; END$$;", name, from, c.serverType(options), c.judge)
		selected += fmt.Sprintf(", v AS %s, ARRAY[v] AS l%[1]s", name)
		expected += fmt.Sprintf(", %s, ARRAY[%[1]s] AS l%[1]s", name)
		types += fmt.Sprintf(" --type '%s=%s' --type 'l%[1]s=%[2]s[]'", name, c.to)
		about := table + " to " + c.to
		columns = append(columns, judged{name, about, c.shape, false}, judged{"l" + name, about + " in a list", c.shape, true})
	}
	calls := ""
	for i := range casts {
		calls += fmt.Sprintf(", pg_temp.c%d(v) AS c%[1]d", i)
	}
	box.DB.Exec(t, setup+"DROP TABLE IF EXISTS expected; CREATE TABLE expected AS SELECT id"+expected+" FROM (SELECT id"+calls+" FROM "+table+" OFFSET 0) q")
	verdict := askServer(t, box.DB, "expected", columns)
	for _, wire := range wires {
		box.OK(pipe(`--query "$1" --bad-values null `+options+types, wire), "SELECT id"+selected+" FROM "+table)
		verdict.check(t, options+" on the "+wire+" wire", box.Path("out.parquet"))
	}
}

// serverType is the type in which the judge answers.
func (c cast) serverType(options string) string {
	switch {
	case c.duckType == "VARCHAR":
		return "text"
	case c.to == "timestamp" && !strings.Contains(options, "none"):
		return "timestamptz"
	}
	return c.to
}

// fill makes a table of a sample's edges and then random values, in the column v.
func fill(t *testing.T, box *rig.Sandbox, table string, s sample, rows int) {
	t.Helper()
	box.DB.Exec(t, fmt.Sprintf("SELECT setseed(0.5); CREATE TABLE %s AS SELECT id, %s AS v FROM generate_series(1, %d) id", table, s.value(), len(s.edges)+rows))
}

var numberEdges = strings.Fields(`0 1 -1 2 0.5 -0.5 1.000 0.005 -0.005 0.00999 0.009995 0.01 1.5 2.5 32767 32768 -32768 -32769 2147483647 2147483648
	-2147483648 16777217 9999999.994 9999999.995 94999 99949 99950 9007199254740993 9223372036854775807 9223372036854775808 -9223372036854775808
	-9223372036854775809 1e18 1e27 1e28 1e38 1e-30 20200229 20210229 NaN Infinity -Infinity`)

func TestCastsBetweenNumbers(t *testing.T) {
	if rig.Server(t).Major(t) < 15 {
		t.Skip("the server is the judge here, and this one lacks negative scales")
	}
	box := sandbox(t, sampleSetup)
	const mixed = "CASE WHEN random() < 0.3 THEN number(12, 0) ELSE number(22, upto(24)::int) END"
	for i, source := range []struct {
		sample
		exact string // the value as a numeric
	}{
		{sample{pgType: "bool", random: "random() < 0.5"}, "v::int::numeric"},
		{sample{pgType: "int2", random: "number(4, 0)", edges: []string{"-32768", "32767"}}, "v::numeric"},
		{sample{pgType: "int8", random: "number(18, 0)", edges: []string{"-9223372036854775808", "9223372036854775807", "9007199254740993"}}, "v::numeric"},
		{sample{pgType: "float4", random: mixed, edges: numberEdges}, "v::text::numeric"},
		{sample{pgType: "float8", random: mixed, edges: append([]string{"1e300", "1e-300", "-0"}, numberEdges...)}, "v::text::numeric"},
		{sample{pgType: "numeric", random: mixed, edges: append([]string{"1e400", "1e-400", "1e39", "1e-46"}, numberEdges...)}, "v"},
		{sample{pgType: "numeric(18,4)", random: "number(18, 4)", edges: []string{"0", "1", "NaN", "14593"}}, "v"},
		{sample{pgType: "money", random: "number(12, 2)", edges: []string{"0", "1", "7"}}, "v::numeric"},
		{sample{pgType: "text", random: mixed, edges: append([]string{
			"", " ", " 12 ", "\t7\n", "+3", "007", "1E2", ".5", "5.", "-", ".", "1,000", "1 2", "1e", "--1", "nan", "inf", "-inf", "١", "12abc", "$5",
		}, numberEdges...)}, "v::numeric"},
	} {
		table := fmt.Sprint("from", i, "_", strings.Split(source.pgType, "(")[0])
		fill(t, box, table, source.sample, 120)
		n, isFloat := source.exact, strings.HasPrefix(source.pgType, "float")
		whole, direct := "CASE WHEN "+n+" = trunc("+n+") AND abs("+n+") < 'Infinity' THEN "+n+" END", n
		if isFloat {
			whole, direct = "CASE WHEN v = trunc(v) THEN v END", "v"
		}
		casts := []cast{
			{"int2", plain("SMALLINT"), "(" + whole + ")::int2"},
			{"int4", plain("INTEGER"), "(" + whole + ")::int4"},
			{"int8", plain("BIGINT"), "(" + whole + ")::int8"},
			{"bool", plain("BOOLEAN"), "CASE " + n + " WHEN 0 THEN false WHEN 1 THEN true END"},
			{"float4", asFloat("FLOAT"), direct + "::float4"},
			{"float8", asFloat("DOUBLE"), direct + "::float8"},
		}
		for _, size := range [][4]int{{9, 2, 9, 2}, {18, 6, 18, 6}, {38, 10, 38, 10}, {20, 0, 20, 0}, {3, -2, 5, 0}, {3, 5, 5, 5}, {3, 20, 20, 20}} {
			to := fmt.Sprintf("numeric(%d,%d)", size[0], size[1])
			casts = append(casts, cast{to, asDecimal(size[2], size[3]), "NULLIF(" + n + ", 'NaN')::" + to})
		}
		if source.pgType != "money" {
			casts = append(casts, cast{"text", asText, "v::text"}, cast{"varchar(5)", asText, "CASE WHEN length(v::text) <= 5 THEN v::text END"})
		}
		if source.pgType != "bool" && source.pgType != "text" {
			casts = append(casts, cast{"date", asDate, "CASE WHEN " + n + " BETWEEN 1e7 AND 99999999 THEN (" + whole + ")::int8::text::date END"})
		}
		judgeCasts(t, box, table, "", casts)
	}
}

func TestCastsFromText(t *testing.T) {
	box := sandbox(t, sampleSetup)
	for _, c := range []struct {
		source sample
		cast
	}{
		{sample{random: "moment()", edges: append([]string{
			"2020-02-30", "2020-13-01", "0000-01-01", "20200131", "2020/1/5", "Jan 31, 2020", "31 January 2020", "31JAN2020", "2020-01-31T09:30:00Z",
			"2020-01-31 9:30 PM", "2020-01-31 12:05 am", "2020-01-31 10:00+05:30", "2020-01-31 10:00:00 -0430", "2020-01-31 24:00", "2020-01-31 25:00", "soon", "",
		}, dateEdges...)}, cast{"timestamptz", asInstant, "v::timestamptz"}},
		{sample{random: "moment()", edges: append([]string{"2020-01-31 23:00-05", "2020-01-31 24:00", "2021-02-29", " 2020-01-31 "}, dateEdges...)}, cast{"date", asDate, "v::date"}},
		{sample{random: "moment()::time", edges: []string{"9:30", "093000", "12:00 AM", "12:00 pm", "24:00", "9:60", "x"}}, cast{"time", plain("TIME"), "NULLIF(v::time, '24:00')"}},
		{sample{random: "moment() - moment() + upto(99) * interval '1 mon'", edges: []string{"1 day", "2 months", "x"}}, cast{"interval", asInterval, "v::interval"}},
		{sample{random: "md5(random()::text)", edges: []string{"{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}", "a0ee", "x"}}, cast{"uuid", asText, "v::uuid"}},
		{sample{random: "to_json(words(5))", edges: []string{"{", "[1, 2]", "nul"}}, cast{"json", asText, "v::json"}},
		{sample{random: "words(6)"}, cast{"char(3)", asText, "CASE WHEN length(rtrim(v)) <= 3 THEN rtrim(v) END"}},
		{sample{random: "words(6)"}, cast{"bytea", asBytes, "convert_to(v, 'UTF8')"}},
		{sample{random: "upto(3)", edges: strings.Fields("t TRUE y Yes f False N no maybe 1.0 0.00 tr -1")}, cast{"bool", plain("BOOLEAN"),
			"CASE WHEN lower(v) IN ('t', 'true', 'y', 'yes', '1', '1.0') THEN true WHEN lower(v) IN ('f', 'false', 'n', 'no', '0', '0.00') THEN false END"}},
	} {
		c.source.pgType = "text"
		table := "for_" + strings.Split(c.to, "(")[0]
		fill(t, box, table, c.source, 100)
		judgeCasts(t, box, table, "", []cast{c.cast})
	}

	box.DB.Exec(t, `CREATE TABLE spelled AS SELECT E'{a, "b c" ,NULL,\n\td\t}' AS v`)
	for _, wire := range wires {
		box.OK(pipe("public.spelled --type 'v=text[]'", wire))
		same(t, "a list in text", read(t, box.Path("out.parquet"), "v"), "[a, b c, NULL, d]")
		box.Fails(1, pipe(`--query "SELECT '01/02/2020' AS d" --type d=date --bad-values null`, wire), "column d", "day or its month first", "to_date")
		box.Fails(1, pipe(`--query "SELECT 'maybe' AS b" --type b=boolean`, wire), `column b: "maybe" is not a boolean`, "--bad-values null")
		box.OK(pipe(`--query "SELECT ' ' AS b" --type b=boolean`, wire))
		same(t, "blank", read(t, box.Path("out.parquet"), "b"), "NULL")
	}
}

func TestTimeZones(t *testing.T) {
	box := sandbox(t, sampleSetup)
	for i, zone := range []string{"America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "Europe/Dublin"} {
		// Each half hour near the zone's changes in some years, then moments at random.
		naive, aware := fmt.Sprint("naive", i), fmt.Sprint("aware", i)
		box.DB.Exec(t, strings.NewReplacer("ZONE_", literal(zone), "NAIVE", naive, "AWARE", aware).Replace(`SELECT setseed(0.75);
			CREATE TABLE NAIVE AS SELECT row_number() OVER () AS id, v FROM (
				SELECT d + step * interval '30 min' AS v
				FROM unnest('{1883,1916,1969,2011,2037,2040,2400,9996,200000}'::int[]) y, generate_series(0, 365) n,
					LATERAL (SELECT make_date(y, 1, 1)::timestamp + n * interval '1 day') days(d), generate_series(-2, 8) step
				WHERE n > 364 OR (d + interval '12 h') AT TIME ZONE ZONE_ - (d - interval '12 h') AT TIME ZONE ZONE_ <> interval '24 h'
				UNION ALL SELECT moment() FROM generate_series(1, 100)
				UNION ALL VALUES ('infinity'::timestamp), ('-infinity'), (NULL)) q;
			CREATE TABLE AWARE AS SELECT id, v AT TIME ZONE ZONE_ AS v FROM NAIVE`))
		in := " AT TIME ZONE " + literal(zone)
		judgeCasts(t, box, naive, "--tz "+zone, []cast{
			{"timestamp", asInstant, "v" + in}, {"date", asDate, "v::date"}, {"time", plain("TIME"), "v::time"},
		})
		judgeCasts(t, box, aware, "--tz "+zone, []cast{
			{"timestamptz", asInstant, "v"}, {"date", asDate, "(v" + in + ")::date"}, {"time", plain("TIME"), "(v" + in + ")::time"},
		})
	}
	const in = " AT TIME ZONE 'America/New_York'"
	box.DB.Exec(t, `CREATE TABLE days AS SELECT id, v::date FROM naive0 UNION ALL SELECT 0, '5874897-12-31';
		CREATE TABLE texts AS SELECT id, CASE id % 2 WHEN 0 THEN v::text ELSE v::timestamptz::text END AS v FROM naive0`)
	judgeCasts(t, box, "days", "--tz America/New_York", []cast{{"timestamp", asInstant, "v::timestamp" + in}, {"text", asText, "v::text"}})
	judgeCasts(t, box, "texts", "--tz America/New_York", []cast{{"timestamp", asInstant, "CASE WHEN v ~ '[+]00' THEN v::timestamptz ELSE v::timestamp" + in + " END"}})
	judgeCasts(t, box, "naive0", "--tz none", []cast{{"timestamp", asNaive(), "v"}, {"text", asText, "v::text"}})
}

func TestNumericModes(t *testing.T) {
	box := sandbox(t, `CREATE TABLE t AS SELECT 1.50::numeric(5,2) a, 2.5::numeric b, 3::money c, '{4.0}'::numeric(3,1)[] d, 5.5::numeric(3,1) e`)
	for _, wire := range wires {
		for mode, want := range map[string]string{
			"decimal": "DECIMAL(5,2),DECIMAL(38,9),DECIMAL(19,2),DECIMAL(3,1)[],FLOAT,1.50,2.500000000,3.00,[4.0],5.5",
			"float64": "DOUBLE,DOUBLE,DOUBLE,DOUBLE[],FLOAT,1.5,2.5,3.0,[4.0],5.5",
			"text":    "VARCHAR,VARCHAR,VARCHAR,VARCHAR[],FLOAT,1.50,2.5,3.00,[4.0],5.5",
		} {
			box.OK(pipe("public.t --type e=float32 --numeric "+mode, wire))
			same(t, mode, read(t, box.Path("out.parquet"), "typeof(a), typeof(b), typeof(c), typeof(d), typeof(e), *"), want)
		}
	}
	box.OK("pgarrow --numeric float64 -c 'TABLE t' | arrowpq -o out.parquet")
	same(t, "pgarrow --numeric", read(t, box.Path("out.parquet"), "typeof(b)"), "DOUBLE")
	box.OK("pgplan public.t --numeric decimal | pgarrow --numeric text | arrowpq -o out.parquet")
	same(t, "pgarrow --numeric under a plan with the default", read(t, box.Path("out.parquet"), "typeof(a)"), "VARCHAR")
}
