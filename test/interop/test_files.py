"""What other readers rely on in our files: encodings, statistics, checksums and metadata."""

from datetime import time
from pathlib import Path
from pipes import run, sql, stream_of

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

STAMP = "Daily Stock – Zürich (Updated 2026-01-07)"

# Sorted, repetitive, random and sparse columns, so that each encoding is chosen for some.
SHAPES = """
SELECT setseed(0.5);
CREATE TABLE s.t AS
SELECT i AS sorted, (i % 7 - 3)::int2 AS few, (random() * 1.8e19 - 9e18)::int8 AS scattered,
       date '1960-01-01' + i / 9 AS day, timestamp '1969-12-31' + i * interval '7.5 seconds' AS moment,
       random() - 0.5 AS noise, (i % 5)::float4 AS steps, i % 3 = 0 AS flag,
       (random() * 2 - 1)::numeric(9,6) AS ret,
       (CASE WHEN random() < 0.05 THEN random() * 2e9 - 1e9 END)::numeric(18,4) AS sparse,
       (random() * 2e25 - 1e25)::numeric(30,3) AS huge,
       (ARRAY['INDL', 'FS', 'é', NULL])[1 + i % 4] AS code, md5(i::text) AS hash,
       CASE WHEN i < 30000 THEN 'same' ELSE repeat(md5(i::text), 2) END AS turns_unique,
       NULL::int AS nothing
FROM generate_series(1, 120000) i;
"""


def export_shapes(flags=""):
    sql(SHAPES)
    run(f"pgplan s.t | pgarrow | tee t.arrows | arrowpq -o t.parquet {flags}")
    return pa.ipc.open_stream("t.arrows").read_all().cast(pq.read_schema("t.parquet"))


@pytest.mark.parametrize("codec", ["zstd", "snappy", "gzip", "none"])
def test_every_encoding_and_codec_is_read(codec):
    sent = export_shapes(f"--compression {codec}")
    assert sent.num_rows == 120000
    assert pq.read_table("t.parquet", page_checksum_verification=True).equals(sent)
    assert pl.read_parquet("t.parquet").equals(pl.from_arrow(sent))


def test_statistics_describe_each_row_group():
    export_shapes("--row-group-size 50000")
    file = pq.ParquetFile("t.parquet")
    assert file.num_row_groups == 3
    for group in range(file.num_row_groups):
        table = file.read_row_group(group)
        for index, (name, values) in enumerate(zip(table.column_names, table.columns, strict=True)):
            statistics = file.metadata.row_group(group).column(index).statistics
            bounds = pc.min_max(values).as_py()
            want = (values.null_count, bounds["min"], bounds["max"])
            assert (statistics.null_count, statistics.min, statistics.max) == want, (name, group)


def test_filters_that_trust_statistics_lose_no_rows():
    query = """SELECT unnest('{1,NaN,-0,NaN,NaN,NULL,5,7,9}'::float8[]) AS f,
                      repeat('z', 5000) || generate_series(1, 9) AS long"""
    run("pgarrow | arrowpq -o t.parquet --row-group-size 3", query.encode())
    for polars_filter, arrow_filter, rows in [
        (pl.col("f") == 0.0, pc.field("f") == 0.0, 1),
        (pl.col("f") < 6.0, pc.field("f") < 6.0, 3),
        (pl.col("f").is_nan(), pc.field("f").is_nan(), 3),
        (pl.col("long") == "z" * 5000 + "9", pc.field("long") == "z" * 5000 + "9", 1),
    ]:
        assert pl.scan_parquet("t.parquet").filter(polars_filter).collect().height == rows, polars_filter
        assert pq.read_table("t.parquet", filters=arrow_filter).num_rows == rows, arrow_filter


