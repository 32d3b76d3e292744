"""Estimate each stock's CAPM beta for every month, from the daily returns of the last five years.

python betas.py "$(pqrepo path research.crsp_daily)" betas.parquet
"""

import argparse

import polars as pl

WINDOW = "60mo"
MIN_DAYS = 1000  # about four of the five years


def rolling_betas(daily: pl.LazyFrame) -> pl.LazyFrame:
    """Return permno, month, days and beta. A month is its first day, and the window ends with its last."""
    x, y = pl.col("mkt_excess"), pl.col("ret_excess")
    # A regression needs only these sums, so the daily rows stream past and are never all in memory.
    sums = {"days": pl.len(), "x": x.sum(), "y": y.sum(), "xx": (x * x).sum(), "xy": (x * y).sum()}
    covariance = pl.col("xy") - pl.col("x") * pl.col("y") / pl.col("days")
    variance = pl.col("xx") - pl.col("x") ** 2 / pl.col("days")
    return (
        daily.drop_nulls(["mkt_excess", "ret_excess"])
        .group_by("permno", month=pl.col("date").dt.truncate("1mo"))
        .agg(**sums)
        .sort("permno", "month")
        .with_columns(pl.col(*sums).rolling_sum_by("month", WINDOW).over("permno"))
        .filter(pl.col("days") >= MIN_DAYS)
        .select("permno", "month", "days", beta=covariance / variance)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Estimate five-year rolling betas.")
    parser.add_argument("daily", help="the Parquet file of crsp_daily.py's query")
    parser.add_argument("output", help="the Parquet file to write")
    args = parser.parse_args()
    rolling_betas(pl.scan_parquet(args.daily, glob=False)).sink_parquet(args.output)


if __name__ == "__main__":
    main()
