-- The rate of a sum is its true speed, however its series are sampled.
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';
SET jit = off;
CREATE SCHEMA sums;
SET search_path = sums, public, counter_rate;
SELECT count(create_stream(name, labels => '{host}', counters => '{c}')::text)
FROM unnest('{polled,scraped,ended,estate}'::text[]) name;
CREATE VIEW methods (method) AS VALUES ('interpolate'), ('carry'), ('prometheus');

-- Every series in these cases counts 100 a second.
CREATE PROCEDURE poll(stream regclass, metric text, host text, first time, last time, period interval)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$INSERT INTO %s (ts, metric, host, value)
                      SELECT ts, $1, $2, 100 * extract(epoch FROM ts - timestamptz '2024-01-01')
                      FROM generate_series(date '2024-01-01' + $3, date '2024-01-01' + $4, $5) ts$q$, stream)
    USING metric, host, first, last, period;
END $$;

-- Two hosts, polled every 5 minutes and 4 minutes apart, make 200.
CALL poll('polled', 'c', 'a', '09:00', '11:00', '5 min');
CALL poll('polled', 'c', 'b', '09:04', '11:00', '5 min');
SELECT method, width, count(rate), min(rate), max(rate)
FROM methods, unnest('{1 min, 5 min, 15 min}'::interval[]) width,
     rates('polled', 'c', width, '2024-01-01 10:00', method => method)
GROUP BY 1, 2 ORDER BY 1, 2;

-- Four hosts, scraped each minute up to 10:04:00, make 400 in the newest bucket too.
CALL poll('scraped', 'c', 'a', '09:00:00', '10:04', '1 min');
CALL poll('scraped', 'c', 'b', '09:00:15', '10:04', '1 min');
CALL poll('scraped', 'c', 'c', '09:00:30', '10:04', '1 min');
CALL poll('scraped', 'c', 'd', '09:00:45', '10:04', '1 min');
SELECT method, bucket::time, increase, rate, series
FROM methods, rates('scraped', 'c', '1 min', '2024-01-01 10:02', method => method) WHERE method <> 'prometheus';
SELECT method, bucket::time, rate FROM methods, rates('scraped', 'c', '5 min', '2024-01-01 09:55', method => method);

-- The range may begin after the last sample of some.
SELECT bucket::time, increase, rate, series FROM rates('scraped', 'c', '10 s', '2024-01-01 10:03:40');

-- A sample in the future makes no series overdue.
INSERT INTO scraped (ts, metric, value) VALUES ('9999-01-01', 'other', 1);
SELECT rate FROM rates('scraped', 'c', '1 min', '2024-01-01 10:03', '2024-01-01 10:04');

-- One of any metric does, once it is more than 90 s after a host's last: b, then c and d.
CALL poll('scraped', 'other', 'a', '10:04:45', '10:04:45', '1 min');
SELECT rate FROM rates('scraped', 'c', '1 min', '2024-01-01 10:03', '2024-01-01 10:04');
CALL poll('scraped', 'other', 'a', '10:04:46', '10:04:46', '1 min');
SELECT rate FROM rates('scraped', 'c', '1 min', '2024-01-01 10:03', '2024-01-01 10:04');
SELECT publish('scraped', '{"ts": "2024-01-01T10:06:00Z", "host": "new", "c": 1}');
SELECT wait_for_stream('scraped');
SELECT rate FROM rates('scraped', 'c', '1 min', '2024-01-01 10:03', '2024-01-01 10:04');

-- Of two hosts, one ended an hour before the other.  Six pods follow one another.
CALL poll('ended', 'c', 'a', '09:00', '10:00', '1 min');
CALL poll('ended', 'c', 'b', '09:00', '11:00', '1 min');
INSERT INTO ended (ts, metric, host, value)
SELECT timestamptz '2024-01-01' + (pod * 600 + t) * interval '1 s', 'pods', 'p' || pod, 100 * t
FROM generate_series(0, 5) pod, generate_series(0, 600, 20) t;
SELECT seal_stream('ended');
SELECT method, until::time, min(rate), max(rate)
FROM methods, unnest('{2024-01-01 10:00:30, 2024-01-01 11:00}'::timestamptz[]) until,
     rates('ended', 'c', '5 min', '2024-01-01 10:00', until, method => method)
GROUP BY 1, 2 ORDER BY 1, 2;
SELECT method, count(rate), round(min(rate)::numeric, 9) AS min, round(max(rate)::numeric, 9) AS max
FROM methods, rates('ended', 'pods', '7 min', method => method) GROUP BY 1 ORDER BY 1;

