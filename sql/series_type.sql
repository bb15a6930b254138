SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

-- The example of storage-format.md, in any letter case and spacing.
SELECT * FROM counter_samples('0c782d0401078a03001e0e3c03820114');
SELECT ' 0C 78 2D 04 01 07  8A 03 00 1E 0E 3C 03  82 01 14 '::counter_series;
SELECT count(*) FROM counter_samples(NULL);

-- Values and times come back exactly, at their extremes too.
SELECT x.*
FROM (SELECT counter_series(ts::timestamptz, value::numeric) AS s
      FROM (VALUES ('4714-11-24 00:00 BC', 18446744073709551615),
                   ('2024-03-13 12:00', 9007199254740993),
                   ('2024-03-13 12:00', 0),
                   ('294276-12-31 23:59:59.999999', 9223372036854775808)) v (ts, value)) a,
     counter_samples(s) x;
SELECT x.value
FROM (SELECT counter_series(to_timestamp(i), value) AS s
      FROM unnest('{0.1, 35.032000000000004, 11.663478999999999, 1e22, 1e-20}'::float8[])
           WITH ORDINALITY v (value, i)) a,
     counter_samples(s) x;

-- A short series, which stays in its row, and long ones, which are read in slices.
CREATE TABLE readings AS
SELECT name, timestamptz '2024-01-01' + i * period + (i % 97 / 96) * interval '3 ms' AS ts,
       ((i % 9000 * 1500 + i::bigint * i % 1499) / divisor)::float8 AS value
FROM (VALUES ('short', 20, interval '1 s', 1.0),
             ('dense', 30000, '15 s', 1.0),
             ('decimal', 10000, '1 s', 100.0),
             ('sparse', 5000, '1 day', 1.0)) v (name, samples, period, divisor),
     generate_series(1, samples) i;
CREATE TABLE stored AS
SELECT name, counter_series(ts, value) AS s FROM readings GROUP BY name;

SELECT name, count(*), count(*) FILTER (WHERE r.value = x.value::float8) AS equal
FROM (stored CROSS JOIN counter_samples(s) x) FULL JOIN readings r USING (name, ts)
GROUP BY name ORDER BY name;

SELECT name, increase(counter_summary(s, 'mixed=ignore')) =
             (SELECT counter_increase(ts, value, 'mixed=ignore')
              FROM readings r WHERE r.name = stored.name) AS equal
FROM stored WHERE name <> 'decimal' ORDER BY name;

-- In a target list, and left early.
SELECT counter_samples(s) FROM stored WHERE name = 'dense' LIMIT 2;

-- The type is not compressed again, but is read rightly if a column asks for that.
SELECT typstorage FROM pg_type WHERE oid = 'counter_series'::regtype;
CREATE TABLE squeezed (s counter_series);
ALTER TABLE squeezed ALTER s SET STORAGE extended;
INSERT INTO squeezed
SELECT counter_series(to_timestamp(15 * i), 100 * i + i % 8 * 10) FROM generate_series(0, 40000) i;
SELECT pg_column_compression(s) IS NOT NULL AS compressed, increase(counter_summary(s)),
       (SELECT count(*) FROM counter_samples(s))
FROM squeezed;

-- The text and binary forms round-trip.
SELECT bool_and(counter_series_send(s::text::counter_series) = counter_series_send(s)) AS text,
       bool_and(encode(counter_series_send(s), 'hex') = s::text) AS hex
FROM stored;

\getenv outputs PG_ABS_BUILDDIR
\set file :outputs '/results/series_type.data'
\set load '\\copy loaded FROM ' :'file' ' (FORMAT binary)'
CREATE TABLE loaded (LIKE stored);
COPY stored TO STDOUT (FORMAT binary) \g :file
:load
SELECT count(*) FROM stored JOIN loaded USING (name) WHERE stored.s::text = loaded.s::text;

COPY (SELECT name, counter_series_send(s) || '\x00' FROM stored) TO STDOUT (FORMAT binary) \g :file
:load

-- Input trusts nothing.
CREATE FUNCTION pg_temp.refusal(input text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    PERFORM input::counter_series;
    RETURN 'accepted';
EXCEPTION WHEN data_exception THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN rtrim(SQLSTATE || ' ' || detail);
END
$$;
SELECT fault, pg_temp.refusal(input)
FROM (VALUES ('not hexadecimal', 'rate'),
             ('half a byte', '0c7'),
             ('empty', ''),
             ('version 2', '14782d040107 8a03001e0e3c03 820114'),
             ('cut short', '0c782d040107 8a03001e0e3c03 8201'),
             ('a byte too many', '0c782d040107 8a03001e0e3c03 820114 00'),
             ('five samples', '0c782d050107 8a03001e0e3c03 820114'),
             ('a later end', '0c782e040107 8a03001e0e3c03 820114'),
             ('infinity', '08 feffffffffffffffff01 00010102 2800'),
             ('an infinite value', '09000001010b 28 80808080808080f0ff01'),
             ('a repeat', '0800000201 05 a801000000'),
             ('true stats', '0c782d04010a 8e03001e0e3c000a0a03 820114'),
             ('false stats', '0c782d04010a 8e03001e0e3c000a0b03 820114')) v (fault, input);

DROP TABLE readings, stored, squeezed, loaded;
