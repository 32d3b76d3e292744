"""Files and streams that pyarrow, Polars and DuckDB wrote: read by pqarrow, and loaded into PostgreSQL."""

import datetime as dt
import json
import random
from decimal import Decimal
from pathlib import Path
from pipes import exact, run, sql, stream_of

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

LOAD = "pq-to-pg t.parquet --dst-schema s"
TYPES = """SELECT string_agg(format_type(atttypid, atttypmod), '; ' ORDER BY attnum)
FROM pg_attribute WHERE attrelid = 's.t'::regclass AND attnum > 0"""


def column_text():
    return json.loads(sql("SELECT coalesce(json_agg(v::text), '[]') FROM s.t"))


def half(*patterns):
    return pa.array(patterns, pa.uint16()).view(pa.float16())


INT_MAP = pa.map_(pa.int32(), pa.list_(pa.float64()))
MIXED = pa.struct([("a", pa.decimal128(5, 2)), ('"b"', pa.binary()), ("at", pa.timestamp("ns", "UTC"))])
UUID = "00010203-0405-0607-0809-0a0b0c0d0e0f"

# An array, the type that it gets, and its values as the server prints them.
COLUMNS = [
    (pa.array([-128, 127], pa.int8()), "smallint", ["-128", "127"]),
    (pa.array([255], pa.uint8()), "smallint", ["255"]),
    (pa.array([65535], pa.uint16()), "integer", ["65535"]),
    (pa.array([2**32 - 1], pa.uint32()), "bigint", ["4294967295"]),
    (pa.array([2**64 - 1, 0], pa.uint64()), "numeric(20,0)", ["18446744073709551615", "0"]),
    (half(0x0001, 0x8000, 0x7BFF, 0x7E00), "real", ["5.9604645e-08", "-0", "65504", "NaN"]),
    (pa.array([Decimal("-" + "9" * 70 + ".5")], pa.decimal256(76, 1)), "numeric(76,1)", ["-" + "9" * 70 + ".5"]),
    (pa.array([Decimal("-0.01")], pa.decimal32(3, 2)), "numeric(3,2)", ["-0.01"]),
    (pa.array(["é", ""], pa.large_string()), "text", ["é", ""]),
    (pa.array(["longer than twelve bytes"], pa.string_view()), "text", ["longer than twelve bytes"]),
    (pa.array(["b", "a", "b"]).dictionary_encode(), "text", ["b", "a", "b"]),
    (pa.array([b"\0\xff"], pa.binary(2)), "bytea", ["\\x00ff"]),
    (pa.array([bytes(range(16))], pa.uuid()), "uuid", [UUID]),
    (pa.array(['{"a":  1}'], pa.json_()), "json", ['{"a":  1}']),
    (pa.nulls(1), "text", [None]),
    (pa.array([-86400000], pa.date64()), "date", ["1969-12-31"]),
    (pa.array([61], pa.time32("s")), "time without time zone", ["00:01:01"]),
    (pa.array([1000], pa.time64("ns")), "time without time zone", ["00:00:00.000001"]),
    (pa.array([-1000], pa.timestamp("ns")), "timestamp without time zone", ["1969-12-31 23:59:59.999999"]),
    (pa.array([1], pa.timestamp("s", "Asia/Tokyo")), "timestamp with time zone", ["1970-01-01 00:00:01+00"]),
    (pa.array([-90000001], pa.duration("ms")), "interval", ["-25:00:00.001"]),
    (pa.array([[1, None], []], pa.large_list(pa.uint32())), "bigint[]", ["{1,NULL}", "{}"]),
    (pa.array([[[1], None, []]]), "jsonb", ["[[1], null, []]"]),
    (pa.array([[(2, [0.5, float("nan")]), (1, None)], []], INT_MAP), "jsonb", ['{"1": null, "2": [0.5, "NaN"]}', "{}"]),
    (
        pa.array([{"a": Decimal("1.50"), '"b"': b"\0", "at": 1}], MIXED),
        "jsonb",
        ['{"a": 1.50, "at": "1970-01-01T00:00:00.000000001+00:00", "\\"b\\"": "\\\\x00"}'],
    ),
]
STREAM_ONLY = [
    (pa.array([(1, -2, 3000)], pa.month_day_nano_interval()), "interval", ["1 mon -2 days +00:00:00.000003"]),
    (pa.array([[1, 2]], pa.list_(pa.int8(), 2)), "smallint[]", ["{1,2}"]),
    (pa.array([[1, 2]], pa.list_view(pa.int8())), "smallint[]", ["{1,2}"]),
    (pa.RunEndEncodedArray.from_arrays([2, 3], ["a", None]), "text", ["a", "a", None]),
    (pa.DictionaryArray.from_arrays([0, 1], [None, 2.5]), "double precision", [None, "2.5"]),
    (pa.array([Decimal("1200")], pa.decimal128(2, -2)), "numeric(4,0)", ["1200"]),
]


