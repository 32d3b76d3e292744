"""Valid Parquet that few writers make: it is read rightly or refused, and never called damaged."""

import struct
from decimal import Decimal
from pathlib import Path
from pipes import run

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

FILE = Path("t.parquet")
PLAIN, RLE, BIT_PACKED, DELTA_BYTE_ARRAY, RLE_DICTIONARY = 0, 3, 4, 7, 8


def read():
    return pa.ipc.open_stream(run("pqarrow t.parquet").stdout).read_all()["v"].to_pylist()


def assert_unsupported(feature):
    for command in ["pqarrow t.parquet > /dev/null", "pqrepo verify"]:
        done = run(command, status=1)
        message = done.stderr.decode()
        for part in [feature, "that pqpipe cannot read", "rewrite the file"]:
            assert part in message
        assert "damaged" not in message
        assert done.stdout == b""


def patch(old, new):
    data = FILE.read_bytes()
    assert old in data
    assert len(old) == len(new)
    FILE.write_bytes(data.replace(old, new))


def page(count, body, definitions=RLE, repetitions=RLE, encoding=PLAIN):
    """Returns a data page of version 1. Each number takes one byte."""
    size = 2 * len(body)
    assert size < 128
    sizes = [0x15, 0, 0x15, size, 0x15, size]
    encodings = [0x15, 2 * encoding, 0x15, 2 * definitions, 0x15, 2 * repetitions]
    return bytes([*sizes, 0x2C, 0x15, 2 * count, *encodings, 0, 0]) + body


def write_pages(field, values, pages):
    """Writes values, and puts other pages, which have no statistics, in the place of pyarrow's."""
    table = pa.table([values], pa.schema([field]))
    pq.write_table(table, FILE, compression="none", use_dictionary=False, write_batch_size=1, data_page_size=1)
    size = pq.read_metadata(FILE).row_group(0).column(0).total_compressed_size
    patch(FILE.read_bytes()[4 : 4 + size], pages.ljust(size, b"\0"))


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


def test_bit_packed_definition_levels():
    write_pages(pa.field("v", pa.int32()), [7] + [None] * 7, page(8, b"\x80" + ints(7), definitions=BIT_PACKED))
    assert_unsupported("BIT_PACKED")


def test_bit_packed_repetition_levels():
    body = b"\x40" + ints(2) + b"\x04\x03" + ints(1, 2)
    write_pages(pa.field("v", pa.list_(pa.int32())), [[1, 2]], page(2, body, repetitions=BIT_PACKED))
    assert_unsupported("BIT_PACKED")


def test_unused_levels_may_be_called_bit_packed():
    write_pages(pa.field("v", pa.int32(), False), [1, 2], page(2, ints(1, 2), BIT_PACKED, BIT_PACKED))
    assert read() == [1, 2]
    write_pages(pa.field("v", pa.int32()), [1, 2], page(2, ints(2) + b"\x04\x01" + ints(1, 2), RLE, BIT_PACKED))
    assert read() == [1, 2]
    run("pqrepo verify")


def test_empty_page_in_mid_chunk():
    write_pages(pa.field("v", pa.int32(), False), [1, 2, 3], page(2, ints(1, 2)) + page(0, b"") + page(1, ints(3)))
    assert read() == [1, 2, 3]
    assert b"ok: 3 rows, 3 pages" in run("pqrepo verify").stderr


