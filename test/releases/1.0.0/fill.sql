-- What a user of release 1.0.0 has in a database.  The roles alice and viewer exist.
CREATE EXTENSION counter_rate;
CREATE SCHEMA "Far away";

-- Ids have a hole.
SELECT counter_rate.drop_stream(counter_rate.create_stream('spent', counters => '{n}'));
SELECT counter_rate.create_stream('net', labels => '{host}', counters => '{bytes, cpu}',
    settings => '{"segment.time": "1 day", "retention": "500 years"}');
SELECT counter_rate.create_stream('"Far away".ports', format => 'influx', labels => '{port}',
    value_type => 'numeric', settings => '{"options": "reset=wrap64", "time.unit": "s"}');
SELECT counter_rate.create_stream('empty', counters => '{n}', value_type => 'bigint');

-- Hosts out of phase and with jitter, over the end of a week.  b restarts, c
-- begins late, and d ends early.
CREATE VIEW readings AS
SELECT n, host,
    timestamptz '2025-03-02 20:00' + (60000 * n + 13007 * h + n * n % 29) * interval '1 ms' AS ts,
    CASE WHEN host = 'b' THEN n % 170 ELSE n END * 1000 * h + n * n % 97 AS bytes,
    n * 0.25 * h + n % 7 * 0.01 AS cpu
FROM generate_series(0, 599) n, unnest('{a, b, "hôte c", d}'::text[]) WITH ORDINALITY u (host, h)
WHERE (h <> 3 OR n >= 200) AND (h <> 4 OR n < 150);

CREATE PROCEDURE feed(low int, high int) LANGUAGE sql AS $$
    SELECT counter_rate.publish('net', (to_jsonb(r) || '{"dc": "east"}')::text)
    FROM readings r WHERE n BETWEEN low AND high ORDER BY n, host;
    SELECT counter_rate.publish('"Far away".ports', format('if,port=1 octets=%su %s',
        (18446744073709000000 + 2001 * n) % 18446744073709551616, 1740945600 + 60 * n))
    FROM generate_series(low, high) n;
$$;

-- Chunks, some with a hole.
CALL feed(0, 299);
SELECT counter_rate.publish('net', 'not JSON');
SELECT counter_rate.publish('net', '{"ts": "2025-03-02 19:00", "host": "a", "bytes": -1}');
SELECT counter_rate.wait_for_stream(stream) FROM counter_rate.streams;
SELECT counter_rate.seal_stream('net');
SELECT counter_rate.seal_stream('"Far away".ports');
DELETE FROM net WHERE host = 'a' AND ts >= '2025-03-02 21:10' AND ts < '2025-03-02 21:20';

-- Sorted runs, of which one overlaps the chunks.
INSERT INTO net (ts, metric, host, value)
SELECT ts, 'bytes', host, bytes FROM readings WHERE n BETWEEN 300 AND 399;
INSERT INTO net (ts, metric, host, value)
SELECT ts, 'bytes', host, bytes FROM readings WHERE host = 'a' AND n = 75;
INSERT INTO "Far away".ports (ts, metric, port, value)
SELECT timestamptz '2025-03-02 20:00' + n * interval '1 minute', 'if_octets', '2', 7 * n
FROM generate_series(0, 99) n;

-- Staging, with a label that came later.
CALL feed(400, 429);
SELECT counter_rate.wait_for_stream(stream) FROM counter_rate.streams;
SELECT counter_rate.alter_stream('net', add_labels => '{dc}');
CALL feed(430, 449);
SELECT counter_rate.wait_for_stream(stream) FROM counter_rate.streams;

-- The inbox.
SELECT counter_rate.pause_stream(stream) FROM counter_rate.streams;
CALL feed(450, 452);

CREATE TABLE stored AS
SELECT host, metric, time_bucket('4 hours', ts) AS bucket,
    counter_agg(ts, value) AS summary, counter_series(ts, value) AS series
FROM net WHERE dc IS NULL GROUP BY 1, 2, 3;
INSERT INTO stored
SELECT port, metric, time_bucket('4 hours', ts), counter_agg(ts, value, 'reset=wrap64'),
    counter_series(ts, value)
FROM "Far away".ports GROUP BY 1, 2, 3;

CREATE VIEW hourly AS
SELECT * FROM counter_rate.rates('net', 'bytes', '1 hour', group_by => '{host, dc}');
CREATE VIEW every_argument AS
SELECT * FROM counter_rate.rates('net', 'cpu', '2 hours', '2025-03-02 20:00', '2025-03-03 00:00',
    '{host}', '{"host": "b"}', 'carry', '1 minute', 'UTC', '');
CREATE VIEW health AS SELECT * FROM counter_rate.streams;
CREATE VIEW totals AS SELECT host, dc, metric, counter_increase(ts, value) FROM net GROUP BY 1, 2, 3;
CREATE FUNCTION new_stream(name text) RETURNS regclass
    RETURN counter_rate.create_stream(name, counters => '{n}');

ALTER TABLE "Far away".ports OWNER TO alice;
GRANT SELECT ON net, hourly, health TO viewer;
REVOKE SELECT ON counter_rate.rejects FROM PUBLIC;
