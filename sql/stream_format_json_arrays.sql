-- JSON paths that enter arrays, and patterns for paths.
\pset format unaligned
\pset tuples_only on
SET search_path = public, counter_rate;

-- Show what a stream makes of a message.  A time near the present is not shown.
CREATE PROCEDURE reads(message text, labels text[], counters text[], gauges text[] DEFAULT NULL,
    time_field text DEFAULT 'ts') LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    PERFORM create_stream('s', 'inbox', 'json', time_field, labels, counters, gauges => gauges);
    PERFORM publish('s', message);
    COMMIT;
    ASSERT wait_for_stream('s');
    PERFORM retry_rejects('s');
    FOR line IN
        SELECT concat_ws(' ', value, metric, nullif(s.labels, '{}'),
            CASE WHEN ts < '2024-01-01' THEN '@' || extract(epoch FROM ts)::bigint END)
        FROM s ORDER BY value, metric COLLATE "C"
    LOOP RAISE INFO '%', line; END LOOP;
    FOR line IN SELECT 'REJECT ' || reason FROM rejects WHERE stream = 's'::regclass ORDER BY 1
    LOOP RAISE INFO '%', line; END LOOP;
    PERFORM drop_stream('s');
END $$;
SET client_min_messages = error;

-- An element sees the fields outside it, before or after, and none of another
-- element or array.  A metric outside is read once.
CALL reads('{"ts": 1700000000, "ports": [{"name": "a", "rx": 1}, {"rx": 2}, {"name": "c"}, 7, null, []],
    "disks": [{"id": "d", "io": {"reads": 3}}], "uptime": 4, "host": "h"} {"ports": []} {"ports": null}',
    '{host, "port=ports[].name", "disk=disks[].id"}', '{"rx=ports[].rx", "reads=disks[].io.reads", uptime}');

-- Arrays within arrays, and an array of one without its brackets.
CALL reads('{"a": {"cards": [{"slot": 1, "ports": [{"n": "x", "rx": 1}, {"n": "y", "rx": 2}]},
    {"ports": {"n": "z", "rx": 3}}]}}',
    '{"slot=a.cards[].slot", "port=a.cards[].ports[].n"}', '{"rx=a.cards[].ports[].rx"}');
CALL reads('{"n": [1], "m": [[2]]}', NULL, '{"n=n[]", "m=m[][]"}');

-- A time for each element.
CALL reads('{"points": [{"t": 1700000001, "v": 1}, {"t": 1700000002, "v": 2}, {"v": 3}]}',
    NULL, '{"v=points[].v"}', time_field => 'points[].t');

-- A fault costs its element alone, but one in what they share costs all.
CALL reads('{"p": [{"n": "a", "v": -1}, {"n": {}, "v": 9}, {"n": "\u0000", "v": 9}, {"n": "\u00e9", "v": 1}]}
    {"host": [], "p": [{"v": 9}, {"v": 9}]} {"ts": "never", "p": [{"v": 9}, {"v": 9}]} {"p": [{"v": 2}]}',
    '{host, "n=p[].n"}', '{"v=p[].v"}');

-- Keys may hold brackets, as ever.
CALL reads('{"p[]": {"v": 1}} {"p[].v": 2, "q[]x": 3}', NULL, '{"v=p[].v", "q=q[]x"}');

-- A pattern takes the numbers that no path names, under their paths.
CALL reads('{"ts": 1700000000, "id": 77, "net": {"rx": 1, "tx": "2", "up": true, "name": "eth0", "list": [9]},
    "cpu.load": 3, "mem": {"free": 4, "none": null}, "p": [{"n": 5, "speed": 5}]}',
    '{id, "port=p[].n"}', '{net.*, free=mem.free}', '{*}');
CALL reads('{"x": 9, "p": [{"n": "a", "in": {"bytes": 1, "rate": 9}}]}', '{"n=p[].n"}', '{"p[].*.bytes"}');
CALL reads('{"\u0000": 9, "\u0061": 1, "' || repeat('k', 1025) || '": 9} {"' || repeat('k', 5000) || '": {"n": 9}, "b": 2}',
    NULL, NULL, '{*}');
CALL reads('{"p": {"n": "a", "v": 1}}', '{"n=p[].n"}', NULL, '{*}');

-- What the elements share is read once, however long it is.
CALL reads(format('{"ts": "%s\t1700000000", "p": [%s1]} {"host": "%1$s\t", "p": [%2$s9]}',
    repeat(' ', 2000000), repeat('1,', 200000)), '{host}', '{"v=p[]"}');
\set VERBOSITY terse
CALL reads('', NULL, '{"*[].rx"}');

DROP PROCEDURE reads;
