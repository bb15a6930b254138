-- Numbers and times, in every spelling.
SET timezone = 'UTC';
SET datestyle = 'ISO';
\pset format unaligned
\pset tuples_only on

-- What a new stream makes of each text, put in a document where %s stands.
CREATE TEMP TABLE outcome (id bigint, written text, ts timestamptz, value text, reason text);
CREATE PROCEDURE try(value_type text, settings jsonb, members text, VARIADIC texts text[])
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM counter_rate.create_stream('s', labels => '{id}', counters => '{n}',
        value_type => value_type, settings => settings);
    PERFORM counter_rate.publish('s',
        string_agg(format('{"id":%s,' || members || '}', id, written), E'\n'))
    FROM unnest(texts) WITH ORDINALITY t (written, id);
    COMMIT;
    ASSERT counter_rate.wait_for_stream('s');
    TRUNCATE outcome;
    INSERT INTO outcome
    SELECT t.id, written, ts, value, reason
    FROM unnest(texts) WITH ORDINALITY t (written, id)
    LEFT JOIN s ON s.id::bigint = t.id
    LEFT JOIN counter_rate.rejects r ON r.stream = 's'::regclass
        AND substring(convert_from(message, 'UTF8') FROM '\d+')::bigint = t.id;
    PERFORM counter_rate.drop_stream('s');
END $$;
\set values 'SELECT written, coalesce(value, reason, ''passed over'') FROM outcome ORDER BY id;'
\set times 'SELECT written, coalesce(ts::text, reason) FROM outcome ORDER BY id;'

CALL try('double precision', '{}', '"n":%s', '1500', '"1500"', '" +1500 "', '1.5e3', '"15E+2"',
    '1500.000', '"001500."', '150000e-2', '".5"', '0.1', '-0', '"-0.0"', '0e999999999999',
    '18446744073709551616', '1.7976931348623157e308', '5e-324', '"nan"', '-1', '-1e-9', '1e309',
    '1e-400', 'Infinity', '"+Inf"', '"-inf"', '""', '"0x10"', '"1_000"', '"1,5"', '"1e"', '"."',
    '"1234567:"', '"/2345678"');
:values
CALL try('bigint', '{}', '"n":%s', '9007199254740993', '9.007199254740993e15',
    '"9223372036854775807"', '12.000000000000000000000000', '1e18', '9223372036854775808', '1e19',
    '1.5', '1.0000000000000000000000001', '1e-30', '-1');
:values
CALL try('numeric', '{}', '"n":%s', '18446744073709551615', '1.8446744073709551615e19',
    '"18446744073709551615.0"', '184467440737095516150e-1', '18446744073709551616',
    '18446744073709551620', '2e19', '1e999999999999');
:values

-- Each of these is 2026-12-05 13:48:11.07 in UTC.
CALL try('bigint', '{}', '"n":1,"ts":%s', '1796478491.07', '1796478491070', '1796478491070000',
    '1796478491070000000', '1796478491070000499', '1796478491069999501', '1.79647849107e12',
    '"1796478491070"', '" 1796478491.070 "', '1796478491070.0000000000001',
    '"2026-12-05T13:48:11.07Z"', '"2026-12-05t13:48:11.070z"', '"2026-12-05 13:48:11.07"',
    '"2026-12-05T13:48:11.069999999Z"', '"2026-12-05T13:48:11.070000000001Z"',
    '"2026-12-05T19:18:11.07+05:30"', '"2026-12-05T05:48:11.07-0800"', '"2026-12-05 14:48:11.07+01"',
    '"2026-12-05 13:48:11,070"', '"2026-12-05T14:48:11,07+01:00"', '"20261205T134811.07Z"',
    '"2026/12/5 1:48:11.07 PM"', '"2026-12-05 13:48:11.07 UTC"', '"2026-12-05 14:48:11.07 Europe/Paris"',
    '"2026-12-05T14:48:11.07+01:00[Europe/Paris]"', '"2026-12-05 14:48:11.07 +0100 CET m=+0.5"');
SELECT ts, reason, count(*) FROM outcome GROUP BY 1, 2;

