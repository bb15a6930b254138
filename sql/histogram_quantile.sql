-- Each case has its buckets as "bound:count", and a result worked out by hand.
CREATE TEMPORARY TABLE cases (name text, q float8, buckets text, wanted float8);
INSERT INTO cases VALUES
    ('within a bucket', 0.75, '1:50 2:100 +Inf:100', 1.5),
    ('in any order', 0.75, '+Inf:100 2:100 1:50', 1.5),
    ('equal bounds add up', 0.75, '1:20 1.0:30 2:60 2e0:40 inf:1 Infinity:99', 1.5),
    ('on a bound', 0.5, '1:50 2:50 4:100 +Inf:100', 1),
    ('the first bucket begins at 0', 0.25, '4:50 +Inf:100', 2),
    ('unless it ends below 0', 0.25, '-4:50 0:100 +Inf:100', -4),
    ('between negative bounds', 0.75, '-4:50 -2:100 +Inf:100', -3),
    ('past the last bound', 0.99, '1:50 2:90 +Inf:100', 2),
    ('the least', 0, '1:50 +Inf:100', 0),
    ('the least, in an empty bucket', 0, '1:0 2:5 +Inf:5', 'NaN'),
    ('the greatest', 1, '1:50 2:100 4:100 +Inf:100', 2),
    ('a count that falls', 0.75, '1:50 2:40 4:100 +Inf:90', 3),
    ('a rise by rounding', 1, '1:0.3 2:0.30000000000000004 +Inf:0.30000000000000004', 1),
    ('no observation', 0.5, '1:0 +Inf:0', 'NaN'),
    ('no infinite bound', 0.5, '1:50 2:100', 'NaN'),
    ('only that', 0.5, '+Inf:5 inf:5', 'NaN'),
    ('below 0', -0.1, '1:50', '-Infinity'),
    ('above 1', 1.1, '1:50 +Inf:100', 'Infinity'),
    ('not a number', 'NaN', '1:50 +Inf:100', 'NaN');
CREATE TEMPORARY VIEW results AS
SELECT name, wanted, histogram_quantile(q, le, count) AS by_text,
       histogram_quantile(q, le::float8, count) AS by_number
FROM cases, string_to_table(buckets, ' ') b, split_part(b, ':', 1) le,
     CAST(split_part(b, ':', 2) AS float8) count
GROUP BY name, wanted;
SELECT count(*) FROM results;
SELECT * FROM results WHERE (by_text, by_number) IS DISTINCT FROM (wanted, wanted);

-- Other numeric types, spaces, NULL counts, and no rows.
SELECT histogram_quantile(0.5, le, n) FROM (VALUES (2.0, 10), (3, NULL), ('Infinity', 10)) v (le, n);
SELECT histogram_quantile(0.5, le, n) FROM (VALUES (' 2 ', 10), (E'+INF\r', 10)) v (le, n);
SELECT histogram_quantile(0.5, 1, 1) IS NULL AS no_rows WHERE false;
SELECT histogram_quantile(NULL, 1, 1) IS NULL AS no_quantile;

-- Rows without a bound are passed over, with one warning.
SELECT histogram_quantile(0.5, le, n)
FROM (VALUES (NULL, 7), ('2', 10), ('1s', 7), ('', 7), ('NaN', 7), ('+Inf', 10)) v (le, n);

-- As a window function, it sees the rows so far.
SELECT le, histogram_quantile(0.5, le, n) OVER (ORDER BY le DESC)
FROM (VALUES ('Infinity'::float8, 10), (4, 10), (1, 5)) v (le, n);

SELECT histogram_quantile(q, 1, 1) FROM (VALUES (0.5), (0.9)) v (q);

-- The limit on bounds.
SELECT histogram_quantile(0.5, CASE n WHEN 10000 THEN 'Infinity'::float8 ELSE n END, n)
FROM generate_series(10000, 1, -1) n;
SELECT histogram_quantile(0.5, n, n) FROM generate_series(1, 10001) n;
