SET timezone = 'UTC';

-- 50 before a restart, and 30 after it.
CREATE TEMP TABLE rebooted AS
SELECT to_timestamp(t) AS ts, value FROM (VALUES (0, 100), (10, 150), (20, 0), (30, 30)) s (t, value);

-- Every way to the figure gives 80, with one reset and nothing discarded.
SELECT policy, increase(s), num_resets(s), num_discarded(s), s::text::counter_summary::text = s::text AS round_trips,
       (SELECT counter_increase(ts, value::float8, options) FROM rebooted) AS floats,
       (SELECT increase(rollup(one))
        FROM (SELECT counter_agg(ts, value, options) AS one FROM rebooted GROUP BY ts) r) AS rolled_up,
       (SELECT sum(part)
        FROM (SELECT bucket_increase(counter_agg(ts, value, options)) OVER (ORDER BY min(ts)) AS part
              FROM rebooted GROUP BY ts > to_timestamp(0)) r) AS windows,
       (SELECT sum(increase) FROM (SELECT counter_series(ts, value) AS series FROM rebooted) r,
                                  counter_buckets(series, '10 seconds', options => options)) AS buckets
FROM unnest(ARRAY['reset=restart', 'reset=wrap32', 'reset=wrap64', 'reset=wrap, modulus=1000', 'reset=zero',
                  'reset=skip', 'reset=error', 'tolerance=200']) WITH ORDINALITY p (policy, n),
     concat(policy, ', zeros=restart') AS options,
     LATERAL (SELECT counter_agg(ts, value, options) AS s FROM rebooted) a
ORDER BY n;

-- Any other fall keeps its policy: 100 to 150 to 1 to 31.
SELECT counter_increase(ts, greatest(value + (value < 100)::int, 1), 'reset=wrap, modulus=1000, zeros=restart') FROM rebooted;
SELECT counter_increase(ts, greatest(value, 1), 'reset=error, zeros=restart') FROM rebooted;

-- Summaries that differ in it do not merge.
SELECT rollup(s) FROM (
    SELECT counter_agg(ts, value, CASE WHEN value < 100 THEN 'zeros=restart' END) AS s FROM rebooted GROUP BY ts) r;

-- The hint fits the evidence: a 32-bit counter that wraps, and two values at one time.
SELECT counter_increase(to_timestamp(t), v) FROM (VALUES (0, 4000000000), (1, 1900000000), (2, 4050000000)) s (t, v);
SELECT counter_increase(to_timestamp(0), v) FROM (VALUES (1009), (1010)) s (v);
