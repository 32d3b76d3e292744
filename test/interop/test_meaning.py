"""What a writer says in a footer, and not in the pages. test/engines has the same from pandas and Spark themselves."""

import datetime as dt
import json
from pipes import run, sql

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

TWICE = "pqarrow t.parquet | arrowpq -o again.parquet > /dev/null; pqarrow again.parquet"


def read():
    """Returns the file's table, which must not change when it is written and read again."""
    once, twice = (pa.ipc.open_stream(run(script).stdout).read_all() for script in ["pqarrow t.parquet", TWICE])
    assert once.to_pydict() == twice.to_pydict()
    return once


def write_frame(path, index, described=(), **columns):
    keys = ["name", "field_name", "numpy_type"]
    frame = {"index_columns": index, "columns": [dict(zip(keys, each, strict=True)) for each in described]}
    pq.write_table(pa.table(columns, metadata={"pandas": json.dumps(frame)}), path, row_group_size=2)


def counting(name, start, stop, step=1):
    return [{"kind": "range", "name": name, "start": start, "stop": stop, "step": step}]


@pytest.mark.parametrize(
    ("index", "added"),
    [
        (counting("year", 2020, 2023), {"year": [2020, 2021, 2022]}),
        (counting("year", 2020, 2009, -5), {"year": [2020, 2015, 2010]}),
        (counting(None, 5, 8), {}),
        (counting("v", 1, 4), {}),
        (counting("year", 2020, 2023, 0), {}),
    ],
)
def test_an_index_in_the_metadata(index, added):
    write_frame("t.parquet", index, v=[1, 2, 3])
    table = read()
    assert table.to_pydict() == {"v": [1, 2, 3]} | added
    assert (b"pandas" in table.schema.metadata) == (not added)


def test_an_index_of_other_rows_is_not_invented():
    write_frame("t.parquet", counting("year", 2020, 2030), v=[1, 2, 3])
    assert read().column_names == ["v"]
    assert b"index=True" in run("pqarrow t.parquet").stderr


def test_each_part_has_its_own_index():
    write_frame("a.parquet", counting("year", 2020, 2022), v=[1, 2])
    write_frame("b.parquet", ["year"], [("year", "year", "int64")], v=[3], year=[1999])
    write_frame("c.parquet", counting("year", 2030, 2031), v=[4])
    run("pq-to-pg ?.parquet --table s.t")
    assert sql("TABLE s.t").split() == ["1|2020", "2|2021", "3|1999", "4|2030"]


def test_an_unnamed_index_is_no_column():
    made_up = "__index_level_1__"
    for values, noted in [([7], False), ([dt.date(2024, 1, 1)], True)]:
        described = [("id", "id", "int64"), (None, made_up, "object")]
        write_frame("t.parquet", ["id", made_up], described, v=[1], id=[2], **{made_up: values})
        assert read().to_pydict() == {"v": [1], "id": [2]}
        assert (b"rename_axis" in run("pqarrow t.parquet").stderr) == noted
    write_frame("t.parquet", [], **{made_up: [1]})
    assert read().column_names == [made_up]


@pytest.mark.parametrize(
    ("frequency", "ordinal", "start"),
    [
        ("M", 648, "2024-01-01"),
        ("M", -1, "1969-12-01"),
        ("Q-DEC", 217, "2024-04-01"),
        ("Q-MAR", 216, "2023-04-01"),
        ("A-JUN", 54, "2023-07-01"),
        ("W-FRI", 2819, "2024-01-06"),
        ("B", -4, "1969-12-26"),
        ("2D", 19723, "2024-01-01"),
        ("h", 473353, "2024-01-01 01:00:00"),
    ],
)
def test_a_period_is_its_start(frequency, ordinal, start):
    extension = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": json.dumps({"freq": frequency})}
    pq.write_table(pa.table([[ordinal, None]], pa.schema([pa.field("p", pa.int64(), True, extension)])), "t.parquet")
    assert [str(value) for value in read()["p"].to_pylist()] == [start, "None"]
    write_frame("t.parquet", [], [("p", "p", f"period[{frequency}]")], p=[ordinal])
    run("pq-to-pg t.parquet --table s.t")
    assert (str(read()["p"][0]), sql("TABLE s.t")) == (start, start + "\n")


@pytest.mark.parametrize(("frequency", "ordinal", "message"), [("X", 1, "unknown frequency"), ("M", 2**62, "cannot")])
def test_a_period_that_is_no_date(frequency, ordinal, message):
    write_frame("t.parquet", [], [("p", "p", f"period[{frequency}]")], p=[ordinal])
    assert message in run("pqarrow t.parquet", status=1).stderr.decode()


@pytest.mark.parametrize(
    "keys", [{"org.apache.spark.legacyDateTime": ""}, {"org.apache.spark.version": "2.4.8"}], ids=str
)
@pytest.mark.parametrize("int96", [False, True])
def test_sparks_legacy_calendar(keys, int96):
    days = pa.array([-719164, -141428, -141427, None], pa.date32())
    micros = pa.array([-12243196799876544, 0, None, None], pa.timestamp("us", "UTC"))
    table = pa.table({"day": days, "at": micros, "days": [[day] for day in days]}, metadata=keys)
    pq.write_table(table, "t.parquet", use_deprecated_int96_timestamps=int96)
    want = [dt.date(1, 1, 1), dt.date(1582, 10, 4), dt.date(1582, 10, 15), None]
    got = read()
    assert (got["day"].to_pylist(), got["days"].to_pylist()) == (want, [[day] for day in want])
    assert str(got["at"][0]) == "1582-01-01 08:00:00.123456+00:00"


def test_parquets_own_geometry():
    duckdb.sql("COPY (SELECT 'POINT (1 2)'::GEOMETRY AS g) TO 't.parquet' (GEOPARQUET_VERSION 'NONE')")
    assert "Geometry" in str(pq.read_metadata("t.parquet").schema)
    table = pa.ipc.open_stream(run("pqarrow t.parquet").stdout).read_all()
    notes = table.schema.field("g").metadata
    assert notes[b"ARROW:extension:name"] == b"geoarrow.wkb"
    assert json.loads(notes[b"ARROW:extension:metadata"])["crs"] == "OGC:CRS84"
    assert table["g"][0].as_py().hex() == "0101000000000000000000f03f0000000000000040"
