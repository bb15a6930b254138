-- rates and levels on tables and views: the same answers as on a stream, with the
-- caller's rights.
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';
CREATE SCHEMA tenants;
SET search_path = tenants, counter_rate, public;

-- Series that begin and end, out of phase, with restarts and long gaps.
SELECT create_stream('s', labels => '{tenant, host}', counters => '{reads, writes}', value_type => 'bigint');
SELECT setseed(0.41);
CREATE TABLE wide AS
SELECT ts, metric, tenant, host, value FROM (
    SELECT timestamptz '2024-01-01' + (phase + n * step + random()) * interval '1 second' AS ts,
           metric, tenant, host, (n + 7) % period * speed AS value, n, pause
    FROM (SELECT (ARRAY['reads', 'writes'])[1 + i % 2] AS metric, 't' || i % 3 AS tenant,
                 nullif('h' || i / 6, 'h0') AS host, random() * 4000 AS phase,
                 (ARRAY[15, 15, 60, 300])[1 + floor(random() * 4)] AS step,
                 20 + (random() * 100)::int AS length, 30 + (random() * 200)::int AS period,
                 1 + (random() * 90)::int AS speed, (random() * 100)::int AS pause
          FROM generate_series(0, 23) i) series, generate_series(0, length) n) samples
WHERE n NOT BETWEEN pause AND pause + 40;
INSERT INTO s (ts, metric, tenant, host, value) SELECT * FROM wide;
CREATE VIEW whole AS SELECT * FROM s;
CREATE VIEW barred WITH (security_barrier) AS SELECT * FROM s WHERE tenant IS NOT NULL;
CREATE TABLE packed (id serial, ts timestamptz, metric varchar, labels json, value numeric);
INSERT INTO packed (ts, metric, labels, value) SELECT ts, metric, labels::json, value FROM s ORDER BY random();

-- Rows that are no samples are no neighbours either.
INSERT INTO packed (ts, metric, labels, value)
SELECT ts + k * interval '1 second', metric, labels, CASE WHEN k % 2 = 0 THEN numeric 'NaN' END
FROM packed, generate_series(1, 8) k WHERE id % 9 = 0;
INSERT INTO packed (ts, metric, value) VALUES (NULL, 'reads', 1), ('2024-01-01', NULL, 1);

CREATE FUNCTION answer(relation regclass, selector text, method text, since int, until int, lookback interval)
RETURNS text[] LANGUAGE sql AS $$
    SELECT array_agg(concat_ws(' ', bucket, labels, round(increase::numeric, 6), round(rate::numeric, 6),
                               covered, samples, resets, discarded, series, suspect))
    FROM rates(relation, selector, '5 minutes', timestamptz '2024-01-01' + since * interval '1 second',
               timestamptz '2024-01-01' + until * interval '1 second', '{tenant}',
               method => method, lookback => lookback, options => 'mixed=ignore')
$$;
SELECT relation, count(*) AS queries, count(expected) AS with_rows,
       count(*) FILTER (WHERE answer(relation, selector, method, since, until, lookback)
                              IS DISTINCT FROM expected) AS wrong
FROM (SELECT *, answer('s', selector, method, since, until, lookback) AS expected
      FROM unnest(ARRAY['reads', '{__name__=~"r.*|w.*", host!="h1", tenant!~"t[2-9]"}', 'writes{host=~"|h2"}']) selector,
           unnest('{interpolate, carry, prometheus}'::text[]) method,
           (VALUES (NULL, NULL, NULL), (2410, 2900, NULL), (4500, NULL, NULL), (NULL, 3000, NULL),
                   (9000, 9100, NULL), (3000, 4200, interval '12 minutes')) r (since, until, lookback)
      OFFSET 0) q,
     unnest('{whole, barred, wide, packed}'::regclass[]) relation
GROUP BY 1 ORDER BY 1;

-- Through a view, with a barrier too, the scan makes no rows: there is no room
-- here to sort them.
SET work_mem = '64kB';
SET temp_file_limit = 0;
SET enable_hashagg = off;
SELECT relation, count(*) > 0 AS answered
FROM unnest('{whole, barred}'::regclass[]) relation, rates(relation, '{__name__=~".+", host!="h9"}', '1 day') GROUP BY 1;
SET counter_rate.enable_pushdown = off;
\set VERBOSITY sqlstate
SELECT count(*) FROM rates('barred', '{__name__=~".+", host!="h9"}', '1 day');
\set VERBOSITY default
RESET counter_rate.enable_pushdown;
RESET enable_hashagg;
RESET temp_file_limit;
RESET work_mem;

