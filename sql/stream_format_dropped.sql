-- Input that is easy to misread, or to lose without a word.
SET timezone = 'UTC';
SET datestyle = 'ISO';
\pset format unaligned
\pset tuples_only on

-- Publish the messages, show what became of them, and clear that away.  A time
-- near the present is not shown.
CREATE PROCEDURE feed(VARIADIC messages text[]) LANGUAGE plpgsql AS $$
DECLARE
    since timestamptz := clock_timestamp();
    line text;
BEGIN
    PERFORM counter_rate.publish('s', m) FROM unnest(messages) m;
    COMMIT;
    ASSERT counter_rate.wait_for_stream('s');
    FOR line IN
        SELECT concat_ws(' ', value, metric,
            (SELECT string_agg(format('<%s> <%s>', l.key, l.value), ' ') FROM jsonb_each_text(labels) l),
            CASE WHEN ts NOT BETWEEN now() - interval '1 day' AND now() + interval '1 day' THEN ts END)
        FROM s ORDER BY value, metric
    LOOP RAISE INFO '%', line; END LOOP;
    FOR line IN
        SELECT 'REJECT ' || reason FROM counter_rate.rejects
        WHERE stream = 's'::regclass AND rejected_at >= since ORDER BY message
    LOOP RAISE INFO '%', line; END LOOP;
    DELETE FROM s;
END $$;

-- Each precision of line protocol.  All of these are 2025-05-06 10:00.
SELECT counter_rate.create_stream('s', format => 'influx');
CALL feed('a n=1 1746525600', 'a n=2 1746525600000', 'a n=3 1746525600000000',
    'a n=4 1746525600000000000');

-- Tags as Telegraf writes them.  Only a comma, a space or "=" is escaped, and
-- "=" not in a measurement.
CALL feed('a,share=\\nas\backup n=1', 'a,path=C:\\ old n=2', 'a\=b n=3', 'a=b\,c\ d\\e n=4',
    'a,k\\\=x=\\\,\t n\\m\==5', 'a,url=/?q=1 n=6', 'a,path=C:\,host=b n=0', 'a,path=C:\ n=0');

-- The fields of a point share their labels, whatever the lengths of their names.
CALL feed('a,z=1,y=,b=2 n=1,longer=2,' || repeat('x', 1023) || '=0,m=3', 'a,b=1,b=2 n=0,m=0');

-- Only a space separates the parts of a line.  A name may hold what looks like one.
CALL feed(E'a\tn=0\t1746525600', E'a,b=c\u00A0n=0 1746525600', E'a,b=c\u00A0d n=1,m',
    E'a,b=c\td n=1');

-- A unit may have a multiple.
SELECT counter_rate.alter_stream('s', settings => '{"time.unit": "10ms"}');
CALL feed('a n=1 176760720000', 'a n=2 176760720001.5', 'a n=0 18446744073709551615');
SELECT counter_rate.alter_stream('s', settings => '{"time.unit": " 250 NS"}');
CALL feed('a n=1 7070428800000004');
SELECT counter_rate.alter_stream('s', settings => '{"time.unit": "60s"}');
CALL feed('a n=1 29460120', 'a n=2 29460120.5000000000000000001');
SELECT counter_rate.alter_stream('s', settings => '{"time.unit": "0ms"}');
SELECT counter_rate.alter_stream('s', settings => '{"time.unit": "10"}');
SELECT counter_rate.alter_stream('s', settings => '{"time.unit": "99999999999999999999s"}');

-- What retention would drop at once, and what is too far ahead, can be retried.
SELECT counter_rate.alter_stream('s',
    settings => '{"time.unit": null, "retention": "1 day", "time.max.ahead": "1 hour"}');
SELECT extract(epoch FROM now())::bigint AS now \gset
CALL feed('a n=1 1000000000', 'a n=2 7258118400', 'a n=3 ' || :now - 23 * 3600,
    'a n=4 ' || :now + 3000);
SELECT counter_rate.publish('s', format(E'a n=5 %s\na n=6 %s', :now - 25 * 3600, :now + 2 * 3600));
SELECT counter_rate.wait_for_stream('s');
SELECT count(*) FROM s;

-- INSERT warns once of the first, and refuses the second.
INSERT INTO s (ts, metric, value) VALUES (now() - interval '23 hours', 'b', 0), (now() + '50 min', 'b', 0);
INSERT INTO s (ts, metric, value) VALUES ('2001-01-01', 'b', 0), ('2001-01-02', 'b', 0), (now(), 'b', 0);
INSERT INTO s (ts, metric, value) VALUES ('2200-01-01', 'b', 0);

SELECT counter_rate.alter_stream('s', settings => '{"retention": null, "time.max.ahead": "none"}');
SELECT counter_rate.retry_rejects('s') > 0;
SELECT value FROM s WHERE value > 0 AND metric = 'a_n' ORDER BY 1;
SELECT counter_rate.drop_stream('s');

