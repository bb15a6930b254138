-- Remote write, on messages that are spelled out field by field.
\pset format unaligned
\pset tuples_only on
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA wire;
SET search_path = public, wire;
CREATE FUNCTION wire.varint(n numeric) RETURNS bytea LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN n < 0 THEN varint(n + 18446744073709551616)
        WHEN n < 128 THEN set_byte('x', 0, n::int)
        ELSE set_byte('x', 0, (n % 128)::int + 128) || varint(div(n, 128)) END;
END $$;
CREATE FUNCTION wire.number(id int, n numeric) RETURNS bytea RETURN varint(id * 8) || varint(n);
CREATE FUNCTION wire.bytes(id int, b bytea) RETURNS bytea
    RETURN varint(id * 8 + 2) || varint(length(b)) || b;
CREATE FUNCTION wire.sample(bits bytea, ms numeric, more bytea DEFAULT '') RETURNS bytea
    RETURN bytes(2, '\x09'::bytea || (SELECT string_agg(substr(bits, i, 1), '' ORDER BY i DESC)
        FROM generate_series(1, 8) i) || number(2, ms) || more);
-- A value so many seconds after 2026-01-05 10:00.
CREATE FUNCTION wire.at(seconds numeric, value float8, more bytea DEFAULT '') RETURNS bytea
    RETURN sample(float8send(value), 1767607200000 + seconds * 1000, more);
CREATE FUNCTION wire.label(name bytea, value bytea) RETURNS bytea
    RETURN bytes(1, bytes(1, name) || bytes(2, value));
CREATE FUNCTION wire.series(metric bytea, rest bytea) RETURNS bytea
    RETURN bytes(1, label('__name__', metric) || rest);
CREATE FUNCTION wire.metadata(type int, family bytea, help bytea, unit bytea DEFAULT '') RETURNS bytea
    RETURN bytes(3, number(1, type) || bytes(2, family) || bytes(4, help) || bytes(5, unit));
CREATE FUNCTION wire.symbols(VARIADIC texts bytea[]) RETURNS bytea
    RETURN (SELECT string_agg(bytes(4, t), '') FROM unnest(texts) t);
-- A snappy block of one literal, whose length is in four bytes.
CREATE FUNCTION wire.snappy(b bytea) RETURNS bytea
    RETURN varint(length(b)) || '\xfc'::bytea || (SELECT string_agg(substr(int4send(length(b) - 1), i, 1), ''
        ORDER BY i DESC) FROM generate_series(1, 4) i) || b;
CREATE PROCEDURE wire.send(stream regclass, VARIADIC messages bytea[]) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM counter_rate.publish(stream, m) FROM unnest(messages) m;
    COMMIT;
    PERFORM counter_rate.wait_for_stream(stream);
END $$;
CREATE VIEW wire.reasons AS SELECT stream, reason FROM counter_rate.rejects ORDER BY reason COLLATE "C";

-- 1.0: labels in any order and on both sides of the samples, unknown fields,
-- exemplars, and a value of 0, which protobuf leaves out.
SELECT counter_rate.create_stream('one', format => 'remote_write', labels => '{host=instance}');
CALL send('one', snappy(
    series('requests_total', label('empty', '') || label('instance', 'é') || at(0, 5) || at(15, 7.5))
    || series('errors_total', label('empty', '') || label('instance', 'é')
        || bytes(2, number(2, 1767607200000)) || bytes(3, label('trace', 'x')) || number(9, 1))
    || bytes(1, label('Zone', 'z') || at(0, 1) || label('__name__', 'load') || at(0.001, 2) || label('host', 'h'))
    || series('seconds_bucket', label('le', '+Inf') || at(0, 3))
    || series('before_1970', sample(float8send(1), -1500))
    || number(200, 1)), '\x00');
SELECT ts, metric, labels, value FROM one ORDER BY metric, ts;

-- Types come later, and hold for what came before.
SELECT metric, type FROM counter_rate.metrics WHERE stream = 'one'::regclass ORDER BY 1;
CALL send('one', snappy(metadata(1, 'requests_total', 'Served.') || metadata(1, 'errors', 'Failed.')
    || metadata(2, 'load', 'Busy.') || metadata(3, 'seconds', 'Spent.', 'seconds')));
SELECT metric, type, unit, help FROM counter_rate.metrics WHERE stream = 'one'::regclass ORDER BY 1;
DELETE FROM one;

-- Labels that come with a message do not stay for the next.
SELECT count(counter_rate.publish('one', snappy(series('a', label('x', '1') || at(0, n))), labels))
FROM (VALUES (1, jsonb '{"dc": "east"}'), (2, '{"dc": "west"}'), (3, NULL)) v (n, labels);
SELECT counter_rate.wait_for_stream('one');
SELECT labels, value FROM one ORDER BY value;
DELETE FROM one;

