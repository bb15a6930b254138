-- The values that gauges take, from messages, INSERT and COPY, staged and sealed.
\pset format unaligned
\pset tuples_only on
SET search_path = public, counter_rate;

CREATE FUNCTION shown() RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE $q$SELECT metric || ': ' || string_agg(value::text, ' ' ORDER BY ts)
        FROM s GROUP BY metric ORDER BY metric COLLATE "C"$q$;
    RETURN QUERY SELECT reason FROM rejects WHERE stream::text = 's' ORDER BY reason COLLATE "C";
END $$;

-- Each value for each metric, a second apart.
CREATE FUNCTION page(metrics text[], VARIADIC texts text[]) RETURNS text LANGUAGE sql AS $$
    SELECT E'# TYPE c counter\n# TYPE g gauge\n' || string_agg(format('%s %s %s', m, v, 1700000000 + n), E'\n')
    FROM unnest(metrics) m, unnest(texts) WITH ORDINALITY t (v, n)
$$;

SELECT create_stream('s', format => 'prometheus', gauges => '{*}');
SELECT publish('s', page('{c, g, u}', '1', '-1.5', '-0', 'NaN', '+Inf', '-inf', '-1.7976931348623157e308', '-1e999'));
SELECT wait_for_stream('s');
SELECT shown();

-- A retry knows the declared type, though the reject is a line alone.
SELECT retry_rejects('s');
SELECT seal_stream('s');
SELECT shown();

DELETE FROM s;
INSERT INTO s (ts, metric, value)
SELECT to_timestamp(1700000000 + n), m, v
FROM unnest('{g, new}'::text[]) m, unnest('{-2, NaN, Infinity, -Infinity, -0}'::float8[]) WITH ORDINALITY t (v, n)
RETURNING value;
COPY s (ts, metric, value) FROM stdin;
2024-01-01	g	-5e-324
\.
INSERT INTO s (ts, metric, value) VALUES ('2024-01-01', 'c', 'NaN') RETURNING value;
\set VERBOSITY terse
INSERT INTO s (ts, metric, value) VALUES ('2024-01-01', 'c', -1);
INSERT INTO s (ts, metric, value) VALUES ('infinity', 'g', -1);
DELETE FROM s WHERE metric = 'new' AND (value < 0 OR value = 'NaN');
SELECT seal_stream('s');
SELECT * FROM shown() LIMIT 2;
SELECT drop_stream('s');

SELECT create_stream('s', format => 'prometheus', gauges => '{g}', value_type => 'bigint');
SELECT publish('s', page('{g}', '-9223372036854775808', '9223372036854775807', '-1.2e1',
    '-9223372036854775809', '9223372036854775808', '-0.5', 'Inf', 'NaN'));
INSERT INTO s (ts, metric, value) VALUES ('2024-01-01', 'g', -7) RETURNING value;
SELECT wait_for_stream('s');
SELECT seal_stream('s');
SELECT shown();
SELECT drop_stream('s');

SELECT create_stream('s', format => 'prometheus', gauges => '{g}', value_type => 'numeric');
SELECT publish('s', page('{g}', '18446744073709551615', '-1'));
INSERT INTO s (ts, metric, value) VALUES ('2024-01-01', 'g', -7);
SELECT wait_for_stream('s');
SELECT shown();
SELECT drop_stream('s');

-- Without gauges, a metric of unknown type takes what a counter does.
SELECT create_stream('s', format => 'prometheus');
SELECT publish('s', page('{g, u}', '1', '-1', 'NaN', 'Inf'));
SELECT wait_for_stream('s');
INSERT INTO s (ts, metric, value) VALUES ('2024-01-01', 'g', -7);
SELECT shown();

-- With them, its rejects can be retried.
SELECT alter_stream('s', add_gauges => '{u}');
SELECT retry_rejects('s');
SELECT shown();
SELECT drop_stream('s');

-- The other formats.
SELECT create_stream('s', format => 'influx', counters => '{m_c}', gauges => '{*}');
SELECT publish('s', 'm c=-1i,i=-2i,f=-2.5e-3');
SELECT wait_for_stream('s');
SELECT shown();
SELECT drop_stream('s');
SELECT create_stream('s', format => 'telegraf', counters => '{m_c}', gauges => '{*}');
SELECT publish('s', '{"name": "m", "fields": {"c": -1, "n": -2, "q": " -Inf"}}');
SELECT wait_for_stream('s');
SELECT shown();
SELECT drop_stream('s');
SELECT create_stream('s', format => 'prometheus_json', counters => '{c}', gauges => '{*}');
SELECT publish('s', '{"name": "c", "value": "-1"} {"name": "g", "value": "NaN"}');
SELECT wait_for_stream('s');
SELECT shown();
SELECT drop_stream('s');
SELECT create_stream('s', counters => '{c}', gauges => '{g, in.*}');
SELECT publish('s', '{"c": -1, "g": -2, "in": {"x": -Infinity}}');
SELECT wait_for_stream('s');
SELECT shown();
SELECT drop_stream('s');

DROP FUNCTION shown, page;
