"""arrowpq takes the streams that pyarrow and Polars write, and its files give the same values back."""

import math
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal as D
from pathlib import Path
from pipes import exact, run, stream_of

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

WORDS = ["short", None, "", "longer than the twelve bytes that a view holds inline", "東京"]
BLOBS = [b"\x00\xff", None, b"", bytes(range(40))]
AMOUNTS = [D("1.25"), None, D("-9999999.99")]
MOMENTS = [datetime(1969, 12, 31, 23, 59, 59), None, datetime(2021, 7, 1, 20)]
LISTS = [[1, None, 2], None, [], [None]]
RECORDS = [{"id": 1, "tags": ["a", None]}, None, {"id": None, "tags": None}, {"id": 3, "tags": []}]
RECORD = pa.struct([("id", pa.int32()), ("tags", pa.list_(pa.string_view()))])

ARROW_COLUMNS = [
    *((kind, WORDS) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *((kind, BLOBS) for kind in (pa.binary(), pa.large_binary(), pa.binary_view())),
    *((pa.dictionary(index, pa.string()), WORDS) for index in (pa.int8(), pa.uint32())),
    (pa.dictionary(pa.int16(), pa.int64()), [7, None, 7, -1]),
    *((kind(9, 2), AMOUNTS) for kind in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)),
    *((pa.timestamp(unit), MOMENTS) for unit in ("s", "ms", "us", "ns")),
    (pa.timestamp("us", "America/New_York"), [datetime(2021, 7, 1, 20, tzinfo=timezone.utc), None]),
    *((kind, [time(23, 59, 59), None]) for kind in (pa.time32("s"), pa.time32("ms"), pa.time64("ns"))),
    *((kind, [date(1969, 12, 31), None]) for kind in (pa.date32(), pa.date64())),
    (pa.duration("us"), [timedelta(days=-1, microseconds=7), None]),
    (pa.int8(), [-128, None, 127]),
    *((pa.type_for_alias(f"uint{bits}"), [0, None, 2**bits - 1]) for bits in (8, 16, 32, 64)),
    *((kind, [1.5, None, -0.0, math.nan, -math.inf]) for kind in (pa.float16(), pa.float32(), pa.float64())),
    (pa.bool_(), [True, None, False]),
    (pa.binary(2), [b"ab", None]),
    (pa.null(), [None, None]),
    *((kind(pa.int64()), LISTS) for kind in (pa.list_, pa.large_list)),
    (pa.list_(pa.int64(), 2), [[1, None], [3, 4]]),
    (pa.list_(pa.list_(pa.int64())), [LISTS, None, []]),
    (pa.list_(pa.dictionary(pa.int32(), pa.string())), [WORDS, None, []]),
    (RECORD, RECORDS),
    (pa.list_(RECORD), [RECORDS, None, []]),
    (pa.map_(pa.string(), pa.list_(pa.int64())), [[("a", [1, None]), ("b", None)], None, []]),
]


def through_arrowpq(stream):
    run("arrowpq -o t.parquet", stream)
    return pq.read_table("t.parquet", page_checksum_verification=True)


@pytest.mark.parametrize(("kind", "values"), ARROW_COLUMNS, ids=[str(kind) for kind, _ in ARROW_COLUMNS])
def test_pyarrow_types(kind, values):
    column = pa.array(values, kind)
    table = pa.table({"v": pa.chunked_array([column, column.slice(0, 0), column.slice(1)])})
    assert exact(through_arrowpq(stream_of(table))["v"].to_pylist()) == exact(values + values[1:])


def test_columns_that_cannot_be_null():
    inner = pa.field("element", pa.int32(), nullable=False)
    schema = pa.schema([pa.field("n", pa.int64(), nullable=False), pa.field("l", pa.list_(inner), nullable=False)])
    table = pa.table({"n": [1, 2], "l": [[], [3, 4]]}, schema)
    assert through_arrowpq(stream_of(table)).to_pydict() == table.to_pydict()


@pytest.mark.parametrize("deltas", [False, True])
def test_a_dictionary_that_changes_between_batches(deltas):
    chunks = [pa.array(words).dictionary_encode() for words in (["a", "b"], ["a", "b", "c"], ["z", None, "a"])]
    table = pa.table({"v": pa.chunked_array(chunks)})
    assert through_arrowpq(stream_of(table, emit_dictionary_deltas=deltas)).to_pydict() == table.to_pydict()


@pytest.mark.parametrize("codec", ["lz4", "zstd"])
def test_compressed_pyarrow_stream(codec):
    table = pa.table({"n": range(50000), "word": WORDS * 10000})
    assert through_arrowpq(stream_of(table, compression=codec)).equals(table)


@pytest.mark.parametrize("codec", ["uncompressed", "lz4", "zstd"])
@pytest.mark.parametrize("level", [pl.CompatLevel.oldest(), pl.CompatLevel.newest()], ids=["oldest", "newest"])
def test_polars_frame(codec, level):
    columns = [
        pl.Series("view", WORDS[:4]),
        pl.Series("blob", BLOBS),
        pl.Series("category", WORDS[:4], pl.Categorical),
        pl.Series("enum", ["b", None, "a", "b"], pl.Enum(["b", "a"])),
        pl.Series("amount", [*AMOUNTS, None], pl.Decimal(12, 2)),
        pl.Series("moment", [*MOMENTS, None], pl.Datetime("ns")),
        pl.Series("clock", [time.max, None, time.min, None]),
        pl.Series("count", [0, None, 1, 2**32 - 1], pl.UInt32),
        pl.Series("list", LISTS),
        pl.Series("array", [[1, 2], None, [None, 3], [4, 5]], pl.Array(pl.Int16, 2)),
        pl.Series("record", RECORDS),
    ]
    frame = pl.DataFrame(columns)
    run("arrowpq -o t.parquet", frame.write_ipc_stream(None, compression=codec, compat_level=level).getvalue())
    assert pl.read_parquet("t.parquet").to_dict(as_series=False) == frame.to_dict(as_series=False)


def test_named_streams_go_to_their_places_with_their_metadata():
    tables = {name: pa.table({name: [1]}, metadata={"pqpipe.name": f"s.{name}", "note": name}) for name in "ab"}
    run("arrowpq", b"".join(stream_of(table) for table in tables.values()))
    for name, table in tables.items():
        assert pq.read_table(f"s/{name}.parquet").equals(table)
        assert pq.read_schema(f"s/{name}.parquet").metadata[b"note"] == name.encode()


def test_a_stream_without_its_end_marker_leaves_no_file():
    failure = run("arrowpq -o t.parquet", stream_of(pa.table({"n": [1]}))[:-8], status=1)
    assert b"arrowpq: error:" in failure.stderr
    assert list(Path().iterdir()) == []