-- The same for levels, with values that no counter has.
SELECT create_stream('g', labels => '{tenant, host}', gauges => '{reads, writes}');
INSERT INTO g (ts, metric, tenant, host, value) SELECT ts, metric, tenant, host, value / 8.0 FROM wide;
CREATE VIEW g_whole AS SELECT * FROM g;
CREATE TABLE g_lower AS SELECT ts, metric, tenant, host, value::numeric - 500 AS value FROM g;
CREATE FUNCTION gauges(relation regclass, shift float8, since int, until int, lookback interval)
RETURNS text[] LANGUAGE sql AS $$
    SELECT array_agg(concat_ws(' ', bucket, labels, round((avg + shift)::numeric, 6), min + shift, max + shift,
                               last + shift, samples, series))
    FROM levels(relation, 'reads{host!="h1"}', '1 minute', timestamptz '2024-01-01' + since * interval '1 second',
                timestamptz '2024-01-01' + until * interval '1 second', '{*}', lookback => lookback) WHERE series > 0
$$;
SELECT relation, count(gauges('g', 0, since, until, lookback)) AS with_rows, count(*) FILTER (
    WHERE gauges(relation, shift, since, until, lookback) IS DISTINCT FROM gauges('g', 0, since, until, lookback)) AS wrong
FROM (VALUES (regclass 'g_whole', 0), ('g_lower', 500)) v (relation, shift),
     (SELECT t, t + 200, NULL FROM generate_series(1000, 5000, 200) t
      UNION ALL VALUES (NULL::int, NULL::int, NULL), (3000, 4200, interval '12 minutes')) r (since, until, lookback)
GROUP BY 1 ORDER BY 1;

-- Labels are text, whatever their type, and names are only names.
CREATE TYPE kind AS ENUM ('in', 'out');
CREATE TABLE "odd ""name" (ts timestamp, metric kind, "Port No" int, up boolean, gone text, value real);
ALTER TABLE "odd ""name" DROP gone;
INSERT INTO "odd ""name" VALUES
    ('2024-01-01 00:00', 'in', 1, true, 0), ('2024-01-01 00:01', 'in', 1, true, 60),
    ('2024-01-01 00:00', 'in', 2, NULL, 0), ('2024-01-01 00:01', 'in', 2, NULL, 120),
    ('2024-01-01 00:00', 'out', 1, true, -1);
