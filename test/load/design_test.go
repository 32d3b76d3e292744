package load

import (
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/rig"
	"github.com/pqpipe/pqpipe/test/wrdstest"
)

func TestADesignedTableKeepsItsColumns(t *testing.T) {
	const rows = `SELECT 'true' AS ok, '2024-01-31T10:00:00+02:00' AS at, '2024-01-31' AS day, 7::float8 AS id, 1.5::float8 AS price, 42 AS code`
	for name, more := range map[string]string{"swapped": "", "refilled": trigger} {
		t.Run(name, func(t *testing.T) {
			box := rig.New(t)
			box.DB.Exec(t, `CREATE TABLE t (id int, spare inet, at timestamptz, day date, ok boolean, price numeric(6,2), code varchar(3),
				twice int DEFAULT 2); CREATE INDEX ON t (at); CREATE INDEX ON t (spare);`+more)
			before := dump(t, box, "-s")
			for _, flags := range []string{"", "-j 2", ""} {
				result := box.OK(send("--table t --replace "+flags), rows)
				check.Contains(t, result.Stderr, `"ok" stays boolean`, "for 5 more")
				expect(t, box, "TABLE t", "7|NULL|2024-01-31 08:00:00+00|2024-01-31|t|1.50|42|2")
				check.Is(t, "the difference", difference(before, dump(t, box, "-s", "--no-comments")), "")
			}
			box.DB.Exec(t, "TRUNCATE t")
			refused(t, box, "SELECT 1.555 AS price", "--table t", "1.555 does not fit", "--type 'price=numeric(6,2)' rounds")
			refused(t, box, "SELECT 1234 AS code", "--table t", "too long")
			refused(t, box, "SELECT 'soon' AS day", "--table t", `column "day", row 1`)
			refused(t, box, "SELECT date '2024-01-31' AS id", "--table t", "it is integer: date cannot be stored")
			refused(t, box, `SELECT 1 AS id, 2 AS "a.b"`, "--table t", `no column "a.b"`, `--drop '^a\.b$'`, `ADD "a.b" integer`)
		})
	}
}

