-- Seeded gauges, with negative values, infinities, NaN and stale marks, must read
-- as a table of their rows does, and levels must equal its definition in plain SQL.
SET timezone = 'UTC';
SET client_min_messages = error;
SET jit = off;
CREATE SCHEMA gauges;
SET search_path = gauges, public;

CREATE FUNCTION dice(seed text, sides int) RETURNS int IMMUTABLE
RETURN ('x' || left(md5(seed), 7))::bit(28)::int % sides;
CREATE FUNCTION pick(seed text, VARIADIC choices text[]) RETURNS text IMMUTABLE
RETURN choices[1 + dice(seed, cardinality(choices))];

-- Five hours, a sample a minute, each host at a phase of its own.  NULL is a stale mark.
CREATE TABLE truth AS
WITH ticks AS (SELECT i, dice('v' || i, 400) AS r FROM generate_series(0, 299) i),
samples (i, host, value) AS (
    SELECT i, 'plain', r::float8 FROM ticks
    UNION ALL SELECT i, 'signs', r - 200 FROM ticks
    UNION ALL SELECT i, 'below', -1 - r FROM ticks WHERE i NOT BETWEEN 100 AND 190
    UNION ALL SELECT i, 'idle', 7 FROM ticks WHERE i < 170
    UNION ALL SELECT i, 'rising', i * 10 FROM ticks WHERE i > 30
    UNION ALL SELECT i, 'nan', CASE WHEN r < 60 OR i BETWEEN 55 AND 130 THEN 'NaN' ELSE i::float8 END FROM ticks
    UNION ALL SELECT i, 'infinite', CASE i WHEN 70 THEN 'Infinity' WHEN 200 THEN '-Infinity' ELSE i::float8 END FROM ticks
    UNION ALL SELECT i, 'stale', CASE WHEN i % 60 <> 29 THEN i END FROM ticks WHERE i % 60 < 30
    UNION ALL SELECT i, 'marks', NULL FROM ticks WHERE i = 5
    UNION ALL SELECT i, 'sparse', r FROM ticks WHERE r < 25
    UNION ALL SELECT i, 'tied', r - 100 FROM ticks WHERE i < 250
    UNION ALL SELECT i, 'tied', r - 99 + i FROM ticks WHERE i % 83 = 0
)
SELECT timestamptz '2024-01-01' + i * interval '1 min'
           + (dice(host, 59000) + dice(host || i, 30)) * interval '1 ms' AS ts,
       host, pick(host, 'east', 'west') AS dc, value,
       CASE WHEN dice('late' || i || host, 90) = 0 THEN 'late' WHEN i < 270 THEN 'sealed' ELSE 'late' END AS route
FROM samples;

-- Quarters keep sums of floats exact; sums of the whole numbers pass 2^64.
CREATE TABLE kinds (name, type, value, condition) AS VALUES
    ('f', 'double precision', 'value / 4', 'true'),
    ('i', 'bigint', 'value::bigint << 50', 'abs(value) < ''Infinity'''),
    ('n', 'numeric', 'value::bigint << 50', 'value >= 0 AND value < ''Infinity''');
SELECT count(counter_rate.create_stream(name, format => 'otlp', labels => '{host, dc}', value_type => type)::text) FROM kinds;

CREATE PROCEDURE load(route text) LANGUAGE plpgsql AS $$
DECLARE
    kind record;
    points jsonb;
BEGIN
    FOR kind IN SELECT * FROM kinds LOOP
        EXECUTE format($q$
            SELECT jsonb_agg(jsonb_build_object(
                'timeUnixNano', (extract(epoch FROM ts) * 1e9)::bigint::text,
                %L, coalesce((%s)::text, '0'), 'flags', (value IS NULL)::int,
                'attributes', jsonb_build_array(
                    jsonb_build_object('key', 'host', 'value', jsonb_build_object('stringValue', host)),
                    jsonb_build_object('key', 'dc', 'value', jsonb_build_object('stringValue', dc)))))
            FROM truth WHERE route = %L AND (value IS NULL OR %s) $q$,
            CASE kind.name WHEN 'f' THEN 'asDouble' ELSE 'asInt' END, kind.value, route, kind.condition) INTO points;
        PERFORM counter_rate.publish(kind.name::regclass, format(
            '{"resourceMetrics": [{"scopeMetrics": [{"metrics": [{"name": "g", "gauge": {"dataPoints": %s}}]}]}]}', points));
        COMMIT;
        ASSERT counter_rate.wait_for_stream(kind.name::regclass);
        COMMIT;
        ASSERT route = 'late' OR counter_rate.seal_stream(kind.name::regclass);
        COMMIT;
    END LOOP;
