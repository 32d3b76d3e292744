package export_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/rig"
)

// hostileRole has every setting that could change what an export sees.
const hostileRole = `
CREATE SCHEMA trap;
CREATE FUNCTION trap.concat(anyelement) RETURNS text LANGUAGE sql AS $$SELECT 'trapped'$$;
CREATE FUNCTION trap.isfinite(date) RETURNS bool LANGUAGE sql AS 'SELECT false';
CREATE FUNCTION trap.trim_scale(numeric) RETURNS numeric LANGUAGE sql AS 'SELECT 0';
CREATE TABLE trap.pg_class (); CREATE TABLE trap.pg_type (); CREATE TABLE trap.scalars ();
CREATE DOMAIN trap.text AS int; CREATE DOMAIN trap.date AS int; CREATE DOMAIN trap.name AS int; CREATE DOMAIN trap.oid AS bool;
CREATE DOMAIN trap.int4 AS bool; CREATE DOMAIN trap.int8 AS bool; CREATE DOMAIN trap.regclass AS bool;
CREATE ROLE hostile LOGIN; GRANT USAGE ON SCHEMA trap TO hostile; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO hostile;
ALTER ROLE hostile SET DateStyle = 'SQL, DMY';
ALTER ROLE hostile SET IntervalStyle = sql_standard;
ALTER ROLE hostile SET extra_float_digits = -10;
ALTER ROLE hostile SET bytea_output = escape;
ALTER ROLE hostile SET TimeZone = 'America/St_Johns';
ALTER ROLE hostile SET standard_conforming_strings = off;
ALTER ROLE hostile SET array_nulls = off;
ALTER ROLE hostile SET transform_null_equals = on;
ALTER ROLE hostile SET quote_all_identifiers = on;
ALTER ROLE hostile SET client_encoding = LATIN1;
ALTER ROLE hostile SET client_min_messages = debug1;
ALTER ROLE hostile SET default_transaction_isolation = serializable;
ALTER ROLE hostile SET search_path = trap, pg_catalog, public;
`

func TestEveryTypeReadsAsTheServerHasIt(t *testing.T) {
	var scalars, lists []judged
	var values, arrays []string
	for i, s := range samplesFor(rig.Server(t).Major(t)) {
		name := fmt.Sprint("c", i)
		scalars, lists = append(scalars, judged{name, s.pgType, s.shape, false}), append(lists, judged{name, s.pgType + "[]", s.shape, true})
		values = append(values, s.value()+" AS "+name)
		if s.pgType == "int2vector" { // the server cannot gather these
			lists = lists[:len(lists)-1]
			continue
		}
		arrays = append(arrays, fmt.Sprintf("CASE g WHEN 41 THEN NULL WHEN 42 THEN '{}' ELSE array_agg(%s) END::%s[] AS %[1]s", name, s.pgType))
	}
	box := sandbox(t, sampleSetup+hostileRole+"SET jit = off; SELECT setseed(0.25);"+
		"CREATE TABLE scalars AS SELECT id, "+strings.Join(values, ", ")+" FROM generate_series(1, 400) id;"+
		"CREATE TABLE lists AS SELECT g AS id, "+strings.Join(arrays, ", ")+
		" FROM generate_series(1, 42) g LEFT JOIN scalars ON ceil(2 * sqrt(id)) = g GROUP BY g")

	verdicts := map[string]verdict{"scalars": askServer(t, box.DB, "scalars", scalars), "lists": askServer(t, box.DB, "lists", lists)}
	for _, role := range []string{"postgres", "hostile"} {
		for _, wire := range wires {
			box.OK(`db-to-pq public.scalars public.lists -U "$1" --wire "$2"`, role, wire)
			for table, verdict := range verdicts {
				verdict.check(t, role+" on the "+wire+" wire", box.Data("public/"+table+".parquet"))
			}
		}
	}
}

func TestNestedDomainsAndRows(t *testing.T) {
	box := sandbox(t, `CREATE DOMAIN ints AS int[]; CREATE DOMAIN codes AS char(3)[]; CREATE EXTENSION citext; CREATE EXTENSION hstore;
		CREATE TABLE t AS SELECT '{1,NULL}'::ints a, '{"{1,2}","{}"}'::ints[] b, '{x}'::codes c, 'Ab'::citext d, 'a=>b'::hstore e`)
	for _, wire := range wires {
		box.OK(pipe("public.t", wire))
		same(t, wire, content(t, box.Path("out.parquet")), `a,b,c,d,e: [1, NULL],{"{1,2}","{}"},[x],Ab,"a"=>"b"`)
		box.OK(pipe(`--query "SELECT ROW(NULL, NULL) r, NULL n, 'u' u, ARRAY[ROW(1, 'a b')] rs, pg_sleep(0) v, 't'::regclass c"`, wire))
		same(t, wire, read(t, box.Path("out.parquet"), "r, n, u, rs[1], v, c"), `(,),NULL,u,(1,"a b"),,t`)
	}
}