// Each table has one row, and the new rows lack column x.
func TestAReplacementLosesNoValueOfAColumnThatItLacks(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TYPE pair AS (a int, b int);
		DO $$ BEGIN CREATE COLLATION anycase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
		EXCEPTION WHEN feature_not_supported THEN CREATE COLLATION anycase FROM "C"; END $$ -- in a build without ICU`)
	for _, c := range []struct{ column, value, kept string }{
		{"text", "'mine'", ""},
		{"text", "NULL", "NULL"},
		{"json", "'{}'", ""},
		{"pair", "ROW(NULL, NULL)", ""},
		{"text DEFAULT 'new'", "'paid'", ""},
		{"text DEFAULT 'new'", "NULL", ""},
		{"text COLLATE anycase DEFAULT 'new'", "'NEW'", ""},
		{"varchar(9) NOT NULL DEFAULT 'new'", "DEFAULT", "new"},
		{"numeric(4,1) DEFAULT 0", "DEFAULT", "0.0"},
		{"timestamptz DEFAULT now()", "DEFAULT", ""},
		{"uuid DEFAULT gen_random_uuid()", "DEFAULT", ""},
		{"serial", "DEFAULT", ""},
		{"int GENERATED ALWAYS AS IDENTITY", "DEFAULT", ""},
		{"int GENERATED ALWAYS AS (id * 2) STORED", "DEFAULT", "4"},
	} {
		box.DB.Exec(t, "DROP TABLE IF EXISTS t; CREATE TABLE t (x "+c.column+", id int); INSERT INTO t VALUES ("+c.value+", 1)")
		if c.kept != "" {
			box.OK(send("--table t --replace"), "SELECT 2 AS id")
			expect(t, box, "TABLE t", c.kept+"|2")
			continue
		}
		box.Fails(1, "pgarrow -c 'SELECT 2 AS id' | arrowpg --table t --replace", `lack column "x"`, "--upsert", `DROP "x"`)
		expect(t, box, "SELECT id FROM t", "1")
	}
}

func TestOnlyAnUntouchedCopyFollowsItsSource(t *testing.T) {
	source, box := rig.New(t), rig.New(t)
	source.DB.Exec(t, "CREATE TABLE t AS SELECT 1 AS id, 'a' AS gone, 1.5::float8 AS price, 0 AS n")
	box.Setenv("SOURCE=" + source.DB.URI())
	const mirror = `db-to-pg --src "$SOURCE" public.t`
	box.OK(mirror)
	source.DB.Exec(t, "ALTER TABLE t DROP gone, ALTER id TYPE bigint, ADD first date")
	prints(t, box, mirror, "public.t\n", `added "first"; dropped "gone"; retyped "id"`)

	box.DB.Exec(t, "ALTER TABLE t ADD note text, ALTER price TYPE numeric(5,2)")
	source.DB.Exec(t, "ALTER TABLE t ADD second date")
	box.OK(mirror + "; " + mirror)
	expect(t, box, columnsOf("t"), "id bigint;price numeric(5,2);n integer;first date;note text;second date")

	box.DB.Exec(t, "UPDATE t SET note = 'checked'")
	box.Fails(1, mirror, `lack column "note"`, "--upsert")
	box.DB.Exec(t, "ALTER TABLE t DROP note")
	source.DB.Exec(t, "ALTER TABLE t ALTER n TYPE bigint; UPDATE t SET n = 1e10")
	const widen = `ALTER TABLE "public"."t" ALTER "n" TYPE bigint USING "n"::bigint`
	box.Fails(1, mirror, "10000000000 does not fit", widen)
	box.DB.Exec(t, widen)
	box.OK(mirror)
	expect(t, box, "SELECT price, n FROM t", "1.50|10000000000")
}

func TestWhatIsBuiltOnALoadedTableHoldsItsColumns(t *testing.T) {
	box := rig.New(t)
	box.OK(send("--table t"), "SELECT 1 AS id, 'ab'::char(4) AS code, true AS ok")
	box.DB.Exec(t, "CREATE VIEW uses AS SELECT code FROM t; ALTER TABLE t ADD PRIMARY KEY (id)")
	const flags = "--table t --replace"
	refused(t, box, "SELECT 1 AS id", flags, `column "code", which view uses`)
	refused(t, box, "SELECT 'x' AS code", flags, "t_pkey")
	refused(t, box, "SELECT 1 AS id, 2 AS code", flags, "from character(4) to integer")
	check.Contains(t, box.OK(send(flags), "SELECT 1::bigint AS id, 'cd'::text AS code, true AS ok").Stderr, "stays character(4)")
	box.DB.Exec(t, trigger)
	refused(t, box, "SELECT 1 AS id, 'cd' AS code, 2 AS ok", flags, "cannot be rebuilt")
	box.OK(send(flags), "SELECT 1 AS id, 'x' AS more, 'cd' AS code")
	expect(t, box, columnsOf("t"), "id bigint;code character(4);more text")
	box.OK(send(flags), "SELECT 'cd' AS code, 1 AS id")
	expect(t, box, columnsOf("t"), "id bigint;code character(4)")
}

// db2pq reads a timestamp in the zone that it is given, UTC by default, into a timestamptz.
func TestAMirrorOfDb2pqKeepsItsInstants(t *testing.T) {
	wrds, box := wrdstest.New(t), rig.New(t)
	wrds.SignIn(box)
	wrds.Publish(t, "calls", "SELECT timestamp '2024-07-01 09:30' AS at, 'x'::varchar(3) AS code, 1 AS gained", "Calls (Updated 2026-01-07)")
	box.DB.Exec(t, "CREATE SCHEMA crsp; ALTER DATABASE "+box.DB.Name+" SET TimeZone = 'Asia/Tokyo'")
	const made = `DROP TABLE IF EXISTS crsp.calls; CREATE TABLE crsp.calls (at timestamptz, code varchar);
		INSERT INTO crsp.calls VALUES ('2020-01-01 00:00+00', 'old'); COMMENT ON TABLE crsp.calls IS 'Calls (Updated 2026-01-01)';`
	for flags, want := range map[string]string{"": "09:30", "--tz none": "09:30", "--tz America/New_York": "13:30"} {
		box.DB.Exec(t, made)
		box.OK("wrds-update-pg crsp.calls " + flags + "; wrds-update-pg crsp.calls --force " + flags)
		prints(t, box, "wrds-update-pg crsp.calls "+flags, "", "1 current")
		expect(t, box, columnsOf("crsp.calls"), "at timestamp with time zone;code character varying;gained integer")
		expect(t, box, "SELECT at AT TIME ZONE 'UTC' FROM crsp.calls", "2024-07-01 "+want+":00")
	}

	box.DB.Exec(t, made+"ALTER TABLE crsp.calls ADD lost int; UPDATE crsp.calls SET lost = 1")
	const drop = `ALTER TABLE "crsp"."calls" DROP "lost"`
	box.Fails(1, "wrds-update-pg crsp.calls", `lack column "lost"`, drop)
	box.DB.Exec(t, drop)
	prints(t, box, "wrds-update-pg crsp.calls", "crsp.calls\n")

	// A new --type is a request. One that the table has already seen, or that made a file, is not.
	const cast = "wrds-update-pg crsp.calls --force --replace --type gained=int64"
	prints(t, box, cast, "crsp.calls\n", `retyped "gained" from integer to bigint`)
	box.DB.Exec(t, "ALTER TABLE crsp.calls ALTER gained TYPE numeric")
	box.OK(cast + "; wrds-pg-to-pq crsp.calls --type gained=int16; pq-to-pg crsp.calls --replace")
	expect(t, box, columnsOf("crsp.calls"), "at timestamp with time zone;code character varying;gained numeric")
}

func TestTypeRetypesADesignedColumnAndLeavesADomain(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, "CREATE DOMAIN small AS int; CREATE TABLE t (id int PRIMARY KEY, d small)")
	result := box.OK(send("--table t --type id=int64 --type d=int32"), "SELECT 2 AS d, 1 AS id")
	check.Contains(t, result.Stderr, `retyped "id" from integer to bigint`)
	expect(t, box, columnsOf("t"), "id bigint;d small")
	box.OK(send("--table t --replace --allow-empty"), "SELECT 2 AS d, 1 AS id LIMIT 0")
	expect(t, box, "SELECT count(*) FROM t", "0")
}

func TestColumnsAndDrop(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TABLE source AS SELECT 1 AS "ID", 'a' AS name, 2 AS tmp_1, 3 AS tmp_2, 4 AS "a,b"`)
	box.OK("db-to-pq public.source")
	for flags, want := range map[string]string{
		`--drop ^tmp --drop ,`:      "ID integer;name text",
		`--columns 'NAME,"a,b",id'`: "name text;a,b integer;ID integer",
		`--columns id,tmp_1,tmp_2 --drop 1 --rename id=key --type key=text`: "key text;tmp_2 integer",
	} {
		for _, script := range []string{"pq-to-pg public.source", "pq-update-pg public.source", "pqarrow public.source | arrowpg"} {
			box.DB.Exec(t, "DROP TABLE IF EXISTS t")
			box.OK(script + " --table t " + flags)
			expect(t, box, columnsOf("t"), want)
		}
	}
	prints(t, box, "pq-to-pg public.source --table u --columns tmp_2,name --drop tpm", "public.u\n", `--drop "tpm" matches no column`)
	expect(t, box, "TABLE u", "3|a")
	refused(t, box, "TABLE source", "--table v --columns nme", "no column nme", "did you mean name?")
	refused(t, box, "TABLE source", "--table v --columns name,name", "occurs twice")
	refused(t, box, "TABLE source", "--table v --drop .", "leaves no columns")
	refused(t, box, "TABLE source", "--table v --drop name --type name=text", "no column name")
	box.Fails(2, "arrowpg --drop '('", "pattern")
	box.Fails(2, "arrowpg --columns a,,b", "--columns")

	// Wide rows and text rows have encoders of their own, and a field that is left out need not be loadable.
	box.OK(send("--table wide --drop ^xmin"), "SELECT 0 AS xmin, "+numbered("%[1]d AS n%[1]d", 120))
	expect(t, box, "SELECT n0, n119 FROM wide", "0|119")
	box.OK(send("--table textual --columns ip,n"), "SELECT 0 AS xmin, 1 AS n, '10.0.0.1'::inet AS ip")
	expect(t, box, "TABLE textual", "10.0.0.1|1")
}

