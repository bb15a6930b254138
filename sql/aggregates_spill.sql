-- Groups that are far larger than work_mem.
SET jit = off;
SET max_parallel_workers_per_gather = 0;
SET work_mem = '64kB';

-- Sample i of 100000 is at second i.  Every step is 3, but for one restart
-- to 0, so the increase is 3 * (99999 - 1).  The rows are never stored.
CREATE FUNCTION pg_temp.at(i bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE
AS 'SELECT to_timestamp(1700000000 + i)';
CREATE TEMP VIEW orders AS
SELECT n, n AS forward, 99999 - n AS backward, n * 30011 % 100000 AS shuffled,
       n # 1 AS jumbled, (n + 1) % 100000 AS one_late
FROM (SELECT generate_series(0, 99999)::bigint) s (n);

-- Shuffled, these make more runs than one pass can merge.
CREATE TEMP VIEW large AS
SELECT counter_increase(pg_temp.at(forward), forward % 60000 * 3) AS forward,
       counter_increase(pg_temp.at(backward), backward % 60000 * 3) AS backward,
       counter_increase(pg_temp.at(shuffled), shuffled % 60000 * 3) AS shuffled,
       counter_increase(pg_temp.at(jumbled), jumbled % 60000 * 3) AS jumbled,
       counter_increase(pg_temp.at(one_late), one_late % 60000 * 3) AS one_late,
       counter_increase(pg_temp.at(shuffled), shuffled % 60000 * 0.375::float8) * 8 AS floats
FROM orders;
SELECT * FROM large;

-- Repeats count once, also from different runs.
SELECT num_samples(counter_agg(pg_temp.at(shuffled / 4), shuffled / 4)) AS shuffled,
       num_samples(counter_agg(pg_temp.at(forward / 5), forward / 5)) AS in_order,
       counter_series(pg_temp.at(shuffled / 4), shuffled / 4)::text =
       counter_series(pg_temp.at(forward / 4), forward / 4)::text AS same_series
FROM orders;

-- Times and values of every size come back as they went in.
CREATE TEMP TABLE wide AS
SELECT timestamptz '2000-01-01 00:00+00' + (hashint8extended(i, 1) >> (11 + i % 53))::float8 * 16 * interval '1 us' AS ts,
       floor((hashint8extended(i, 2) + 9223372036854775808) / 2::numeric ^ (i % 64)) AS v
FROM generate_series(1, 10000) i;
SELECT count(*) FILTER (WHERE a IS NULL OR b IS NULL) AS wrong, count(*) > 9000 AS many
FROM (SELECT DISTINCT ts, v, 1 FROM wide) w (ts, v, a)
     FULL JOIN (SELECT (counter_samples(counter_series(ts, v))).*, 1 FROM wide) s (ts, v, b) USING (ts, v);

-- So do floats, in stretches that are whole, decimal, neither, and all of these.
CREATE TEMP TABLE floats AS
SELECT i / 50 AS g, pg_temp.at(i) AS ts,
       abs(hashint8extended(i, 3) >> (i / 50 % 60))::float8
       / (ARRAY[1, 100, 1e6, 7, 1e300])[1 + CASE WHEN i < 15000 THEN i / 3000 ELSE i * i % 7 % 5 END] AS v
FROM generate_series(1, 20000) i;
SELECT count(*) AS floats, count(*) FILTER (WHERE v IS DISTINCT FROM value::float8) AS wrong
FROM floats FULL JOIN (SELECT (counter_samples(counter_series(ts, v))).* FROM floats GROUP BY g) s USING (ts);

-- rollup, of 20000 summaries.
SELECT increase(rollup(s)), num_samples(rollup(s))
FROM (SELECT counter_agg(pg_temp.at(n), n % 60000 * 3) FROM orders GROUP BY n / 5 * 7919 % 20000) p (s);

-- A window over a whole partition.
SELECT DISTINCT counter_increase(pg_temp.at(shuffled), shuffled % 60000 * 3) OVER () FROM orders;

-- Nothing else in these plans has a file, so the states do spill.  All the
-- states of a node share one budget: each of these would fit alone.
CREATE FUNCTION pg_temp.blocks_written(query text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ' || query INTO plan;
    RETURN plan->0->'Plan'->'Temp Written Blocks';
END
$$;
SET work_mem = '256kB';
SET enable_sort = off;
SELECT pg_temp.blocks_written('SELECT counter_agg(pg_temp.at(n), n) FROM orders WHERE n % 20 = 0') AS one_group,
       pg_temp.blocks_written('SELECT counter_agg(pg_temp.at(n), n), counter_agg(pg_temp.at(n), n + 1)
                               FROM orders GROUP BY n % 20') > 0 AS all_groups;
RESET enable_sort;

-- Regular samples take less than 8 bytes: 100000 fit in 780 kB, floats too.
SET work_mem = '780kB';
SELECT pg_temp.blocks_written('SELECT counter_agg(pg_temp.at(n), n * 1500 + n * n % 1000) FROM orders') AS whole,
       pg_temp.blocks_written('SELECT counter_agg(pg_temp.at(n), (n + 10000) * 0.07::float8) FROM orders') AS floats;

-- With ORDER BY ts no samples are kept.  The function runs while the state lives.
CREATE FUNCTION pg_temp.keeps_samples(increase float8) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN total_bytes > 100000 FROM pg_backend_memory_contexts WHERE name = 'counter_rate spill pool';
END
$$;
SELECT pg_temp.keeps_samples(counter_increase(ts, n)) FROM orders, pg_temp.at(n) ts;
SELECT pg_temp.keeps_samples(counter_increase(ts, n ORDER BY ts)) FROM orders, pg_temp.at(n) ts;

-- A file outlasts neither its query nor an error, and a cursor keeps its own.
SET work_mem = '64kB';
SET temp_file_limit = '100kB';
\set VERBOSITY sqlstate
SELECT * FROM large;
\set VERBOSITY default
RESET temp_file_limit;
BEGIN;
SET LOCAL enable_sort = off;
DECLARE halves CURSOR FOR SELECT counter_increase(pg_temp.at(shuffled), shuffled) FROM orders GROUP BY shuffled % 2;
SAVEPOINT first_fetch;
FETCH halves;
ROLLBACK TO first_fetch;
SELECT shuffled FROM large;
FETCH halves;
COMMIT;
SELECT count(*) AS files FROM pg_ls_tmpdir() WHERE name LIKE 'pgsql_tmp' || pg_backend_pid() || '.%';