-- Seeded groups, whose series have their own speeds, periods, phases, jitter, births and ends.
-- Times are milliseconds from 10:00, and the present is at 50 minutes and 17 seconds.
CREATE FUNCTION dice(seed text, sides int) RETURNS int IMMUTABLE
RETURN ('x' || left(md5(seed), 7))::bit(28)::int % sides;
CREATE FUNCTION at(ms bigint) RETURNS timestamptz RETURN timestamptz '2024-01-01 10:00' + ms * interval '1 ms';
CREATE TABLE hosts AS
SELECT g AS grp, host, 1 + dice('v' || host, 500) AS speed,
       (ARRAY[15000, 30000, 60000, 47000, 300000])[1 + dice('p' || host, 5)] AS period,
       CASE WHEN g % 2 = 0 THEN 4 ELSE 15 END AS jitter,
       CASE WHEN dice('b' || host, 2) = 0 THEN dice('B' || host, 15000) ELSE dice('B' || host, 1500000) END AS birth,
       CASE WHEN dice('e' || host, 3) = 0 THEN 2150000 - dice('E' || host, 1500000) ELSE 3017000 END AS death
FROM generate_series(1, 12) g, generate_series(1, 2 + dice('n' || g, 7)) h, concat(g, '-', h) host;
CREATE TABLE readings AS
SELECT grp, host, speed, death, ms, (ms + 10000000) * speed AS value
FROM hosts, generate_series(birth, death, period) tick,
     LATERAL (SELECT tick + dice(host || tick, period * jitter / 100)::bigint) t (ms)
WHERE ms <= death;
INSERT INTO estate (ts, metric, labels, value)
SELECT at(ms), 'c', jsonb_build_object('host', host, 'grp', grp::text), value FROM readings WHERE ms < 1900000;
SELECT seal_stream('estate');
INSERT INTO estate (ts, metric, labels, value)
SELECT at(ms), 'c', jsonb_build_object('host', host, 'grp', grp::text), value FROM readings WHERE ms >= 1900000;

-- A host is seen between its samples, and truly runs on after them unless it has ended.
CREATE TABLE lives AS
SELECT grp, speed * 1000 AS speed, tstzrange(at(min(ms)), at(max(ms))) AS seen,
       tstzrange(at(min(ms)), CASE WHEN death < 3017000 THEN at(max(ms)) END) AS runs
FROM readings GROUP BY grp, host, speed, death HAVING count(*) > 1;
CREATE FUNCTION seconds(spans tstzmultirange) RETURNS numeric
RETURN (SELECT coalesce(sum(extract(epoch FROM upper(s) - lower(s))), 0) FROM unnest(spans) s);
CREATE TABLE cases AS
SELECT n, (ARRAY['interpolate', 'carry', 'prometheus'])[1 + n % 3] AS method,
       (ARRAY['40 s', '1 min', '5 min', '7 min', '1 hour']::interval[])[1 + n % 5] AS width,
       CASE dice('s' || n, 3) WHEN 0 THEN at(dice('S' || n, 1000000)) WHEN 1 THEN at(3010000 - dice('S' || n, 200000)) END AS since,
       CASE dice('u' || n, 3) WHEN 0 THEN at(3012000 + dice('U' || n, 9000)) END AS until
FROM generate_series(1, 30) n;

-- Prometheus' own rate is true only while jitter is slight.
SET work_mem = '64kB';
CREATE TABLE results AS
SELECT method, rate, bucket + width > at(3017000) AS newest, increase / extract(epoch FROM covered) AS quotient,
       (SELECT sum(speed * seconds(span * multirange(runs))) / nullif(seconds(span), 0)
        FROM lives l WHERE l.grp = g.grp) AS truth
FROM cases, rates('estate', 'c', width, since, until, '{grp}', method => method) r
JOIN (SELECT grp, range_agg(seen) AS seen FROM lives GROUP BY 1) g ON g.grp = (labels ->> 'grp')::int,
     LATERAL (SELECT seen * multirange(tstzrange(bucket, bucket + width))
                     * CASE method WHEN 'prometheus' THEN '{(,)}' ELSE multirange(tstzrange(since, until)) END) s (span)
WHERE increase IS NOT NULL AND (method <> 'prometheus' OR g.grp % 2 = 0);
SELECT method, count(*) > 300 AS many, count(*) FILTER (WHERE newest) > 10 AS many_newest,
       count(*) FILTER (WHERE abs(quotient / truth - 1) > 0.01) > 10 AS not_the_quotient,
       count(*) FILTER (WHERE (abs(rate / truth - 1) < 1e-9) IS NOT TRUE) AS wrong
FROM results GROUP BY 1 ORDER BY 1;

-- Increases still add up to what was counted.
SELECT method, width, sum(increase)::numeric(20, 0) = (SELECT sum(speed * seconds(multirange(seen))) FROM lives) AS adds_up
FROM methods, unnest('{40 s, 7 min}'::interval[]) width, rates('estate', 'c', width, group_by => '{grp}', method => method)
WHERE method <> 'prometheus' GROUP BY 1, 2 ORDER BY 1, 2;

SET client_min_messages = warning;
DROP SCHEMA sums CASCADE;