@pytest.mark.parametrize(
    ("values", "pg_type", "printed"), COLUMNS + STREAM_ONLY, ids=lambda x: str(getattr(x, "type", ""))
)
def test_column(values, pg_type, printed):
    table = pa.table({"v": pa.chunked_array([values, pa.nulls(1, values.type)])})
    run("arrowpg --table s.t", stream_of(table))
    assert (sql(TYPES).strip(), column_text()) == (pg_type, [*printed, None])
    if any(values is column[0] for column in COLUMNS):
        sql("DROP TABLE s.t")
        pq.write_table(table, "t.parquet")
        run(LOAD)
        assert (sql(TYPES).strip(), column_text()) == (pg_type, [*printed, None])


@pytest.mark.parametrize(
    ("values", "cause", "way_out", "printed"),
    [
        (pa.array(["ok", "a\0b"]), "NUL", "bytea", "\\x610062"),
        (pa.array([["ok"], ["\0"]]), "NUL", "bytea[]", '{"\\\\x00"}'),
        (pa.array([{"a": "\\u0000"}, {"a": "\0"}]), "NUL", "json", '{"a":"\\u0000"}'),
        (pa.array([b"ok", b"\xff"]).view(pa.string()), "UTF-8", "bytea", "\\xff"),
        (
            pa.array([0, 1500], pa.timestamp("ns")),
            "fraction of a microsecond",
            "timestamp(6)",
            "1970-01-01 00:00:00.000002",
        ),
        (pa.array([0, 1], pa.timestamp("ns", "UTC")), "fraction of a microsecond", "bigint", "1"),
        (pa.array([0, 1499], pa.time64("ns")), "fraction of a microsecond", "time(6)", "00:00:00.000001"),
        (pa.array([0, -1501], pa.duration("ns")), "fraction of a microsecond", "interval(6)", "-00:00:00.000002"),
    ],
)
def test_a_refusal_names_a_way_out_that_works(values, cause, way_out, printed):
    pq.write_table(pa.table({"v": values}), "t.parquet")
    said = run(LOAD, status=1).stderr.decode()
    for part in ['column "v", row 2', cause, f"--type 'v={way_out}'"]:
        assert part in said
    assert sql("SELECT to_regclass('s.t')") == "\n"
    run(f"{LOAD} --type 'v={way_out}'")
    assert column_text()[1] == printed


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pa.table({"é" * 32: [1]}), "--rename"),
        (pa.table([[1], [2]], names=["v", "v"]), "occurs twice"),
        (pa.table({"": [1]}), "has no name"),
        (pa.table({"v": pa.array([[("k", 1), ("k", 2)]], pa.map_(pa.string(), pa.int8()))}), '"k" occurs twice'),
        (pa.table({"v": pa.array([2**62], pa.timestamp("s"))}), "out of PostgreSQL's range"),
        (pa.table({"v": pa.array([-(2**31)], pa.date32())}), "out of PostgreSQL's range"),
        (pa.table({"v": pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])}), "union"),
        (pa.table({f"c{i}": [1] for i in range(1601)}), "limit of 1600"),
    ],
)
def test_refused(table, message):
    assert message in run("arrowpg --table s.t", stream_of(table), status=1).stderr.decode()


