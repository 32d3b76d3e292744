"""Print the SQL for the daily excess returns of US common stocks, on Tidy Finance's definition.

python crsp_daily.py | wrds-sql-to-pq --as research.crsp_daily
"""

import argparse
from datetime import date

import ibis
from ibis import _

# Declaring the columns that the query uses spares a login to WRDS.
RETURNS = ibis.table({"permno": "int32", "dlycaldt": "date", "dlyret": "decimal"}, name="dsf_v2", database="crsp")
FACTORS = ibis.table({"date": "date", "rf": "decimal", "mktrf": "decimal"}, name="factors_daily", database="ff")
HISTORY = ibis.table(
    {
        "permno": "int32",
        "secinfostartdt": "date",
        "secinfoenddt": "date",
        "sharetype": "string",
        "securitytype": "string",
        "securitysubtype": "string",
        "usincflg": "string",
        "issuertype": "string",
        "primaryexch": "string",
        "conditionaltype": "string",
        "tradingstatusflg": "string",
    },
    name="stksecurityinfohist",
    database="crsp",
)


def crsp_daily(start: date, end: date) -> ibis.Table:
    """Return one row for each day on which a security was a listed US common stock with a return."""
    common_stocks = HISTORY.filter(
        _.sharetype == "NS",
        _.securitytype == "EQTY",
        _.securitysubtype == "COM",
        _.usincflg == "Y",
        _.issuertype.isin(["ACOR", "CORP"]),
        _.primaryexch.isin(["N", "A", "Q"]),
        _.conditionaltype.isin(["RW", "NW"]),
        _.tradingstatusflg == "A",
    )
    returns = RETURNS.filter(_.dlycaldt.between(start, end), _.dlyret.notnull())
    listed = returns.dlycaldt.between(common_stocks.secinfostartdt, common_stocks.secinfoenddt)
    return (
        returns.join(common_stocks, ["permno", listed])
        .left_join(FACTORS, returns.dlycaldt == FACTORS.date)
        .select(
            permno=_.permno,
            date=_.dlycaldt,
            ret=_.dlyret.cast("float64"),
            # Not ibis.greatest: PostgreSQL's skips NULL, so a day without a rate would get -1.
            ret_excess=(_.dlyret - _.rf).cast("float64").clip(lower=-1),
            mkt_excess=_.mktrf.cast("float64"),
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Print the SQL for CRSP's daily excess returns.")
    parser.add_argument("--start", type=date.fromisoformat, default=date(1960, 1, 1), metavar="YYYY-MM-DD")
    # Not today's date, which would give the file another recipe every day.
    parser.add_argument("--end", type=date.fromisoformat, default=date.max, metavar="YYYY-MM-DD")
    args = parser.parse_args()
    print(ibis.to_sql(crsp_daily(args.start, args.end), dialect="postgres"))


if __name__ == "__main__":
    main()
