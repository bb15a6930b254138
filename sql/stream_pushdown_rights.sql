-- A function that the scan stands in for needs EXECUTE, as it does without pushdown.
CREATE SCHEMA rights;
SET search_path = rights, public;
SELECT counter_rate.create_stream('s', labels => '{host}', counters => '{c}');
INSERT INTO s (ts, metric, host, value) VALUES ('2024-01-01', 'c', 'a', 1);
CREATE ROLE regress_executor;
GRANT USAGE ON SCHEMA rights TO regress_executor;
GRANT SELECT, DELETE ON s TO regress_executor;

-- The last error undoes it all.
CREATE FUNCTION outcome(name name, query text, pushdown bool) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF name IS NOT NULL THEN
        EXECUTE (SELECT 'REVOKE EXECUTE ON ROUTINE ' || string_agg(oid::regprocedure::text, ', ') || ' FROM PUBLIC'
                 FROM pg_proc WHERE proname = name);
    END IF;
    PERFORM set_config('counter_rate.enable_pushdown', pushdown::text, true);
    SET LOCAL ROLE regress_executor;
    EXECUTE query;
    RAISE 'allowed';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLERRM;
END $$;

SELECT outcome(NULL, query, true) AS granted, outcome(name, query, true) AS revoked,
       outcome(name, query, true) = outcome(name, query, false) AS as_without
FROM (VALUES
    ('counter_increase', $$SELECT counter_increase(ts, value) FROM s$$),
    ('counter_series', $$SELECT counter_series(ts, value) FROM s WHERE host = 'nobody'$$),
    ('count', $$SELECT host FROM s GROUP BY host HAVING count(*) > 0$$),
    ('max', $$SELECT max(ts) FROM s GROUP BY host$$),
    ('time_bucket', $$SELECT time_bucket('1 hour', ts), count(*) FROM s GROUP BY 1$$),
    ('time_bucket', $$SELECT * FROM s WHERE time_bucket('1 hour', ts) > '2020-01-01'$$),
    ('timestamptz_gt', $$SELECT * FROM s WHERE ts > '2020-01-01'$$),
    ('timestamptz_gt', $$DELETE FROM s WHERE ts > '2020-01-01'$$),
    ('texteq', $$SELECT * FROM s WHERE host = 'a'$$),
    ('texteq', $$SELECT count(*) FROM s GROUP BY host$$),
    ('timestamptz_eq', $$SELECT count(*) FROM s GROUP BY time_bucket('1 hour', ts)$$)
) v (name, query);

SET client_min_messages = warning;
DROP SCHEMA rights CASCADE;
DROP ROLE regress_executor;