-- A bad series costs itself alone, and a bad sample not even that.
CALL send('one', snappy(
    series('first', at(0, 1))
    || series('requests_total', at(0, -1) || at(15, 2))
    || series('native', bytes(4, number(1, 3)))
    || bytes(1, label('job', 'a') || at(0, 1))
    || series('bad', label('a', '\xff') || at(0, 1))
    || series('bad', label('a', '\x31323334353637380039') || at(0, 1))
    || series('bad', label('a', '1') || label('a', '2') || at(0, 1))
    || series('bad', label('__name__', 'other') || at(0, 1))
    || series('other', label('__name__', 'other') || at(0, 3))
    || series('bad', label('__name__', 'other') || at(0, 1))
    || series('bad', sample(float8send(1), 1767607200000000000))
    || series('bad', bytes(2, number(1, 5) || number(2, 1767607200000)))
    || series('bad', at(0, 1) || '\x0a05'::bytea)
    || metadata(1, 'bad', '\xc3')
    || series('last', at(0, 4))));
SELECT metric, value FROM one ORDER BY value;
SELECT reason FROM reasons WHERE stream = 'one'::regclass;
DROP FOREIGN TABLE one;

-- What is no request, and one that is cut short.
SELECT counter_rate.create_stream('broken', format => 'remote_write');
CALL send('broken', 'up 1', series('plain', at(0, 1)), snappy('up 1'), snappy(number(7, 1)),
    snappy(series('kept', at(0, 1)) || substr(series('cut', at(0, 1)), 1, 20)),
    varint(64 * 270000 + 1) || '\x0078'::bytea || decode(repeat('fe0100', 270000), 'hex'));
SELECT metric FROM broken;
SELECT reason FROM reasons WHERE stream = 'broken'::regclass;
DROP FOREIGN TABLE broken;

-- 2.0: symbols after their use, indexes packed or not, and metadata in each series.
SELECT counter_rate.create_stream('two', format => 'remote_write');
CALL send('two', snappy(
    bytes(5, bytes(1, '\x01020304') || at(0, 5) || bytes(4, bytes(1, '\x0304'))
        || bytes(5, number(1, 1) || number(3, 5)))
    || bytes(5, number(1, 1) || number(1, 6) || bytes(1, '\x0300') || at(0, 6)
        || bytes(5, number(1, 3) || number(4, 7)))
    || bytes(5, bytes(1, '\x0108') || at(0, 7) || bytes(5, number(1, 2)))
    || bytes(5, bytes(1, '\x0107') || bytes(3, number(1, 3)))
    || bytes(5, bytes(1, '\x01080309') || at(0, 8))
    || symbols('', '__name__', 'jobs_total', 'job', 'a', 'Done.', 'wait_sum', 'seconds', 'load', '\xff')));
SELECT metric, labels, value FROM two ORDER BY value;
SELECT metric, type, unit, help FROM counter_rate.metrics WHERE stream = 'two'::regclass ORDER BY 1;
CALL send('two',
    snappy(symbols('', '__name__', 'a') || bytes(5, bytes(1, '\x0103') || at(0, 1))),
    snappy(symbols('', '__name__', 'a') || bytes(5, bytes(1, '\x010201') || at(0, 1))),
    snappy(decode(repeat('2200', 1000001), 'hex')));
SELECT reason FROM reasons WHERE stream = 'two'::regclass;

-- A stale mark after the start does not keep a counter from its zero; one at the start does.
CALL send('two', snappy(symbols('', '__name__', 'after', 'at')
    || bytes(5, bytes(1, '\x0102') || sample('\x7ff0000000000002', 1767607201000) || at(9, 6, number(3, 1767607200000)))
    || bytes(5, bytes(1, '\x0103') || sample('\x7ff0000000000002', 1767607200000) || at(9, 6, number(3, 1767607200000)))));
SELECT metric, ts, value FROM two WHERE metric IN ('after', 'at') ORDER BY 1, 2;
DROP FOREIGN TABLE two;

-- A reject of either version can be fed again.  Only what is named is kept or rejected.
SELECT counter_rate.create_stream('again', format => 'remote_write', counters => '{a, b}', gauges => '{}',
    settings => '{"retention": "1 hour"}');
CALL send('again',
    snappy(series('a', label('x', '1') || at(0, 1)) || series('c', at(0, 9) || bytes(4, ''))),
    snappy(symbols('', 'unused', 'x', '__name__', 'a', 'b', 'Help.')
        || bytes(5, bytes(1, '\x03040204') || at(0, 2))
        || bytes(5, bytes(1, '\x03050204') || at(0, 3) || at(1, 4) || bytes(5, number(3, 6)))));
SELECT (SELECT count(*) FROM again), count(*) FROM reasons WHERE stream = 'again'::regclass;
SELECT counter_rate.alter_stream('again', settings => '{"retention": null}');
SELECT FROM counter_rate.retry_rejects('again');
SELECT counter_rate.wait_for_stream('again');
SELECT metric, labels, value FROM again ORDER BY value;
SELECT count(*) FROM reasons WHERE stream = 'again'::regclass;

-- Rejects that would each copy a long symbol end in one of the whole message.
CALL send('again', snappy(symbols('', '__name__', 'a', repeat('x', 1000000)::bytea)
    || decode(repeat(encode(bytes(5, bytes(1, '\x01020203') || at(0, 1)), 'hex'), 10000), 'hex')));
SELECT count(*), reason FROM reasons WHERE stream = 'again'::regclass GROUP BY reason;
DROP FOREIGN TABLE again;

SET client_min_messages = warning;
DROP SCHEMA wire CASCADE;
