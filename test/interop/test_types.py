"""Every PostgreSQL type arrives exactly, in files and in streams, in pyarrow and in Polars."""

import math
from datetime import date, datetime, time, timezone
from decimal import Decimal as D
from pipes import exact, run, sql

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

UTC = timezone.utc
INSTANT = pa.timestamp("us", "UTC")
INTERVAL = pa.struct([("months", pa.int32()), ("days", pa.int32()), ("microseconds", pa.int64())])
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
SPECIAL_FLOATS = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf, "-0": -0.0}


def decimals(precision, scale):
    largest = "9" * (precision - scale) + "." + "9" * scale
    return pa.decimal128(precision, scale), {text: D(text) for text in (largest, "-" + largest, "0", f"1e-{scale}")}


def unchanged(*texts):
    return pa.string(), {text: text for text in texts}


# PostgreSQL type: (type as read from the file, {literal: value})
TYPES = {
    "bool": (pa.bool_(), {"t": True, "f": False}),
    "int2": (pa.int16(), {"-32768": -(2**15), "32767": 2**15 - 1}),
    "int4": (pa.int32(), {"-2147483648": -(2**31), "2147483647": 2**31 - 1}),
    "int8": (pa.int64(), {"-9223372036854775808": -(2**63), "9223372036854775807": 2**63 - 1}),
    "float4": (pa.float32(), {"1.5": 1.5, "1e-45": 2.0**-149, **SPECIAL_FLOATS}),
    "float8": (pa.float64(), {"0.1": 0.1, "5e-324": 5e-324, **SPECIAL_FLOATS}),
    "date": (pa.date32(), {"0001-01-01": date.min, "1969-12-31": date(1969, 12, 31), "9999-12-31": date.max}),
    "time": (pa.time64("us"), {"00:00": time.min, "23:59:59.999999": time.max}),
    "bytea": (pa.binary(), {"\\x00ff": b"\x00\xff", "": b""}),
    "text": unchanged("", "NULL", "\\N", "Zürich 東京 ", 'a,"b"\n\tc'),
    "varchar(6)": unchanged("001690"),
    "char(6)": unchanged("IBM", ""),
    "name": unchanged("pg_class"),
    "s.mood": unchanged("calm"),
    "json": unchanged('{"b":1,  "a":2}'),
    "jsonb": (pa.string(), {'{"b":1,  "a":2}': '{"a": 2, "b": 1}'}),
    "xml": unchanged("<a>b</a>"),
    "uuid": unchanged(UUID),
    "numeric(4,0)": decimals(4, 0),
    "numeric(9,6)": decimals(9, 6),
    "numeric(10,2)": decimals(10, 2),
    "numeric(18,4)": decimals(18, 4),
    "numeric(19,1)": decimals(19, 1),
    "numeric(38,10)": decimals(38, 10),
    # These two hold a value that no decimal can; test_readers.py has the others.
    "numeric": unchanged("7", "0.00000042", "9007199254740993", "NaN"),
    "numeric(50,2)": unchanged("9" * 48 + ".25"),
    "money": (pa.decimal128(19, 2), {"-92233720368547758.08": D("-92233720368547758.08"), "1.5": D("1.5")}),
    "timestamp": (INSTANT, {"1969-12-31 23:59:59.999999": datetime(1969, 12, 31, 23, 59, 59, 999999, UTC)}),
    "timestamptz": (INSTANT, {"2021-07-01 16:00-04": datetime(2021, 7, 1, 20, tzinfo=UTC)}),
    "interval": (INTERVAL, {"-2 mons 3 days -00:00:00.000007": {"months": -2, "days": 3, "microseconds": -7}}),
    "int4[]": (pa.list_(pa.int32()), {"{}": [], "{NULL}": [None], "{5,NULL,6}": [5, None, 6]}),
    "text[]": (pa.list_(pa.string()), {'{"",NULL,"a,b"}': ["", None, "a,b"]}),
    # Polars misreads decimal32 and decimal64 inside a list, so streams must not use them there.
    "numeric(9,2)[]": (pa.list_(pa.decimal128(9, 2)), {"{1.25,NULL,-7.5}": [D("1.25"), None, D("-7.5")]}),
    "numeric(18,2)[]": (pa.list_(pa.decimal128(18, 2)), {"{1.25,NULL,-7.5}": [D("1.25"), None, D("-7.5")]}),
    "interval[]": (pa.list_(INTERVAL), {"{1 day,NULL}": [{"months": 0, "days": 1, "microseconds": 0}, None]}),
    "s.percent": decimals(5, 2),
    "timetz": unchanged("01:15:00+09:30"),
    "inet": unchanged("192.0.2.0/24"),
    "int4range": unchanged("[1,5)"),
}

READERS = {
    "pyarrow file": lambda: pq.read_table("t.parquet", page_checksum_verification=True)["v"].to_pylist(),
    "Polars file": lambda: pl.read_parquet("t.parquet")["v"].to_list(),
    "pyarrow stream": lambda: read_validated("t.arrows")["v"].to_pylist(),
    "Polars stream": lambda: pl.read_ipc_stream("t.arrows")["v"].to_list(),
    "pyarrow stream from pqarrow": lambda: read_validated("back.arrows")["v"].to_pylist(),
    "Polars stream from pqarrow": lambda: pl.read_ipc_stream("back.arrows")["v"].to_list(),
}


def read_validated(path):
    table = pa.ipc.open_stream(path).read_all()
    table.validate(full=True)
    return table


def export(query):
    run("pgarrow | tee t.arrows | arrowpq -o t.parquet; pqarrow ./t.parquet >back.arrows", query.encode())


@pytest.mark.parametrize("pg_type", TYPES)
def test_values_are_exact(pg_type):
    arrow_type, values = TYPES[pg_type]
    rows = ", ".join(f"('{literal}')" for literal in values)
    sql(f"""CREATE TYPE s.mood AS ENUM ('calm'); CREATE DOMAIN s.percent AS numeric(5,2);
            CREATE TABLE s.t (v {pg_type}); INSERT INTO s.t VALUES (NULL), {rows}""")
    export(run("pgplan s.t").stdout.decode())

    assert pq.read_schema("t.parquet").field("v").type == arrow_type
    for reader, read in READERS.items():
        assert exact(read()) == exact([None, *values.values()]), reader


@pytest.mark.parametrize(("pg_type", "bits"), [("date", 32), ("timestamptz", 64)])
def test_infinity_is_the_largest_integer(pg_type, bits):
    export(f"SELECT unnest('{{infinity,-infinity}}'::{pg_type}[]) AS v")
    want = [2 ** (bits - 1) - 1, 1 - 2 ** (bits - 1)]
    assert pq.read_table("t.parquet")["v"].cast(f"int{bits}").to_pylist() == want
    assert pl.read_parquet("t.parquet")["v"].to_physical().to_list() == want


def test_no_rows_keep_the_schema():
    export("SELECT 1.5::numeric(9,2) AS v WHERE false")
    assert pq.read_schema("t.parquet").field("v").type == pa.decimal128(9, 2)
    for reader, read in READERS.items():
        assert read() == [], reader
