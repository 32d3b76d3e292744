"""Runs the programs as users do, and holds what the tests compare with."""

import io
import math
import os
import subprocess

import pyarrow as pa


def run(script: str, stdin: bytes = b"", status: int = 0) -> subprocess.CompletedProcess[bytes]:
    """Runs a bash pipeline that must exit with the given status."""
    done = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], input=stdin, capture_output=True)
    assert done.returncode == status, done.stderr.decode()
    assert b"\ngoroutine " not in done.stderr, done.stderr.decode()
    return done


def sql(statements: str) -> str:
    """Returns psql's unaligned output."""
    command = [os.environ["PSQL"], "-XqAt", "-v", "ON_ERROR_STOP=1"]
    return subprocess.run(command, input=statements, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def stream_of(table: pa.Table, **options: object) -> bytes:
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return sink.getvalue()


def exact(value: object) -> object:
    """Returns a form in which NaN equals itself and -0.0 differs from 0.0."""
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else value.hex()
    if isinstance(value, list | tuple):
        return [exact(item) for item in value]
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    return value
