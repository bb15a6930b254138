-- The json format: documents as producers write them, and broken ones.
SET timezone = 'UTC';
SET datestyle = 'ISO';
\pset format unaligned
\pset tuples_only on

SELECT counter_rate.create_stream('s', format => 'csv');
SELECT counter_rate.create_stream('s', format => 'json');

SELECT counter_rate.create_stream('s', time_field => 'at.time',
    labels => '{host=host.name, zone}', counters => '{rx=net.in.bytes, tx=net.out, n}');

-- Publish the messages, show what became of them, and clear that away.  A
-- reject is shown with "~" for each line feed.
CREATE PROCEDURE feed(VARIADIC messages text[]) LANGUAGE plpgsql AS $$
DECLARE
    since timestamptz := clock_timestamp();
    line text;
BEGIN
    PERFORM counter_rate.publish('s', m) FROM unnest(messages) m;
    COMMIT;
    ASSERT counter_rate.wait_for_stream('s');
    FOR line IN
        SELECT format('%s %s %s%s', metric, labels, value,
            CASE WHEN ts < '2001-01-01' THEN ' at ' || extract(epoch FROM ts)::float8 END)
        FROM s ORDER BY value, metric
    LOOP RAISE INFO '%', line; END LOOP;
    FOR line IN
        SELECT format('REJECT %s: %s', reason, translate(convert_from(message, 'UTF8'), E'\n\t', '~>'))
        FROM counter_rate.rejects WHERE stream = 's'::regclass AND rejected_at >= since
        ORDER BY message
    LOOP RAISE INFO '%', line; END LOOP;
    DELETE FROM s;
END $$;

-- Every layout of the same documents.
CALL feed('{"n":1}{"n":2} {"n":3}', '[{"n":4},{"n":5}] [] [{"n":6}]',
    E'\r\n\r\n{"n":7}\r\n\r\n{"n":8}\r\n', E'\uFEFF{"n":9}\n\uFEFF{"n":10}',
    E'[\n\t{\n\t\t"n" : 11\n\t} ,\n\t{\n\t\t"n" : 12\n\t}\n]\n', E'{"n":13},\n{"n":14},',
    '', E' \n');

-- Nested objects and dotted keys alike, in any order; the last of two wins.
CALL feed(
    '{"at":{"time":1},"host":{"name":"a"},"net":{"in":{"bytes":1},"out":2}}',
    '{"net.in.bytes":3,"net.out":4,"host.name":"a","at.time":2}',
    '{"net":{"in.bytes":5},"at":{"time":3},"host":{"id":0,"name":"a"},"net.in":{"x":0}}',
    '{"net.in":{"bytes":6},"\u006e":7,"at.time":4,"zone":"x","zone":"y"}');

-- Like names elsewhere are not the path.  These hold no counter, so their times
-- and labels do not matter.
CALL feed('{"x":{"n":1},"nn":1,"net":{"n":1,"in":5,"outer":1},"net.i":{"n.bytes":1}}',
    '{"net":[{"out":1}],"at.time":"now","zone":{}}', '{}', '{"n":null}',
    '{"n":"NaN"}', '{"n":NaN}');
SELECT messages, ignored FROM counter_rate.streams WHERE stream = 's'::regclass;

-- Labels: any script, escapes, numbers and booleans; empty and null are absent.
CALL feed('{"n":1,"zone":"東京 ü 😀"}', '{"n":2,"zone":"\u6771\u4EAC \u00fc \ud83d\ude00"}',
    '{"n":3,"zone":"a\"b\\c\/d\n\\u0000"}', '{"n":4,"zone":17,"host.name":true}',
    '{"n":5,"zone":"","host.name":null}', '{"n":6,"zone":["a"]}', '{"n":7,"zone":"\ud83d"}',
    '{"n":8,"log":"cut \ud83d"}');

-- One bad value costs only itself, and the document is rejected once.
CALL feed('{"n":1,"net.out":-1,"net.in.bytes":"many"}', '{"n":true,"net.out":2}',
    '{"n":{"a":1}}', '{"n":3,"at.time":"2026-02-30"}', '{"n":4,"at.time":[]}');

-- A bad string costs its document, even on one line with others.
CALL feed('[{"n":1},{"n":0,"zone":"\u0000"},{"n":2},{"n":0,"x":"\q"},7,{"n":3}]',
    E'{"n":0,"x":"a\tb"}{"n":4}');

-- After a broken line, reading resumes at the next.
CALL feed(E'{"n":1}\n{"n":0,"zone":"a\n{"n":2}\nnot json\n[warn] nor this\n{"n":3}',
    E'{"n":0,"zone":\n{"n":4}\n{"n":0,\n{"n":5}\n{"n":0,"x":[\n{"n":6}\n{"n":7}',
    E'{"n":0,}\n    {"n":8}\n    {''n'':0}\n    {"n":9} junk\n    {"n":01}\n"text"\n',
    E'{"n":0},"zone":"lost"}\n{"n":10}\n{"n":0');

-- No part of a broken document that spans lines passes for a document.
CALL feed(
    E'{\n  "zone": oops,\n  "parts": [\n    {"n": 0},\n    {\n      "n": 0\n    }\n    {"n": 0}\n  ]\n}\n{\n  "n": 1\n}',
    E'{\n"zone" "a",\n"parts": [\n{"n": 0},\n{"n": 0}\n],\n"last":\n{"n": 0}\n}\n{"n": 2}',
    E'{\n  "cut": [\n    {"n": 0}', E'{\n  "n": 0,\n  "zone": "cu\n{\n  "n": 3\n}');

-- Nor does a broken element take the rest of its array.
CALL feed(E'[\n  {"n": 1},\n  {"n": oops},\n  {"n": 2},\n  {\n    "n": 0\n    "in": {"n": 0}\n  },\n  {"n": 3}\n]',
    '[{"n":4},{"n":5}');

-- 64 levels of nesting are the limit.
CALL feed('{"n":1,"x":' || repeat('[', 63) || repeat(']', 63) || '}',
    '{"n":0,"x":' || repeat('[', 64) || repeat(']', 64) || E'}\n{"n":2}');

-- A reject can be fed again, here once the stream can hold it.
SELECT counter_rate.create_stream('few', labels => '{host}', counters => '{n}',
    settings => '{"series.limit": 1}');
SELECT counter_rate.publish('few',
    E'[{"ts":1,"host":"a","n":1},\n {"ts":1,\n "host":"b","n":2}]');
SELECT counter_rate.wait_for_stream('few');
SELECT host, value FROM few ORDER BY 1;
SELECT counter_rate.alter_stream('few', settings => '{"series.limit": 2}');
SELECT counter_rate.retry_rejects('few') IS NOT NULL;
SELECT counter_rate.wait_for_stream('few');
SELECT host, value FROM few ORDER BY 1;

SELECT counter_rate.drop_stream('s'), counter_rate.drop_stream('few');
DROP PROCEDURE feed;
