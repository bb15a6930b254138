-- Which metrics a stream keeps, their types, and the views that tell.
\pset format unaligned
\pset tuples_only on
SET search_path = public, counter_rate;

CREATE TABLE page AS SELECT $$
# HELP jobs_total Jobs done.\nAll of them, C:\\ too.
# TYPE jobs_total counter
jobs_total{queue="a"} 1
jobs_total{queue="b"} 1
# TYPE wait_seconds summary
# UNIT wait_seconds seconds
# HELP wait_seconds Time in the queue.
wait_seconds{quantile="0.5"} 1
wait_seconds_sum 1
wait_seconds_created 1
# TYPE load gauge
load 1
# TYPE net_established untyped
net_established 1
net_segments 1
$$ AS text;

-- What a stream with these lists makes of the page.
CREATE PROCEDURE keeps(counters text[], gauges text[]) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM create_stream('s', format => 'prometheus', counters => counters, gauges => gauges);
    PERFORM publish('s', text) FROM page;
    COMMIT;
    ASSERT wait_for_stream('s');
    RAISE INFO '%', string_agg(concat_ws(':', metric, type, nullif(series, 1)), ' ' ORDER BY metric COLLATE "C")
        FROM metrics WHERE stream = 's'::regclass;
    PERFORM drop_stream('s');
END $$;

CALL keeps(NULL, NULL);
CALL keeps(NULL, '{*}');
CALL keeps(NULL, '{load, net_established}');
-- A name beats the declared type, and one that never comes has no series.
CALL keeps('{load, typo}', '{done=jobs_total}');
-- The declared type beats a pattern, and a gauge is kept only when asked for.
CALL keeps('{*}', NULL);
CALL keeps('{net_*}', '{*_total, *_created}');
-- Of two patterns the narrower holds, and between equals the counter's.
CALL keeps('{net_*}', '{*established}');
CALL keeps('{*_s*s}', '{net*}');
CALL keeps('{net_segments}', '{*}');
-- With a path, a star is no pattern.
CALL keeps('{net_*=net_*, n=net_*}', NULL);
CALL keeps('{load}', '{load}');

-- Declarations outlast their message, also for the samples that came before.
SELECT create_stream('s', format => 'prometheus', counters => '{done=jobs_total}', gauges => '{*}');
SELECT publish('s', E'late 1\nlate_bucket{le="1"} 1');
SELECT publish('s', text) FROM page;
SELECT publish('s', E'# TYPE late histogram\n# HELP late ' || repeat('é', 600));
SELECT publish('s', E'# TYPE load untyped\n# HELP load Processes.\n# HELP jobs_total');
INSERT INTO s (ts, metric, value) VALUES (now(), 'wait_seconds_count', 1);
SELECT wait_for_stream('s');
SELECT metric, type, unit, CASE WHEN length(help) > 99 THEN length(help)::text ELSE help END, series
FROM metrics WHERE stream = 's'::regclass ORDER BY metric COLLATE "C";

-- A help that changes with every page does not write a row for each.
SELECT count(publish('s', format('# HELP load Version %s.', n))) FROM generate_series(1, 100) n;
SELECT wait_for_stream('s');
SELECT count(*), bool_and(help LIKE 'Version _.') FROM counter_rate_storage.declarations
WHERE family = 'load' AND stream = (SELECT id FROM counter_rate_storage.stream WHERE relation = 's'::regclass);
SELECT drop_stream('s');