END $$;
CALL load('sealed');
CALL load('late');
SELECT count(*) AS rejects FROM counter_rate.rejects WHERE stream IN ('f'::regclass, 'i'::regclass, 'n'::regclass);

-- Only a stream of floats keeps stale marks.
DO $$
DECLARE
    kind record;
BEGIN
    FOR kind IN SELECT * FROM kinds LOOP
        EXECUTE format('CREATE TABLE %I AS SELECT ts, text ''g'' AS metric, host, dc, (%s)::%s AS value FROM truth WHERE %s',
                       kind.name || '_all', kind.value, kind.type, kind.condition);
        EXECUTE format('CREATE INDEX ON %I (host, ts)', kind.name || '_all');
        EXECUTE format('CREATE VIEW %I AS SELECT * FROM %I WHERE value IS NOT NULL', kind.name || '_table', kind.name || '_all');
    END LOOP;
END $$;
ANALYZE f_all, i_all, n_all;

CREATE FUNCTION outcome(query text, relation text, pushdown bool) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    PERFORM set_config('counter_rate.enable_pushdown', pushdown::text, true);
    EXECUTE format('SELECT count(*) || '' rows '' || md5(coalesce(string_agg(q::text, '';'' ORDER BY q::text), '''')) FROM (%s) q',
                   replace(query, '@@', relation)) INTO result;
    RETURN result;
EXCEPTION WHEN data_exception THEN
    RETURN SQLERRM;
END $$;

CREATE FUNCTION is_pushed(query text, relation text) RETURNS bool
SET counter_rate.enable_pushdown = on LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || replace(query, '@@', relation) INTO plan;
    RETURN plan ~ '"(Stream|Samples)"';
END $$;

CREATE FUNCTION moment(seed text) RETURNS timestamptz
RETURN timestamptz '2024-01-01' + dice(seed, 11) * interval '30 min' + pick(seed || 'n', '0', '0', '30', '777')::interval;
CREATE FUNCTION hosts(seed text) RETURNS text
RETURN pick(seed, '.*', '.*', 'plain|idle|sparse', 'signs', 'below|tied', 'nan', 'stale|marks', 'stale', 'infinite', 'rising');

CREATE TABLE results AS
SELECT shape, query, is_pushed(query, stream) AS pushed, outcome(query, stream, true) AS with_pushdown,
       outcome(query, stream, false) AS without, outcome(query, stream || '_table', false) AS on_table
FROM (
    SELECT shape, pick(seed || 'kind', 'f', 'f', 'i', 'n') AS stream, set_config('work_mem', pick(seed, '64kB', '4MB'), true),
           format(template,
                  format(pick(seed || 't', 'true', 'true', 'ts < %L', 'ts >= %L', 'ts > %L AND ts <= %L'),
                         moment(seed || 1), moment(seed || 1) + interval '70 min')
                  || format(' AND host ~ %L', '^(' || hosts(seed || 'h') || ')$'),
                  pick(seed || 'k', 'host', 'dc', 'metric, upper(host)'),
                  pick(seed || 'w', '1 hour', '2 hours', '7 min', '1 day'),
                  'count(*), min(ts), max(ts), avg(value), min(value), max(value), sum(value)') AS query
    FROM (VALUES
        ('rows', 25, 'SELECT ts, host, value FROM @@ WHERE %1$s'),
        ('whole', 40, 'SELECT %4$s FROM @@ WHERE %1$s'),
        ('buckets', 100, 'SELECT %2$s, time_bucket(%3$L, ts) b, %4$s FROM @@ WHERE %1$s GROUP BY %2$s, b'),
        ('latest', 80, 'SELECT DISTINCT ON (%2$s) ts, host, value FROM @@ WHERE %1$s ORDER BY %2$s, ts DESC, value'),
        ('counters', 100, 'SELECT host, time_bucket(%3$L, ts) b, counter_increase(ts, value, ''mixed=ignore''),
                                  counter_series(ts, value), count(*), max(value)
                           FROM @@ WHERE %1$s AND host NOT IN (''infinite'', ''tied'') GROUP BY 1, 2')
    ) shapes (shape, count, template), generate_series(1, count) n, concat(shape, n) seed OFFSET 0) cases;

SELECT * FROM results WHERE with_pushdown <> on_table OR without <> on_table LIMIT 5;
SELECT shape, bool_and(pushed) AS pushed, count(*) FILTER (WHERE on_table ~ '^[1-9][0-9]* rows') > 0.4 * count(*) AS many_have_rows,
       string_agg(DISTINCT on_table, '; ') FILTER (WHERE on_table !~ 'rows') AS errors
FROM results GROUP BY shape ORDER BY shape;

-- These need more than the latest sample.
SELECT query FROM (VALUES
    ('SELECT DISTINCT ON (host) ts FROM @@ ORDER BY host, ts'),
    ('SELECT DISTINCT ON (host) value FROM @@ ORDER BY host, value DESC, ts DESC'),
    ('SELECT DISTINCT ON (host) ts FROM @@ WHERE value < 20 ORDER BY host, ts DESC'),
    ('SELECT DISTINCT ON (host, ts::date) ts FROM @@ ORDER BY host, ts::date, ts DESC'),
    ('SELECT DISTINCT ON (host, ts) ts FROM @@ ORDER BY host, ts DESC'),
    ('SELECT DISTINCT ON (host) count(*) OVER () FROM @@ ORDER BY host, ts DESC'),
    ('SELECT DISTINCT ON (host) ts FROM @@ JOIN (VALUES (1.75), (5)) v (value) USING (value) ORDER BY host, ts DESC')
) queries (query) WHERE is_pushed(query, 'f') OR outcome(query, 'f', true) <> outcome(query, 'f_table', false);

-- What no counter can have is the same error on every path.
SELECT host, outcome(query, 'f', true), outcome(query, 'f', false) = outcome(query, 'f', true) AS same
FROM unnest('{below, infinite}'::text[]) host,
     format('SELECT counter_rate(ts, value) FROM @@ WHERE host = %L AND ts < ''2024-01-01 02:00''', host) query;