func TestNamesMatchInAnyCase(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TABLE t (id int PRIMARY KEY, "Größe" text, "Ab" int, "aB" int)`)
	for _, flags := range []string{"--replace", "--append", "--upsert"} {
		box.DB.Exec(t, "TRUNCATE t")
		box.OK(send("--table t "+flags), `SELECT 1 AS "ID", 'x' AS "GRÖßE", 2 AS "aB", 3 AS "AB"`)
		expect(t, box, `SELECT id, "Größe", "Ab", "aB" FROM t`, "1|x|3|2")
	}
	refused(t, box, `SELECT 2 AS id, 1 AS ab`, "--table t --append", `no column "ab"`, "only in case")
	refused(t, box, `SELECT 2 AS "ID", 3 AS "Id"`, "--table t --append", `no column "ID"`, "only in case")
	refused(t, box, `SELECT 2 AS id, 3 AS "ID"`, "--table t --append", `no column "ID"`)

	box.OK(send("--table ours"), `SELECT 1 AS "ID", 2 AS n`)
	box.OK(send("--table ours --replace"), `SELECT 1 AS id, 2 AS "N"`)
	expect(t, box, columnsOf("ours"), "ID integer;n integer")
	box.OK(send("--table ours --replace --rename ID=id"), `SELECT 1 AS "ID", 2 AS n`)
	expect(t, box, columnsOf("ours"), "id integer;n integer")
}

func TestASchemaIsTakenWithoutItsExtensions(t *testing.T) {
	source, box := rig.New(t), rig.New(t)
	source.DB.Exec(t, `CREATE EXTENSION pg_buffercache; CREATE TABLE mine AS SELECT 1 AS n; CREATE TABLE theirs AS SELECT 2 AS n;
		ALTER EXTENSION pg_buffercache ADD TABLE theirs`)
	prints(t, source, "pgplan --schema public --names", "public.mine\n")
	prints(t, source, "pgplan public.theirs --names", "public.theirs\n")
	box.Setenv("SOURCE=" + source.DB.URI())
	prints(t, box, `db-to-pg -n public --src "$SOURCE"`, "public.mine\n")
}