-- And each of these 13:48:11.
CALL try('bigint', '{}', '"n":1,"ts":"%s"', '1796478491', '20261205134811', '20261205T134811Z',
    'Sat, 05 Dec 2026 13:48:11 GMT', 'Sat, 5 Dec 2026 05:48:11 -0800 (PST)', '5 Dec 2026 08:48:11 EST',
    'Sat Dec  5 13:48:11 UTC 2026', 'Sat Dec 05 13:48:11 +0000 2026', '05/Dec/2026:14:48:11 +0100',
    'Sat Dec 05 2026 14:48:11 GMT+0100 (Central European Standard Time)',
    'December 5, 2026, 3:48:11 PM UTC+2', 'DEC-05-2026 13:48:11');
SELECT ts, reason, count(*) FROM outcome GROUP BY 1, 2;

CALL try('bigint', '{}', '"n":1,"ts":"%s"', '2026-12-05', '20261205', '25/12/2026', '12/25/2026',
    '2024-02-29T00:00:00Z', '2016-12-31T23:59:60Z', '0', '-1.5', '01/02/2026', '05.12.2026 13:48',
    '26-12-05', '2026-12-05 13:48 IST', '2026-02-29T00:00:00Z', '2026-12-05T25:00:00Z', '20261305',
    'now', 'Today', 'yesterday 10:00', 'epoch', 'infinity', '13:48:11', 'Dec 5 13:48:11', '',
    '2026-12-05 13:48 Nowhere/City', '2026-12-05 13:48 abc+3', '10000-01-01', '1e30');
:times

-- Spaces and signs of a locale.  Each of these is 13:48:11 on 25 December.
CALL try('bigint', '{}', '"n":1,"ts":"%s"', 'Dec 25, 2026, 1:48:11\u202fPM',
    '12/25/2026, 1:48:11\u202fPM', '2026-12-25\u00a013:48:11', '2026-12-25T08:48:11\u221205:00',
    '25\u2009Dec\u20092026 08:48:11 UTC\u22125');
SELECT ts, reason, count(*) FROM outcome GROUP BY 1, 2;

-- Digits that spell a date and time, and some that only begin like one.
CALL try('bigint', '{}', '"n":1,"ts":%s', '20261205134811', '20261205134811070',
    '"20261205134811070"', '20261205134811.07', '"20261205134811.070000"', '2026120513',
    '2026120513481', '2026120513.481107', '20261205', '"2026-12-05 13:48.5"');
:times

-- time.unit says what magnitude cannot.
CALL try('bigint', '{"time.unit": "ms"}', '"n":1,"ts":%s', '1500', '"1500"', '20261205', '20000101000000',
    '"2026-12-05T13:48:11Z"', '1796478491070000000');
:times
CALL try('bigint', '{"time.unit": "s"}', '"n":1,"ts":%s', '1500', '1796478491070');
:times
CALL try('bigint', '{"time.unit": "us"}', '"n":1,"ts":%s', '1500');
:times
CALL try('bigint', '{"time.unit": "ns"}', '"n":1,"ts":%s', '1600');
:times

-- The fast paths against the server's own input functions, on random texts.
-- Each check shows whether both outcomes were common, and the disagreements.
SELECT setseed(0.25);
CREATE FUNCTION pg_temp.upto(n integer) RETURNS integer LANGUAGE sql
    AS 'SELECT floor(random() * (n + 1))::integer';
CREATE FUNCTION pg_temp.one_of(VARIADIC texts text[]) RETURNS text LANGUAGE sql
    AS 'SELECT texts[1 + pg_temp.upto(cardinality(texts) - 1)]';
CREATE FUNCTION pg_temp.digits(n integer) RETURNS text LANGUAGE sql
    AS $$SELECT coalesce(string_agg(pg_temp.upto(9)::text, ''), '') FROM generate_series(1, n)$$;
CREATE FUNCTION pg_temp.two(n integer) RETURNS text LANGUAGE sql
    AS $$SELECT to_char(pg_temp.upto(n), 'FM00')$$;
CREATE FUNCTION pg_temp.server(written text, type regtype) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('SELECT %L::%s::text', written, type) INTO result;
    RETURN result;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $$;
\set verdict 'SELECT count(ours) > 500, count(*) - count(ours) > 50, array_agg(written) FILTER (WHERE ours IS DISTINCT FROM theirs) FROM pair;'

