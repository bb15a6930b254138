-- The arguments origin, lookback and replica of rates, and the option max_birth.
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';
CREATE SCHEMA windows;
SET search_path = windows, counter_rate, public;
SELECT create_stream('s', labels => '{host, scraper}', counters => '{gas, errors}');
CREATE FUNCTION at(seconds float8) RETURNS timestamptz
    RETURN timestamptz '2024-01-01' + seconds * interval '1 second';
CREATE FUNCTION close(a float8, b float8) RETURNS boolean
    RETURN coalesce(abs(a - b) <= 1e-9 * greatest(abs(a), abs(b), 1), a IS NULL AND b IS NULL);

-- One a second for two days.
INSERT INTO s (ts, metric, value) SELECT at(t), 'gas', t FROM generate_series(0, 172800, 3600) t;
SELECT bucket, increase FROM rates('s', 'gas', '1 day', origin => '2000-01-01 06:00');
SELECT bucket, increase, rate, covered
FROM rates('s', 'gas', '12 hours', since => at(43200), until => at(129600), lookback => '1 day');
SELECT bucket, increase, covered FROM rates('s', 'gas', '1 day', lookback => '2 hours');
SELECT * FROM rates('s', 'gas', '1 day', lookback => '0');
SELECT * FROM rates('s', 'gas', '1 day', lookback => '1 month');
SELECT bucket, increase FROM rates('s', 'gas', '1 day', lookback => '100000000 days');

-- Lookback against each window's steps, worked out here.  Buckets cross a change
-- of the clocks, series begin and end, and some samples lie on the edges.
SELECT setseed(0.27);
INSERT INTO s (ts, metric, host, value)
SELECT timestamptz '2024-03-31 00:00' + (start + n * step + jitter * random()) * interval '1 second',
       'walk', 'h' || i, (n + 3) % period * speed + random()
FROM (SELECT i, 60 * floor(random() * 60) AS start, (ARRAY[30, 60, 170])[1 + i % 3] AS step, i % 2 AS jitter,
             9 + (random() * 40)::int AS period, 2 + random() * 50 AS speed, 25 + (random() * 30)::int AS length
      FROM generate_series(0, 5) i) series, generate_series(0, length) n
WHERE random() < 0.9;
CREATE TABLE steps AS
SELECT host, ts, value, lag(ts) OVER w AS from_ts,
       CASE WHEN value < lag(value) OVER w THEN value ELSE value - lag(value) OVER w END AS amount
FROM s WHERE metric = 'walk' WINDOW w AS (PARTITION BY host ORDER BY ts);

CREATE FUNCTION expected(method text, of_host text, a timestamptz, b timestamptz) RETURNS float8
LANGUAGE sql AS $$
    SELECT CASE method
        WHEN 'interpolate' THEN (
            SELECT sum(amount * extract(epoch FROM least(ts, b) - greatest(from_ts, a)) / extract(epoch FROM ts - from_ts))
            FROM steps WHERE host = of_host AND ts > a AND from_ts < b)
        WHEN 'carry' THEN (SELECT sum(amount) FROM steps WHERE host = of_host AND ts >= a AND ts < b)
        ELSE (
            SELECT rise * (span + least(CASE WHEN head >= 1.1 * mean THEN mean / 2 ELSE head END, span * first / rise)
                                + CASE WHEN tail >= 1.1 * mean THEN mean / 2 ELSE tail END) / span
            FROM (SELECT sum(amount) FILTER (WHERE from_ts > a) AS rise, (array_agg(value ORDER BY ts))[1] AS first,
                         date_part('epoch', max(ts) - min(ts)) AS span,
                         date_part('epoch', max(ts) - min(ts)) / (count(*) - 1) AS mean,
                         date_part('epoch', min(ts) - a) AS head, date_part('epoch', b - max(ts)) AS tail
                  FROM steps WHERE host = of_host AND ts > a AND ts <= b HAVING count(*) > 1) w)
    END
