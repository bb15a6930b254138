-- A downsampled stream must give the figures of its raw twin, through two tiers,
-- with late and deleted samples, in buckets that are multiples of the width.
SET timezone = 'UTC';
SET client_min_messages = error;
SET jit = off;
CREATE SCHEMA twin;
SET search_path = twin, public, counter_rate;

CREATE FUNCTION dice(seed text, sides int) RETURNS int IMMUTABLE
RETURN ('x' || left(md5(seed), 7))::bit(28)::int % sides;
CREATE FUNCTION pick(seed text, VARIADIC choices text[]) RETURNS text IMMUTABLE
RETURN choices[1 + dice(seed, cardinality(choices))];

-- Three days, a sample a minute, each host at a phase of its own.
CREATE TABLE truth AS
WITH ticks AS (SELECT i, dice('v' || i, 1000) AS r FROM generate_series(0, 4319) i),
counters (i, host, value) AS (
    SELECT i, 'steady', 1000 * i + r FROM ticks
    UNION ALL SELECT i, 'restarts', (i % 700) * (1000 + i / 700) + r FROM ticks
    UNION ALL SELECT i, 'wraps', (9000000::bigint * i + r) % 4294967296 FROM ticks
    UNION ALL SELECT i, 'gaps', 1000 * i + r FROM ticks WHERE r > 5 AND i % 900 NOT BETWEEN 200 AND 200 + i / 20
    UNION ALL SELECT i, 'dips', CASE WHEN r < 3 THEN 0 WHEN r < 6 THEN 499 ELSE 500 END * (1 + i / 600) FROM ticks
    UNION ALL SELECT i, 'brief', 1000 * i + r FROM ticks WHERE i BETWEEN 500 AND 2000
), gauges (i, host, value) AS (
    SELECT i, 'steady', r - 300 FROM ticks
    UNION ALL SELECT i, 'gaps', r FROM ticks WHERE i % 900 NOT BETWEEN 239 AND 400
    UNION ALL SELECT i, 'dips', i / 500 FROM ticks
    UNION ALL SELECT i, 'brief', -r FROM ticks WHERE i BETWEEN 500 AND 1979
), samples AS (
    SELECT 'c' AS metric, * FROM counters UNION ALL SELECT 'u', * FROM counters WHERE host IN ('restarts', 'gaps')
    UNION ALL SELECT 'g', * FROM gauges
)
SELECT timestamptz '2020-01-01' + i * interval '1 min' + (dice(host, 59000) + dice(host || i, 30)) * interval '1 ms' AS ts,
       metric, host, value,
       -- A late sample that is an end of a fall comes too late for its neighbours.
       CASE WHEN i % 67 = 5 AND (metric = 'g' OR host IN ('steady', 'gaps', 'brief')) THEN 1 + i % 2 ELSE 0 END AS round
FROM samples;

CREATE TABLE streams (name, type) AS
VALUES ('f', 'double precision'), ('f_raw', 'double precision'), ('i', 'bigint'), ('i_raw', 'bigint');
SELECT count(create_stream(name, labels => '{host}', counters => '{c}', gauges => '{g, *}', value_type => type,
                           format => 'prometheus')::text) FROM streams;

CREATE PROCEDURE everywhere(statement text) LANGUAGE plpgsql AS $$
DECLARE
    stream text;
BEGIN
    FOR stream IN SELECT name FROM twin.streams LOOP
        EXECUTE format(statement, stream);
        COMMIT;
    END LOOP;
END $$;
CREATE PROCEDURE load(round int) LANGUAGE plpgsql AS $$
BEGIN
    CALL everywhere('INSERT INTO %I (ts, metric, host, value) SELECT ts, metric, host, value FROM truth WHERE round = ' || round);
END $$;
CREATE PROCEDURE thin(tiers jsonb) LANGUAGE plpgsql AS $$
DECLARE
    stream regclass;
BEGIN
    FOREACH stream IN ARRAY '{f, i}'::regclass[] LOOP
        PERFORM alter_stream(stream, settings => jsonb_build_object('downsample', tiers));
        COMMIT;
        ASSERT seal_stream(stream);
        COMMIT;
    END LOOP;
END $$;
CREATE FUNCTION age_of(day date) RETURNS text RETURN (current_date - day) || ' days';

-- Once a peak is deleted, the next highest value is no row, so only levels knows it.
CREATE TABLE peaks (ts timestamptz);

