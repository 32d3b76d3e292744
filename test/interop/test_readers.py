"""Every common reader gets from our files the values that the stream held, whatever their type and shape.

The tables are random, from $SEED. What a reader cannot do with any writer's file is in docs/types.md.
"""

import math
import os
import pickle
import random
from decimal import Decimal
from pathlib import Path
from pipes import columns_of, exact, run

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
CACHE = HERE.parent.parent / ".cache"
SEED = int(os.environ.get("SEED") or 1)

INSTANT = "timestamp '2020-01-01' + k % 1500000000000000 * interval '1 microsecond'"

# PostgreSQL type: SQL that makes a value of it from a bigint k
TYPES = {
    "bool": "k % 3 = 0",
    "int2": "k % 32768",
    "int4": "k % 2147483648",
    "int8": "k",
    "float4": "k / 7.0",
    "float8": "CASE k % 50 WHEN 1 THEN 'NaN' WHEN 2 THEN '-0' WHEN 3 THEN '-Infinity' ELSE k / 7.0::float8 END",
    "date": "date '1970-01-01' + (k % 90000)::int",
    "time": "time '00:00' + k % 86400000000 * interval '1 microsecond'",
    "timestamp": INSTANT,
    "timestamptz": INSTANT,
    "bytea": "substr(int8send(k), 1 + abs(k % 9)::int)",
    "text": "repeat('é', abs(k % 3)::int) || left(md5(k::text), abs(k % 33)::int)",
    "uuid": "md5(k::text)",
    "numeric(4,0)": "k % 10000",
    "numeric(9,6)": "k % 1000000000 * 1e-6",
    "numeric(18,4)": "k % 1000000000000000000 * 1e-4",
    "numeric(20,1)": "k * 0.8",
    "numeric(28,8)": "k * 2.56",
    "numeric(38,10)": "k * 1234.0000000256",
    "numeric": "k % 1000000000000000 * 0.01",
    "decimal": "k % 1000000000000 / 7.0",  # the same type, with the many places of a quotient
    "numeric(50,2)": "k * 2.56",
    "money": "k * 0.01",
    "interval": "make_interval(months => (k % 999)::int, days => (k % 99999)::int, secs => k % 1000000000000 / 1e6)",
    "int4[]": "(ARRAY[k % 2147483648, NULL, k % 7])[1:abs(k % 4)]",
    "text[]": "(ARRAY[k::text, '', NULL])[1:abs(k % 4)]",
    "bool[]": "(ARRAY[k % 3 = 0, NULL, k % 7 = 0])[1:abs(k % 4)]",
    "date[]": "(ARRAY[date '1970-01-01' + (k % 90000)::int, NULL])[1:abs(k % 3)]",
    "timestamptz[]": f"(ARRAY[{INSTANT}, NULL])[1:abs(k % 3)]",
    "numeric(9,2)[]": "(ARRAY[k % 1000000000 * 0.01, NULL, k % 7])[1:abs(k % 4)]",
    "numeric[]": "(ARRAY[k * 0.001, NULL, k % 7])[1:abs(k % 4)]",
}


def shapes(rng, rows):
    """Returns SQL for k in the row n, for each kind of column that the writer treats differently."""

    def noise(of="n"):
        return f"hashint8extended({of}, {rng.randrange(2**31)})"

    def among(count):
        return noise(f"abs({noise()} % {count})")

    return {
        "constant": noise("0"),
        "few": among(rng.randint(2, 9)),
        "many": among(2 ** rng.randint(4, 16) + rng.randint(0, 1)),
        "runs": noise(f"n / {rng.randint(2, 3000)}"),
        "rising": f"n * {10 ** rng.randint(0, 9)}::int8 + abs({noise()} % 5)",
        "small": f"{noise()} % {10 ** rng.randint(1, 12)}",
        "scattered": noise(),
        "holes": f"CASE WHEN {noise()} % 5 <> 0 THEN {among(300)} END",
        "sparse": f"CASE WHEN {noise()} % {rng.randint(20, 2000)} = 0 THEN {noise()} END",
        "late": f"CASE WHEN n > {rows * 3 // 4} THEN {among(5)} END",
        "outgrown": f"CASE WHEN n < {rows // 3} THEN {among(3)} ELSE {noise()} END",
        "nothing": "NULL::int8",
    }


def export(files, pg_type, rows, columns, flags=""):
    """Writes a file and the stream that made it, and adds its name to files."""
    name = f"t{len(files)}"
    values = ", ".join(
        f"(SELECT ({TYPES[pg_type]})::{pg_type} FROM (SELECT {k} AS k OFFSET 0) k WHERE k IS NOT NULL) AS {shape}"
        for shape, k in columns.items()
    )
    query = f"SELECT {values} FROM generate_series(1, {rows}) n"
    run(f"pgarrow | tee {name}.arrows | arrowpq -o {name} {flags}", query.encode())
    files[name] = pg_type


def as_decimal(value):
    if isinstance(value, list):
        return [as_decimal(item) for item in value]
    return None if value is None else Decimal(value)


