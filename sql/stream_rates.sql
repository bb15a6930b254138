-- counter_rate.rates
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';
SET jit = off;
CREATE SCHEMA dashboard;
SET search_path = dashboard, public, counter_rate;
SELECT count(create_stream('s', labels => '{host}', counters => '{c}',
    settings => '{"options": {"wrapping": "reset=wrap, modulus=1000"}}')::text);

-- Ten hosts at 1 to 10 a second make 55, also where one restarts.
INSERT INTO s (ts, metric, labels, value)
SELECT timestamptz '2024-01-01' + t * interval '1 s', 'hosts',
       jsonb_build_object('host', 'h' || h, 'cpu', (h % 2)::text, 'dc', CASE WHEN h <= 4 THEN 'east' END),
       h * CASE WHEN h = 3 AND t > 90 THEN t - 90 ELSE t + 1000 END
FROM generate_series(0, 180, 15) t, generate_series(1, 10) h;
SELECT * FROM rates('s', 'hosts', '1 minute');
SELECT labels, increase, rate, series FROM rates('s', 'hosts', '1 day', group_by => '{dc, cpu, dc}', per => '1 minute');

-- Filters
SELECT filter, (SELECT rate FROM rates('s', 'hosts', '1 day', filter => filter::jsonb)) FROM (VALUES
    ('{"host": "h7"}'), ('{"host": ["h1", "h2", "nobody"]}'), ('{"host": []}'), ('{"dc": "east", "cpu": 0}'),
    ('{"dc": ""}'), ('{"dc": null}'), ('{"dc": ["east", ""]}'), ('{"typo": "x"}'), (NULL)) filters (filter);

-- Six pods that follow one another at 100 a second make 100 a second.
INSERT INTO s (ts, metric, host, value)
SELECT timestamptz '2024-01-01' + (pod * 600 + t) * interval '1 s', 'pods', 'p' || pod, 100 * t
FROM generate_series(0, 5) pod, generate_series(0, 600, 20) t;
SELECT bucket, increase, rate, covered, series FROM rates('s', 'pods', '2 hours');
SELECT method, count(*), min(rate), max(rate), sum(increase)
FROM unnest('{interpolate,carry}'::text[]) method, rates('s', 'pods', '7 minutes', method => method) GROUP BY 1 ORDER BY 1;

-- Time that no pod covers does not count, and empty buckets have rows.
SELECT bucket, increase, rate, covered, samples, series FROM rates('s', 'pods', '1 hour', filter => '{"host": ["p0", "p2"]}');
SELECT bucket, increase, rate, covered, samples, series FROM rates('s', 'pods', '15 minutes', filter => '{"host": ["p0", "p5"]}');
SELECT bucket, increase, rate, covered, samples, series
FROM rates('s', 'pods', '30 minutes', '2023-12-31 23:10', '2024-01-01 00:35');
SELECT count(*), count(rate) FROM rates('s', 'pods', '1 hour', '2025-01-01', '2025-01-02');
DELETE FROM s WHERE metric = 'pods' AND host <> 'p1';
SELECT labels, count(*) FROM rates('s', 'pods', '1 hour', '2024-01-01', '2024-01-02', '{host}') GROUP BY 1;

-- Options add to the stream's.
INSERT INTO s (ts, metric, value) VALUES
    ('2024-01-01 00:00', 'wrapping', 900), ('2024-01-01 00:01', 'wrapping', 20), ('2024-01-01 00:10', 'wrapping', 30);
SELECT options, increase, resets, discarded
FROM unnest('{"", max_gap=5 min, reset=restart}'::text[]) options, rates('s', 'wrapping', '1 day', options => options);

-- Inferred mixing is a warning, given once, and a tie is an error.
INSERT INTO s (ts, metric, host, value)
SELECT timestamptz '2024-01-01' + i * interval '10 s', 'mixed', host, CASE WHEN host = 'good' THEN i ELSE (ARRAY[9000, 100, 9100])[i] END
FROM generate_series(1, 3) i, unnest('{good,bad,worse}'::text[]) host;
\set VERBOSITY terse
SELECT increase, series, suspect FROM rates('s', 'mixed', '1 day');
SELECT increase, series, suspect FROM rates('s', 'mixed', '1 day', options => 'mixed=ignore');
SELECT increase, samples, series, suspect FROM rates('s', 'mixed', '1 day', options => 'mixed=null');
SELECT increase, series, suspect FROM rates('s', 'mixed', '1 day', options => 'mixed=error');
\set VERBOSITY default
INSERT INTO s (ts, metric, host, value) VALUES ('2024-01-01 00:00:10', 'mixed', 'good', 0);
SELECT * FROM rates('s', 'mixed', '1 day', filter => '{"host": "good"}');