$$;
CREATE TABLE queries AS
SELECT row_number() OVER () AS id, *
FROM unnest('{interpolate, carry, prometheus}'::text[]) method,
     (VALUES (interval '1 minute', interval '5 minutes'), ('7 minutes', '17 minutes'), ('10 minutes', '4 minutes'),
             ('25 minutes', '25 minutes'), ('11 minutes', '3 hours')) w (width, lookback),
     (VALUES (NULL, NULL), (timestamptz '2024-03-31 00:33:20', NULL),
             ('2024-03-31 00:41', timestamptz '2024-03-31 01:21:10')) r (since, until);
CREATE TABLE got AS
SELECT q.*, r.*, lead(bucket) OVER (PARTITION BY id, labels ORDER BY bucket) AS bucket_end
FROM queries q, rates('s', 'walk', width, since, until, '{host}', method => method,
                      timezone => 'Europe/Berlin', lookback => lookback, options => 'mixed=ignore') r;
SELECT method, count(increase) AS figures,
       count(*) FILTER (WHERE NOT close(increase, expected(method, labels ->> 'host', bucket_end - lookback, bucket_end))
                           OR NOT close(rate, increase / date_part('epoch', covered))) AS wrong
FROM got WHERE bucket_end IS NOT NULL GROUP BY 1 ORDER BY 1;

-- The rows are those without a lookback, and a group's are its series' sums.
SELECT count(*) AS differing_rows FROM got FULL JOIN (
    SELECT id, labels, bucket
    FROM queries, rates('s', 'walk', width, since, until, '{host}', method => method,
                        timezone => 'Europe/Berlin', options => 'mixed=ignore')) plain USING (id, labels, bucket)
WHERE got.id IS NULL OR plain.id IS NULL;
SELECT count(*) > 100 AS many, count(*) FILTER (WHERE NOT close(r.increase, total)) AS wrong
FROM queries q CROSS JOIN rates('s', 'walk', width, since, until, method => method, timezone => 'Europe/Berlin',
                                lookback => lookback, options => 'mixed=ignore') r
JOIN (SELECT id, bucket, sum(increase) AS total FROM got GROUP BY 1, 2) g USING (bucket, id)
WHERE until IS NOT NULL;

-- A group's rate over a window is its rate over a bucket with the same edges.
SELECT count(*) > 100 AS many, count(*) FILTER (WHERE NOT close(r.rate, b.rate) OR r.covered <> b.covered
    OR (r.samples, r.resets, r.series) <> (b.samples, b.resets, b.series)) AS wrong
FROM unnest('{interpolate, carry}'::text[]) method,
     rates('s', 'walk', '2 minutes', '2024-03-31', '2024-03-31 03:00', method => method,
           lookback => '7 minutes', options => 'mixed=ignore') r,
     rates('s', 'walk', '7 minutes', r.bucket - interval '5 minutes', r.bucket + interval '2 minutes',
           method => method, origin => r.bucket + interval '2 minutes', options => 'mixed=ignore') b;

-- Two scrapers of a counter at 10 a second, 7 seconds apart.  In "restart" it
-- starts again just after b's scrape at 2:07, and in "late" after a's at 2:00.
-- Each is away for minutes in "outages", and b's clock is 9 seconds fast in "skew".
INSERT INTO s (ts, metric, scraper, value)
SELECT at(t + CASE WHEN (metric, scraper) = ('skew', 'b') THEN 9 ELSE 0 END), metric, scraper,
       10 * CASE WHEN t > restart THEN t - restart ELSE t + 1000 END
FROM (VALUES ('steady', 9999), ('restart', 127), ('late', 120), ('outages', 127), ('skew', 9999)) m (metric, restart),
     (VALUES ('a', 0), ('b', 7)) v (scraper, phase), generate_series(phase - 30, 450, 15) t
WHERE NOT (metric IN ('outages', 'skew') AND
           CASE scraper WHEN 'a' THEN t BETWEEN 50 AND 200 ELSE t BETWEEN 260 AND 400 END);
