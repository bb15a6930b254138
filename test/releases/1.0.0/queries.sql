-- Queries whose answers every later release must give.  Release 1.0.0 was wrong
-- about the rate of a sum of series that are out of phase, so sums show only
-- their increase.  As "real", a figure hides how its last bits were rounded.
\echo # samples
SELECT metric, host, dc, labels, series_id, count(*),
    md5(string_agg(ts || ' ' || value, ',' ORDER BY ts))
FROM net GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3;
SELECT metric, port, series_id, count(*), max(value),
    md5(string_agg(ts || ' ' || value, ',' ORDER BY ts))
FROM "Far away".ports GROUP BY 1, 2, 3 ORDER BY 1, 2;
SELECT * FROM empty;
\echo # a range of one series
SELECT * FROM net
WHERE host = 'a' AND metric = 'bytes' AND ts BETWEEN '2025-03-02 21:08' AND '2025-03-02 21:22'
ORDER BY ts;
\echo # aggregates
SELECT host, dc, time_bucket('3 hours', ts), counter_increase(ts, value),
    counter_rate(ts, value)::real
FROM net WHERE metric = 'bytes' GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;
SELECT port, counter_increase(ts, value, 'reset=wrap64') FROM "Far away".ports GROUP BY 1 ORDER BY 1;
\echo # rates
-- Where a series of a sum begins, "prometheus" now gives the sum's true speed; the next query
-- has that series' own rate.
SELECT method, bucket, labels, increase::real,
    CASE WHEN method <> 'prometheus' OR bucket > '2025-03-02 20:00' THEN rate::real END, samples, resets
FROM unnest('{interpolate, carry, prometheus}'::text[]) method,
    counter_rate.rates('net', 'bytes', '1 hour', until => '2025-03-03 02:00',
        group_by => '{host}', filter => '{"host": "b"}', method => method)
ORDER BY 1, 2;
SELECT bucket, labels, increase::real, rate::real
FROM counter_rate.rates('net', 'bytes', '1 hour', until => '2025-03-02 21:00',
    group_by => '{host, dc}', filter => '{"host": "b", "dc": null}', method => 'prometheus');
SELECT bucket, increase::real, samples, series FROM counter_rate.rates('net', 'cpu', '2 hours') ORDER BY 1;
SELECT bucket, labels, increase::real
FROM counter_rate.rates('"Far away".ports', 'if_octets', '1 day', group_by => '{port}') ORDER BY 2, 1;
\echo # stored summaries
SELECT host, metric, increase(s)::real, rate(s)::real, irate(s)::real, num_samples(s), num_resets(s),
    first_time(s), last_time(s), first_val(s), last_val(s)
FROM (SELECT host, metric, rollup(summary) FROM stored GROUP BY 1, 2) r (host, metric, s) ORDER BY 1, 2;
SELECT bucket, bucket_increase(summary) OVER (ORDER BY bucket)
FROM stored WHERE host = 'b' AND metric = 'bytes' ORDER BY 1;
\echo # stored series
SELECT host, metric, count(*), md5(string_agg(s::text, ',' ORDER BY s))
FROM stored, counter_samples(series) s GROUP BY 1, 2 ORDER BY 1, 2;
SELECT b.bucket, b.increase::real, b.rate::real, b.covered
FROM stored, counter_buckets(series, '2 hours') b WHERE host = 'd' AND metric = 'cpu' ORDER BY 1;
\echo # the views of the extension
SELECT stream, source, format, settings, state = 'paused', messages, samples, rejected, ignored, lag,
    last_sample_time, last_error
FROM counter_rate.streams ORDER BY stream::text;
SELECT stream, partition, position FROM counter_rate.positions ORDER BY stream::text;
SELECT stream, position, convert_from(message, 'UTF8') FROM counter_rate.rejects ORDER BY 3;
SELECT stream, series_id, metric, labels FROM counter_rate.series ORDER BY 2;
\echo # the views of the user
SELECT bucket, labels, increase::real, samples, resets FROM hourly ORDER BY 2, 1;
SELECT bucket, labels, increase::real, samples FROM every_argument ORDER BY 1;
SELECT stream, messages, samples FROM health ORDER BY stream::text;
SELECT host, dc, metric, counter_increase::real FROM totals ORDER BY 1, 2, 3;
\echo # owners and grants
SELECT relowner::regrole FROM pg_class WHERE oid = '"Far away".ports'::regclass;
SELECT r, has_table_privilege('viewer', r, 'SELECT')
FROM unnest('{net, empty, hourly, totals, counter_rate.streams, counter_rate.rejects}'::text[]) r;
SET ROLE viewer;
SELECT stream, (SELECT count(*) FROM hourly) FROM health;
RESET ROLE;