-- Bad and missing arguments
SELECT count(*) FROM rates('s', 'nothing', '1 day');
SELECT count(*) FROM rates('s', NULL, '1 day');
SELECT count(*) FROM rates('s', 'hosts', '1 day', '2024-01-02', '2024-01-01');
SELECT rate FROM rates('s', 'hosts', '1 day', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
SELECT rate FROM rates('s', 'hosts', '1 day', '-infinity', 'infinity');
SELECT * FROM rates('s', 'hosts', '1 day', filter => '["host"]');
SELECT * FROM rates('s', 'hosts', '1 day', filter => '{"host": [["h1"]]}');
SELECT * FROM rates('s', 'hosts', '1 day', group_by => '{host, NULL}');
\set VERBOSITY sqlstate
SELECT * FROM rates('s', 'nothing', '0');
SELECT * FROM rates('s', 'nothing', '1 day', method => 'guess');
SELECT * FROM rates('s', 'nothing', '1 day', per => '1 month');
SELECT * FROM rates('s', 'nothing', '1 day', timezone => 'Mars/Olympus');
SELECT * FROM rates('s', 'nothing', '1 day', options => 'bad=1');
SELECT * FROM rates('pg_class', 'hosts', '1 day');

-- Ten million buckets, empty or not, can be cancelled.  More are refused, at once.
SET statement_timeout = '100 ms';
SELECT count(*) FROM rates('s', 'hosts', '20 microseconds');
SELECT count(*) FROM rates('s', 'hosts', '1 second', '2000-01-01', timestamptz '2000-01-01' + interval '10000000 s');
RESET statement_timeout;
\set VERBOSITY default
SET temp_file_limit = 0;
SELECT count(*) FROM rates('s', 'hosts', '1 second', '2000-01-01', timestamptz '2000-01-01' + interval '10000001 s');
INSERT INTO s (ts, metric, host, value) VALUES
    ('2024-01-01', 'late', 'good', 1), ('2024-01-01', 'late', 'bad', 1), ('9999-01-01', 'late', 'bad', 2),
    ('2024-01-01', 'early', 'good', 1), ('1970-01-01', 'early', 'bad', 1);
SELECT count(*) FROM rates('s', 'late', '1 minute', since => '2024-01-01');
SELECT count(*) FROM rates('s', 'early', '1 minute', until => '2024-01-02');
\set VERBOSITY sqlstate
SELECT count(*) FROM rates('s', 'late', '1 minute', method => 'carry');
SELECT count(*) FROM rates('s', 'late', '1 minute', options => 'max_gap=1 hour');
SELECT count(*) FROM rates('s', 'early', '1 minute');
RESET temp_file_limit;
SELECT count(*) FROM rates('s', 'late', '1 minute', '2024-01-01', '2024-01-02');

CREATE ROLE regress_rates_reader;
GRANT USAGE ON SCHEMA dashboard TO regress_rates_reader;
GRANT SELECT (ts, metric, host) ON s TO regress_rates_reader;
SET ROLE regress_rates_reader;
SELECT rate FROM rates('s', 'hosts', '1 day');
RESET ROLE;
GRANT SELECT ON s TO regress_rates_reader;
SET ROLE regress_rates_reader;
SELECT rate FROM rates('s', 'hosts', '1 day');
RESET ROLE;
\set VERBOSITY default

-- Seeded series that come and go, with gaps and restarts, partly staged.
CREATE FUNCTION dice(seed text, sides int) RETURNS int IMMUTABLE
RETURN ('x' || left(md5(seed), 7))::bit(28)::int % sides;
CREATE TABLE model AS
SELECT timestamptz '2024-03-10 04:00' + (i * 80 + dice(h || 'j' || i, 30)) * interval '1 s' AS ts, 'h' || h AS host,
       (i % (40 + h * 9) * (h + 1) * 10 + dice(h || 'v' || i, 10))::float8 AS value, i
FROM generate_series(0, 7) h, generate_series(dice('from' || h, 150), 150 + dice('to' || h, 120)) i
WHERE dice(h || 'gap' || i / 12, 4) > 0;
INSERT INTO s (ts, metric, host, value) SELECT ts, 'c', host, value FROM model WHERE i < 200;
SELECT count(publish('s', json_build_object('ts', ts, 'host', host, 'c', value)::text)::text) > 0 FROM model WHERE i >= 200;
SELECT wait_for_stream('s');

CREATE TABLE cases AS
SELECT n, (ARRAY['interpolate', 'carry', 'prometheus'])[1 + n % 3] AS method,
       (ARRAY['45 s', '7 min', '1 hour', '2 hours', '1 day']::interval[])[1 + dice('w' || n, 5)] AS width,
       CASE WHEN dice('s' || n, 3) > 0 THEN timestamptz '2024-03-10 03:30' + dice('S' || n, 40) * interval '5 min' END AS since,
       CASE WHEN dice('u' || n, 3) > 0 THEN timestamptz '2024-03-10 07:00' + dice('U' || n, 50) * interval '5 min' END AS until,
       (ARRAY['UTC', 'America/New_York', 'Asia/Kolkata'])[1 + dice('z' || n, 3)] AS zone,
       'mixed=ignore' || (ARRAY['', ', max_gap=100 s', ', reset=skip', ', max_rate=0.5'])[1 + dice('o' || n, 4)] AS options
FROM generate_series(1, 90) n;
CREATE TABLE expected AS
SELECT n, host, b.* FROM cases, (SELECT host, counter_series(ts, value) AS series FROM model GROUP BY host) m,
     counter_buckets(series, width, method, '1 s', since, until, zone, NULL, options) b;

-- By host, it is counter_buckets.
SELECT count(*) > 10000 AS many, count(*) FILTER (WHERE (e.increase, e.rate, e.covered, e.samples, e.resets, e.discarded)
       IS DISTINCT FROM (r.increase, r.rate, r.covered, r.samples, r.resets, r.discarded)) AS wrong
FROM expected e FULL JOIN
     (SELECT n, labels ->> 'host' AS host, r.* FROM cases,
             rates('s', 'c', width, since, until, '{host}', '{}', method, '1 s', zone, options) r) r USING (n, host, bucket);

-- Together, it is their sum.
SELECT count(*) > 1000 AS many,
       count(*) FILTER (WHERE (e.samples, e.resets, e.discarded, e.increase IS NULL)
                        IS DISTINCT FROM (r.samples, r.resets, r.discarded, r.increase IS NULL)
                        OR abs(e.increase - r.increase) > 1e-12 * e.increase) AS wrong
FROM (SELECT n, bucket, sum(increase) AS increase, sum(samples) AS samples, sum(resets) AS resets,
             sum(discarded) AS discarded FROM expected GROUP BY 1, 2) e FULL JOIN
     (SELECT n, r.* FROM cases, rates('s', 'c', width, since, until, '{}', '{}', method, '1 s', zone, options) r) r
     USING (n, bucket);

-- The covered time is the union of the counted steps, also when it outgrows work_mem.
SET work_mem = '64kB';
CREATE TABLE steps AS
SELECT range_agg(tstzrange(before, ts)) AS steps
FROM (SELECT ts, lag(ts) OVER (PARTITION BY host ORDER BY ts) AS before FROM model) m
WHERE ts - before <= '70 s';
SELECT width, count(*) FILTER (WHERE covered > '0' AND covered < width) > 0 AS some_partial,
       count(*) FILTER (WHERE covered <> (SELECT coalesce(sum(upper(part) - lower(part)), '0')
                        FROM unnest(steps * multirange(tstzrange(bucket, bucket + width))) part)) AS wrong,
       round(sum(increase)) = (SELECT sum(counter_increase) FROM
           (SELECT counter_increase(ts, value, 'max_gap=70 s, mixed=ignore') FROM model GROUP BY host) h) AS adds_up
FROM steps, unnest('{7 s, 5 min, 1 hour}'::interval[]) width,
     rates('s', 'c', width, options => 'max_gap=70 s, mixed=ignore') GROUP BY width ORDER BY width;

SET client_min_messages = warning;
DROP SCHEMA dashboard CASCADE;
DROP ROLE regress_rates_reader;
