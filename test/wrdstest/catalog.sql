-- The shape of WRDS's catalog, with made-up rows.
--
--   crsp.dsi, crsp.dsf, comp.company, ff.factors_daily   stamped by their comments
--   crsp.stocknames                                      no comment
--   comp.g_funda                                         listed, but not subscribed

CREATE ROLE ann LOGIN CONNECTION LIMIT 7;
ALTER ROLE ann SET default_transaction_read_only = on;
REVOKE TEMPORARY ON DATABASE wrds FROM PUBLIC;
REVOKE CREATE ON SCHEMA public FROM PUBLIC;

CREATE SCHEMA stand_in;
CREATE TABLE stand_in.products (view text PRIMARY KEY, product_table text);

CREATE PROCEDURE stand_in.describe(name text, comment text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('COMMENT ON VIEW %s IS %L', name, comment);
  EXECUTE format('COMMENT ON TABLE %s IS %L', (SELECT product_table FROM stand_in.products WHERE view = name), comment);
END $$;

CREATE PROCEDURE stand_in.publish(library text, product text, name text, query text, comment text) LANGUAGE plpgsql AS $$
DECLARE
  product_table text := format('%I.%I', product, name);
  view text := format('%I.%I', library, name);
BEGIN
  EXECUTE format('CREATE SCHEMA IF NOT EXISTS %I; CREATE SCHEMA IF NOT EXISTS %I', library, product);
  EXECUTE format('CREATE TABLE %s AS %s', product_table, query);
  EXECUTE format('ANALYZE %s', product_table);
  EXECUTE format('CREATE VIEW %s AS SELECT * FROM %s WHERE has_table_privilege(%L, ''SELECT'')', view, product_table, product_table);
  EXECUTE format('GRANT USAGE ON SCHEMA %I, %I TO ann; GRANT SELECT ON %s, %s TO ann', library, product, view, product_table);
  INSERT INTO stand_in.products VALUES (view, product_table);
  CALL stand_in.describe(view, comment);
END $$;

CALL stand_in.publish('crsp', 'crsp_a_stock', 'dsi', $$
  SELECT date '2024-01-01' + n AS date, (n / 1000.0)::numeric(10,6) AS vwretd, 4000 + n AS totcnt
  FROM generate_series(1, 20) n
$$, 'Stock - Market Indexes Daily (Updated 2025-02-08)');

CALL stand_in.publish('crsp', 'crsp_a_stock', 'dsf', $$
  SELECT (10000 + n / 20)::float8 AS permno, date '2024-01-01' + n % 20 AS date, (n / 8.0)::numeric(11,5) AS prc,
         nullif(n % 7, 0)::float8 AS cfacpr
  FROM generate_series(1, 1000) n
$$, 'Daily Stock - Securities (Updated 2025-02-08)');

CALL stand_in.publish('crsp', 'crsp_a_stock', 'stocknames', $$
  SELECT 10000 + n AS permno, ('COMPANY ' || n)::varchar(32) AS comnam FROM generate_series(1, 5) n
$$, '');

CALL stand_in.publish('comp', 'comp_na_daily_all', 'company', $$
  SELECT lpad(n::text, 6, '0')::varchar(6) AS gvkey, (n * 1.5)::numeric(18,4) AS at, (n % 2)::float8 AS active
  FROM generate_series(1, 10) n
$$, 'Company (Updated 2026-01-07)');
COMMENT ON COLUMN comp.company.at IS 'Assets - Total';
COMMENT ON COLUMN comp_na_daily_all.company.at IS 'Assets - Total';

CALL stand_in.publish('ff', 'ff_all', 'factors_daily', $$
  SELECT date '2024-01-01' + n AS date, (n / 10000.0)::numeric(8,6) AS mktrf FROM generate_series(1, 15) n
$$, 'Fama-French Daily Research Factors (Source: Ken French Website) (Updated 2026-03-13)');

CALL stand_in.publish('comp', 'comp_global_daily', 'g_funda', $$
  SELECT lpad(n::text, 6, '0')::varchar(6) AS gvkey FROM generate_series(1, 3) n
$$, 'Global Fundamentals Annual (Updated 2026-01-07)');
REVOKE ALL ON SCHEMA comp_global_daily FROM ann;
REVOKE ALL ON comp_global_daily.g_funda FROM ann;
