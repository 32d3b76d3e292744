"""PostGIS and pgvector. `make extensions` runs these tests, on a server that has both."""

import json
import os
import random
import struct
import subprocess
from pathlib import Path
from pipes import run, sql, stream_of

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from designed import LOAD, design, held, loaded, refusal, type_of_v

EWKT = "ST_AsEWKT(v)"
POINT = struct.pack("<BIdd", 1, 1, 1, 2)
FLOATS = pa.list_(pa.float32())


@pytest.fixture(autouse=True, scope="module")
def _extensions():
    sql("CREATE EXTENSION postgis; CREATE EXTENSION vector")


def geopandas(shapes, crs, write="to_parquet('t.parquet')"):
    """GeoPandas is installed beside the server."""
    code = f"""import geopandas, pyarrow as pa
def to_stream(table):
    with pa.ipc.new_stream('t.arrows', table.schema) as writer:
        writer.write_table(table)
frame = geopandas.GeoDataFrame({{'v': geopandas.GeoSeries.from_wkt({shapes!r})}}, geometry='v', crs={crs!r})
{"frame." + write if write.startswith("to_parquet") else f"to_stream(pa.table(frame.{write}))"}"""
    subprocess.run([Path(os.environ["PSQL"]).with_name("python"), "-W", "ignore", "-c", code], check=True)


def geoparquet(values, **details):
    geo = {"version": "1.1.0", "primary_column": "v", "columns": {"v": {"encoding": "WKB", **details}}}
    pq.write_table(pa.table({"v": values}, metadata={"geo": json.dumps(geo)}), "t.parquet")


@pytest.mark.parametrize(
    ("shapes", "crs", "column", "prefix"),
    [
        (["POINT(1 2)", None, "POLYGON((0 0,1 0,1 1,0 0))"], "EPSG:4326", "geometry(Geometry,4326)", "SRID=4326;"),
        (["GEOMETRYCOLLECTION(POINT(1 2))", "POINT EMPTY"], "OGC:CRS84", "geometry(Geometry,4326)", "SRID=4326;"),
        (["POINT(980000 190000 7)"], "EPSG:2263", "geometry(GeometryZ,2263)", "SRID=2263;"),
        (["POINT(1 2 3)", "POINT(1 2)"], "ESRI:102003", "geometry", "SRID=102003;"),
        (["POINT(1 2)"], None, "geometry", ""),
    ],
)
def test_geopandas_into_a_new_table(shapes, crs, column, prefix):
    geopandas(shapes, crs)
    run(f"{LOAD}; {LOAD} --replace -j 2")
    assert (type_of_v(), held(EWKT)) == (column, [shape and prefix + shape for shape in shapes])


@pytest.mark.parametrize(
    "shape",
    [
        "POINT(1 2 3)",
        "LINESTRING(0 0,1 1)",
        "POLYGON((0 0,9 0,9 9,0 0),(5 1,8 1,8 4,5 1))",
        "MULTIPOINT(0 0,1 1)",
        "MULTILINESTRING((0 0 1,1 1 1),(2 2 1,3 3 1))",
        "MULTIPOLYGON(((0 0,1 0,1 1,0 0)),((5 5,6 5,6 6,5 5)))",
    ],
)
def test_lists_of_coordinates(shape):
    for write, load in [
        ("to_parquet('t.parquet', geometry_encoding='geoarrow')", LOAD),
        ("to_arrow(geometry_encoding='geoarrow')", "arrowpg --table s.t < t.arrows"),
    ]:
        geopandas([shape, None], "EPSG:3857", write)
        run(f"{load} --replace")
        assert held(EWKT) == ["SRID=3857;" + shape, None]


def test_geoarrow_wkb_and_wkt():
    geopandas(["POINT(1 2)"], "EPSG:27700", "to_arrow()")
    run("arrowpg --table s.t < t.arrows")
    notes = {"ARROW:extension:name": "geoarrow.wkt", "ARROW:extension:metadata": '{"crs": "EPSG:27700"}'}
    wkt = pa.table([["POINT (3 4)"]], schema=pa.schema([pa.field("v", pa.string(), metadata=notes)]))
    run("arrowpg --table s.t --append", stream_of(wkt))
    assert held(EWKT) == ["SRID=27700;POINT(1 2)", "SRID=27700;POINT(3 4)"]