def test_readers_that_sort_nan_last_lose_no_rows():
    query = "SELECT unnest('{1,NaN,2,NaN,NaN,NULL,5,7,9}'::float8[]) AS f"
    run("pgarrow | arrowpq -o t.parquet --row-group-size 3", query.encode())
    for condition, rows in [("f > 8", 4), ("f = 'NaN'::double", 3), ("f <> 1", 7), ("f < 3", 2)]:
        assert duckdb.sql(f"SELECT count(*) FROM 't.parquet' WHERE {condition}").fetchone() == (rows,), condition
    assert pl.scan_parquet("t.parquet").filter(pl.col("f") > 8.0).collect().height == 4


def test_times_have_legacy_types_and_no_zone():
    moment = time(23, 59, 58, 123000)
    sent = pa.table({"ms": pa.array([moment], pa.time32("ms")), "us": pa.array([moment], pa.time64("us"))})
    run("arrowpq -o t.parquet", stream_of(sent))
    legacy = duckdb.sql("SELECT converted_type FROM parquet_schema('t.parquet') WHERE type IS NOT NULL")
    assert legacy.fetchall() == [("TIME_MILLIS",), ("TIME_MICROS",)]
    read = duckdb.sql("FROM 't.parquet'")
    assert (read.types, read.fetchall()) == (["TIME", "TIME"], [(moment, moment)])
    assert pq.read_table("t.parquet").equals(sent)
    assert pl.read_parquet("t.parquet").rows() == [(moment, moment)]


def test_a_flipped_bit_in_any_column_fails_its_checksum():
    export_shapes("--compression none")
    whole = Path("t.parquet").read_bytes()
    group = pq.read_metadata("t.parquet").row_group(0)
    for index in range(group.num_columns):
        chunk = group.column(index)
        damaged = bytearray(whole)
        damaged[(chunk.dictionary_page_offset or chunk.data_page_offset) + chunk.total_compressed_size - 1] ^= 1
        with pytest.raises(OSError, match="CRC"):
            pq.read_table(pa.BufferReader(damaged), columns=[chunk.path_in_schema], page_checksum_verification=True)


def test_stamp_and_labels_are_visible():
    sql(f"""CREATE TABLE s.t AS SELECT 1.5::numeric(9,2) AS prc;
            COMMENT ON TABLE s.t IS '{STAMP}'; COMMENT ON COLUMN s.t.prc IS 'Price'""")
    run("db-to-pq s.t")
    for stamp, command in [(STAMP, "true"), ("Updated 2026-02-04", "pqmeta set s.t 'Updated 2026-02-04'")]:
        run(command)
        schema = pq.read_schema("s/t.parquet")
        assert schema.metadata[b"last_modified"].decode() == stamp
        assert schema.field("prc").metadata[b"pqpipe.label"] == b"Price"
        assert pq.read_metadata("s/t.parquet").metadata[b"last_modified"].decode() == stamp
        assert pl.read_parquet_metadata("s/t.parquet")["last_modified"] == stamp
        assert pq.read_table("s/t.parquet", page_checksum_verification=True)["prc"].to_pylist() == [1.5]


def test_a_stamp_is_set_whatever_the_types():
    frame = pl.DataFrame({"wide": [2**100], "kind": ["b"]}, {"wide": pl.Int128, "kind": pl.Enum(["a", "b"])})
    frame.write_parquet("polars.parquet")
    table = pa.table({"d": pa.array(["a"]).dictionary_encode(), "s": pa.array([5], pa.duration("s"))})
    pq.write_table(table.replace_schema_metadata({"other": "kept"}), "pyarrow.parquet")
    for stamp in [STAMP, "x", ""]:
        run(f"pqmeta set ./polars.parquet '{stamp}'; pqmeta set ./pyarrow.parquet '{stamp}'; pqrepo verify")
        assert pl.read_parquet("polars.parquet").schema == frame.schema
        assert pl.read_parquet("polars.parquet").equals(frame)
        assert pl.read_parquet_metadata("polars.parquet").get("last_modified", "") == stamp
        read = pq.read_table("pyarrow.parquet")
        assert read.equals(table)
        assert read.schema.metadata == {b"other": b"kept"} | ({b"last_modified": stamp.encode()} if stamp else {})