-- A named counter ends as a sample or a reject, whatever its type.
SELECT counter_rate.create_stream('s', format => 'influx', counters => '{a_n}');
CALL feed('a n="1",text="x"', 'a n=true', 'a n=1,up=true');
SELECT counter_rate.drop_stream('s');
SELECT counter_rate.create_stream('s', format => 'telegraf', counters => '{a_n}');
CALL feed('{"name":"a","fields":{"n":"1 kB"}}', '{"name":"a","fields":{"n":true}}',
    '{"name":"a","fields":{"n":null}}', '{"name":"a","fields":{"n":1,"up":true}}');
SELECT counter_rate.drop_stream('s');
SELECT counter_rate.create_stream('s', format => 'prometheus', counters => '{a, b}');
CALL feed(E'# TYPE a gauge\na 1\nb{quantile="x"} 2\n# TYPE c counter\nc 0');
SELECT counter_rate.drop_stream('s');

-- A quoted name has the same escapes in its declaration.
SELECT counter_rate.create_stream('s', format => 'prometheus');
CALL feed($$# TYPE "a\"b" gauge
# TYPE "c\\d e" gauge
# TYPE "f\"g" counter
{"a\"b"} 0
{"c\\d e"} 0
{"f\"g"} 1
# TYPE "h gauge$$);

-- A declaration that cannot be read is a reject, but prose is not.
CALL feed(E'# TYPE a guage\n# TYPE b\n# TYPE\u00A0c gauge\n# TYPE d\u00A0gauge\n# TYPE e gauge too',
    E'# type "of thing\n# Types follow\n# TYPES\n#type\tf  Gauge\nf 0\n# TYPE g unknown\ng 1');

-- What cannot be seen is no part of a name, unless that is quoted.
CALL feed(E'a\u00A00 1746525600000', E'\u00A0\u00A0b 0', E'\u200Bc 0', E'\x1b[32md\x1b[0m 0',
    E'e{f="g",\u00A0h="i"} 0', E'j 0\u202F000', E'#\u00A0TYPE k gauge',
    E'#\u00A0a remark\ncafé.l-m{é="n"} 1\n{"o\u00A0p"} 2');

-- A page counts seconds or milliseconds, and nothing finer.
CALL feed(E'a 0 12345678901234567890.1\na 1 1746525600.5\na 2 1746525600000\n# EOF',
    E'a 3 1746525600\na 4 15000\na 0 1746525600000000');
SELECT counter_rate.drop_stream('s');

-- What JSON can spell but text cannot hold matters only where it is read.
SELECT counter_rate.create_stream('s', labels => '{host}', counters => '{n}');
CALL feed('{"n":1,"log":"\u0000"}', '{"n":2,"\u0000":0,"x":{"\ud83d":["\u0000"]}}',
    '{"n\u0000":0,"n":3}', '{"n":0,"host":"a\u0000"}');

-- Zone abbreviations mean the same to a worker and to whoever retries.
SELECT counter_rate.alter_stream('s', settings => '{"retention": "1 day"}');
CALL feed('{"n":1,"ts":"5 Jan 2020 10:00 EST"}');
SELECT counter_rate.alter_stream('s', settings => '{"retention": null}');
SET timezone_abbreviations = 'Australia';
SELECT counter_rate.retry_rejects('s') > 0, current_setting('timezone_abbreviations');
RESET timezone_abbreviations;
SELECT ts FROM s;

-- A message that would be read over and over is given up, and kept for a retry.
SELECT counter_rate.publish('s', repeat(E'[\n', 50000) || '{"n":2}');
SELECT counter_rate.wait_for_stream('s');
SELECT reason, convert_from(message, 'UTF8') LIKE '%{"n":2}' FROM counter_rate.rejects
WHERE stream = 's'::regclass AND length(message) > 1000;

-- Lines that are only cut short never come to that.
SELECT counter_rate.publish('s',
    repeat(E'{"n":\n{"n":3,"x":"' || repeat('x', 10000) || E'"}\n', 300) || '{"n":4}');
SELECT counter_rate.wait_for_stream('s');
SELECT DISTINCT value FROM s WHERE value > 2 ORDER BY 1;
SELECT counter_rate.drop_stream('s');

SELECT counter_rate.create_stream('s', format => 'telegraf');
CALL feed('{"name":"a","fields":{"n":1,"log":"\u0000","\u0000":true}}',
    '{"name":"a","fields":{"n":2,"\u0000":0}}', '{"name":"a","tags":{"\u0000":"b"},"fields":{"n":0}}');
SELECT counter_rate.drop_stream('s');

-- Parts of a definition that can have no effect.
SELECT counter_rate.create_stream('s', counters => '{rx=net.in}', settings =>
    '{"options": {"rx": "reset=wrap32", "net.in": "reset=wrap32", "tx": "reset=wrap32"}}');
SELECT counter_rate.alter_stream('s', add_counters => '{tx}',
    settings => '{"options": {"tx": "reset=wrap32", "Rx": "reset=wrap32"}}');
SELECT counter_rate.drop_stream('s');
SELECT counter_rate.create_stream('s', format => 'telegraf', time_field => 'time',
    settings => '{"options": {"any": "reset=wrap32"}}');
SELECT counter_rate.drop_stream('s');

DROP PROCEDURE feed;
