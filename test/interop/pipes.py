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


def without_times(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return (pa.list_ if pa.types.is_list(kind) else pa.large_list)(without_times(kind.value_type))
    return pa.type_for_alias(f"int{kind.bit_width}") if pa.types.is_temporal(kind) else kind


def columns_of(table: pa.Table) -> dict[str, list[object]]:
    """Returns each column's values, with dates and times as the numbers that Arrow keeps."""
    columns = {}
    for field, column in zip(table.schema, table.columns, strict=True):
        numbers = without_times(field.type)
        columns[field.name] = (column if numbers == field.type else column.cast(numbers)).to_pylist()
    return columns
