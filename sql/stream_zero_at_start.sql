-- The setting zero.at.start.  Times are shown as seconds from 1700000000.
\pset format unaligned
\pset tuples_only on
SET search_path = public, counter_rate;

SELECT create_stream('s', format => 'prometheus', settings => '{"zero.at.start": true}');

-- Publish each page in a batch of its own.  @n is a time, and ";" ends a line.
CREATE FUNCTION dated(page text) RETURNS text
RETURN regexp_replace(regexp_replace(page, '@(\d{4})', '170000\1', 'g'), ' *; *', E'\n', 'g');
CREATE PROCEDURE feed(VARIADIC pages text[]) LANGUAGE plpgsql AS $$
DECLARE
    page text;
BEGIN
    FOREACH page IN ARRAY pages LOOP
        PERFORM publish('s', dated(page));
        COMMIT;
        ASSERT wait_for_stream('s');
    END LOOP;
END $$;
CREATE FUNCTION shown(pattern text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat(metric, nullif(labels, '{}'), ' ',
        string_agg(value || '@' || trim_scale(extract(epoch FROM ts) - 1700000000), ' ' ORDER BY ts, value))
    FROM s WHERE metric LIKE pattern GROUP BY metric, labels ORDER BY metric COLLATE "C", labels::text COLLATE "C"
$$;

-- A restart that climbs past the old value: an increase of 6, and one reset.
CALL feed('# TYPE jobs counter; jobs_total 4 @1000; jobs_created @0000 @1000',
    '# TYPE jobs counter; jobs_total 6 @1060; jobs_created @1030.25 @1060');
SELECT shown('jobs%');
SELECT increase, resets FROM rates('s', 'jobs_total', '1 day', '2023-11-14 00:00+00', '2023-11-15 00:00+00');

-- The same start again adds nothing, also to a consumer that has forgotten it,
-- and when the samples are sealed.
CALL feed('# TYPE jobs counter; jobs_total 7 @1120; jobs_created @1030.25 @1120');
SELECT alter_stream('s', settings => '{}');
SELECT seal_stream('s');
CALL feed('# TYPE jobs counter; jobs_total 8 @1180; jobs_created @1030.25 @1180');
SELECT shown('jobs%');
SELECT samples FROM streams WHERE stream = 's'::regclass;

-- Nor does a start at which there is a sample already.
CALL feed('# TYPE same counter; same_total 4 @1000; same_created @1000');
SELECT alter_stream('s', settings => '{}');
CALL feed('# TYPE same counter; same_total 5 @1010; same_created @1000');
SELECT shown('same%');

-- Fifteen minutes, and a moment more.
CALL feed('# TYPE age counter; age_total{n="in"} 1 @1900; age_created{n="in"} @1000;'
    'age_total{n="out"} 1 @1900; age_created{n="out"} @0999.999999');
SELECT shown('age%');

-- A slow clock puts the start before an old sample, and a fast one after a new one.
CALL feed('# TYPE slow counter; slow_total 4 @1000; slow_created @0000',
    '# TYPE slow counter; slow_total 6 @1060; slow_created @0990',
    '# TYPE fast counter; fast_total 3 @1000; fast_created @1020',
    '# TYPE fast counter; fast_total 5 @1060; fast_created @1020');
SELECT shown('slow%') UNION ALL SELECT shown('fast%');

-- Pages out of order in one batch, and two restarts in one.
SELECT publish('s', dated(format('# TYPE %1$s counter; %1$s_total %2$s @%3$s; %1$s_created @%4$s', m, v, t, c)))
FROM (VALUES ('late', 2, 1020, 1000), ('late', 1, 1010, 1000),
    ('twice', 1, 1010, 1000), ('twice', 2, 1030, 1020)) p (m, v, t, c);
SELECT wait_for_stream('s');
SELECT shown('late%') UNION ALL SELECT shown('twice%');

-- Each member of a histogram, whatever the order and spelling of its labels.
-- The text format has the _created lines as a family of gauges.
CALL feed('# TYPE h histogram; h_bucket{a="1",le="1",b="x\"y"} 1 @1010; h_bucket{le="+Inf",a="1",b="x\"y"} 2 @1010;'
    '{"h_sum", "a"="1", b = "x\"y", c=""} 3 @1010; h_count{a="1",b="x\"y",} 2 @1010; h_count{a="2"} 9 @1010;'
    '# TYPE h_created gauge; h_created{b="x\"y",a="1"} 1.700001e+09; h_created{a="2" 1; h_created{a="2"} NaN');
SELECT shown('h%');

-- A gauge gets no zero, and a _created line that is kept gets none either.
SELECT alter_stream('s', add_gauges => '{*}');
CALL feed('# TYPE q summary; q{quantile="1"} 5 @1010; q_count 1 @1010; q_created @1000 @1010;'
    '# TYPE g gauge; g 5 @1010; g_created @1000 @1010');
SELECT shown('q%') UNION ALL SELECT shown('g');

-- Without the setting, a start time is passed over.
SELECT alter_stream('s', settings => '{"zero.at.start": null}');
CALL feed('# TYPE off counter; off_total 1 @1010; off_created @1000 @1010');
SELECT shown('off_total');

DROP FUNCTION shown, dated;
DROP PROCEDURE feed;
SELECT drop_stream('s');
