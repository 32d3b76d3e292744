"""Writes files and folders with Spark and pandas, each beside NAME.want: its rows as PostgreSQL should print them."""

from pathlib import Path

import pandas as pd
from pyspark.sql import SparkSession


def want(name: str, rows: list[tuple[object, ...]]) -> None:
    lines = ("|".join("NULL" if value is None else str(value) for value in row) for row in rows)
    Path(name + ".want").write_text("\n".join(lines))


def write_partitions(spark: SparkSession) -> None:
    frame = spark.sql("""SELECT * FROM VALUES (1, 2023, '001004', 'a b/c+é%41=:', date '2024-02-29', 1.50),
        (2, NULL, '123456', 'NULL', NULL, -2.25), (3, 2024, NULL, NULL, date '1900-01-01', NULL)
        AS t(n, year, gvkey, name, day, price)""")
    frame.write.partitionBy(frame.columns[1:]).parquet("partitions")
    want("partitions", [tuple(row) for row in frame.collect()])


def write_calendars(spark: SparkSession) -> None:
    days = [
        "0001-01-02",
        "0200-03-01",
        "1000-02-28",
        "1500-03-01",
        "1582-10-04",
        "1582-10-15",
        "1850-06-01",
        "1899-12-31",
        "2024-01-01",
    ]
    for place, zone in enumerate(["UTC", "America/New_York", "Asia/Tokyo"]):
        spark.conf.set("spark.sql.session.timeZone", zone)
        rows = ", ".join(f"({n}, date '{day}', timestamp '{day} 01:30:00.5')" for n, day in enumerate(days))
        frame = spark.sql(f"SELECT *, at::timestamp_ntz AS clock FROM VALUES {rows} AS t(n, day, at)")
        for mode in ["LEGACY", "CORRECTED"]:
            for form in ["INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"]:
                spark.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", mode)
                spark.conf.set("spark.sql.parquet.int96RebaseModeInWrite", mode)
                spark.conf.set("spark.sql.parquet.outputTimestampType", form)
                name = f"{mode}_{form}_{place}".lower()
                frame.coalesce(1).write.parquet(name)
                # INT96 has no zone, and loads as the time in UTC.
                in_utc = f"convert_timezone('{zone}', 'UTC', clock)::string || '{'' if form == 'INT96' else '+00'}'"
                want(
                    name,
                    [tuple(row) for row in frame.selectExpr("n", "day::string", in_utc, "clock::string").collect()],
                )


def write_pandas() -> None:
    frame = pd.DataFrame({"n": [1, 2, 3], "year": [2020, 2021, 2022], "zip": ["10001", "94305", "10001"]})
    frame.set_index("year").to_parquet("named.parquet")
    want("named.parquet", [(1, "10001", 2020), (2, "94305", 2021), (3, "10001", 2022)])
    frame.iloc[[0, 2, 1]].to_parquet("unnamed", partition_cols=["zip"])
    want("unnamed", [(1, 2020, "10001"), (2, 2021, "94305"), (3, 2022, "10001")])

    frequencies = ["Y", "Y-JUN", "Q", "Q-JAN", "M", "2M", "W", "W-MON", "W-SAT", "B", "D", "h", "min", "s"]
    starts = ["1901-03-04", "1969-12-29", "1970-01-01", "2024-01-31 10:11:12", "2024-07-01"]
    periods = pd.DataFrame({each: pd.PeriodIndex(starts, freq=each) for each in frequencies}).rename_axis("n")
    periods.reset_index().set_axis(["n", *(f"p{i}" for i in range(len(frequencies)))], axis=1).to_parquet(
        "periods.parquet"
    )
    short = {"h", "min", "s"}
    rows = [
        (n, *(p.start_time if each in short else p.start_time.date() for each, p in row.items()))
        for n, row in periods.iterrows()
    ]
    want("periods.parquet", rows)


if __name__ == "__main__":
    session = (
        SparkSession.builder.master("local[1]")
        .config("spark.ui.enabled", "false")
        .config("spark.log.level", "OFF")
        .config("spark.driver.host", "127.0.0.1")
        .getOrCreate()
    )
    write_partitions(session)
    write_calendars(session)
    write_pandas()
