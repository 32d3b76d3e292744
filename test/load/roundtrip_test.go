package load

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/rig"
)

const generators = `
CREATE SCHEMA src;
CREATE TYPE mood AS ENUM ('ok', 'so, "so"', 'NULL');
CREATE TYPE pair AS (n numeric(6,2), s text);
CREATE FUNCTION pick(VARIADIC anycompatiblearray) RETURNS anycompatible LANGUAGE sql AS 'SELECT $1[1 + floor(random() * cardinality($1))]';
CREATE FUNCTION spread(digits int) RETURNS numeric LANGUAGE sql AS $$
  SELECT (pick('-', '') || '0' || coalesce(string_agg(pick('0', '0', '0', '1', '5', '9', '9'), ''), ''))::numeric
  FROM generate_series(1, floor(random() * (digits + 1))::int) $$;
CREATE FUNCTION words(most int) RETURNS text LANGUAGE sql AS $$
  SELECT coalesce(string_agg(pick('a', ' ', 'é', '語', '😀', '"', '''', '\', E'\t', E'\n', E'\r', ',', '{', ';', 'N', '.'), ''), '')
  FROM generate_series(1, floor(random() * (most + 1))::int) $$;
CREATE FUNCTION moment() RETURNS timestamp LANGUAGE sql AS $$
  SELECT pick(timestamp '2000-01-01' + spread(15) * interval '1 us', timestamp '0001-01-01' + spread(6) * interval '1 day 1 us',
    '4714-11-24 BC', '200000-12-31 23:59:59.999999', 'infinity', '-infinity') $$;
`

// Each type, with an expression for a random value of it.
var encodedTypes = map[string]string{
	"boolean": "random() < 0.5", "smallint": "pick(spread(4), 32767, -32768)", "integer": "pick(spread(9), 2147483647, -2147483648)",
	"bigint":         "pick(spread(18), 9223372036854775807, -9223372036854775808)",
	"real":           "pick(spread(30)::real, random()::real, 'NaN', '-Infinity', '-0', '1e-45')",
	"float8":         "pick(spread(300)::float8, random(), 'NaN', 'Infinity', '-0', '5e-324')",
	"numeric":        "pick(spread(90) * ('1e-' || floor(random() * 70))::numeric, 'NaN', 0.000, 1e-1000)",
	"numeric(9,2)":   "spread(9) * 1e-2",
	"numeric(4,4)":   "spread(4) * 1e-4",
	"numeric(18,5)":  "spread(18) * 1e-5",
	"numeric(18,0)":  "spread(18)",
	"numeric(38,7)":  "spread(38) * 1e-7",
	"numeric(38,38)": "spread(38) * 1e-38",
	"numeric(60,3)":  "spread(60) * 1e-3",
	"money":          "pick(spread(18) * 1e-2, -92233720368547758.07)",
	"text":           `pick(words(9), 'NULL', '\N', '\.')`, "varchar(5)": "words(5)", "varchar": "words(5)", "char(4)": "words(4)", "name": "words(9)",
	"mood": "pick(VARIADIC enum_range(NULL::mood))", "bytea": `pick('', '\x00ff', sha256(convert_to(words(3), 'UTF8')))`,
	"uuid": "md5(random()::text)", "json": `' {"b": 1.50, "b": ' || to_json(words(5)) || '}'`, "jsonb": "jsonb_build_array(words(5), spread(30), NULL)",
	"date": "pick(moment()::date, '5874897-12-31')", "time": "time '00:00' + spread(12) * interval '1 us'", "time(2)": "time '12:00' + spread(9) * interval '1 us'",
	"timestamp": "moment()", "timestamptz": "moment()", "timestamp(0)": "moment()", "timestamptz(3)": "moment()",
	"interval":               "make_interval(0, spread(9)::int, 0, spread(9)::int) + spread(15) * interval '1 us'",
	"interval day to minute": "spread(14) * interval '1 us'", "interval(2)": "spread(9) * interval '1 us'",
	"interval year": "make_interval(0, spread(4)::int)", "interval minute to second(1)": "spread(9) * interval '1 us'",
}

