-- The database that the fuzzers run in.  The single-user backend ends a
-- statement at a semicolon before an empty line.
CREATE EXTENSION counter_rate;

CREATE FUNCTION fuzz(target text, cpu_seconds integer, arguments text[]) RETURNS integer
    AS '$libdir/counter_rate', 'counter_rate_fuzz' LANGUAGE c STRICT;

CREATE FUNCTION use(s counter_summary) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM num_samples(s), num_resets(s), num_changes(s), num_discarded(s),
        first_time(s)::text, last_time(s)::text, first_val(s), last_val(s),
        increase(s), rate(s), irate(s), peak_rate(s, '1 day'), time_covered(s);
    PERFORM bucket_increase(s) OVER w, bucket_rate(s) OVER w WINDOW w AS (ORDER BY 1);
    -- Before and after the seeds' times.
    PERFORM rollup(part)::text::counter_summary FROM unnest(ARRAY[s,
        (SELECT counter_agg(timestamptz '2020-01-01', 5)),
        (SELECT counter_agg(timestamptz '2030-01-01', 7))]) part;
    RETURN true;
END $$;

CREATE FUNCTION use(s counter_series) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    whole counter_summary := counter_summary(s, 'mixed=ignore');
    span interval := last_time(whole) - first_time(whole);
BEGIN
    PERFORM whole::text::counter_summary;
    PERFORM FROM (SELECT counter_samples(s) LIMIT 2000) samples;
    PERFORM FROM counter_buckets(s, date_trunc('second', span / 5) + '1 second',
        options => 'mixed=ignore');
    PERFORM counter_series(part) FROM unnest(ARRAY[s, s]) part;
    PERFORM counter_summary(s, 'reset=wrap32, tolerance=1%, max_gap=1 minute');
    RETURN true;
END $$;

-- The seeds of the two types are made here, so that they follow the formats.
CREATE TABLE seed AS
WITH shape (name, samples, spacing) AS (
    VALUES ('one', 1, interval '1 second'), ('few', 6, '10 seconds'),
        ('long', 70, '15 seconds'), ('sparse', 40, '7 minutes')
), sample AS (
    SELECT name || '_' || kind AS name, kind,
        timestamptz '2026-01-01 00:50Z' + i * spacing + i * i % 7 * jitter * interval '1 ms' AS ts,
        CASE kind WHEN 'idle' THEN 5 WHEN 'steady' THEN i * 100
            ELSE i % 50 * 1000 + i * i % 997 END AS value
    FROM shape, generate_series(1, samples) i,
        (VALUES ('idle', 0), ('steady', 0), ('whole', 1), ('decimal', 1), ('float', 0)) k (kind, jitter)
)
SELECT name, counter_series(ts, value::bigint) AS series
FROM sample WHERE kind NOT IN ('decimal', 'float') GROUP BY name
UNION ALL
SELECT name, counter_series(ts, value / CASE kind WHEN 'decimal' THEN 100 ELSE pi() END)
FROM sample WHERE kind IN ('decimal', 'float') GROUP BY name;

SELECT use(series), use(counter_summary(series)) FROM seed WHERE name = 'one_whole';

CREATE TABLE file AS
SELECT lo_from_bytea(0, bytes) AS object, format('../corpus/%s/%s', target, name) AS path
FROM seed,
    counter_summary(series, CASE WHEN name LIKE 'few%'
        THEN 'reset=wrap32, tolerance=1%, max_gap=1 hour, max_rate=1e9, ' ELSE '' END
        || 'mixed=ignore') summary,
    LATERAL (VALUES
        ('series_text', convert_to(series::text, 'UTF8')),
        ('series_binary', counter_series_send(series)),
        ('summary_text', convert_to(summary::text, 'UTF8')),
        ('summary_binary', counter_summary_send(summary))) form (target, bytes);

SELECT lo_export(object, path) FROM file;