CREATE FUNCTION outcome(query text, relation text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('SELECT count(*) || '' rows '' || md5(coalesce(string_agg(q::text, '';'' ORDER BY q::text), '''')) FROM (%s) q',
                   replace(query, '@@', relation)) INTO result;
    RETURN result;
EXCEPTION WHEN data_exception THEN
    RETURN SQLERRM;
END $$;

CREATE FUNCTION options(seed text) RETURNS text
RETURN concat_ws(', ', pick(seed || 'r', 'reset=restart', 'reset=wrap32', 'reset=wrap64', 'reset=zero', 'reset=skip', 'reset=error'),
                 pick(seed || 'g', NULL, 'max_gap=100 s', 'max_gap=5 min', 'max_gap=40 min'),
                 pick(seed || 'z', NULL, NULL, 'zeros=skip', 'zeros=restart', 'tolerance=10'), pick(seed || 'm', NULL, 'mixed=ignore'));

-- The queries that differ, and whether most gave rows.
CREATE FUNCTION compare(seed text, width interval, OUT shape text, OUT different text[], OUT mostly_rows bool) RETURNS SETOF record
BEGIN ATOMIC
    SELECT shape, array_agg(query) FILTER (WHERE thinned <> raw), count(*) FILTER (WHERE raw ~ '^[1-9][0-9]* rows') > 0.5 * count(*)
    FROM (SELECT shape, query, outcome(query, stream) AS thinned, outcome(query, stream || '_raw') AS raw
          FROM (VALUES
              ('rates', 40, $$SELECT bucket, labels, increase, rate, covered, resets, discarded, series, suspect
                              FROM rates('@@', %1$L, %2$L, %3$L, %4$L, %5$L, method => %6$L, options => %7$L, lookback => %8$L)$$),
              ('levels', 20, $$SELECT * FROM levels('@@', %9$L, %2$L, %3$L, %4$L, %5$L, lookback => %8$L)$$),
              ('aggregates', 25, $$SELECT host, time_bucket(%2$L, ts), counter_increase(ts, value, %7$L), counter_rate(ts, value, %7$L)
                                   FROM @@ WHERE metric = %1$L AND ts >= coalesce(%3$L, timestamptz '-infinity') GROUP BY 1, 2$$),
              ('extremes', 5, $$SELECT host, time_bucket(%2$L, ts), min(value), min(ts), max(ts),
                                       CASE WHEN host <> 'steady' OR NOT EXISTS (TABLE peaks) THEN max(value) END
                                FROM @@ WHERE metric = %9$L GROUP BY 1, 2$$)
          ) shapes (shape, count, template), generate_series(1, count) n, concat(seed, shape, n) s, pick(s, 'f', 'i') stream,
          format(template, pick(s || 'c', 'c', 'c', 'u'), width * pick(s || 'w', '1', '1', '3', '24')::int,
                 timestamptz '2020-01-01' + pick(s || 's', NULL, '0', '9', '30')::int * interval '1 hour',
                 timestamptz '2020-01-01' + pick(s || 'u', NULL, '33', '60')::int * interval '1 hour',
                 pick(s || 'k', '{}', '{host}'), pick(s || 'm', 'interpolate', 'carry'), options(s),
                 width * pick(s || 'l', NULL, NULL, NULL, '2')::int, pick(s || 'g', 'g', 'g', 'u')) query
          OFFSET 0) cases
    GROUP BY shape ORDER BY shape;
END;
CREATE VIEW kept AS
SELECT metric, round(100.0 * count(*) / (SELECT count(*) FROM f_raw r WHERE r.metric = f.metric AND ts < '2020-01-02'), -1) AS percent
FROM f WHERE ts < '2020-01-02' GROUP BY metric ORDER BY metric;

-- Two days are thinned to 20 minutes, and the third stays raw.
CALL load(0);
CALL thin(jsonb_build_object(age_of('2020-01-03'), '20 minutes'));
TABLE kept;
SELECT * FROM compare('first', '20 minutes');

-- Late samples, before maintenance has seen to them.
CALL load(1);
SELECT * FROM compare('late', '20 minutes');

-- The first day goes on to an hour, and more samples come.
CALL thin(jsonb_build_object(age_of('2020-01-03'), '20 minutes', age_of('2020-01-02'), '1 hour'));
TABLE kept;
CALL load(2);
SELECT * FROM compare('tiers', '1 hour');

-- Failed reads, a gauge's peaks, whole hours and a whole series are deleted.
CALL everywhere($$DELETE FROM %I WHERE metric = 'c' AND host = 'dips' AND value = 0$$);
INSERT INTO peaks
SELECT DISTINCT ON (date_trunc('hour', ts)) ts FROM truth WHERE metric = 'g' AND host = 'steady'
ORDER BY date_trunc('hour', ts), value DESC, ts;
CALL everywhere($$DELETE FROM %I WHERE metric = 'g' AND host = 'steady'
                  AND ts IN (SELECT ts FROM peaks WHERE mod(extract(minute FROM ts), 20) BETWEEN 2 AND 16)$$);
CALL everywhere($$DELETE FROM %I WHERE host = 'gaps' AND ts >= '2020-01-01 22:00' AND ts < '2020-01-02 02:00'$$);
CALL everywhere($$DELETE FROM %I WHERE host = 'wraps'$$);
SELECT * FROM compare('deleted', '1 hour');

-- All of it to three hours.
CALL thin('{"1 day": "3 hours"}');
SELECT * FROM compare('again', '3 hours');
SELECT stream, days, days_left, samples_left FROM downsampling WHERE stream IN ('f'::regclass, 'i'::regclass) ORDER BY stream::text;

DROP SCHEMA twin CASCADE;