var serverParsedTypes = map[string]string{
	"inet": "'10.0.0.' || floor(random() * 256) || '/8'", "timetz(1)": "'01:15:00.' || abs(spread(3)) || '+09:30'",
	"bit(3)": "spread(2)::int", "varbit(9)": "spread(2)::int::bit(5)", "int4range": "int4range(spread(3)::int, NULL)",
	"box": "box(point(random(), 1), point(2, random()))", "pair": "ROW(spread(6) / 100, words(5))", "xml": "xmlelement(name a, replace(words(5), E'\\r', ''))",
	`"char"`: "pick('a', '\\', '')", "tsvector": "to_tsvector('simple', words(9))", "oid": "abs(spread(9))::int", "macaddr": "left(md5(random()::text), 12)",
}

// createRandom makes a table with a column and an array of each type, and labels.
func createRandom(t *testing.T, box *rig.Sandbox, table string, rows int, sets ...map[string]string) {
	var columns, labels []string
	for _, types := range sets {
		for _, name := range slices.Sorted(maps.Keys(types)) {
			value := fmt.Sprintf("CASE WHEN random() < 0.85 THEN (%s)::%s END", types[name], name)
			columns = append(columns, fmt.Sprintf("(%s)::%s AS c%d", value, name, len(columns)), fmt.Sprintf(
				"(CASE WHEN random() < 0.85 THEN ARRAY(SELECT %s FROM generate_series(1, i %% 4)) END)::%s[] AS a%d", value, name, len(columns)))
			labels = append(labels, fmt.Sprintf(`COMMENT ON COLUMN %s.c%d IS $$It's a \ "%s" – é$$`, table, len(columns)-2, name))
		}
	}
	box.DB.Exec(t, fmt.Sprintf("SELECT setseed(0.3); CREATE TABLE %s AS SELECT %s FROM generate_series(1, %d) i; %s",
		table, strings.Join(columns, ", "), rows, strings.Join(labels, ";")))
}

func TestEveryTypeComesBack(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, generators)
	createRandom(t, box, "src.in_binary", 200, encodedTypes)
	createRandom(t, box, "src.in_text", 200, encodedTypes, serverParsedTypes)
	box.DB.Exec(t, `CREATE TABLE src.wide AS SELECT * FROM src.in_binary, (SELECT `+numbered("NULL::int AS n%d", 40)+`) more;
		ALTER DATABASE `+box.DB.Name+` SET DateStyle = 'German'; ALTER DATABASE `+box.DB.Name+` SET TimeZone = 'Asia/Kolkata';
		ALTER DATABASE `+box.DB.Name+` SET IntervalStyle = 'sql_standard'; ALTER DATABASE `+box.DB.Name+` SET array_nulls = off`)
	box.OK(`db-schema-to-pq src; pq-to-pg -n src --dst-schema loaded; db-to-pg --src "$1" -n src --dst-schema mirrored -j 3`, box.DB.URI())
	for _, table := range []string{"in_binary", "in_text", "wide"} {
		expectSame(t, box, "src."+table, "loaded."+table)
		expectSame(t, box, "src."+table, "mirrored."+table)
	}
}

func numbered(format string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ", ")
}