SELECT labels, array_agg(increase ORDER BY bucket) AS increases, sum(resets) AS resets, max(series) AS series
FROM rates('s', '{scraper!=""}', '1 minute', at(0), at(420), '{*}', replica => 'scraper', options => 'max_gap=30 s')
GROUP BY 1 ORDER BY 1;
SELECT DISTINCT increase FROM rates('s', 'steady', '1 minute', at(0), at(420));
SELECT DISTINCT increase
FROM rates('s', 'outages', '1 minute', at(120), at(420), replica => 'scraper', lookback => '2 minutes');
SELECT * FROM rates('s', 'steady', '1 minute', group_by => '{scraper}', replica => 'scraper');
SELECT DISTINCT increase FROM rates('s', 'steady', '1 minute', at(0), at(420), replica => 'scarper');

-- The method prometheus warns if it joins scrapers, once a call, and only then.
SELECT count(*) FROM rates('s', '{__name__=~"outages|skew"}', '1 minute', at(0), at(420), '{*}',
                           method => 'prometheus', replica => 'scraper');
SELECT DISTINCT increase
FROM rates('s', 'steady{scraper="b"}', '1 minute', at(0), at(420), method => 'prometheus', replica => 'scraper');
SELECT DISTINCT increase FROM rates('s', 'steady', '1 minute', at(0), at(420), method => 'prometheus');

-- NaN is no reading, so it is neither a fall nor the end of a gap.
INSERT INTO s (ts, metric, scraper, value) VALUES (at(65), 'steady', 'a', 'NaN');
SELECT DISTINCT increase FROM rates('s', 'steady', '1 minute', at(0), at(420), replica => 'scraper');

INSERT INTO s (ts, metric, scraper, value)
SELECT at(t), 'unread', scraper, CASE t WHEN 30 THEN 'NaN' ELSE 10.0 * t END
FROM unnest('{0, 30, 180}'::int[]) t, unnest('{a, b}'::text[]) scraper;
SELECT increase FROM rates('s', 'unread', '1 minute', at(60), at(120), replica => 'scraper');

-- A minute has its 600 also when it is asked for alone.  In "hidden" the counter
-- restarts while a is away, and has passed a's last value when it is back.  In
-- "at_edge" it restarts just before the minute, and b sees that first.
INSERT INTO s (ts, metric, scraper, value)
SELECT at(t), metric, scraper, 10 * CASE WHEN t > restart THEN t - restart ELSE t + 100 END
FROM (VALUES ('hidden', 300), ('at_edge', 116)) m (metric, restart),
     (VALUES ('a', 0), ('b', -4)) v (scraper, phase), generate_series(phase + 3, 600, 15) t
WHERE NOT (metric = 'hidden' AND scraper = 'a' AND t BETWEEN 40 AND 440);
CREATE VIEW scraped AS SELECT * FROM s;
SELECT relation, metric, round(increase) AS increase
FROM unnest('{s, scraped}'::regclass[]) relation, unnest('{hidden, at_edge}'::text[]) metric,
     rates(relation, metric, '1 minute', at(120), at(180), replica => 'scraper');
DROP VIEW scraped;

-- Three scrapers with jitter and outages, of counters with restarts.  With true
-- clocks they give what all their samples together do.  With clocks up to 20
-- seconds apart they find each restart once, and miss little.
CREATE TABLE scrapes AS
SELECT host, scraper, t, skew, 10 * (t - CASE WHEN t > restart THEN restart ELSE -5000 END) AS value
FROM (SELECT 'h' || i AS host, 300 + random() * 600 AS restart FROM generate_series(1, 60) i) h,
     LATERAL (SELECT scraper, random() * 15 AS phase, random() * 20 AS skew, random() * 1000 AS away,
                     random() * 300 * (scraper <> (ARRAY['a', 'b', 'c'])[1 + length(host) % 3])::int AS outage
              FROM unnest('{a, b, c}'::text[]) scraper) r,
     LATERAL (SELECT round((phase + n * 15 + random())::numeric, 3)::float8 AS t FROM generate_series(0, 100) n) n
