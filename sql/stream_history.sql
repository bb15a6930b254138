-- Series that begin, end and pause over many days: their ends and their neighbours
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET jit = off;
CREATE SCHEMA history;
SET search_path = history, public, counter_rate;
SELECT create_stream('s', labels => '{host}', counters => '{v}');

-- Host h lives from day h for h % 7 + 1 days, and counts the hours.  Every fifth comes back after 30 days.
CREATE TABLE t AS
SELECT timestamptz '2024-01-01' + hours * interval '1 hour' + h * interval '1 s' AS ts,
       'v' AS metric, 'h' || h AS host, hours::float8 AS value
FROM generate_series(0, 39) h, generate_series(0, (h % 5 = 0)::int) life,
     generate_series(24 * (h + 30 * life), 24 * (h + 30 * life + h % 7) + 23, 5) hours;
INSERT INTO s (ts, metric, host, value) TABLE t;

-- Each series counts one an hour, so any hour between its ends has an increase of 1.
CREATE VIEW faults AS
WITH ends AS (SELECT host, min(ts) AS first_seen, max(ts) AS last_seen FROM t GROUP BY 1),
seen AS (SELECT labels ->> 'host' AS host, first_seen, last_seen FROM series WHERE stream = 's'::regclass),
hours AS (SELECT generate_series(timestamptz '2023-12-30 02:00', '2024-03-20', '71 hours') AS hour),
expected AS (
    SELECT hour, host FROM hours JOIN ends ON first_seen < hour AND last_seen > hour + interval '1 hour'),
found AS (
    SELECT hour, labels ->> 'host' AS host
    FROM hours, rates('s', 'v', '1 hour', hour, hour + interval '1 hour', '{host}')
    WHERE increase::float4 = 1 AND covered = '1 hour')
SELECT (SELECT count(*) FROM ends NATURAL FULL JOIN seen) - (SELECT count(*) FROM ends NATURAL JOIN seen) AS ends,
       (SELECT count(*) FROM (TABLE expected EXCEPT TABLE found) d) AS neighbours,
       (SELECT count(*) > 50 FROM expected) AS many;
TABLE faults;
SELECT seal_stream('s');
TABLE faults;

-- Samples outside what is known of a series: backfilled, staged, and then sealed.
INSERT INTO t VALUES ('2023-12-01 00:00:20', 'v', 'h20', -31 * 24), ('2024-03-18 00:00:03', 'v', 'h3', 77 * 24);
UPDATE t SET value = value + 1000 WHERE host = 'h20';
DELETE FROM s WHERE host = 'h20';
INSERT INTO s (ts, metric, host, value) SELECT * FROM t WHERE host = 'h20';
SELECT publish('s', '{"ts": "2024-03-18 00:00:03", "host": "h3", "v": 1848}');
SELECT wait_for_stream('s');
TABLE faults;
SELECT seal_stream('s');
TABLE faults;

-- Deleted samples were never seen.
DELETE FROM s WHERE host IN ('h5', 'h6') AND (ts < '2024-01-08' OR ts > '2024-01-10');
DELETE FROM t WHERE host IN ('h5', 'h6') AND (ts < '2024-01-08' OR ts > '2024-01-10');
TABLE faults;
DELETE FROM s WHERE host = 'h7';
SELECT count(*) FROM series WHERE labels ->> 'host' = 'h7' AND coalesce(first_seen, last_seen) IS NOT NULL;

-- The search for a neighbour that does not exist reads no more with 300 days behind it than with 10.
CREATE FUNCTION pages(days int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    FOR warm IN 1 .. 2 LOOP
        EXECUTE format($q$EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON)
            SELECT * FROM rates('days%s', 'v', '1 hour', '2024-01-01', '2024-01-02')$q$, days) INTO plan;
    END LOOP;
    RETURN plan -> 0 -> 'Plan' -> 'Shared Hit Blocks';
END $$;
SELECT format($$SELECT FROM create_stream('days%1$s', labels => '{host}', counters => '{v}');
                INSERT INTO days%1$s (ts, metric, host, value)
                SELECT timestamptz '2024-01-01' - d * interval '1 day', 'v', host, 1
                FROM generate_series(0, %1$s) d, unnest('{a, new, z}'::text[]) host WHERE host <> 'new' OR d = 0$$, days),
       format($$SELECT seal_stream('days%s')$$, days)
FROM unnest('{10, 300}'::int[]) days \set ECHO none \gexec
\set ECHO all
SELECT pages(300) < 1.5 * pages(10) AS level;

SET client_min_messages = warning;
DROP SCHEMA history CASCADE;