func TestManyBatchesAndRowGroups(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TABLE t AS SELECT i, CASE WHEN i % 7 > 0 THEN i / 8.0 END::numeric(12,3) AS n,
		CASE WHEN i % 9000 = 0 THEN repeat(md5(i::text), 50000) WHEN i % 3 = 0 THEN i::text END AS s,
		CASE WHEN i % 5 > 0 THEN array_fill(i, ARRAY[CASE WHEN i % 20000 = 1 THEN 200000 ELSE i % 4 END]) END AS a
		FROM generate_series(1, 90000) i`)
	box.OK("db-to-pq public.t --row-group-size 50000; pq-to-pg public.t --dst-schema one; pq-to-pg public.t --dst-schema four -j 4")
	expectSame(t, box, "t", "one.t")
	expectSame(t, box, "t", "four.t")
	expect(t, box, "SELECT count(*) FROM (SELECT i, row_number() OVER (ORDER BY ctid) AS n FROM one.t) q WHERE i <> n", "0")
}

func TestCases(t *testing.T) {
	cases, err := os.ReadFile("../testdata/cases.sql")
	if err != nil {
		t.Fatal(err)
	}
	box := rig.New(t)
	if box.DB.Value(t, "SHOW server_version_num") < "14" { // numeric has no infinity yet
		cases = bytes.Replace(cases, []byte(", ('Infinity')"), nil, 1)
	}
	box.DB.Exec(t, string(cases))
	box.DB.Exec(t, `DELETE FROM cases.far WHERE id = 5; DELETE FROM cases.lists WHERE id > 4; CREATE SCHEMA back;
		CREATE TABLE back.late_error AS SELECT 1 AS g, 2 AS x; INSERT INTO cases.depended VALUES (md5('a')::uuid, 'ab')`)
	for _, table := range []string{"free", "scales", "far", "spans", "lists", "strings", "casts", "parted"} {
		box.OK(`db-to-pq "$1"; pq-to-pg "$1" --dst-schema back`, "cases."+table)
		expectSame(t, box, "cases."+table, "back."+table)
	}
	box.OK("pgplan cases.nan --numeric text | pgarrow | arrowpg --dst-schema back")
	expect(t, box, "SELECT ret FROM back.nan", "NaN;0.000000;NULL")

	box.Fails(1, "pgplan cases.late_error | pgarrow | arrowpg --dst-schema back", "division by zero", "arrowpg: error")
	expect(t, box, "TABLE back.late_error", "1|2")

	before := dump(t, box, "-t", "cases.depended*")
	box.OK("db-to-pq cases.depended; pq-to-pg cases.depended --replace")
	if after := dump(t, box, "-t", "cases.depended*"); after != before {
		t.Error(difference(before, after))
	}
}

func TestTypesThatTheDestinationLacks(t *testing.T) {
	source, box := rig.New(t), rig.New(t)
	source.DB.Exec(t, `CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN price AS numeric(6,2);
		CREATE TABLE t AS SELECT 'ok'::mood AS m, ARRAY['ok'::mood] AS ms, 1.5::price AS p`)
	result := box.OK(`db-to-pg --src "$1" public.t`, source.DB.URI())
	expect(t, box, columnsOf("t"), "m text;ms text[];p numeric(6,2)")
	expect(t, box, "TABLE t", "ok|{ok}|1.50")
	if !strings.Contains(result.Stderr, `no type "mood"`) {
		t.Error(result)
	}
}

func TestNamesStayText(t *testing.T) {
	box := rig.New(t)
	const table = `"-my 'Data'; --"."../t.v2 ""é"" $(x)"`
	box.DB.Exec(t, `CREATE SCHEMA "-my 'Data'; --"; CREATE TABLE `+table+` AS SELECT 1 AS "a""); DROP TABLE x; --", 2 AS U&"two\000Alines %I";
		CREATE INDEX "it's %s" ON `+table+` ("a""); DROP TABLE x; --"); CREATE VIEW "v ""%" AS TABLE `+table+`;
		COMMENT ON TABLE `+table+` IS E'\\''); DROP TABLE x; --\n(Updated 2026-01-07)'`)
	before := dump(t, box)
	if printed := box.OK(`db-to-pq -q -- "$1" >/dev/null; pq-to-pg --replace -- "$1"`, table).Stdout; printed != table+"\n" {
		t.Errorf("printed %q", printed)
	}
	if after := dump(t, box); after != before {
		t.Error(difference(before, after))
	}
}