def sent(name, pg_type):
    columns = columns_of(pa.ipc.open_stream(f"{name}.arrows").read_all())
    is_number = pg_type.startswith(("numeric", "decimal"))  # which the stream may hold as text
    return {shape: as_decimal(values) if is_number else values for shape, values in columns.items()}


def from_pickle(path):
    return pickle.loads(Path(path).read_bytes())


R_TYPES = {"logical": "TRUE".__eq__, "integer": int, "double": float.fromhex, "character": str, "raw": bytes.fromhex}


def from_r(path):
    columns = {}
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        shape, kind, *fields = line.split("\t")
        columns[shape] = [None if f == "\\N" else R_TYPES[kind](f) for f in fields]
    return columns


READERS = {
    "pyarrow": lambda name: columns_of(pq.read_table(name, page_checksum_verification=True)),
    "Polars": lambda name: columns_of(pl.read_parquet(name).to_arrow()),
    "DuckDB": lambda name: columns_of(pa.table(duckdb.read_parquet(name))),
    "old-pyarrow": lambda name: from_pickle(f"{name}.old-pyarrow"),
    "fastparquet": lambda name: from_pickle(f"{name}.fastparquet"),
    "nanoparquet": lambda name: from_r(f"{name}.nanoparquet"),
}

# What one of a reader's numbers is in Arrow's unit.
UNITS = {
    ("Polars", "time"): 1e-3,
    **{("fastparquet", pg_type): 1 / 86_400_000_000 for pg_type in ("date", "date[]")},
    **{("nanoparquet", pg_type): 1e6 for pg_type in ("time", "timestamp", "timestamptz")},
}


def agree(got, want, reader, unit):
    if isinstance(want, list):
        same_length = isinstance(got, list) and len(got) == len(want)
        return same_length and all(agree(g, w, reader, unit) for g, w in zip(got, want, strict=True))
    if want is None and reader == "fastparquet" and isinstance(got, float):
        return math.isnan(got)  # pandas has no other missing float
    if got is None or want is None:
        return got is want
    if unit != 1 or (isinstance(got, float) and not isinstance(want, float)):
        return math.isclose(got * unit, want, rel_tol=1e-15)
    return exact(got) == exact(want)


def past_64_bits(want, kind):
    """nanoparquet 0.4 keeps only the low 64 bits of a decimal. A numeric of up to 19 digits must not need more."""
    return pa.types.is_decimal(kind) and want is not None and abs(want).scaleb(kind.scale) >= 2**64


def faults_in(name, pg_type):
    expected, schema = sent(name, pg_type), pq.read_schema(name)
    for reader, read in READERS.items():
        if reader == "nanoparquet" and pa.types.is_nested(schema.types[0]):
            assert Path(f"{name}.nanoparquet").read_text().startswith("error:")
            continue
        columns, unit = read(name), UNITS.get((reader, pg_type), 1)
        excused = reader == "nanoparquet" and pg_type != "numeric"
        for shape, wanted in expected.items():
            if columns[shape] == wanted and not pg_type.startswith("float"):
                continue
            kind = schema.field(shape).type
            for row, (got, want) in enumerate(zip(columns[shape], wanted, strict=True)):
                if not agree(got, want, reader, unit) and not (excused and past_64_bits(want, kind)):
                    yield f"{reader} reads row {row} of the {shape} {pg_type} in {name} as {got!r}, not {want!r}"
                    break


def check(files):
    names = " ".join(files)
    run(f"""'{CACHE}/old-python/bin/python' -B '{HERE}/read_old.py' {names} &
            LC_ALL=C.UTF-8 '{CACHE}/nanoparquet/bin/Rscript' '{HERE}/read_nanoparquet.R' {names}; wait $!""")
    faults = [fault for name, pg_type in files.items() for fault in faults_in(name, pg_type)]
    assert not faults, "\n".join(faults)


def test_every_type_and_shape():
    rng, files = random.Random(SEED), {}
    for pg_type in TYPES:
        few, many = rng.choice([0, 1, 7, 8, 9]), rng.randint(500, 2500)
        export(files, pg_type, few, shapes(rng, few))
        export(files, pg_type, many, shapes(rng, many), "--row-group-size 1000")
    check(files)


def test_every_codec():
    rng, files = random.Random(SEED), {}
    for flags in ["snappy", "gzip", "none", "zstd --compression-level 9"]:
        export(files, "numeric(18,4)", 500, shapes(rng, 500), f"--compression {flags}")
    check(files)


def test_chunks_of_many_pages():
    rng, files = random.Random(SEED), {}
    for pg_type, rows in {
        "bool": 70_000,
        "timestamptz": 50_000,
        "numeric": 20_000,
        "text": 20_000,
        "int4[]": 15_000,
    }.items():
        export(files, pg_type, rows, shapes(rng, rows))
    check(files)


def test_dictionaries_that_fill_up():
    rng, files, rows = random.Random(SEED), {}, 210_000
    for pg_type in ["int4", "numeric(18,4)", "text", "timestamptz[]"]:
        export(files, pg_type, rows, {"outgrown": shapes(rng, rows)["outgrown"]})
    check(files)