DELTA = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("page_size", [1, 1 << 20])
def test_delta_byte_array(version, page_size):
    numbers = [None if i % 7 == 0 or i < 2000 else Decimal((i // 3 - 9000) ** 5) / 100 for i in range(40_000)]
    table = pa.table(
        {
            "text": [str(n) for n in numbers],
            "decimal": pa.array(numbers, pa.decimal128(25, 2)),
            "list": pa.array([numbers[i : i + i % 4] for i in range(40_000)], pa.list_(pa.decimal128(25, 2))),
            "bytes": pa.array([i.to_bytes(3, "big") for i in range(40_000)], pa.binary(3)),
        }
    )
    pq.write_table(table, FILE, data_page_version=version, data_page_size=page_size, row_group_size=30_000, **DELTA)
    assert "DELTA_BYTE_ARRAY" in pq.read_metadata(FILE).row_group(0).column(1).encodings
    assert pa.ipc.open_stream(run("pqarrow t.parquet").stdout).read_all().to_pydict() == table.to_pydict()
    assert b"ok: 40,000 rows" in run("pqrepo verify").stderr


def delta_page(value):
    """Returns a page of one value: no prefix, and then the length of the rest. Each is a block without deltas."""
    block = b"\x80\x01\x04\x01"
    return page(1, block + b"\0" + block + bytes([2 * len(value)]) + value, encoding=DELTA_BYTE_ARRAY)


def test_dictionary_falls_back_to_delta_byte_array():
    """As parquet-mr's version 2 writer does with decimals."""
    dictionary = bytes([0x15, 4, 0x15, 8, 0x15, 8, 0x4C, 0x15, 4, 0x15, 0, 0, 0]) + b"aabb"
    indices = page(2, b"\x01\x03\x01", encoding=RLE_DICTIONARY)
    pages = dictionary + indices + delta_page(b"cc") + page(0, b"") + delta_page(b"dd") + page(1, b"ee") + indices
    values = [b"bb", b"aa", b"cc", b"dd", b"ee", b"bb", b"aa"]
    write_pages(pa.field("v", pa.binary(2), False), values, pages)
    assert pq.read_table(FILE)["v"].to_pylist() == values
    assert read() == values
    assert b"ok: 7 rows" in run("pqrepo verify").stderr


def test_delta_byte_array_of_the_wrong_length():
    write_pages(pa.field("v", pa.binary(2), False), [b"aa", b"bb"], delta_page(b"a") + delta_page(b"abb"))
    for command in ["pqarrow t.parquet", "pqrepo verify"]:
        assert b"has the length 1, and its type 2" in run(command, status=1).stderr


def test_damage_is_found_beside_what_cannot_be_read():
    table = pa.table({"v": pa.array([7], pa.int32()), "w": ["sound"]})
    pq.write_table(table, FILE, compression="none", use_dictionary=False, write_page_checksum=True)
    patch(bytes([0x15, 2 * RLE] * 2), bytes([0x15, 2 * BIT_PACKED] * 2))
    assert_unsupported("BIT_PACKED")
    patch(b"sound", b"wound")
    assert b"checksum" in run("pqrepo verify", status=1).stderr


def test_unknown_logical_type():
    pq.write_table(pa.table({"v": ["a"]}), FILE)
    patch(b"\x4c\x1c\0\0", b"\x4c\x9c\0\0")  # STRING becomes member 9, which is reserved
    assert_unsupported("a logical type")


def test_unknown_unit_of_time():
    pq.write_table(pa.table({"v": pa.array([1], pa.timestamp("ns"))}), FILE)
    patch(b"\x8c\x12\x1c\x3c", b"\x8c\x12\x1c\x4c")  # the unit after NANOS
    assert_unsupported("a unit of time")


@pytest.mark.parametrize("parts", [(-(2**31), 0, 0), (0, -1, 0)])
def test_interval_parts_are_unsigned(parts):
    most = 2**31 - 1
    duckdb.sql(f"COPY (SELECT to_months({most}) + to_days({most}) AS v) TO 't.parquet' (COMPRESSION uncompressed)")
    patch(ints(most, most, 0), ints(most, most, -1))
    assert read() == [{"months": most, "days": most, "microseconds": (2**32 - 1) * 1000}]
    patch(ints(most, most, -1), ints(*parts))
    assert b"an interval is past the limit" in run("pqarrow t.parquet", status=1).stderr