-- Gauges in the other formats.
SELECT create_stream('i', format => 'influx', counters => '{net_*}', gauges => '{cpu_*, up=host_up}');
SELECT publish('i', E'net rx=1i,name="x"\ncpu idle=0.5,on=true\nmem free=3\nhost up=1');
SELECT create_stream('t', format => 'telegraf', counters => '{net_rx}', gauges => '{*}');
SELECT publish('t', '{"name": "net", "fields": {"rx": 1, "speed": "2", "name": "x", "up": true}}');
-- A name is unescaped also after a bad value.
SELECT publish('t', '{"name": "net", "fields": {"rx": -1, "a\/b": 1}}');
SELECT create_stream('p', format => 'prometheus_json', counters => '{*_sum}', gauges => '{wait}');
SELECT publish('p', '{"name": "wait", "value": "1", "labels": {"quantile": "0.5"}}
    {"name": "wait_sum", "value": "2"} {"name": "other", "value": "3"}');
SELECT wait_for_stream('i'), wait_for_stream('t'), wait_for_stream('p');
SELECT stream, metric, type, series FROM metrics WHERE stream::text IN ('i', 't', 'p')
ORDER BY stream::text, metric COLLATE "C";
SELECT sum(rejected) FROM streams WHERE stream::text IN ('i', 't', 'p');
SELECT drop_stream('t'), drop_stream('p');

-- Mending wrong paths.
SELECT create_stream('j', labels => '{host=hots}', counters => '{rx=net.xr}', gauges => '{load=laod}',
    value_type => 'int8');
SELECT metric, type, series FROM metrics WHERE stream = 'j'::regclass ORDER BY 1;
SELECT alter_stream('j', set_labels => '{host}', set_counters => '{rx=net.rx}', set_gauges => '{load}',
    time_field => ' at ', add_gauges => '{free=mem.free}');
SELECT publish('j', '{"at": 1700000000, "host": "a", "net": {"rx": 1}, "load": 2, "mem.free": 3}');
SELECT wait_for_stream('j');
SELECT extract(epoch FROM ts)::bigint, metric, host, value FROM j ORDER BY value;
SELECT alter_stream('j', set_labels => '{rack=r}');
SELECT alter_stream('j', set_counters => '{load=l}');
SELECT alter_stream('j', set_counters => '{rx=a, rx=b}');
SELECT alter_stream('j', add_gauges => '{rx}');
SELECT alter_stream('j', time_field => '');

-- Counters can be named later only if that leaves nothing out.
SELECT create_stream('n', format => 'influx', gauges => '{load}');
SELECT alter_stream('n', add_counters => '{rx}');
SELECT stream, time_field, labels, coalesce(counters::text, 'all'), gauges, value_type FROM streams
WHERE stream::text IN ('i', 'j', 'n') ORDER BY stream::text;
SELECT alter_stream('n', add_counters => '{rx}', add_gauges => '{*}');

-- pg_monitor sees how streams fare, and nothing of their messages.
SELECT publish('j', 'secret');
SELECT wait_for_stream('j');
CREATE ROLE regress_monitor;
CREATE VIEW visible AS SELECT
    (SELECT count(*) FROM streams WHERE stream = 'j'::regclass) AS streams,
    (SELECT count(*) FROM positions WHERE stream = 'j'::regclass) AS positions,
    (SELECT count(*) FROM segments WHERE stream = 'j'::regclass) AS segments,
    (SELECT count(*) FROM rejects WHERE stream = 'j'::regclass) AS rejects,
    (SELECT count(*) FROM series WHERE stream = 'j'::regclass) AS series,
    (SELECT count(*) FROM metrics WHERE stream = 'j'::regclass) AS metrics;
GRANT SELECT ON visible TO PUBLIC;
TABLE visible;
SET ROLE regress_monitor;
TABLE visible;
RESET ROLE;
GRANT pg_monitor TO regress_monitor;
SET ROLE regress_monitor;
TABLE visible;
TABLE j;
RESET ROLE;

DROP VIEW visible;
DROP ROLE regress_monitor;
DROP FOREIGN TABLE i, j, n;
SELECT count(*) FROM counter_rate_storage.declarations
WHERE stream NOT IN (SELECT id FROM counter_rate_storage.stream);
DROP TABLE page;
DROP PROCEDURE keeps;