-- To rates, NaN is no sample, and a stale mark ends a series.  Hosts "a" and "b" count 1 a second for two
-- minutes, and "a" goes on for a third.  "b" is not yet overdue then, so only the mark keeps it out of the rate.
SELECT counter_rate.create_stream('r', format => 'otlp', labels => '{host}');
SELECT counter_rate.publish('r', jsonb_build_object('resourceMetrics', jsonb_build_array(jsonb_build_object(
    'scopeMetrics', jsonb_build_array(jsonb_build_object('metrics', jsonb_agg(metric))))))::text)
FROM (SELECT jsonb_build_object('name', name, 'sum', jsonb_build_object(
                 'isMonotonic', true, 'aggregationTemporality', 2, 'dataPoints', jsonb_agg(jsonb_build_object(
                     'timeUnixNano', (1704067200 + s) || '000000000', 'asDouble', s, 'flags', (host = 'b' AND s = 180)::int,
                     'attributes', jsonb_build_array(
                         jsonb_build_object('key', 'host', 'value', jsonb_build_object('stringValue', host))))))) AS metric
      FROM unnest('{marked_total, silent_total}'::text[]) name, unnest('{a, b}'::text[]) host, generate_series(0, 180, 60) s
      WHERE (name, host, s) <> ('silent_total', 'b', 180) GROUP BY name) metrics;
SELECT counter_rate.wait_for_stream('r');
SELECT metric, increase, rate FROM unnest('{marked_total, silent_total}'::text[]) metric,
     counter_rate.rates('r', metric, '1 min', '2024-01-01 00:02', '2024-01-01 00:03');
INSERT INTO r (ts, metric, value)
SELECT timestamptz '2024-01-01' + i * interval '1 min', odd, CASE i WHEN 1 THEN odd::float8 ELSE 60 * i END
FROM unnest('{NaN, -1, Infinity}'::text[]) odd, generate_series(0, 2) i;
SELECT increase, samples FROM counter_rate.rates('r', 'NaN', '1 min', '2024-01-01 00:01', '2024-01-01 00:02');
SELECT odd, outcome(format($$SELECT * FROM counter_rate.rates('@@', %L, '1 hour')$$, odd), 'r', true)
FROM unnest('{-1, Infinity}'::text[]) odd;

