-- Shapes unlike those of tables.sql, on which nothing was tuned first. All values are synthetic.
--   psql -v scale=1 -f shapes.sql     (about 1.2 GB)
\set ON_ERROR_STOP on
DROP SCHEMA IF EXISTS bench_shapes, bench_tiny CASCADE;
CREATE SCHEMA bench_shapes;
CREATE SCHEMA bench_tiny;
SET search_path = bench_shapes;
SELECT setseed(0.17) \gset

-- The columns and value ranges of TPC-H's lineitem.
CREATE TABLE lineitem AS
SELECT (i / 4)::bigint AS l_orderkey, (random() * 200000)::int AS l_partkey, (random() * 10000)::int AS l_suppkey,
       1 + i % 4 AS l_linenumber, quantity::numeric(15,2) AS l_quantity,
       (quantity * (900 + random() * 1100))::numeric(15,2) AS l_extendedprice,
       (random() / 10)::numeric(15,2) AS l_discount, (random() * 0.08)::numeric(15,2) AS l_tax,
       (ARRAY['A', 'N', 'R'])[1 + day % 3]::char(1) AS l_returnflag, (ARRAY['F', 'O'])[1 + day / 1300]::char(1) AS l_linestatus,
       date '1992-01-01' + day AS l_shipdate, date '1992-01-01' + day + i % 60 AS l_commitdate,
       date '1992-01-01' + day + i % 30 AS l_receiptdate,
       (ARRAY['DELIVER IN PERSON', 'COLLECT COD', 'NONE', 'TAKE BACK RETURN'])[1 + day % 4]::char(25) AS l_shipinstruct,
       (ARRAY['AIR', 'FOB', 'MAIL', 'RAIL', 'REG AIR', 'SHIP', 'TRUCK'])[1 + day % 7]::char(10) AS l_shipmode,
       substr('carefully final deposits sleep across the quickly ironic requests; pending packages wake above the bold, even accounts',
              1 + (random() * 70)::int, 10 + (random() * 33)::int)::varchar(44) AS l_comment
FROM (SELECT i, 1 + (random() * 49)::int AS quantity, (random() * 2500)::int AS day
      FROM generate_series(1, (2000000 * :scale)::int) i OFFSET 0) g;

CREATE TABLE suppliers AS SELECT s AS l_suppkey, 'Supplier#' || s AS name, s % 25 AS nation FROM generate_series(0, 10000) s;
CREATE VIEW joined AS SELECT l_orderkey, l_shipdate, l_extendedprice * (1 - l_discount)::float8 AS revenue, name, nation
FROM lineitem JOIN suppliers USING (l_suppkey);

SELECT format('CREATE TABLE columns1500 AS SELECT %s FROM generate_series(1, %s) i', string_agg(
  CASE c % 3 WHEN 0 THEN format('(random() * %s)::int2', c) WHEN 1 THEN 'random()::float4' ELSE 'random() < 0.2' END || ' AS c' || c, ', '),
  (20000 * :scale)::int) FROM generate_series(1, 1500) c \gexec

CREATE TABLE nested AS
SELECT i, ARRAY(SELECT (random() * 1000)::int FROM generate_series(1, i % 20)) AS ints,
       ARRAY[random(), random(), random()] AS floats, string_to_array(md5(i::text), 'a') AS words,
       jsonb_build_object('id', i, 'tag', left(md5(i::text), 8), 'scores', ARRAY[i % 7, i % 11]) AS document
FROM generate_series(1, (500000 * :scale)::int) i;

CREATE TABLE megabytes (i int, body text, blob bytea);
ALTER TABLE megabytes ALTER body SET STORAGE external, ALTER blob SET STORAGE external;
WITH noise AS MATERIALIZED (SELECT string_agg(sha512(int4send(n)), '') AS bytes FROM generate_series(1, 32768) n)
INSERT INTO megabytes SELECT i, encode(substr(bytes, i, 500000), 'hex'), substr(bytes, 999 * i, 1000000)
FROM noise, generate_series(1, greatest(1, 100 * :scale)::int) i;

SELECT format('CREATE TABLE nulls AS SELECT i, %s FROM generate_series(1, %s) i',
  string_agg('NULL::' || (ARRAY['numeric(18,4)', 'text', 'date', 'float8'])[1 + c % 4] || ' AS c' || c, ', '),
  (500000 * :scale)::int) FROM generate_series(1, 100) c \gexec

-- Numerics without a precision, whose decimals are chosen after the last row.
CREATE TABLE quotients AS
SELECT i, (random() * 1000)::numeric(10,2)::numeric AS price, (random() * 100)::numeric(10,3) / (1 + random() * 1000)::numeric(10,3) AS ratio
FROM generate_series(1, (2000000 * :scale)::int) i;

-- Each column's name is the type that it is cast to.
SELECT format('CREATE TABLE casts AS SELECT %s FROM generate_series(1, %s) i', string_agg((ARRAY[
  'floor(random() * 90000) AS int32_', '(random() < 0.5)::int::numeric(18,4) AS boolean_', '(random() * 500)::numeric(18,4) AS float64_',
  $$(timestamp '2020-01-01' + i * interval '61.5 s')::text AS timestamp_$$])[1 + c % 4] || c, ', '),
  (150000 * :scale)::int) FROM generate_series(1, 100) c \gexec

SELECT format($$CREATE TABLE bench_tiny.t%s AS SELECT i, i / 8.0::float8 AS x, 'row ' || i AS name FROM generate_series(1, 20) i$$, t)
FROM generate_series(1, greatest(2, 500 * :scale)::int) t \gexec

VACUUM (FREEZE, ANALYZE) lineitem, suppliers, columns1500, nested, megabytes, nulls, quotients, casts;
