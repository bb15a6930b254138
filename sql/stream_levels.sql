-- levels on figures that can be worked out by hand.
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET jit = off;
CREATE SCHEMA levels;
SET search_path = levels, public, counter_rate;
SELECT create_stream('room', labels => '{host, scraper}', gauges => '{load, slow}');

-- Host a reads 1 to 8, each 30 s from 10:00; b reads 10 and 20 and falls silent.
INSERT INTO room (ts, metric, host, value)
SELECT timestamptz '2024-01-01 10:00' + i * interval '30 s', 'load', 'a', i + 1 FROM generate_series(0, 7) i;
INSERT INTO room (ts, metric, host, value)
VALUES ('2024-01-01 10:00:10', 'load', 'b', 20), ('2024-01-01 10:00:50', 'load', 'b', 10);

-- A group's rows end with its last sample.
SELECT bucket::time, labels, avg, min, max, last, samples, series FROM levels('room', 'load', '1 min', group_by => '{host}');

-- b stands at 10 for a minute after 10:00:50: in the bucket 10:01, but not in 10:02.
SELECT combine, bucket::time, avg, min, max, last, samples, series
FROM unnest('{sum, avg, min, " MAX "}'::text[]) combine,
     levels('room', 'load', '1 min', until => '2024-01-01 10:03', combine => combine);

-- It stands too where the range begins after its last sample.
SELECT bucket::time, labels, last, samples, series
FROM levels('room', 'load{host="b"}', '10 s', '2024-01-01 10:01:40', '2024-01-01 10:02:10');

-- A range clips its first and last bucket, and a group with nothing in it has no rows.
SELECT bucket::time, labels, avg, samples
FROM levels('room', 'load', '2 min', '2024-01-01 10:01:55', '2024-01-01 10:03', group_by => '{host}');

-- Two minutes before the end of each minute; buckets from half past; a day in Tokyo.
SELECT bucket::time, avg, min, max FROM levels('room', 'load', '1 min', filter => '{"host": "a"}', lookback => '2 min');
SELECT bucket::time, avg FROM levels('room', 'load{host="a"}', '2 min', origin => '2024-01-01 00:00:30');
SELECT bucket, avg FROM levels('room', 'load{host="a"}', '1 day', timezone => 'Asia/Tokyo');

-- A yearly reading stands for a year and a half, and a single one not at all.
INSERT INTO room (ts, metric, host, value)
VALUES ('2020-01-01', 'slow', 'a', 1), ('2021-01-01', 'slow', 'a', 2), ('2021-01-01', 'slow', 'b', 50);
SELECT seal_stream('room');
SELECT bucket::date, last, series FROM levels('room', 'slow', '1 month', '2022-06-01', '2022-09-01');

-- Two scrapers of one gauge count once, and either fills the other's gap.
INSERT INTO room (ts, metric, host, scraper, value)
SELECT timestamptz '2024-01-01 10:00' + s * interval '1 s', 'load', 'c', scraper, 5
FROM (VALUES ('one', 0, 110), ('two', 5, 235)) v (scraper, first, last), generate_series(first, last, 10) s;
SELECT bucket::time, avg, samples, series FROM levels('room', 'load{host="c"}', '1 min', replica => 'scraper');

-- Where "one" comes back a second after a scrape by "two", all 90 short buckets still have the gauge.
INSERT INTO room (ts, metric, host, scraper, value)
SELECT timestamptz '2024-01-01 10:00' + s * interval '1 s', 'load', 'd', scraper, 5
FROM (VALUES ('one', -20, 20), ('one', 100, 200), ('two', -21, 200)) v (scraper, first, last), generate_series(first, last, 10) s;
SELECT count(avg) FROM levels('room', 'load{host="d"}', '2 s', '2024-01-01 10:00', '2024-01-01 10:03', replica => 'scraper');

SELECT count(*) FROM levels('room', NULL, '1 min');
SELECT count(*) FROM levels('room', 'lode', '1 min');
SELECT * FROM levels('room', 'load', '1 min', combine => 'mean');
SELECT * FROM levels('room', 'load', '1 ms', '2020-01-01', '2024-01-01');
INSERT INTO room (ts, metric, host, value) VALUES ('2024-01-01', 'load', 'big', 1e308), ('2024-01-01 00:01', 'load', 'big', 1.5e308);
SELECT avg FROM levels('room', 'load{host="big"}', '1 hour');
SELECT sum(value) FROM room WHERE host = 'big';

EXPLAIN (COSTS OFF) SELECT host, avg(value), min(value), max(value), sum(value) FROM room GROUP BY host;
EXPLAIN (COSTS OFF) SELECT DISTINCT ON (host) host, value FROM room WHERE metric = 'load' ORDER BY host, ts DESC;

SET client_min_messages = warning;
DROP SCHEMA levels CASCADE;