-- The definition of levels.
CREATE FUNCTION oracle(hosts text, width interval, since timestamptz, until timestamptz, lookback interval, combine text)
RETURNS text RETURN format($$
    WITH each AS (
        SELECT bucket, dc, coalesce(own.avg, standing) AS avg, coalesce(own.min, standing) AS min,
               coalesce(own.max, standing) AS max, coalesce(own.last, standing) AS last, own.samples
        FROM (SELECT DISTINCT host, dc FROM @@_all WHERE host ~ ('^(' || %1$L || ')$')) s,
             generate_series(time_bucket(%2$L, timestamptz %3$L), timestamptz %4$L - interval '1 us', %2$L) bucket,
             LATERAL (SELECT coalesce(bucket + %2$L - %5$L::interval, greatest(bucket, %3$L)) AS a,
                             least(bucket + %2$L, %4$L) AS b) w,
             LATERAL (SELECT avg(v), min(v), max(v), (array_agg(v ORDER BY ts DESC, v DESC) FILTER (WHERE v IS NOT NULL))[1] AS last,
                             count(v) AS samples, count(value) AS rows
                      FROM (SELECT ts, value, nullif(value::float8, 'NaN') AS v FROM @@_all
                            WHERE host = s.host AND ts >= a AND ts < b) r) own,
             LATERAL (SELECT max(ts) AS latest FROM @@_all WHERE host = s.host AND ts < a AND value IS NOT NULL) l,
             LATERAL (SELECT max(value::float8) AS standing FROM @@_all
                      WHERE host = s.host AND ts = latest AND value::float8 <> 'NaN' AND own.rows = 0 AND a < b
                        AND a - latest <= 1.5 * (latest - (SELECT max(ts) FROM @@_all
                                                           WHERE host = s.host AND ts < latest AND value IS NOT NULL))
                        AND NOT EXISTS (SELECT FROM @@_all WHERE host = s.host AND ts BETWEEN latest AND a AND value IS NULL)) t)
    SELECT * FROM (
        SELECT bucket, dc, %6$s(avg)::float4 AS avg, %6$s(min)::float4 AS min, %6$s(max)::float4 AS max,
               %6$s(last)::float4 AS last, sum(samples), count(last) AS series
        FROM each GROUP BY 1, 2) rows
    WHERE dc IN (SELECT dc FROM each WHERE last IS NOT NULL) $$, hosts, width, since, until, lookback, combine);

CREATE TABLE figures AS
SELECT call, outcome(call, stream, true) AS given, outcome(oracle(hosts, width, since, until, lookback, combine), stream, true) AS defined
FROM (SELECT pick(n || 'kind', 'f', 'f', 'i', 'n') AS stream, hosts(n || 'h') AS hosts, width, moment(n || 's') AS since,
             least(moment(n || 's') + width * (1 + dice(n || 'u', 14)), '2024-01-01 06:00') AS until,
             width * pick(n || 'l', NULL, NULL, NULL, '0.5', '3')::float8 AS lookback,
             pick(n || 'c', 'sum', 'avg', 'min', 'max') AS combine
      FROM generate_series(1, 150) n, CAST(pick(n || 'w', '20 s', '1 min', '7 min', '1 hour', '2 hours') AS interval) width) cases,
     format($$SELECT bucket, labels ->> 'dc', avg::float4, min::float4, max::float4, last::float4, samples, series
              FROM counter_rate.levels('@@', 'g{host=~"%s"}', %L, %L, %L, '{dc}', lookback => %L, combine => %L)$$,
            hosts, width, since, until, lookback, combine) call;
SELECT * FROM figures WHERE given <> defined LIMIT 5;
SELECT count(*), count(*) FILTER (WHERE defined ~ '^[1-9][0-9]* rows') > 100 AS many_have_rows FROM figures;

-- DELETE finds any value, row by row or not, and counts no stale mark.
CREATE FUNCTION deleted(relation text, condition text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    rows bigint;
BEGIN
    EXECUTE format('DELETE FROM %I WHERE %s', relation, condition);
    GET DIAGNOSTICS rows = ROW_COUNT;
    RETURN rows;
END $$;
SELECT name, condition, deleted(name, condition) = deleted(name || '_table', condition) AS same_count
FROM unnest('{f, i}'::text[]) name,
     unnest(ARRAY['value < 0', 'value::float8 >= ''Infinity''', 'host = ''stale''']) condition;
SELECT name, outcome(query, name, true) = outcome(query, name || '_table', true) AS same_rows
FROM unnest('{f, i}'::text[]) name, text('SELECT ts, host, value FROM @@') query;

DROP SCHEMA gauges CASCADE;
