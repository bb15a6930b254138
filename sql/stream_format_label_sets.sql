-- A label set means the same each time that a page repeats it.
\pset format unaligned
\pset tuples_only on
SELECT counter_rate.create_stream('s', format => 'prometheus', labels => '{host=instance}');

-- More sets than the parser remembers, some too long for it, and many that
-- differ in one byte.  Each line has its own value.
CREATE TEMP TABLE line AS
SELECT row_number() OVER (ORDER BY page, id / 20, m, id) AS value, page, 'm' || repeat('x', m * 7) AS metric,
    'h' || id % 3 AS host, id::text,
    (ARRAY['', 'a', '/{id}/', 'q"\', 'é', repeat('v', 1000 + id % 50)])[1 + id % 6] AS path,
    CASE WHEN (id + m) % 7 = 0 THEN ' # {trace="}"} 1' ELSE '' END AS exemplar
FROM generate_series(1, 2) page, generate_series(0, 2) m, generate_series(1, 600) id;
SELECT count(counter_rate.publish('s', text)) FROM (
    SELECT string_agg(format('%s{path="%s",instance="%s", id="%s"} %s %s%s', metric,
        replace(replace(path, '\', '\\'), '"', '\"'), host, id, value, page, exemplar), E'\n' ORDER BY value) AS text
    FROM line GROUP BY page) pages;
SELECT counter_rate.wait_for_stream('s');
SELECT count(*), count(*) FILTER (WHERE s.metric = line.metric AND s.labels =
    jsonb_strip_nulls(jsonb_build_object('host', line.host, 'id', id, 'path', nullif(path, ''))))
FROM line FULL JOIN s USING (value);
DELETE FROM s;

-- The same text, where the rest of the line changes what it means.
SELECT counter_rate.publish('s', $$
# TYPE declared counter
declared{quantile="1"} 1
undeclared{quantile="1"} 0
a{__name__="b"} 2
{__name__="b"} 3
c{__name__="b"} 4
d{} 5
e{} 6
f{x="1"} NaN
g{x="1"} 7
h{x="1"}
i{x="1"} -1
j{x="1",x="2"} 0
k{x="1",x="2"} 0
l{x="1"} 8 # {y="2"} 0
m{x="1"} 8 # {y="2"} 0
$$);
SELECT counter_rate.wait_for_stream('s');
SELECT metric, labels, value FROM s ORDER BY value, metric;
SELECT convert_from(message, 'UTF8'), reason FROM counter_rate.rejects
WHERE stream = 's'::regclass ORDER BY message;
SELECT counter_rate.drop_stream('s');