@pytest.mark.parametrize(
    "name",
    [
        "text); DROP TABLE s.keep; --",
        "text DEFAULT 'x'",
        "varchar(1)); DROP TABLE s.keep; --",
        "record",
        "a\0b",
        "date",
    ],
)
def test_a_recorded_type_is_only_looked_up(name):
    sql("CREATE TABLE s.keep ()")
    label = "'; DROP TABLE s.keep; --\\"
    field = pa.field("v", pa.string(), metadata={"pqpipe.pg_type": name, "pqpipe.label": label})
    pq.write_table(pa.table([["value"]], schema=pa.schema([field], metadata={"last_modified": label})), "t.parquet")
    run(LOAD)
    assert (sql(TYPES), column_text()) == ("text\n", ["value"])
    assert (
        sql("TABLE s.keep; SELECT col_description('s.t'::regclass, 1), obj_description('s.t'::regclass)")
        == f"{label}|{label}\n"
    )


def test_a_designed_table_keeps_its_types_and_a_loaded_one_follows_the_file():
    pq.write_table(pa.table({"id": [UUID], "code": ["ab"], "n": [2]}), "t.parquet")
    sql("CREATE TABLE s.t (id uuid PRIMARY KEY, code char(4), n numeric(5,2))")
    run(f"{LOAD}; {LOAD}")
    assert sql("TABLE s.t") == f"{UUID}|ab  |2.00\n"
    run(f"arrowpg exec 'DROP TABLE s.t'; {LOAD}")
    pq.write_table(pa.table({"id": [UUID], "code": ["ab"], "n": [2.5]}), "t.parquet")
    run(LOAD)
    assert sql(TYPES) == "text; text; double precision\n"


def test_int96():
    far = [dt.datetime(1, 1, 1), dt.datetime(9999, 12, 31, 23, 59, 59, 999999), None]
    pq.write_table(pa.table({"v": far}), "t.parquet", use_deprecated_int96_timestamps=True)
    run(LOAD)
    assert column_text() == ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", None]
    fine = pa.table({"v": pa.array([0, -(2**63) + 1, 2**63 - 1], pa.timestamp("ns"))})
    pq.write_table(fine, "t.parquet", use_deprecated_int96_timestamps=True, row_group_size=1)
    assert pa.ipc.open_stream(run("pqarrow t.parquet").stdout).read_all().equals(fine)


def test_an_infinite_interval_never_becomes_a_finite_one():
    parts = pa.struct([("months", pa.int32()), ("days", pa.int32()), ("microseconds", pa.int64())])
    stream = stream_of(pa.table({"v": pa.array([(2**31 - 1, 2**31 - 1, 2**63 - 1)], parts)}))
    if int(sql("SHOW server_version_num")) < 170000:
        assert b"needs PostgreSQL 17" in run("arrowpg --table s.t", stream, status=1).stderr
    else:
        run("arrowpg --table s.t", stream)
        assert column_text() == ["infinity"]


def test_no_rows():
    pq.write_table(pa.table({"v": pa.array([], pa.int32()), "w": pa.array([], INT_MAP)}), "t.parquet")
    run(LOAD)
    assert (sql(TYPES), column_text()) == ("integer; jsonb\n", [])


def test_polars():
    frame = pl.DataFrame(
        {
            "c": ["a", None],
            "e": ["x", "x"],
            "a": [[1, 2], None],
            "d": [dt.timedelta(days=1), None],
            "s": [{"k": "v"}, None],
        },
        schema_overrides={"c": pl.Categorical, "e": pl.Enum(["x"]), "a": pl.Array(pl.UInt8, 2)},
    )
    frame.write_parquet("t.parquet")
    frame.write_ipc_stream("t.arrows")
    for load in [LOAD, "arrowpg --table s.t < t.arrows"]:
        run(f"arrowpg exec 'DROP TABLE IF EXISTS s.t'; {load}")
        assert sql("TABLE s.t") == 'a|x|{1,2}|24:00:00|{"k": "v"}\n|x|||\n'


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_duckdb(version):
    duckdb.sql(f"""COPY (SELECT uuid '{UUID}' a, interval '1 month 2 days 3.004 seconds' b,
        'x'::enum('x') c, '[1]'::json d, 'infinity'::date e, '-infinity'::timestamp f, 1.5::decimal(4,1) g,
        [1.5::decimal(30,1)] h, map {{'k': [1]}} i, 255::utinyint j
        FROM range(3000)) TO 't.parquet' (parquet_version {version})""")
    run(LOAD)
    assert sql(TYPES).startswith(
        "uuid; interval; text; json; date; timestamp without time zone; numeric(4,1); numeric(30,1)[]"
    )
    assert sql("SELECT count(*), t::text FROM s.t GROUP BY 2") == (
        f'3000|({UUID},"1 mon 2 days 00:00:03.004",x,[1],infinity,-infinity,1.5,{{1.5}},"{{""k"": [1]}}",255)\n'
    )


