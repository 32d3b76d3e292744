"""Loads one column, v, into a table s.t of the test's own design."""

import json
from pipes import run, sql, stream_of

import pyarrow as pa
import pyarrow.parquet as pq

LOAD = "pq-to-pg t.parquet --table s.t"


def design(column: str) -> None:
    sql(f"SET client_min_messages = warning; DROP TABLE IF EXISTS s.t; CREATE TABLE s.t (v {column}, other inet)")


def held(expression: str = "v::text") -> object:
    return json.loads(sql(f"SELECT coalesce(json_agg({expression}), '[]') FROM s.t"))


def type_of_v() -> str:
    return sql(
        "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 's.t'::regclass AND attname = 'v'"
    ).strip()


def loaded(values: pa.Array, column: str, expression: str = "v::text", flags: str = "") -> object:
    """Returns what the table holds, which must be the same from a file and a stream, in binary and as text."""
    design(column)
    before = type_of_v()
    pq.write_table(pa.table({"v": values}), "t.parquet")
    run(f"{LOAD} {flags}")
    first = held(expression)
    # An inet column makes the whole COPY text. A slice has its values at an offset.
    sliced = pa.concat_arrays([values, values])[len(values) :]
    as_text = pa.table({"v": sliced, "other": pa.nulls(len(values), pa.string())})
    run(f"arrowpg --table s.t --replace {flags}", stream_of(as_text))
    assert (held(expression), type_of_v()) == (first, before)
    return first


def refusal(values: pa.Array, column: str) -> str:
    design(column)
    said = run("arrowpg --table s.t", stream_of(pa.table({"v": values})), status=1).stderr.decode()
    assert held() == []
    return said