@pytest.mark.parametrize("version", ["V1", "V2", "NONE"])
def test_duckdb(version):
    """NONE writes only Parquet's own GEOMETRY type."""
    duckdb.sql(f"COPY (SELECT 'POINT(1 2)'::geometry('OGC:CRS84') v) TO 't.parquet' (geoparquet_version '{version}')")
    run(LOAD)
    assert held(EWKT) == ["SRID=4326;POINT(1 2)"]


def test_a_designed_column_keeps_its_type_and_index():
    geopandas(["POINT(1 2)"], "EPSG:4326")
    for column in ["geometry(Point,4326)", "geometry", "geography(Point,4326)"]:
        design(column)
        sql("CREATE INDEX near ON s.t USING gist (v)")
        run(f"{LOAD}; {LOAD} --append")
        assert (type_of_v(), held(EWKT)) == (column, ["SRID=4326;POINT(1 2)"] * 2)
        assert sql("SELECT to_regclass('s.near')") == "s.near\n"
    for column, message in [
        ("geometry(Point,3857)", b"have SRID 4326"),
        ("geography(Point,4269)", b"have SRID 4326"),
        ("geometry(Polygon,4326)", b"does not match"),
    ]:
        design(column)
        assert message in run(LOAD, status=1).stderr
        assert message in run(f"{LOAD} --type 'v={column}'", status=1).stderr


def test_a_system_without_an_srid_is_not_guessed():
    geopandas(["POINT(1 2)"], "+proj=laea +lat_0=12 +lon_0=34")
    assert b"no SRID" in run(LOAD).stderr
    assert type_of_v() == "bytea"
    design("geometry(Point,3035)")
    assert b"no SRID" in run(LOAD, status=1).stderr
    run(f"{LOAD} --type 'v=geometry(Point,3035)'")
    assert held(EWKT) == ["SRID=3035;POINT(1 2)"]


def test_the_default_system_curved_edges_and_a_new_name():
    geoparquet([POINT, struct.pack(">BIdd", 0, 1, 3, 4)], edges="spherical", geometry_types=["Point"])
    run(LOAD)
    assert (type_of_v(), held(EWKT)) == ("geography(Geometry,4326)", ["SRID=4326;POINT(1 2)", "SRID=4326;POINT(3 4)"])
    run(f"{LOAD} --replace --rename v=place")
    assert held("ST_SRID(place)") == [4326, 4326]


def test_plain_wkb():
    extended = struct.pack("<BIidd", 1, 0x20000001, 3857, 1, 2)
    assert loaded(pa.array([POINT, extended, None]), "geometry", EWKT) == ["POINT(1 2)", "SRID=3857;POINT(1 2)", None]
    assert loaded(pa.array([POINT]), "geometry(Point,2263)", EWKT) == ["SRID=2263;POINT(1 2)"]
    assert loaded(pa.array([[POINT, POINT]]), "geometry[]", "ST_AsText(v[2])") == ["POINT(1 2)"]
    assert loaded(pa.array([POINT]), "geography", EWKT, "--type v=geography") == ["SRID=4326;POINT(1 2)"]
    assert "degrees" in refusal(pa.array([POINT]), "geography")
    assert "SRID" in refusal(pa.array([extended]), "geometry(Point,2263)")
    assert "row 1: the value is no shape" in refusal(pa.array([b"POINT(1 2)"]), "geometry")
    assert "WKB" in refusal(pa.array([POINT[:-1]]), "geometry")
    geoparquet([extended])
    assert b"its file says 4326" in run(LOAD, status=1).stderr


def test_postgis_outside_the_search_path_and_a_mirror_without_its_tables():
    geoparquet([POINT], geometry_types=["Point"])
    run("""arrowpg exec 'CREATE DATABASE apart'
        arrowpg -d apart exec 'CREATE SCHEMA "G is"; CREATE EXTENSION postgis SCHEMA "G is"'
        pq-to-pg t.parquet -d apart --table '"G is".places'""")
    shown = run("""arrowpg -d apart exec 'SELECT "G is".ST_AsEWKT(v) FROM "G is".places'""")
    assert shown.stdout == b"SRID=4326;POINT(1 2)\n"
    assert run("""db-to-pg --src apart -n '"G is"' --dst-schema s""").stdout == b"s.places\n"