WHERE t NOT BETWEEN away AND away + outage;
INSERT INTO s (ts, metric, host, scraper, value)
SELECT at(t), 'true', host, scraper, value FROM scrapes UNION ALL
SELECT at(t + skew), 'skewed', host, scraper, value FROM scrapes;
TRUNCATE steps;
INSERT INTO steps
SELECT host, at(t), value, lag(at(t)) OVER w,
       CASE WHEN value < lag(value) OVER w THEN value ELSE value - lag(value) OVER w END
FROM (SELECT DISTINCT host, t, value FROM scrapes) d WINDOW w AS (PARTITION BY host ORDER BY t);
CREATE INDEX ON steps (host);
SELECT count(*) AS buckets, count(*) FILTER (
    WHERE NOT close(increase, expected('interpolate', labels ->> 'host', bucket, bucket + interval '1 minute'))) AS wrong
FROM rates('s', 'true', '1 minute', at(60), at(1440), '{host}', replica => 'scraper');
SELECT count(*) AS buckets, count(*) FILTER (
    WHERE NOT close(increase, expected('interpolate', labels ->> 'host', bucket, bucket + interval '1 minute'))) AS wrong
FROM generate_series(60, 1380, 60) t, rates('s', 'true', '1 minute', at(t), at(t + 60), '{host}', replica => 'scraper');
SELECT count(*) AS hosts, count(*) FILTER (WHERE resets <> 1 OR increase NOT BETWEEN 13800 - 600 AND 13800 + 400) AS wrong
FROM rates('s', 'skewed', '1 day', at(60), at(1440), '{host}', replica => 'scraper');

-- A counter that appears at 3 has counted 3; one that appears at 5000 is old.
INSERT INTO s (ts, metric, host, value) VALUES
    (at(30), 'errors', 'new', 3), (at(60), 'errors', 'new', 3), (at(90), 'errors', 'new', 4),
    (at(30), 'errors', 'old', 5000), (at(60), 'errors', 'old', 5000), (at(90), 'errors', 'old', 5002),
    (at(100), 'errors', 'once', 1), (at(60), 'errors', 'edge', 2);
SELECT method, labels ->> 'host' AS host, bucket::time, increase, round(rate::numeric, 4) AS rate
FROM unnest('{interpolate, carry, prometheus}'::text[]) method,
     rates('s', 'errors', '1 minute', group_by => '{host}', method => method, options => 'max_birth=3');
SELECT bucket::time, increase, rate FROM rates('s', 'errors', '1 minute', options => 'max_birth=3');
SELECT increase FROM rates('s', 'errors{host="new"}', '1 minute', since => at(45), options => 'max_birth=3');
SELECT host, bucket::time, increase, rate
FROM (SELECT host, counter_series(ts, value) AS series FROM s WHERE metric = 'errors' GROUP BY 1) g,
     counter_buckets(series, '1 hour', options => 'MAX_BIRTH = 10') ORDER BY 1;
SELECT counter_increase(ts, value, 'max_birth=3') FROM s WHERE host = 'new';
SELECT * FROM rates('s', 'errors', '1 minute', options => 'max_birth=-1');

-- As a stream's setting it serves rates, and is kept from the aggregates.
SELECT alter_stream('s', settings => '{"options": {"errors": "max_birth=3, max_gap=1 hour", "gas": "max_rate=0.5"}}');
SELECT labels, increase FROM rates('s', '{__name__=~"errors|gas"}', '1 week', group_by => '{__name__}');
SELECT options_of('s', 'errors'), counter_increase(ts, value, options_of('s', metric)) FROM s WHERE host = 'new';

SET client_min_messages = warning;
DROP SCHEMA windows CASCADE;
