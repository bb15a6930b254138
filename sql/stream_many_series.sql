-- Long lists of values, sums that outgrow work_mem, and scans that are run again and again
SET timezone = 'UTC';
SET jit = off;
CREATE SCHEMA many;
SET search_path = many, public, counter_rate;
SELECT create_stream('s', format => 'influx', labels => '{host, rack}', settings => '{"time.unit": "s"}', counters => '{m_c}');

-- 400 hosts with 100 staged samples each, at minutes that differ from host to host
CREATE TABLE t AS
SELECT to_timestamp(1704067200 + (i * 30 + h % 30) * 60 + h / 30) AS ts, 'm_c' AS metric, 'h' || h AS host,
       'r' || h % 200 AS rack, (i * 2 ^ 42 + abs(hashint8extended(i, h) >> 22))::float8 AS value
FROM generate_series(1, 400) h, generate_series(0, 99) i;
SELECT count(publish('s', page)::text)
FROM (SELECT string_agg(format('m,host=%s,rack=%s c=%s %s', host, rack, value, extract(epoch FROM ts)::bigint), E'\n')
      FROM t GROUP BY date_trunc('day', ts)) p (page);
SELECT wait_for_stream('s');
CREATE TABLE hosts AS SELECT 'h' || h AS name, h FROM generate_series(1, 410) h;
ANALYZE hosts, t;
CREATE INDEX ON t (host);

-- The number of rows, if the stream and the table give the same.
CREATE FUNCTION agree(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    result bigint;
BEGIN
    EXECUTE format('SELECT cardinality(a) FROM (SELECT ARRAY(SELECT q::text FROM (%s) q ORDER BY 1),
                                                       ARRAY(SELECT q::text FROM (%s) q ORDER BY 1)) v (a, b) WHERE a = b',
                   replace(query, '@@', 's'), replace(query, '@@', 't')) INTO result;
    RETURN result;
END $$;
CREATE FUNCTION names(prefix text, first int, last int) RETURNS text[] STABLE
RETURN ARRAY(SELECT prefix || n FROM generate_series(first, last) n);

SELECT agree('SELECT host, count(*) FROM @@ WHERE ' || condition || ' GROUP BY 1'), condition FROM (VALUES
    ($$host = ANY (names('h', 1, 64))$$),
    ($$host = ANY (names('h', 1, 65))$$),
    ($$host = ANY (names('h', 1, 128) || names('h', 100, 140))$$),
    ($$host = ANY (names('h', 101, 500)) AND rack = ANY (names('r', 1, 150))$$),
    ($$host = ANY (names('h', 1, 300)) AND rack = 'r7'$$),
    ($$host = ANY (names('x', 1, 300)) AND rack = ANY (names('r', 1, 150))$$),
    ($$metric = ANY (names('x', 1, 100) || 'm_c'::text) AND host = 'h1'$$),
    ($$metric = ANY (names('x', 1, 100)) AND host = 'h1'$$),
    ($$metric = ANY (names('x', 1, 2)) AND metric = ANY ('{m_c}')$$)) v (condition);
SELECT series FROM rates('s', 'm_c', '1 year', filter => jsonb_build_object('host', names('h', 91, 500) || ''::text));

-- 3,000 buckets are more than 64 kB holds.
SET work_mem = '64kB';
SELECT agree($$SELECT time_bucket('1 min', ts), count(*), min(ts), max(ts) FROM @@ GROUP BY 1$$);
CREATE VIEW sums AS
SELECT method, bucket, increase::float4, rate::float4, covered, samples, series
FROM unnest('{interpolate,carry}'::text[]) method,
     rates('s', 'm_c', '1 min', filter => jsonb_build_object('host', names('h', 1, 12)), method => method);
CREATE TABLE spilled AS TABLE sums;
RESET work_mem;
SELECT count(*), (SELECT count(*) FROM (TABLE sums EXCEPT TABLE spilled) d) AS different FROM spilled;

-- Passes share a reader, whether they read to the end, stop early or change their range.
SELECT agree('SELECT * FROM hosts, LATERAL (' || inner_query || ') l') FROM (VALUES
    ($$SELECT counter_increase(ts, value) FROM @@ WHERE metric = 'm_c' AND host = name$$),
    ($$SELECT count(*) FROM @@ WHERE host = name AND ts < '2024-01-02' AND upper(rack) <> 'R7'$$),
    ($$SELECT rack FROM @@ WHERE host = name LIMIT 1$$),
    ($$SELECT count(*) FROM @@ WHERE host = name AND ts < timestamptz '2024-01-01 12:00' + h / 100 * interval '1 hour'$$)
) v (inner_query);

CREATE FUNCTION plan(options text, query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    result jsonb;
BEGIN
    EXECUTE format('EXPLAIN (FORMAT JSON, %s) %s', options, query) INTO result;
    RETURN result -> 0 -> 'Plan';
END $$;
CREATE FUNCTION pages(hosts int) RETURNS int
RETURN (plan('ANALYZE, BUFFERS', 'SELECT * FROM hosts, LATERAL (SELECT count(*) FROM s WHERE host = name) l WHERE h <= ' || hosts)
       ->> 'Shared Hit Blocks')::int;
SELECT pages(10) > 0 AS warmed;
SELECT (pages(400) - pages(200)) / 200 < pages(10) / 10 / 2 AS later_passes_are_cheaper;

-- The planner is told of staging.
CREATE TABLE staged AS SELECT plan('COSTS', $$SELECT * FROM s WHERE series_id = 1$$) -> 'Startup Cost' AS cost;
SELECT seal_stream('s');
SELECT cost::float8 > (plan('COSTS', $$SELECT * FROM s WHERE series_id = 1$$) -> 'Startup Cost')::float8 + 1 AS dearer FROM staged;

SET client_min_messages = warning;
DROP SCHEMA many CASCADE;
