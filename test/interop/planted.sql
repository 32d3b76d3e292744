-- Eight years of made-up returns with known betas, for the WRDS stand-in.
--
--   1 to 5    beta is 0.4 times permno
--   6         beta is 0.5 until the end of 2017, and then 2
--   7         listed for two spells, a year apart
--   8         loses everything on its one day
--   11 to 18  each fails one of the filters

SELECT setseed(0.5);

CREATE TABLE stand_in.days AS
SELECT day::date AS date, ((random() - 0.5) / 25)::numeric(8,6) AS mktrf, (random() / 2000 + 0.0001)::numeric(7,5) AS rf
FROM generate_series(timestamp '2015-01-01', '2022-12-31', '1 day') day
WHERE extract(isodow FROM day) < 6;

CREATE FUNCTION stand_in.beta(permno int, day date) RETURNS numeric LANGUAGE sql AS $$
  SELECT CASE WHEN permno <> 6 THEN 0.4 * permno WHEN day < '2018-01-01' THEN 0.5 ELSE 2 END
$$;

-- The factors lack a day.
DROP TABLE ff_all.factors_daily CASCADE;
DELETE FROM stand_in.products WHERE view = 'ff.factors_daily';
CALL stand_in.publish('ff', 'ff_all', 'factors_daily', $$ SELECT * FROM stand_in.days WHERE date <> '2016-03-01' $$, '');

CALL stand_in.publish('crsp', 'crsp_a_stock', 'dsf_v2', $$
  SELECT permno, date AS dlycaldt, CASE
    WHEN permno = 8 THEN -1
    WHEN permno = 2 AND date = '2016-03-02' THEN NULL
    ELSE 0.001 + rf + stand_in.beta(permno, date) * mktrf + (random() - 0.5) / 200
  END::numeric(10,6) AS dlyret
  FROM generate_series(1, 18) permno, stand_in.days
$$, '');

CALL stand_in.publish('crsp', 'crsp_a_stock', 'stksecurityinfohist', $$
  SELECT permno, first::date AS secinfostartdt, last::date AS secinfoenddt,
    CASE permno WHEN 11 THEN 'AD' ELSE 'NS' END AS sharetype,
    CASE permno WHEN 12 THEN 'FUND' ELSE 'EQTY' END AS securitytype,
    CASE permno WHEN 13 THEN 'ETF' ELSE 'COM' END AS securitysubtype,
    CASE permno WHEN 14 THEN 'N' ELSE 'Y' END AS usincflg,
    CASE permno WHEN 15 THEN 'REIT' WHEN 1 THEN 'ACOR' ELSE 'CORP' END AS issuertype,
    CASE permno WHEN 16 THEN 'X' WHEN 1 THEN 'A' WHEN 2 THEN 'Q' ELSE 'N' END AS primaryexch,
    CASE permno WHEN 17 THEN 'WI' WHEN 1 THEN 'NW' ELSE 'RW' END AS conditionaltype,
    CASE permno WHEN 18 THEN 'H' ELSE 'A' END AS tradingstatusflg
  FROM (
    SELECT permno, '2000-01-01', '2030-01-01' FROM generate_series(1, 18) permno WHERE permno NOT BETWEEN 7 AND 10
    UNION ALL
    VALUES (7, '2015-02-02', '2018-06-29'), (7, '2019-07-01', '2022-11-30'), (8, '2020-03-16', '2020-03-16')
  ) spells (permno, first, last)
$$, '');
