-- A stream's setting "options", and the aggregates over its values.
SET timezone = 'UTC';
SET jit = off;
CREATE SCHEMA stream_options;
SET search_path = stream_options, public;

-- Under wrap32 each series grows by 1000, and as a restart by 704.
SELECT counter_rate.create_stream('ports', labels => '{host}', counters => '{octets, errors}',
    settings => '{"options": {"octets": "reset=wrap32"}}');
SELECT counter_rate.create_stream('meters', labels => '{host}', counters => '{octets}',
    settings => '{"options": "reset=wrap32"}');
SELECT counter_rate.create_stream('plain', labels => '{host}', counters => '{octets}');
INSERT INTO ports (ts, metric, host, value)
SELECT to_timestamp(t), metric, host, value
FROM (VALUES (0, 4294967000), (10, 704)) s (t, value), unnest('{octets,errors}'::text[]) metric,
     unnest('{a,b}'::text[]) host;
INSERT INTO meters (ts, metric, host, value)
SELECT ts, metric, host, value FROM ports WHERE metric = 'octets' AND host = 'a';
INSERT INTO plain (ts, metric, host, value) SELECT ts, metric, host, value FROM meters;

SELECT stream, metric, counter_rate.options_of(stream::regclass, metric)
FROM unnest('{ports,meters,plain}'::text[]) stream, unnest('{octets,errors}'::text[]) metric ORDER BY 1, 2;

SELECT counter_increase(ts, value) FROM meters;

PREPARE by_metric AS
SELECT metric, host, time_bucket('1 hour', ts), counter_increase(ts, value, counter_rate.options_of('ports', metric)),
       counter_rate(ts, value, '1 minute', counter_rate.options_of('ports', metric)),
       counter_increase(ts, value, '') AS by_default
FROM ports GROUP BY 1, 2, 3 ORDER BY 1, 2;
EXPLAIN (COSTS OFF) EXECUTE by_metric;
EXECUTE by_metric;
EXPLAIN (COSTS OFF) SELECT counter_increase(ts, value, counter_rate.options_of('meters', 'octets')) FROM meters;
SELECT counter_increase(ts, value, counter_rate.options_of('meters', 'octets')) FROM meters;
SELECT counter_increase(ts, value, counter_rate.options_of('ports', metric)) FROM ports GROUP BY host;

SET counter_rate.enable_pushdown = off;
DISCARD PLANS;
EXECUTE by_metric;
\set VERBOSITY terse
SELECT counter_increase(ts, value, counter_rate.options_of('ports', metric)) FROM ports GROUP BY host;

-- Each of these warns once, wherever the aggregate stands.
SELECT counter_increase(ts, value) FROM meters;
SELECT counter_increase(ts, value) FROM ports WHERE metric = 'octets' AND host = 'a';
RESET counter_rate.enable_pushdown;
SELECT counter_increase(ts, value) FROM ports WHERE metric = 'octets' AND host = 'a';
SELECT counter_rate(ts, value, '1 minute') FROM meters;
SELECT counter_rate(ts, value, interval '1 minute' ORDER BY host, value) FROM meters;
SELECT count(*) FROM meters HAVING increase(counter_agg(ts, value::bigint)) > 0;
SELECT counter_increase(ts, value) OVER (ORDER BY ts) FROM meters;
SELECT counter_increase(ts, v) FROM (SELECT ts, value AS v FROM meters ORDER BY ts LIMIT 5) m WHERE v > 0;
WITH m AS MATERIALIZED (SELECT * FROM meters) SELECT counter_increase(ts, value) FROM m;
SELECT (SELECT counter_increase(ts, value) FROM meters WHERE host = h) FROM unnest('{a,a}'::text[]) h;
SELECT counter_increase(ts, value) FROM unnest('{a,b}'::text[]) h LEFT JOIN meters ON host = h;
SELECT counter_increase(ts, value) FROM (SELECT * FROM plain UNION ALL SELECT * FROM meters) u;
PREPARE of_metric (text) AS SELECT counter_increase(ts, value) FROM ports WHERE metric = $1 AND host = 'a';
SET plan_cache_mode = force_generic_plan;
EXECUTE of_metric ('octets');

-- None of these does.
EXECUTE of_metric ('errors');
SELECT counter_increase(ts, value) FROM plain;
SELECT counter_increase(ts, value, ''), counter_rate(ts, value, 'reset=zero'), max(value),
       counter_series(ts, value) IS NULL FROM meters;
SELECT counter_increase(ts, p.value) FROM plain p JOIN meters m USING (ts) WHERE m.value > 0;
SET counter_rate.enable_pushdown = off;
SELECT counter_increase(ts, value) FROM ports WHERE metric LIKE 'err%' AND host = 'a';
RESET counter_rate.enable_pushdown;

-- A change of the setting shows at once.
DO $$
BEGIN
    FOR i IN 1..2 LOOP
        RAISE NOTICE 'options: %', counter_rate.options_of('meters', 'octets');
        PERFORM counter_rate.alter_stream('meters', settings => '{"options": "reset=skip"}');
    END LOOP;
END
$$;

CREATE ROLE regress_options_reader;
GRANT USAGE ON SCHEMA stream_options TO regress_options_reader;
GRANT SELECT (ts, value) ON meters TO regress_options_reader;
SET ROLE regress_options_reader;
SELECT counter_rate.options_of('meters', 'octets');
SELECT counter_rate.options_of('ports', 'octets');
SELECT counter_rate.options_of('pg_class', 'octets');
RESET ROLE;

SET client_min_messages = error;
DROP SCHEMA stream_options CASCADE;
DROP ROLE regress_options_reader;
