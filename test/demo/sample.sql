-- Small tables in the shapes that WRDS serves. All values are synthetic.
SELECT setseed(0.7);
CREATE SCHEMA crsp;
CREATE SCHEMA comp;

CREATE TABLE crsp.dsf AS
SELECT 10000 + stock AS permno,
       day::date AS date,
       ((10 + stock % 90) * exp(sum(r) OVER (PARTITION BY stock ORDER BY day)))::numeric(11,2)::numeric(11,5) AS prc,
       (CASE WHEN random() > 0.01 THEN exp(r) - 1 END)::numeric(10,6) AS ret,
       (100 * floor(exp(3 + random() * 7)))::numeric(10,0) AS vol
FROM (SELECT stock, day, (random() + random() - 1) / 25 AS r
      FROM generate_series(1, 200) stock, generate_series(date '2021-01-04', '2025-12-31', '1 day') day
      WHERE extract(isodow FROM day) < 6) draws;
COMMENT ON TABLE crsp.dsf IS 'Daily Stock (Updated 2026-01-07)';
COMMENT ON COLUMN crsp.dsf.permno IS 'Permanent Security Number';
COMMENT ON COLUMN crsp.dsf.date IS 'Trading Day';
COMMENT ON COLUMN crsp.dsf.prc IS 'Closing Price';
COMMENT ON COLUMN crsp.dsf.ret IS 'Holding Period Return';
COMMENT ON COLUMN crsp.dsf.vol IS 'Shares Traded';

CREATE TABLE crsp.dsi AS
SELECT date, avg(ret)::numeric(10,6) AS ewretd, count(ret)::int AS usdcnt FROM crsp.dsf GROUP BY date ORDER BY date;
COMMENT ON TABLE crsp.dsi IS 'Daily Stock Index (Updated 2026-01-07)';
COMMENT ON COLUMN crsp.dsi.date IS 'Trading Day';
COMMENT ON COLUMN crsp.dsi.ewretd IS 'Equal-Weighted Return';
COMMENT ON COLUMN crsp.dsi.usdcnt IS 'Securities Used';

-- As on WRDS, a year is a double and a flag is a number.
CREATE TABLE comp.funda AS
SELECT lpad((1000 + firm)::text, 6, '0')::varchar(6) AS gvkey,
       year::float8 AS fyear,
       ('SAMPLE ' || (ARRAY['MINING', 'FOODS', 'RAIL', 'BANCORP'])[1 + firm % 4] || ' ' || firm)::varchar(70) AS conm,
       (exp(3 + firm % 7) * (1 + random()))::numeric(18,3)::numeric(18,4) AS at,
       (CASE WHEN random() > 0.1 THEN exp(firm % 7) * (random() * 4 - 1) END)::numeric(18,3)::numeric(18,4) AS ni,
       (year < 2025)::int::numeric(18,4) AS final,
       'A'::varchar(2) AS at_fn,
       'B'::varchar(2) AS ni_fn
FROM generate_series(1, 200) firm, generate_series(2016, 2025) year;
COMMENT ON TABLE comp.funda IS 'Fundamentals Annual (Updated 2026-01-05)';
COMMENT ON COLUMN comp.funda.gvkey IS 'Company Key';
COMMENT ON COLUMN comp.funda.fyear IS 'Fiscal Year';
COMMENT ON COLUMN comp.funda.conm IS 'Company Name';
COMMENT ON COLUMN comp.funda.at IS 'Assets - Total';
COMMENT ON COLUMN comp.funda.ni IS 'Net Income (Loss)';
COMMENT ON COLUMN comp.funda.final IS 'Figures Are Final';

ANALYZE;