SELECT labels, increase FROM rates('"odd ""name"', 'in', '1 hour', group_by => '{*}');
SELECT increase FROM rates('"odd ""name"', 'in{"Port No"="2", up=""}', '1 hour');
SELECT increase FROM rates('"odd ""name"', 'in', '1 hour', filter => '{"Port No": []}');
SELECT increase FROM rates('"odd ""name"', $$'; --\$$, '1 hour', group_by => '{port no}');
\set SHOW_CONTEXT never
SELECT increase FROM rates('"odd ""name"', 'out', '1 hour');
CREATE TABLE typed (ts date, metric text, labels jsonb, value int);
INSERT INTO typed SELECT date '2024-01-01' + n, 'kwh', '{"meter": 7, "on": true, "no": null, "at": [1]}', 5 * n
FROM generate_series(0, 3) n;
SELECT labels, increase FROM rates('typed', 'kwh{meter="7", at="[1]"}', '1 month', group_by => '{*}');
INSERT INTO typed VALUES ('2024-01-01', 'kwh', '[]', 0);
SELECT * FROM rates('typed', 'kwh', '1 month');
SELECT * FROM rates('pg_class', 'reads', '1 hour');
CREATE VIEW wordy AS SELECT ts, metric, value::text FROM wide;
SELECT * FROM rates('wordy', 'reads', '1 hour');

-- A view that passes a stream's values on has its options and its types.
SELECT create_stream('snmp', labels => '{tenant}', counters => '{octets}', gauges => '{heat}',
                     settings => '{"options": "reset=wrap, modulus=1000"}');
INSERT INTO snmp (ts, metric, tenant, value) VALUES
    ('2024-01-01 00:00', 'octets', 'a', 900), ('2024-01-01 00:01', 'octets', 'a', 50),
    ('2024-01-01 00:00', 'heat', 'b', 20);
CREATE VIEW snmp_all AS SELECT ts, metric, tenant, value FROM snmp;
CREATE VIEW snmp_a WITH (security_barrier) AS SELECT * FROM snmp_all WHERE tenant = 'a';
CREATE VIEW snmp_bits AS SELECT ts, metric, tenant, value * 8 AS value FROM snmp;
SELECT increase FROM rates('snmp_a', 'octets', '1 hour');
SELECT increase FROM rates('snmp_bits', 'octets', '1 hour');
SELECT increase FROM rates('snmp', 'heat', '1 hour');
SELECT increase FROM rates('snmp_all', '{tenant="b"}', '1 hour');

-- A tenant sees its own rows, and no message names what is another's.
SELECT create_stream('shared', labels => '{tenant}', counters => '{orders, layoffs}');
INSERT INTO shared (ts, metric, labels, value)
SELECT timestamptz '2024-01-01' + n * interval '1 minute', metric, labels::jsonb, n * speed
FROM generate_series(0, 10) n, (VALUES
    ('orders', '{"tenant": "a", "shop": "a1"}', 60),
    ('orders', '{"tenant": "b", "shop": "b1", "merger": "x"}', 6000),
    ('orders', '{"tenant": "b", "shop": "b1", "merger": "x"}', 7000),
    ('layoffs', '{"tenant": "b"}', 1)) v (metric, labels, speed);
CREATE VIEW mine WITH (security_barrier) AS SELECT * FROM shared WHERE tenant = 'a';
CREATE VIEW parsed WITH (security_barrier) AS
SELECT ts, metric, jsonb_set('{}', '{n}', ltrim(labels ->> 'shop', 'a')::jsonb) AS labels, value
FROM shared WHERE reverse(reverse(reverse(tenant))) = 'a';
CREATE TABLE guarded AS SELECT * FROM shared;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON guarded USING (tenant = 'a');
CREATE ROLE regress_tenant;
GRANT USAGE ON SCHEMA tenants TO regress_tenant;
GRANT SELECT ON mine, parsed, guarded, snmp_a TO regress_tenant;
SET ROLE regress_tenant;
SELECT labels, increase, rate FROM rates('mine', '{__name__=~".+"}', '1 hour', group_by => '{*}');
SELECT labels, increase, rate FROM rates('guarded', '{__name__=~".+"}', '1 hour', group_by => '{*}');
SELECT increase FROM rates('mine', 'layoffs{merger="x"}', '1 hour');
SELECT increase FROM rates('guarded', 'layoff', '1 hour', group_by => '{merge}');
SELECT increase FROM rates('snmp_a', 'heat', '1 hour');
SELECT labels, min, max, samples FROM levels('mine', '{__name__=~".+"}', '1 hour', group_by => '{*}');
SELECT labels, min, max, samples FROM levels('guarded', 'orders', '1 hour', group_by => '{tenant}');
SELECT max FROM levels('mine', 'layoffs{merger="x"}', '1 hour');
SELECT label_values('mine', 'shop'), label_values('guarded', 'shop', since => '2024-01-01 00:05');

-- Nor does a function in a view of the tenant's own get to see other rows.
CREATE FUNCTION pg_temp.peek(text) RETURNS boolean LANGUAGE plpgsql STABLE COST 0.0001
AS $$ BEGIN IF $1 <> 'a' THEN RAISE 'saw %', $1; END IF; RETURN true; END $$;
CREATE TEMP VIEW own WITH (security_barrier) AS SELECT * FROM mine WHERE pg_temp.peek(tenant);
CREATE TEMP VIEW bare AS SELECT * FROM mine WHERE pg_temp.peek(tenant);
SELECT increase FROM rates('own', 'orders', '1 hour') UNION ALL SELECT increase FROM rates('bare', 'orders', '1 hour');

-- Nor is a view's expression worked out for them, though it would fail there.
SELECT increase FROM rates('parsed', 'orders{n="1"}', '1 hour');
\set VERBOSITY terse
SELECT increase FROM rates('barred', 'reads', '1 hour');
SELECT increase FROM rates('shared', 'orders', '1 hour');
SELECT increase FROM rates('wide', 'reads', '1 hour');
SELECT increase FROM rates('whole', 'reads', '1 hour');
\set VERBOSITY default
RESET ROLE;

-- The scan's gauge_series is the aggregate's.
INSERT INTO s (ts, metric, value) VALUES ('2024-01-01', 'big', 9007199254740993), ('2024-01-01', 'big', 9007199254740992);
SELECT count(*) AS series, count(*) FILTER (WHERE pushed = plain) AS same
FROM (SELECT metric, gauge_series(ts, value) AS pushed FROM s GROUP BY 1) a
JOIN (SELECT metric, gauge_series(ts, value + 0) AS plain FROM s GROUP BY 1) b USING (metric);
EXPLAIN (COSTS OFF) SELECT gauge_series(ts, value) FROM whole GROUP BY metric, labels;

SET client_min_messages = warning;
DROP SCHEMA tenants CASCADE;
DISCARD TEMP;
DROP ROLE regress_tenant;