def random_column(rng, depth=0):
    """Returns a type, and a function that makes a value of it."""
    kind = rng.choice(["scalar"] * (1 + 2 * depth) + ["list", "struct", "map"])
    if kind == "scalar":
        type_, make = rng.choice(
            [
                (pa.bool_(), lambda: rng.random() < 0.5),
                (pa.int16(), lambda: rng.randrange(-(2**15), 2**15)),
                (pa.uint64(), lambda: rng.getrandbits(64)),
                (pa.float32(), rng.random),
                (pa.string(), lambda: "é" * rng.choice([0, 1, 5, 900])),
                (pa.binary(3), lambda: rng.randbytes(3)),
                (pa.decimal128(7, 2), lambda: Decimal(rng.randrange(-9999999, 9999999)) / 100),
                (pa.decimal128(25, 0), lambda: Decimal(rng.randrange(-(10**24), 10**24))),
            ]
        )
    else:
        (a, make_a), (b, make_b) = random_column(rng, depth + 1), random_column(rng, depth + 1)
        type_, make = {
            "list": (pa.list_(a), lambda: [make_a() for _ in range(rng.randrange(4))]),
            "struct": (pa.struct([("a", a), ("b", b)]), lambda: {"a": make_a(), "b": make_b()}),
            "map": (pa.map_(pa.int32(), a), lambda: [(key, make_a()) for key in range(rng.randrange(3))]),
        }[kind]
    nulls = rng.choice([0, 0.2, 0.9])
    return type_, lambda: None if rng.random() < nulls else make()


@pytest.mark.parametrize("seed", range(12))
def test_random_files_read_as_pyarrow_reads_them(seed):
    rng = random.Random(seed)
    columns = [random_column(rng, depth) for depth in (0, 0, 0, 9, 9, 9)]
    table = pa.table(
        {f"c{i}": pa.array([make() for _ in range(6000)], type_) for i, (type_, make) in enumerate(columns)}
    )
    pq.write_table(
        table,
        "t.parquet",
        row_group_size=rng.choice([777, 6000]),
        data_page_size=rng.choice([500, 1 << 24]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        use_dictionary=rng.random() < 0.5,
        store_decimal_as_integer=rng.random() < 0.5,
        compression=rng.choice(["none", "snappy", "gzip", "zstd", "brotli", "lz4"]),
    )
    read = pa.ipc.open_stream(run("pqarrow t.parquet").stdout).read_all()
    read.validate(full=True)
    assert exact(read.to_pylist()) == exact(table.to_pylist())


def test_batches_are_bounded_by_bytes():
    repeated = pa.DictionaryArray.from_arrays([0] * 100, ["x" * 2**20])
    pq.write_table(pa.table({"v": repeated, "n": range(100)}), "t.parquet")
    batches = list(pa.ipc.open_stream(run("pqarrow t.parquet").stdout))
    assert max(batch.nbytes for batch in batches) < 2**23
    assert [n for batch in batches for n in batch["n"].to_pylist()] == list(range(100))


def test_damage_is_an_error_or_harmless():
    table = pa.table({"n": range(300), "v": [[str(i)] * (i % 3) for i in range(300)]})
    pq.write_table(table, "t.parquet", write_page_checksum=True, compression="none")
    whole, rng = Path("t.parquet").read_bytes(), random.Random(1)
    refusals = 0
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        Path("t.parquet").write_bytes(damaged)
        if sent := run("pqarrow t.parquet > t.arrows && cat t.arrows || test $? = 1").stdout:
            assert [c.to_pylist() for c in pa.ipc.open_stream(sent).read_all()] == [c.to_pylist() for c in table]
        else:
            refusals += 1
    assert refusals > 30