def test_our_own_files_come_back():
    sql("""CREATE TABLE s.a (v geometry(Point,4326), e vector(2));
        INSERT INTO s.a VALUES ('SRID=4326;POINT(1 2)', '[0.1,2]')""")
    run("db-to-pq s.a; pq-to-pg s.a --table s.t")
    assert (type_of_v(), held(f"{EWKT} || e::text")) == ("geometry(Point,4326)", ["SRID=4326;POINT(1 2)[0.1,2]"])


@pytest.mark.parametrize(
    ("values", "column", "printed"),
    [
        (pa.array([[0.1, 2, -3], None], FLOATS), "vector(3)", ["[0.1,2,-3]", None]),
        (pa.array([[0.5, 2]], pa.list_(pa.float64(), 2)), "vector(2)", ["[0.5,2]"]),
        (pa.array([[1], [1, 2]]), "vector", ["[1]", "[1,2]"]),
        (pa.array([[0.5, 65504, 2.0**-24]]), "halfvec(3)", ["[0.5,65504,5.9604645e-08]"]),
        (pa.array([[[1, 2], [3, 4]]]), "vector(2)[]", ['{"[1,2]","[3,4]"}']),
        (pa.array(["[1,2]"]), "vector(2)", ["[1,2]"]),
    ],
)
def test_vectors(values, column, printed):
    assert loaded(values, column) == printed


@pytest.mark.parametrize(
    ("values", "column", "message"),
    [
        (pa.array([[1, 2, 3], [1, 2]]), "vector(3)", "row 2: a list of 2 numbers"),
        (pa.array([[]], FLOATS), "vector", "a list of 0 numbers"),
        (pa.array([[1, None]]), "vector(2)", "NULL"),
        (pa.array([[float("nan")]]), "vector(1)", "NaN"),
        (pa.array([[0.1]]), "vector(1)", "--type 'v=vector(1)' rounds"),
        (pa.array([[2049]]), "halfvec(1)", "2049 does not fit"),
        (pa.array([[2.0**-25]]), "halfvec(1)", "does not fit"),
        (pa.array([[[1]]]), "vector(1)", "cannot be stored"),
    ],
)
def test_refused_vectors(values, column, message):
    assert message in refusal(values, column)


def test_type_rounds_a_vector():
    assert loaded(pa.array([[0.1]]), "vector(1)", flags="--type 'v=vector(1)'") == ["[0.1]"]
    assert loaded(pa.array([[2049.5]]), "halfvec(1)", flags="--type 'v=halfvec(1)'") == ["[2050]"]


def test_every_bit_of_a_vector_arrives():
    rng = random.Random(1)
    finite = [rng.getrandbits(32) & ~(1 << rng.randrange(23, 31)) for _ in range(6400)]
    values = pa.FixedSizeListArray.from_arrays(pa.array(finite, pa.uint32()).view(pa.float32()), 64)
    sent = loaded(values, "vector(64)", "encode(substr(vector_send(v), 5), 'hex')")
    assert "".join(sent) == struct.pack(">6400I", *finite).hex()


def test_an_upsert_and_a_folder():
    sql("CREATE TABLE s.t (id int PRIMARY KEY, v geometry(Point,4326), e vector(1))")
    geo = {"geo": json.dumps({"columns": {"v": {"encoding": "WKB", "geometry_types": ["Point"]}}})}
    Path("parts").mkdir()
    for part in (1, 2):
        pq.write_table(pa.table({"ID": [part], "v": [POINT], "e": [[part]]}, metadata=geo), f"parts/{part}.parquet")
    run("pq-to-pg parts/1.parquet --table s.t; pq-to-pg ./parts --table s.t --upsert; pq-to-pg ./parts --table s.new")
    assert (
        sql(f"SELECT id, {EWKT}, e FROM s.t ORDER BY id") == "1|SRID=4326;POINT(1 2)|[1]\n2|SRID=4326;POINT(1 2)|[2]\n"
    )
    assert sql("SELECT ST_SRID(v) FROM s.new") == "4326\n4326\n"
