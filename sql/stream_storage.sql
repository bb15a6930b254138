-- The dictionary, the tiers that samples pass through, and the tables' guards.
SET timezone = 'UTC';
SET datestyle = 'ISO';
\set VERBOSITY terse

-- The name of one of a stream's tables, and its rows.
CREATE FUNCTION storage(name regclass, role text) RETURNS text LANGUAGE sql AS $$
    SELECT format('counter_rate_storage.s%s_%s', id, role)
    FROM counter_rate_storage.stream WHERE relation = name $$;
CREATE FUNCTION rows_in(stream regclass, role text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE n bigint;
BEGIN
    EXECUTE 'SELECT count(*) FROM ' || storage(stream, role) INTO n;
    RETURN n;
END $$;
CREATE VIEW tiers AS
SELECT rows_in(relation, 'staging') > 0 AS staged, rows_in(relation, 'layers') AS runs,
       rows_in(relation, 'series') AS series_pages
FROM counter_rate_storage.stream;

-- Nobody gets rights on storage, whatever the defaults.
CREATE ROLE regress_bystander;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO regress_bystander, PUBLIC;
SELECT counter_rate.create_stream('s', format => 'influx', labels => '{host}',
    value_type => 'bigint');
ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM regress_bystander, PUBLIC;
REVOKE ALL ON s FROM regress_bystander, PUBLIC;
SELECT role, has_table_privilege('regress_bystander', storage('s', role), 'SELECT, INSERT, DELETE')
FROM unnest('{series,staging,layers,packs,ledger,chores}'::text[]) role;

-- Published samples are staged, backfilled ones make a sorted run, and seal_stream
-- leaves one run for each UTC day.
SELECT counter_rate.publish('s', E'net,host=a in=1i 1704671999999999000\nnet,host=b in=5i 1704671999000000000');
SELECT counter_rate.wait_for_stream('s');
SELECT * FROM tiers;
INSERT INTO s (ts, metric, host, value) VALUES ('2024-01-08', 'net_in', 'a', 2);
SELECT * FROM tiers;
SELECT counter_rate.seal_stream('s');
SELECT * FROM tiers;
SELECT ts, host, value FROM s ORDER BY host, ts;

-- An id is the first 8 bytes of the key's SHA-256, little-endian, halved.
SELECT metric, labels, series_id = (
        SELECT div(sum(get_byte(digest, i) * 256::numeric ^ i), 2) FROM generate_series(0, 7) i)
       AS is_hash
FROM counter_rate.series,
     sha256(metric::bytea || '\x00' || 'host' || '\x00' || (labels ->> 'host')::bytea || '\x00') digest
ORDER BY labels;

-- stream_size is the sum over all of the stream's tables.
SELECT counter_rate.stream_size('s') = sum(pg_total_relation_size(oid)) AS is_sum
FROM pg_class WHERE relkind = 'r' AND starts_with(oid::regclass::text, storage('s', ''));
SELECT counter_rate.stream_size('tiers');

-- Both need SELECT on the stream.
SET ROLE regress_bystander;
SELECT counter_rate.stream_size('s');
SELECT count(*) FROM counter_rate.series;
RESET ROLE;
GRANT SELECT ON s TO regress_bystander;
SET ROLE regress_bystander;
SELECT counter_rate.stream_size('s') > 0 AS has_size, count(*) FROM counter_rate.series;
RESET ROLE;

-- A series without samples is forgotten, and can come back, although the
-- consumer remembers it.
DELETE FROM s WHERE host = 'b';
DELETE FROM s WHERE host = 'a' AND ts < '2024-01-08';
SELECT counter_rate.seal_stream('s');
SELECT labels FROM counter_rate.series;
SELECT counter_rate.publish('s', 'net,host=b in=6i 1704672000000000000');
SELECT counter_rate.wait_for_stream('s');
SELECT ts, host, value FROM s ORDER BY host, ts;

-- series.limit counts the series that there are now.
SELECT counter_rate.alter_stream('s', settings => '{"series.limit": 3}');
SELECT counter_rate.publish('s', E'net,host=c in=1i 0\nnet,host=d in=1i 0\nnet,host=a in=1i 0');
SELECT counter_rate.wait_for_stream('s');
SELECT convert_from(message, 'UTF8') AS message, reason LIKE '%series.limit%' AS names_limit
FROM counter_rate.rejects;
\set VERBOSITY sqlstate
INSERT INTO s (ts, metric, host, value) VALUES ('2024-01-01', 'net_in', 'e', 1);
\set VERBOSITY terse
DELETE FROM s WHERE host = 'c';
SELECT counter_rate.seal_stream('s');
SELECT counter_rate.publish('s', 'net,host=d in=1i 0');
SELECT counter_rate.wait_for_stream('s');
SELECT labels FROM counter_rate.series ORDER BY 1;
SELECT counter_rate.alter_stream('s', settings => '{"series.limit": 1000000}');
DELETE FROM s;
SELECT counter_rate.seal_stream('s');
SELECT * FROM tiers;

-- The most labels, and the longest, that do not compress.
INSERT INTO s (ts, metric, labels, value)
SELECT '2024-01-01'::timestamptz, 'many', jsonb_object_agg('l' || i, i::text), 1
FROM generate_series(1, 128) i
UNION ALL
SELECT '2024-01-01', 'long', jsonb_build_object('host', left(string_agg(md5(i::text), ''), 16380)), 2
FROM generate_series(1, 512) i;
SELECT metric, value FROM s WHERE labels @> '{"l1": "1", "l128": "128"}';
SELECT metric, value FROM s
WHERE host = (SELECT left(string_agg(md5(i::text), ''), 16380) FROM generate_series(1, 512) i);
DELETE FROM s;

-- The ends of time and of values, before and after a seal.
INSERT INTO s (ts, metric, value) VALUES
    ('4714-11-24 00:00:00 BC', 'edge', 9223372036854775807), ('1999-12-31 23:59:59.999999', 'edge', 0),
    ('294276-12-31 23:59:59.999999', 'edge', 9223372036854775807),
    ('294276-12-31 23:59:59.999999', 'edge', 0);
SELECT ts, value FROM s ORDER BY 1, 2;
SELECT counter_rate.seal_stream('s');
SELECT ts, value FROM s ORDER BY 1, 2;
DELETE FROM s;

-- More values at one time than a page or a block can hold are all kept.
INSERT INTO s (ts, metric, value) SELECT '2024-01-01', 'tie', i FROM generate_series(1, 140000) i;
INSERT INTO s (ts, metric, value) SELECT '2024-01-01', 'tie', i FROM generate_series(100001, 150000) i;
SELECT counter_rate.seal_stream('s');
SELECT runs, (SELECT count(*) FROM s WHERE ts = '2024-01-01') FROM tiers;
DELETE FROM s;

-- Runs end with their UTC day, and a late sample goes into that of its day.
INSERT INTO s (ts, metric, value)
SELECT '2024-01-01'::timestamptz + i * interval '1 s', 'dense', i FROM generate_series(0, 199999) i;
SELECT counter_rate.seal_stream('s');
INSERT INTO s (ts, metric, value) VALUES ('2024-01-02 00:00:00.5', 'dense', 86400);
SELECT counter_rate.seal_stream('s');
SELECT storage('s', 'layers') AS runs, storage('s', 'packs') AS packs,
       storage('s', 'series') AS series \gset
SELECT first_time, last_time, samples FROM :runs ORDER BY 1;
DELETE FROM s;

-- A search that outgrows work_mem still finds just the right series.
INSERT INTO s (ts, metric, labels, value)
SELECT '2024-01-01', 'wide', jsonb_build_object('n', i::text, 'odd', (i % 2)::text, 'pad', repeat('x', 1500)), i
FROM generate_series(1, 8000) i;
SET work_mem = '64kB';
SELECT count(*), sum(value) FROM s WHERE labels @> '{"odd": "1"}';
RESET work_mem;
DELETE FROM s;

-- Retention drops whole days, and a part of one.
SELECT date_trunc('hour', now()) AS hour \gset
INSERT INTO s (ts, metric, host, value)
SELECT :'hour'::timestamptz - i * interval '1 day', 'aging', host, 100 - i
FROM generate_series(0, 29) i, unnest('{kept,gone}'::text[]) host WHERE host = 'kept' OR i > 10;
SELECT counter_rate.seal_stream('s');
INSERT INTO s (ts, metric, host, value) VALUES ('2001-01-01', 'aging', 'late', 1);
SELECT counter_rate.alter_stream('s', settings => '{"retention": "3 days 12 hours"}');
SELECT counter_rate.seal_stream('s');
SELECT :'hour' - ts AS age, host, value FROM s ORDER BY ts;
SELECT labels FROM counter_rate.series;

-- A key whose id another has is refused.  No such pair is known, so make one.
BEGIN;
INSERT INTO s (ts, metric, value) VALUES (now(), 'twin', 1);
UPDATE :series SET key = overlay(key PLACING 'twix' FROM position('twin' IN key))
WHERE position('twin' IN key) > 0;
\set VERBOSITY sqlstate
INSERT INTO s (ts, metric, value) VALUES (now(), 'twin', 2);
ROLLBACK;

-- Damage is an error.
BEGIN;
INSERT INTO s (ts, metric, value) VALUES (now(), 'broken', 1);
SAVEPOINT whole;
\set VERBOSITY default
UPDATE :packs SET data = set_byte(data, 0, 3);
SELECT count(*) FROM s;
ROLLBACK TO whole;
UPDATE :packs SET data = substr(data, 1, length(data) - 1);
SELECT count(*) FROM s;
ROLLBACK TO whole;
UPDATE :packs SET data = set_byte(data, 2, 200);
SELECT count(*) FROM s;
ROLLBACK TO whole;
\set VERBOSITY terse
ALTER TABLE :runs DROP COLUMN samples;
SELECT count(*) FROM s;
ROLLBACK;

SELECT counter_rate.drop_stream('s');
DROP VIEW tiers;
DROP FUNCTION rows_in, storage;
DROP ROLE regress_bystander;