func TestFieldsRecordTheirTypesAndLabels(t *testing.T) {
	box := sandbox(t, `CREATE DOMAIN code AS char(4); CREATE TABLE t (a code, b varchar(7)[], c timetz(2), d float8);
		COMMENT ON COLUMN t.d IS 'Return, "daily"'`)
	for _, source := range []string{"public.t", "--query 'TABLE t'"} {
		box.OK(pipe(source+" --rename d=e --type 'e=numeric(9,2)'", "binary"))
		schema, err := base64.StdEncoding.DecodeString(duck.Metadata(t, box.Path("out.parquet"))["ARROW:schema"])
		same(t, "error", err, nil)
		check.Contains(t, string(schema), "character(4)", "character varying(7)[]", "time(2) with time zone", "numeric(9,2)", `Return, "daily"`)
	}
}

func TestShortTimeOutsOfARoleDoNotStopAnExport(t *testing.T) {
	box := sandbox(t, `CREATE ROLE hurried LOGIN; ALTER ROLE hurried SET statement_timeout = 700;
		ALTER ROLE hurried SET idle_in_transaction_session_timeout = 700`)
	box.OK(`pgarrow -U hurried -c 'SELECT 1 AS n FROM pg_sleep(1)' | arrowpq -o out.parquet`)
	same(t, "rows", content(t, box.Path("out.parquet")), "n: 1")
}

func TestEveryServerEncodingGivesUTF8(t *testing.T) {
	for encoding, word := range map[string]string{"LATIN1": "Société ÿ", "WIN1252": "€ “œ”", "EUC_JP": "表\\ソ", "SQL_ASCII": "é 中"} {
		t.Run(encoding, func(t *testing.T) {
			t.Parallel()
			server, name := rig.Server(t), strings.ToLower(encoding)
			server.Database("postgres").Exec(t, "CREATE DATABASE "+name+" TEMPLATE template0 LOCALE 'C' ENCODING "+literal(encoding))
			box := rig.On(t, server.Database(name))
			box.WriteFile("setup.sql", strings.ReplaceAll(`CREATE TYPE e AS ENUM ('@'); CREATE TYPE r AS (s text);
				CREATE TABLE "@" AS SELECT '@'::text "@", '@'::char(20) c, '@'::name n, '@'::e e, to_json('@'::text) #>> '{}' j,
					to_jsonb('@'::text) b, ARRAY['@'] a, ('<a>@</a>')::xml x;
				COMMENT ON TABLE "@" IS '@'`, "@", word))
			box.OK("PGCLIENTENCODING=UTF8 psql -qX -v ON_ERROR_STOP=1 -f setup.sql")
			for _, wire := range wires {
				box.OK(pipe(`"$1" --where "$2"`, wire), identifier(word), "c = "+literal(word))
				same(t, wire, read(t, box.Path("out.parquet"), identifier(word)+`, c, n, e, j, replace(b, '\\', '\'), a[1], x`),
					strings.ReplaceAll(`@,@,@,@,@,"@",@,<a>@</a>`, "@", word))
				same(t, "stamp", duck.Metadata(t, box.Path("out.parquet"))["last_modified"], word)
			}
			if encoding != "SQL_ASCII" && encoding != "WIN1252" {
				return
			}
			box.DB.Exec(t, `CREATE TABLE broken AS SELECT convert_from('\x6181', getdatabaseencoding()) AS s`)
			for _, wire := range wires {
				box.Fails(1, "db-to-pq public.broken --wire "+wire, "public.broken", "0x81", "convert_to")
			}
			same(t, "files", written(box), "[]")
			box.OK(`sql-to-pq -o out.parquet -c "SELECT convert_to(s, getdatabaseencoding()) AS s FROM broken"`)
			same(t, "the hint's way out", read(t, box.Path("out.parquet"), "hex(s)"), "6181")
		})
	}
}

func TestBatchesAreReusedWithoutLeavingValuesBehind(t *testing.T) {
	box := sandbox(t, `CREATE TABLE t AS SELECT id, CASE WHEN id % 7 > 0 THEN repeat('x', id % 900) END s,
		CASE WHEN id % 11 > 0 THEN id % 3 = 0 END b, CASE WHEN id % 13 > 0 THEN ARRAY[id, NULLIF(id % 5, 0)] END a,
		CASE WHEN id % 17 > 0 THEN id * interval '1 day' END i FROM generate_series(1, 40000) id`)
	for _, wire := range wires {
		box.OK(pipe("public.t", wire))
		same(t, wire, read(t, box.Path("out.parquet"), `count(*), count(*) FILTER (
			s IS DISTINCT FROM CASE WHEN id % 7 > 0 THEN repeat('x', id % 900) END OR b IS DISTINCT FROM CASE WHEN id % 11 > 0 THEN id % 3 = 0 END OR
			a IS DISTINCT FROM CASE WHEN id % 13 > 0 THEN [id, NULLIF(id % 5, 0)] END OR i.days IS DISTINCT FROM CASE WHEN id % 17 > 0 THEN id END)`), "40000,0")
	}
}
