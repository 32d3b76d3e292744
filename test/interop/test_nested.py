"""Structs, maps and nested lists, loaded into composites, hstore and arrays of several dimensions."""

import datetime as dt
import random
from decimal import Decimal
from pipes import run, sql

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from designed import LOAD, design, held, loaded, refusal, type_of_v

TEXT_MAP = pa.map_(pa.string(), pa.string())
ONE = {"n": 1, "s": "x"}


@pytest.fixture(autouse=True)
def _types(_clean_slate):
    sql("""CREATE EXTENSION hstore SCHEMA s;
        CREATE TYPE s.pair AS (n numeric(5,1), gone int, s varchar(3)); ALTER TYPE s.pair DROP ATTRIBUTE gone;
        CREATE DOMAIN s.positive AS s.pair CHECK ((VALUE).n > 0); CREATE TYPE s.mood AS ENUM ('ok');
        CREATE TYPE s.priced AS (price money);
        CREATE TYPE s.mixed AS (at timestamptz, raw bytea, m s.mood, doc jsonb, grid int[], p s.pair, ip inet);
        CREATE TYPE s.deep AS (word text, words text[], tags s.hstore);
        CREATE TYPE s.deeper AS (one s.deep, many s.deep[])""")


MIXED = {
    "at": dt.datetime(2024, 1, 31, 10),
    "raw": b"\0",
    "m": "ok",
    "doc": {"a": [1]},
    "grid": [[1], [2]],
    "p": ONE,
    "ip": "10.0.0.1",
}


@pytest.mark.parametrize(
    ("values", "column", "printed"),
    [
        (pa.array([[[1, 2], [3, None]], [], None]), "int[][]", ["{{1,2},{3,NULL}}", "{}", None]),
        (pa.array([[[[1.5], [2]]]]), "numeric(3,1)[]", ["{{{1.5},{2.0}}}"]),
        (pa.array([[["a,", "NULL"], [None, '"']]]), "text[]", ['{{"a,","NULL"},{NULL,"\\""}}']),
        (pa.array([[[1, 2], [3, 4]]], pa.large_list(pa.list_(pa.int8(), 2))), "bigint[]", ["{{1,2},{3,4}}"]),
        (pa.array([[["2024-01-31"]]]), "date[]", ["{{2024-01-31}}"]),
        (pa.array([[[1], [2, 3]]]), "jsonb[]", ['{[1],"[2, 3]"}']),
        (pa.array([{"S": "a,(", "N": Decimal("1.50")}, {}, None]), "s.pair", ['(1.5,"a,(")', "(,)", None]),
        (pa.array([{"n": 1, "s": ""}]), "s.positive", ['(1.0,"")']),
        (pa.array([[ONE, None], []]), "s.pair[]", ['{"(1.0,x)",NULL}', "{}"]),
        (pa.array([[[ONE], [ONE]]]), "s.pair[]", ['{{"(1.0,x)"},{"(1.0,x)"}}']),
        (
            pa.array([MIXED]),
            "s.mixed",
            ['("2024-01-31 10:00:00+00","\\\\x00",ok,"{""a"": [1]}","{{1},{2}}","(1.0,x)",10.0.0.1)'],
        ),
        (
            pa.array([[("a", None), ("b", "NULL")], [], None], TEXT_MAP),
            "s.hstore",
            ['"a"=>NULL, "b"=>"NULL"', "", None],
        ),
        (pa.array([[(1, 0.5)]], pa.map_(pa.int8(), pa.float64())), "s.hstore", ['"1"=>"0.5"']),
        (pa.array([{'a"': 1, "b": None}]), "s.hstore", ['"b"=>NULL, "a\\""=>"1"']),
        (pa.array([[[("a", "b")]]], pa.list_(TEXT_MAP)), "s.hstore[]", ['{"\\"a\\"=>\\"b\\""}']),
        (pa.array(["(1,x)"]), "s.pair", ["(1.0,x)"]),
    ],
)
def test_fits(values, column, printed):
    assert loaded(values, column) == printed


