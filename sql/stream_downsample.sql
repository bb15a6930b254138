-- The setting "downsample": what it refuses, what it keeps, and what draws a warning.
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';
SET jit = off;
CREATE SCHEMA old;
SET search_path = old, public, counter_rate;
SELECT create_stream('s', labels => '{host, scraper}', counters => '{c}', gauges => '{g*}');

CREATE FUNCTION refusal(settings jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    PERFORM alter_stream('s', settings => settings);
    RETURN 'accepted';
EXCEPTION WHEN data_exception THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN coalesce(nullif(hint, ''), SQLERRM);
END $$;
\pset format unaligned
SELECT tiers, refusal(jsonb_build_object('downsample', tiers::jsonb, 'retention', '2 years')) FROM (VALUES
    ('"1 hour"'), ('["30 days", "1 hour"]'), ('{"30": "1 hour"}'), ('{"30 days": 60}'), ('{"30 days": "soon"}'),
    ('{"6M": "1 hour"}'), ('{"6m": "1 hour"}'), ('{"1 hour": "30 days"}'), ('{"30 days": "0 s"}'), ('{"-30 days": "1 hour"}'),
    ('{"30 days": "7 minutes"}'), ('{"30 days": "500 ms"}'), ('{"30 days": "1 week"}'),
    ('{"30 days": "2 minutes", "1 year": "5 minutes"}'), ('{"30 days": "1 hour", "1 year": "5 minutes"}'),
    ('{"7 days": "5 minutes", "1 week": "1 hour"}'), ('{"2 years": "1 hour"}'), ('{}'), ('"None"')) v (tiers);
\pset format aligned
SELECT alter_stream('s', settings => '{"retention": null}');

-- Two hours, a sample a minute.  The counter rises by 60 a minute, and restarts at 10:30.
-- The gauge is 10 and 20 in turn, but 500 at 10:20.
INSERT INTO s (ts, metric, host, value)
SELECT timestamptz '2020-01-01 10:00' + i * interval '1 min', metric, 'a', value FROM generate_series(0, 119) i,
LATERAL (VALUES ('c', 60 * CASE WHEN i < 30 THEN 100 + i ELSE i - 29 END),
                ('g', CASE WHEN i = 20 THEN 500 ELSE 10 + 10 * (i % 2) END)) v (metric, value);
\set VERBOSITY terse
SELECT alter_stream('s', settings => '{"downsample": {" 30 Days ": "1 HOUR"}}');
\set VERBOSITY default
SELECT seal_stream('s');
SELECT age, width, until = current_date - 30 AS until, days, days_left, samples_left FROM downsampling WHERE stream = 's'::regclass;
SELECT metric, string_agg(to_char(ts, 'HH24:MI'), ' ' ORDER BY ts) AS kept FROM s GROUP BY metric ORDER BY metric;

-- Whole hours are exact, and draw no warning.
SELECT bucket::time, increase, covered, resets FROM rates('s', 'c', '1 hour', options => 'max_gap=1 minute');
SELECT bucket::time, avg, min, max, last, samples FROM levels('s', 'g', '1 hour');
SELECT bucket::time, avg, min, max, last, samples FROM levels('s', 'c', '1 hour');
SELECT counter_increase(ts, value, 'max_gap=1 minute'), count(*), max(value) FROM s
WHERE metric = 'c' AND ts BETWEEN '2020-01-01 10:00' AND '2020-01-01 11:00';

-- Whatever needs more says so.
SELECT bucket::time, increase FROM rates('s', 'c', '20 min', '2020-01-01 11:00');
SELECT increase FROM rates('s', 'c', '1 hour', '2020-01-01 11:00', options => 'max_gap=59 s');
\set VERBOSITY terse
SELECT bucket::time, round(avg::numeric) AS avg, min, max, samples FROM levels('s', 'g', '30 min', '2020-01-01 11:00');
SELECT count(*) FROM rates('s', 'c', '1 day', timezone => 'Asia/Kolkata');
SELECT count(*) FROM rates('s', 'c', '1 hour', timezone => 'Asia/Kolkata');
SELECT count(*) FROM rates('s', 'c', '1 hour', until => '2020-01-01 11:30');
SELECT count(*) FROM rates('s', 'c', '1 hour', lookback => '5 min');
SELECT count(*) FROM rates('s', 'c', '1 hour', method => 'prometheus');
SELECT avg(value) FROM s WHERE metric = 'g' AND ts >= '2020-01-01 11:00';
SELECT sum(value * 2) FROM s WHERE metric = 'g' AND ts >= '2020-01-01 11:00';
SELECT max(value) FROM s WHERE metric = 'g' AND ts > '2020-01-01 11:30';
SELECT count(rate) FROM (SELECT counter_rate(ts, value) AS rate FROM s WHERE metric = 'c' GROUP BY time_bucket('5 min', ts)) b;
SELECT counter_increase(ts, value * 8) FROM s WHERE metric = 'c';
CREATE VIEW tenant AS SELECT * FROM s WHERE host = 'a';
SELECT sum(increase) FROM rates('tenant', 'c', '1 hour');
SELECT count(*) FROM rates('tenant', 'c', '1 hour', options => 'max_gap=5 min');
SELECT max(max) FROM levels('tenant', 'g', '1 hour');
CREATE VIEW doubled AS SELECT ts, metric, host, 2 * value AS value FROM s;
SELECT max(max) FROM levels('doubled', 'g', '1 hour');
SELECT count(*) FROM rates('doubled', 'c', '1 hour', options => 'max_gap=5 min');
SELECT counter_series(ts, value) IS NULL FROM s WHERE metric = 'c';
SELECT max(value) FROM s WHERE metric = 'g' AND value < 100 AND ts >= '2020-01-01 11:00';
SELECT DISTINCT max(value) > 0 FROM s WHERE metric = 'g' GROUP BY floor(extract(epoch FROM ts) / 300);

-- A late failed read falls from a sample that is gone.  Skipped or deleted, it leaves 59 steps of 60.
INSERT INTO s (ts, metric, host, value) VALUES ('2020-01-01 11:30:30', 'c', 'a', 0);
SELECT resets FROM rates('s', 'c', '1 hour', '2020-01-01 11:00');
SELECT seal_stream('s');
SELECT resets FROM rates('s', 'c', '1 hour', '2020-01-01 11:00');
SELECT counter_increase(ts, value) > 0 FROM s WHERE metric = 'c' AND ts >= '2020-01-01 11:00';
SELECT increase FROM rates('s', 'c', '1 hour', '2020-01-01 11:00', options => 'zeros=skip');
SELECT counter_increase(ts, value, 'zeros=skip') FROM s WHERE metric = 'c' AND ts >= '2020-01-01 11:00';
DELETE FROM s WHERE metric = 'c' AND ts = '2020-01-01 11:30:30';
SELECT increase FROM rates('s', 'c', '1 hour', '2020-01-01 11:00');

-- Whole buckets can be loaded again.
BEGIN;
DELETE FROM s WHERE metric = 'g' AND ts >= '2020-01-01 11:00' AND ts < '2020-01-01 12:00';
INSERT INTO s (ts, metric, host, value)
SELECT timestamptz '2020-01-01 11:00' + i * interval '1 min', 'g', 'a', 10 + 10 * (i % 2) FROM generate_series(0, 59) i;
SELECT avg, samples FROM levels('s', 'g', '1 hour', '2020-01-01 11:00');
ROLLBACK;

-- A gauge's falls are gone, so it makes no exact counter.
BEGIN;
SELECT alter_stream('s', add_counters => '{g}');
SELECT count(*) FROM rates('s', 'g', '1 hour', options => 'mixed=ignore');
ROLLBACK;
\set VERBOSITY default

-- A peak can be deleted without loss.  A part of a bucket takes all its dropped samples with it.
DELETE FROM s WHERE metric = 'g' AND value = 500;
SELECT bucket::time, round(avg::numeric, 3) AS avg, max, samples FROM levels('s', 'g', '1 hour');
DELETE FROM s WHERE metric = 'g' AND ts BETWEEN '2020-01-01 11:00' AND '2020-01-01 11:30';
SELECT bucket::time, round(avg::numeric, 3) AS avg, max, samples FROM levels('s', 'g', '1 hour');

-- A width that is no multiple of a day's own leaves that day as it is, and so does no setting.
SET client_min_messages = warning;
SELECT alter_stream('s', settings => '{"downsample": {"30 days": "90 minutes"}}');
SELECT seal_stream('s');
SELECT alter_stream('s', settings => '{"downsample": null}');
INSERT INTO s (ts, metric, host, value) SELECT timestamptz '2020-01-01 12:00' + i * interval '1 min', 'c', 'a', 60 * (91 + i)
FROM generate_series(0, 59) i;
SELECT seal_stream('s');
SELECT bucket::time, increase, samples FROM rates('s', 'c', '1 hour', options => 'max_gap=1 minute');

-- Scraper "one" is down from 11:00 to 12:00, which "two" fills; and from 13:20 to 13:40, which it cannot.
INSERT INTO s (ts, metric, host, scraper, value)
SELECT timestamptz '2020-01-02 10:00' + i * interval '1 min' + phase, metric, 'b', scraper, value
FROM (VALUES ('one', interval '0 s'), ('two', '10 s')) v (scraper, phase), generate_series(0, 239) i,
LATERAL (VALUES ('c', 60 * i + extract(epoch FROM phase)), ('g', 10 + 10 * (i % 2))) m (metric, value)
WHERE scraper = 'two' OR (i NOT BETWEEN 60 AND 119 AND i NOT BETWEEN 200 AND 219);
SELECT alter_stream('s', settings => '{"downsample": {"30 days": "1 hour"}}');
SELECT seal_stream('s');
SELECT bucket::time, increase, discarded
FROM rates('s', 'c{host="b"}', '1 hour', '2020-01-02 10:00', '2020-01-02 13:00', options => 'max_gap=2 min', replica => 'scraper');
SELECT bucket::time, avg, samples FROM levels('s', 'g{host="b"}', '1 hour', '2020-01-02 10:00', '2020-01-02 13:00', replica => 'scraper');
SELECT count(*) FROM rates('s', 'c{host="b"}', '1 hour', replica => 'scraper');

-- A counter that restarts every three hours has few rows between its falls, so only they look like several.
INSERT INTO s (ts, metric, host, value)
SELECT timestamptz '2020-01-03' + i * interval '15 s', 'c', 'timed', (1 + i % 720) * (1000 + i / 720) FROM generate_series(0, 5759) i;
SELECT seal_stream('s');
SELECT resets, suspect FROM rates('s', 'c{host="timed"}', '1 day');
SELECT counter_increase(ts, value) FROM s WHERE host = 'timed';
\set VERBOSITY terse
SELECT counter_increase(ts, value + 0) FROM s WHERE host = 'timed';
\set VERBOSITY default

-- Retention drops downsampled days, and their series are forgotten.
SELECT alter_stream('s', settings => '{"retention": "1 year"}');
SELECT seal_stream('s');
SELECT days, bytes, (SELECT count(*) FROM series WHERE stream = 's'::regclass) AS series FROM downsampling WHERE stream = 's'::regclass;

DROP SCHEMA old CASCADE;