SELECT array_agg(pg_temp.one_of(pg_temp.digits(1 + pg_temp.upto(20)), pg_temp.digits(3),
        '184467440737095516' || pg_temp.digits(2), '900719925474099' || pg_temp.digits(1))
    || pg_temp.one_of('', '.000', '.' || pg_temp.digits(pg_temp.upto(12)))
    || pg_temp.one_of('', '', 'e' || pg_temp.upto(50) - 25, 'E' || pg_temp.upto(800) - 400)) AS numbers
FROM generate_series(1, 4000) \gset

CALL try('double precision', '{}', '"n":"%s"', VARIADIC :'numbers');
WITH pair AS (SELECT written, value AS ours, pg_temp.server(written, 'float8') AS theirs FROM outcome)
:verdict

CALL try('numeric', '{}', '"n":"%s"', VARIADIC :'numbers');
WITH pair AS (
    SELECT written, value::numeric AS ours,
        CASE WHEN n = trunc(n) AND n <= 18446744073709551615 THEN n END AS theirs
    FROM outcome, CAST(written AS numeric) n)
:verdict

SELECT array_agg(format('%s-%s-%s%s%s:%s:%s%s%s', 1890 + pg_temp.upto(220), pg_temp.two(13),
    pg_temp.two(32), pg_temp.one_of('T', ' '), pg_temp.two(24), pg_temp.two(60), pg_temp.two(61),
    pg_temp.one_of('', '.' || pg_temp.digits(1 + pg_temp.upto(10)), '.' || pg_temp.digits(6) || '500'),
    pg_temp.one_of('', 'Z', '+' || pg_temp.two(16) || ':' || pg_temp.two(60),
        '-' || pg_temp.two(16) || pg_temp.two(60)))) AS dates
FROM generate_series(1, 3000) \gset

CALL try('bigint', '{}', '"n":1,"ts":"%s"', VARIADIC :'dates');
WITH pair AS (SELECT written, ts::text AS ours, pg_temp.server(written, 'timestamptz') AS theirs FROM outcome)
:verdict

-- An instant is the same as a number in any unit and as a date.
CREATE TEMP TABLE instant AS
SELECT id, 200000000 + pg_temp.upto(2000000000)::bigint AS seconds,
    pg_temp.digits(6) || pg_temp.one_of('000', '500', pg_temp.digits(3)) AS nanos
FROM generate_series(1, 2000) id;
SELECT array_agg(trim_scale((seconds || '.' || nanos)::numeric * (1000 ^ (id % 4))::bigint)
    ORDER BY id) AS epochs FROM instant \gset

CALL try('bigint', '{}', '"n":1,"ts":%s', VARIADIC :'epochs');
SELECT count(*) FROM outcome JOIN instant USING (id)
WHERE ts = (to_char(to_timestamp(seconds), 'YYYY-MM-DD HH24:MI:SS.') || nanos)::timestamptz;

-- Strings, and the syntax around them, against jsonb.
CREATE TEMP TABLE document AS
SELECT id, format('{"n":%s,"x":%s,"text":"%s"}', id,
    (SELECT string_agg(pg_temp.one_of('1', '0', '-2.5e3', 'true', 'null', '"a"', '[1, {}]',
        '{"a" :[]}', pg_temp.one_of(' ', ',', ':', '-', '.', 'e', '[', '{', 'nul')), '')
        FROM generate_series(0, id % 5 / 4)),
    (SELECT string_agg(pg_temp.one_of('a', 'plain ascii', ' ', 'é', '語', '😀', '\"', '\\', '\/',
        '\n', '\t\r\b\f', '\u0041', '\u20Ac', '\ud83d\ude00', 'u0000', chr(127),
        pg_temp.one_of('\', '\x', '\u12', '\u0000', '\ud83d', '\ude00', E'\t', '"')), '')
        FROM generate_series(0, id % 9))) AS written
FROM generate_series(1, 3000) id;
SELECT counter_rate.create_stream('s', labels => '{text}', counters => '{n}');
SELECT count(counter_rate.publish('s', written)) FROM document;
SELECT counter_rate.wait_for_stream('s');
WITH pair AS (
    SELECT written, s.text AS ours, pg_temp.server(written, 'jsonb')::jsonb ->> 'text' AS theirs
    FROM document LEFT JOIN s ON value = id)
:verdict

SELECT counter_rate.drop_stream('s');
DROP PROCEDURE try;
