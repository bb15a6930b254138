-- OTLP.  JSON is turned into protobuf before it is read, so it tests both.
\pset format unaligned
\pset tuples_only on
SET timezone = 'UTC';
SET datestyle = 'ISO';
CREATE SCHEMA wire;
SET search_path = public, wire;
-- In these, NOW stands for a time, and 'key': for the start of an attribute.
CREATE FUNCTION wire.request(metrics text, resource text DEFAULT '') RETURNS text
    RETURN regexp_replace(replace(format(
        '{"resourceMetrics": [{"resource": {"attributes": [%s]}, "scopeMetrics": [{"metrics": [%s]}]}]}',
        resource, metrics), 'NOW', '"timeUnixNano": "1767607200000001999"'),
        '''([^'']*)'':', '"key": "\1", "value":', 'g');
CREATE FUNCTION wire.gauge(name text, attributes text DEFAULT '') RETURNS text
    RETURN format('{"name": "%s", "gauge": {"dataPoints": [{NOW, "asInt": 1, "attributes": [%s]}]}}',
        name, attributes);
CREATE PROCEDURE wire.send(VARIADIC messages text[]) LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM s;
    PERFORM counter_rate.publish('s', m) FROM unnest(messages) m;
    COMMIT;
    PERFORM counter_rate.wait_for_stream('s');
END $$;
CREATE VIEW wire.reasons AS SELECT reason FROM counter_rate.rejects WHERE stream = 's'::text::regclass
    ORDER BY reason COLLATE "C";
SELECT counter_rate.create_stream('s', format => 'otlp');

-- Each kind of metric.
CALL send(request($$
    {"name": "jobs", "description": "Done.", "unit": "{job}", "sum": {"aggregationTemporality": 2,
        "isMonotonic": true, "dataPoints": [{NOW, "asInt": "12", "exemplars": [{"asInt": 1}]}]}},
    {"name": "queue.size", "unit": "By", "sum": {"data_points": [{NOW, "as_double": 2.5}],
        "aggregation_temporality": "AGGREGATION_TEMPORALITY_CUMULATIVE"}},
    {"name": "cpu.use", "unit": "1", "gauge": {"dataPoints": [{NOW, "asDouble": "0.25"}]}},
    {"name": "wait", "unit": "ms", "histogram": {"aggregationTemporality": 2, "dataPoints": [
        {NOW, "count": "10", "sum": 7.5, "explicitBounds": [-1, 0.00001, 2.5, 1e21],
            "bucketCounts": [0, "1", 2, 3, 4], "attributes": [{'le': {"stringValue": "mine"}}]}]}},
    {"name": "bare", "histogram": {"aggregationTemporality": 2, "dataPoints": [{NOW, "count": 3}]}},
    {"name": "pause", "unit": "s", "summary": {"dataPoints": [{NOW, "count": 4, "sum": 9,
        "quantileValues": [{"value": 1}, {"quantile": 0.99, "value": 5}]}]}},
    {"name": "nothing", "gauge": null}$$));
SELECT metric, labels, value FROM s ORDER BY metric COLLATE "C", value;
SELECT DISTINCT ts FROM s;
SELECT metric, type, unit, help FROM counter_rate.metrics WHERE stream = 's'::regclass ORDER BY metric COLLATE "C";

-- Names.
CREATE TABLE wire.name (id serial, name text, unit text, counter boolean, expected text);
INSERT INTO name (name, unit, counter, expected) VALUES
    ('http.server.duration', 's', false, 'http_server_duration_seconds'),
    ('system.io', 'By', true, 'system_io_bytes_total'),
    ('sent_bytes_total', 'By', true, 'sent_bytes_total'),
    ('total.calls', '1', true, 'calls_total'),
    ('ratio.free', '1', false, 'free_ratio'),
    ('link', 'KiBy / s', false, 'link_kibibytes_per_second'),
    ('flow', '{packet}/m', false, 'flow_per_minute'),
    ('pace', 'm/{step}', false, 'pace_meters'),
    ('beat', '1/s', false, 'beat_per_second'),
    ('cost', 'k€.h', false, 'cost_k_h'),
    ('2xx__rate:é-', '%', false, '_2xx_rate:_percent');
DO $$BEGIN PERFORM counter_rate.publish('s', request(format('{"name": "%s", "unit": "%s", "%s": {"isMonotonic": true,
    "aggregationTemporality": 2, "dataPoints": [{NOW, "asInt": %s}]}}', name, unit,
    CASE WHEN counter THEN 'sum' ELSE 'gauge' END, 100 + id))) FROM name; END $$;
SELECT counter_rate.wait_for_stream('s');
SELECT count(*), array_agg(metric) FILTER (WHERE metric <> expected) FROM name JOIN s ON value = 100 + id;

-- Attributes of each type, and names that are changed or meet.
CALL send(request(gauge('a', $$
    {'a_b': {"stringValue": "second"}}, {'a.b': {"stringValue": "first"}}, {'1st': {"boolValue": false}},
    {'_x': {"intValue": "-9223372036854775808"}}, {'__y': {"doubleValue": 1e-7}}, {'né..': {"doubleValue": 1e15}},
    {'bytes': {"bytesValue": "AP8="}}, {'none': {}}, {'__name__': {"stringValue": "b"}},
    {'list': {"arrayValue": {"values": [{"stringValue": "q\"\u00e9"}, {"doubleValue": -0.000025}, {},
        {"kvlistValue": {"values": [{'z': {"boolValue": true}}, {'k': {"bytesValue": "AP8="}}]}}]}}}$$)));
SELECT metric, key, l.value FROM s, jsonb_each_text(labels) l ORDER BY key COLLATE "C";

-- Bytes in either alphabet, with or without padding: each is FB FF.
CALL send(request(gauge('a', $${'a': {"bytesValue": "+/8="}}, {'b': {"bytesValue": "-_8="}},
    {'c': {"bytesValue": "+/8"}}, {'d': {"bytesValue": "-_8"}}$$)));
SELECT labels FROM s;

-- The resource.  Requests may follow each other, as in the Collector's files.
CALL send(E'\n' || request(gauge('a', $${'job': {"stringValue": "mine"}}$$) || ',' || gauge('b'), $$
        {'host.name': {"stringValue": "h"}}, {'service.name': {"stringValue": "cart"}},
        {'service.namespace': {"stringValue": "shop"}}, {'service.instance.id': {"intValue": 7}}$$)
    || E'\r\n' || request(gauge('c'), $${'service.name': {"stringValue": "alone"}}$$)
    || E'\r\n' || request(gauge('d', $${'job': {"stringValue": "mine"}}$$),
        $${'service.namespace': {"stringValue": "shop"}}, {'host.name': {"stringValue": "h"}}$$), '{}');
SELECT metric, labels, value FROM s ORDER BY metric;

-- target_info keeps up with points that are minutes apart.
SELECT string_agg(format('{"timeUnixNano": %se9, "asInt": 1}', 1767607200 + 60 * i), ',') AS points
FROM generate_series(0, 7) i \gset
CALL send(request('{"name": "a", "gauge": {"dataPoints": [' || :'points' || ']}}',
    $${'service.name': {"stringValue": "a"}}, {'os': {"stringValue": "b"}}$$));
SELECT ts FROM s WHERE metric = 'target_info' ORDER BY ts;
SELECT count(*) FROM reasons;

-- A bad point costs itself alone, and a bad resource attribute target_info.
CALL send(request(gauge('first') || $$,
    {"name": "delta", "sum": {"aggregationTemporality": 1, "dataPoints": [{NOW, "asInt": 1}, {NOW, "asInt": 2}]}},
    {"name": "unsaid", "histogram": {"dataPoints": [{NOW, "count": 1}]}},
    {"name": "unset", "sum": {"aggregationTemporality": "AGGREGATION_TEMPORALITY_UNSPECIFIED",
        "dataPoints": [{NOW, "asInt": 1}]}},
    {"name": "wide", "exponentialHistogram": {"aggregationTemporality": 2,
        "dataPoints": [{NOW, "count": 1, "scale": -2, "positive": {"offset": -1, "bucketCounts": [1]}}]}},
    {"name": "odd", "gauge": {"dataPoints": [{"asInt": 1}, {NOW}]}},
    {"name": "falls", "sum": {"aggregationTemporality": 2, "isMonotonic": true, "dataPoints": [{NOW, "asInt": -1}]}},
    {"name": "h", "histogram": {"aggregationTemporality": 2, "dataPoints": [
        {NOW, "explicitBounds": [1], "bucketCounts": [1]}, {NOW, "explicitBounds": [1, 1], "bucketCounts": [1, 1, 1]}]}},
    $$ || gauge('...') || ',' || gauge('bad', $${'..': {"intValue": 1}}$$)
    || ',' || gauge('bad', $${'nul': {"stringValue": "\u0000"}}$$)
    || ',' || gauge('bad', repeat($${'a': {}},$$, 128) || '{}')
    || ',' || gauge('bad', $${'a': {"arrayValue": {"values": [$$ || repeat('{},', 5000) || '{}]}}}')
    || ',' || gauge('last'),
    $${'\ud800': {"intValue": 1}}, {'service.name': {"stringValue": "a"}}$$));
SELECT metric, labels FROM s ORDER BY metric;
SELECT * FROM reasons;

-- Each reject is rejected again for the same reason, and alone.
CREATE TABLE wire.before AS SELECT * FROM reasons;
SELECT FROM counter_rate.retry_rejects('s');
SELECT counter_rate.wait_for_stream('s');
(TABLE before EXCEPT ALL TABLE reasons) UNION ALL (TABLE reasons EXCEPT ALL TABLE before);
DROP FOREIGN TABLE s;

-- What is no request.
SELECT counter_rate.create_stream('s', format => 'otlp');
CALL send('up 1', '{"resourceSpans": []}', '{"resourceMetrics": {}}', '{"resourceMetrics": [',
    request('{"name": "a", "gauge": {"dataPoints": [{NOW, "asInt": 9223372036854775808}]}}'),
    request('{"name": "a", "gauge": {"dataPoints": [{NOW, "asDouble": "much"}]}}'),
    request(gauge('a', $${'a': $$ || repeat('{"arrayValue": {"values": [', 30) || repeat(']}}', 30) || '}')));
SELECT count(*) FROM s;
SELECT * FROM reasons;
DROP FOREIGN TABLE s;

-- Protobuf that begins like JSON, with a line feed and a length that spells "{".
SELECT counter_rate.create_stream('s', format => 'otlp', value_type => 'bigint');
SELECT counter_rate.publish('s', '\x0a7b127912770a5f'::bytea || repeat('m', 95)::bytea
    || '\x2a140a1219'::bytea || '\x00406c1a62cd8718'::bytea || '\x31ffffffffffffff7f'::bytea);
SELECT counter_rate.wait_for_stream('s');
SELECT ts, length(metric), value FROM s;
DROP FOREIGN TABLE s;

-- A reject has its resource, and its metric's unit and type.
SELECT counter_rate.create_stream('s', format => 'otlp', settings => '{"retention": "1 hour"}');
CALL send(request($${"name": "io", "unit": "By", "sum": {"aggregationTemporality": 2, "isMonotonic": true,
        "dataPoints": [{NOW, "asInt": 3, "attributes": [{'way': {"stringValue": "in"}}]}]}}$$,
    $${'service.name': {"stringValue": "a"}}, {'os': {"stringValue": "b"}}$$));
SELECT (SELECT count(*) FROM s), count(*) FROM reasons;
SELECT counter_rate.alter_stream('s', settings => '{"retention": null}');
SELECT FROM counter_rate.retry_rejects('s');
SELECT counter_rate.wait_for_stream('s');
SELECT metric, labels, value FROM s ORDER BY metric;
DROP FOREIGN TABLE s;

SET client_min_messages = warning;
DROP SCHEMA wire CASCADE;