@pytest.mark.parametrize(
    ("values", "column", "message"),
    [
        (pa.array([[[1]], [[1, 2], [3]]]), "int[]", "row 2: its inner lists differ in length"),
        (pa.array([[[[1], [2]], [[3], [4, 5]]]]), "int[]", "differ in length"),
        (pa.array([[[1], None]]), "int[]", "an inner list is NULL"),
        (pa.array([[None, [1]]]), "int[]", "an inner list is NULL"),
        (pa.array([[[], []]], pa.list_(pa.list_(pa.int8()))), "int[]", "inner lists are empty"),
        (pa.array([[[1.5]]]), "int[]", "1.5 does not fit"),
        (pa.array([[[[[[[[1]]]]]]]]), "int[]", "6 dimensions"),
        (pa.array([{"n": 1.55, "s": "x"}]), "s.pair", 'member "n": 1.55 does not fit'),
        (pa.array([{"n": 1, "s": "abc "}]), "s.pair", "too long"),
        (pa.array([{"n": 1}]), "s.pair", 'no field for member "s"'),
        (pa.array([{**ONE, "more": 1}]), "s.pair", 'no member for the struct\'s field "more"'),
        (pa.array([{"n": -1, "s": "x"}]), "s.positive", "positive_check"),
        (pa.array([{"price": 1}]), "s.priced", "is money"),
        (pa.array([[1, 2]]), "s.pair", "cannot be stored"),
        (pa.array([[1, 2]]), "int4range", "cannot be stored"),
        (pa.array([[("k", "1"), ("k", "2")]], TEXT_MAP), "s.hstore", '"k" occurs twice'),
        (pa.array([[{"key": None, "value": "1"}]]), "s.hstore", "is NULL"),
        (pa.array([[("k", "\0")]], TEXT_MAP), "s.hstore", "NUL"),
        (pa.array([["a", "b"]]), "s.hstore", "cannot be stored"),
    ],
)
def test_refused(values, column, message):
    assert message in refusal(values, column)


def test_type_gives_a_new_table_these_types_and_rounds():
    for values, asked, printed in [
        (pa.array([[[1], [2]]]), "int[][]", "{{1},{2}}"),
        (pa.array([{"n": 1.26, "s": "x"}]), "s.pair", "(1.3,x)"),
        (pa.array([[("a", "b")]], TEXT_MAP), "s.hstore", '"a"=>"b"'),
    ]:
        pq.write_table(pa.table({"v": values}), "t.parquet")
        run(f"{LOAD} --replace --type 'v={asked}'")
        assert (type_of_v(), held()) == (asked.replace("int[][]", "integer[]"), [printed])


def test_a_map_from_duckdb_and_after_polars():
    duckdb.sql("COPY (SELECT map {'a': 1, 'b': NULL} v) TO 't.parquet'")
    pl.read_parquet("t.parquet").write_parquet("polars.parquet")
    design("s.hstore")
    run(f"{LOAD}; pq-to-pg polars.parquet --table s.t --append")
    assert held() == ['"a"=>"1", "b"=>NULL'] * 2


@pytest.mark.parametrize("seed", range(3))
def test_any_text_survives_every_layer_of_quotes(seed):
    rng = random.Random(seed)

    def word():
        return "".join(rng.choices([*"\"\\,(){}=> \t\n\r'é", "NULL", "\\N"], k=rng.randrange(5)))

    def maybe(value):
        return None if rng.random() < 0.2 else value

    def deep():
        width = rng.randrange(1, 4)
        words = [[maybe(word()) for _ in range(width)] for _ in range(rng.randrange(3))]
        tags = {word(): maybe(word()) for _ in range(rng.randrange(3))}
        return maybe({"word": maybe(word()), "words": maybe(words), "tags": maybe(tags)})

    rows = [maybe({"one": deep(), "many": maybe([deep() for _ in range(rng.randrange(3))])}) for _ in range(300)]
    deep_type = pa.struct({"word": pa.string(), "words": pa.list_(pa.list_(pa.string())), "tags": TEXT_MAP})
    values = pa.array(rows, pa.struct({"one": deep_type, "many": pa.list_(deep_type)}))
    assert loaded(values, "s.deeper", "to_json(v)") == rows


def test_shapes_stay_bytes_without_postgis():
    geo = '{"columns": {"v": {"encoding": "WKB"}}}'
    pq.write_table(pa.table({"v": [b"\1\1"]}, metadata={"geo": geo}), "t.parquet")
    assert b"lacks the extension postgis" in run(LOAD).stderr
    assert (type_of_v(), held()) == ("bytea", ["\\x0101"])
