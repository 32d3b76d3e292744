"""pyarrow and Polars read pgarrow's output one table per call, and never take a failure for a table."""

import io
import subprocess
from pipes import run, sql

import polars as pl
import pyarrow as pa
import pytest

THREE_TABLES = """
CREATE TABLE s.a AS SELECT generate_series(1, 200000) AS n;
CREATE TABLE s.b (empty text);
CREATE TABLE s.c AS SELECT 'last' AS word;
COMMENT ON TABLE s.c IS 'Updated 2026-01-07';
"""
WANT = [{"n": list(range(1, 200001))}, {"empty": []}, {"word": ["last"]}]


def test_pyarrow_reads_a_pipe_one_table_per_call():
    sql(THREE_TABLES)
    command = ["bash", "-o", "pipefail", "-c", "pgplan s.a s.b s.c | pgarrow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as pipeline:
        tables = [pa.ipc.open_stream(pipeline.stdout).read_all() for _ in WANT]
        assert pipeline.stdout.read() == b""
    assert pipeline.returncode == 0
    assert [table.to_pydict() for table in tables] == WANT
    assert [table.schema.metadata[b"pqpipe.name"] for table in tables] == [b"s.a", b"s.b", b"s.c"]
    assert tables[2].schema.metadata[b"last_modified"] == b"Updated 2026-01-07"


def test_polars_reads_one_table_per_call():
    sql(THREE_TABLES)
    run("pgplan s.a s.b s.c | pgarrow >all.arrows")
    with open("all.arrows", "rb", buffering=0) as source:
        assert [pl.read_ipc_stream(source).to_dict(as_series=False) for _ in WANT] == WANT


@pytest.mark.parametrize("failing_row", [1, 300000])
def test_the_abort_marker_raises(failing_row):
    query = f"SELECT g, 1 / ({failing_row} - g) AS x, md5(g::text) FROM generate_series(1, 400000) g"
    stream = run("pgarrow", query.encode(), status=1).stdout
    with pytest.raises((pa.ArrowInvalid, OSError)):
        pa.ipc.open_stream(stream).read_all()
    with pytest.raises((pl.exceptions.PolarsError, OSError)):
        pl.read_ipc_stream(io.BytesIO(stream))
