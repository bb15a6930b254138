-- The formats in which a message names its own metrics and labels.
SET timezone = 'UTC';
\pset format unaligned
\pset tuples_only on

-- Publish the messages, show what became of them, and clear that away.  A time
-- is shown in seconds, unless it is that of the publishing.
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
            CASE WHEN ts NOT BETWEEN since - interval '1 minute' AND clock_timestamp()
                THEN ' at ' || trim_scale(extract(epoch FROM ts)) END)
        FROM s ORDER BY value, metric
    LOOP RAISE INFO '%', line; END LOOP;
    FOR line IN
        SELECT format('REJECT %s: %s', reason,
            translate(left(convert_from(message, 'UTF8'), 70), E'\n', '~'))
        FROM counter_rate.rejects WHERE stream = 's'::regclass AND rejected_at >= since
        ORDER BY message
    LOOP RAISE INFO '%', line; END LOOP;
    DELETE FROM s;
END $$;

-- telegraf
SELECT counter_rate.create_stream('s', format => 'telegraf');
CALL feed(
    '{"fields":{"rx":1,"tx":"2","up":true,"state":"ok","no":null},"name":"net","tags":{"host":"a","if":"é"},"timestamp":1700000000}',
    E'{\r\n "timestamp": 1700000000500,\r\n "tags": {"if": "\\u00e9", "host": "a", "none": ""},\r\n "name": "net",\r\n "fields": {"rx": 3e0}\r\n}',
    '{"metrics":[{"name":"a","fields":{"n":4},"timestamp":"2023-11-14T22:13:20Z"},{"name":"a","fields":{"n":5},"tags":{"cpu":0}}]}',
    '{"metrics":[]}');
CALL feed(
    '{"metrics":[{"name":"a","fields":{"n":1,"m":-1}},{"name":"\u0000","fields":{"n":0}},7,{"name":"a","fields":{"n":2}}]}',
    '{"fields":{"n":0}}', '{"name":"a"}', '{"name":"a","fields":{"n":0},"tags":["x"]}',
    '{"name":"a","fields":{"n":0},"timestamp":"now"}');
SELECT counter_rate.drop_stream('s');

-- influx
SELECT counter_rate.create_stream('s', format => 'influx', value_type => 'numeric');
CALL feed(
    'net,if=eth0,host=a rx=1i,tx=2u,up=true,down=F,note="a, b=c \" d",x=3.0e0 1700000000000000000',
    E'\uFEFF# comment\r\n\r\n  net,host=a,if=eth0   rx=4   1700000000123456789  \r\nnet rx=5,nan=NaN\r\n',
    'my\ net\,1,a\=b=c\ d\,e,path=C:\dir,東=京 r\ x=6 -1000000000',
    E'log text="two\nlines",n=7 1000000\nnet big=18446744073709551615u 0');
CALL feed(E'a n=1\na\na,host n=0\na n=\na n=0,\n,t=1 n=0\na n=0 soon\na n=0 1 2\na n=2',
    E'a s="open 1\na n=3\na s="closed",n=4\na n=0,s="open',
    'a n=5,m=-1i,k=1.5', 'a,t=1,t=2 n=0', 'a s="x"y');
SELECT counter_rate.drop_stream('s');

-- "counters" picks and renames; "labels" gives columns, and may rename.
SELECT counter_rate.create_stream('s', format => 'influx', labels => '{host=server, dc}',
    counters => '{received=net_rx, net_tx}', settings => '{"time.unit": "s"}');
SELECT counter_rate.publish('s',
    E'net,server=a,dc=x,if=eth0,host=proxy rx=1,tx=2,drift=-5 1700000000\ncpu idle=-1 never');
SELECT counter_rate.wait_for_stream('s');
SELECT extract(epoch FROM ts)::bigint, metric, host, dc, labels, value FROM s ORDER BY value;
SELECT rejected FROM counter_rate.streams WHERE stream = 's'::regclass;
SELECT counter_rate.drop_stream('s');

-- prometheus
SELECT counter_rate.create_stream('s', format => 'prometheus');
CALL feed($$
# HELP requests_total Requests, with "quotes" and {braces}.
# TYPE requests_total counter
requests_total{method="get",code="200"} 1 1700000000000
requests_total { code = "200" , method = "get" , }	2e0	1700000001000
requests_total{path="C:\\a\n\"b\" #{},=",empty="",city="東京"} 3
requests_created 1.7e9
# TYPE temperature gauge
temperature -5
# TYPE latency histogram
latency_bucket{le="0.5"} 4
latency_bucket{le="+Inf"} 5
latency_sum 6.5
latency_count 7
# TYPE pause summary
pause{quantile="0.5"} 0.1
pause_sum 8
pause_count 9
# TYPE other untyped
other 10
other_nan NaN
temperature{late="yes"} 20
undeclared{quantile="0.9"} 0.2
threads_created 11
{"dotted.name","a.b"="c"} 12
$$, E'\uFEFFcrlf{} 13 1000\r\n\r\ntemperature 14 1700000000.5\r\n',
    E'# TYPE cr counter\rcr 15\rcr 16\r');

-- OpenMetrics counts seconds.
CALL feed($$# TYPE jobs counter
# UNIT jobs seconds
jobs_total 1 1700000000 # {trace_id="a b"} 1 1699999999.5
jobs_created 1600000000 1700000000
jobs_total{a="b"} 2 # {trace_id="c"} 1
# TYPE size histogram
size_bucket{le="1"} 3 1700000000.25
size_created 1600000000
# TYPE queue gaugehistogram
queue_bucket{le="1"} 0
queue_gcount 0
queue_gsum 0
# TYPE build info
build_info{version="1"} 1
# TYPE door stateset
door{door="open"} 1
bad -1 1700000000
# EOF
$$);
CALL feed(E'a 1\na\na{b} 0\na{b=c} 0\na{b="c" 0\na{b="c} 0\na{b="1",b="2"} 0\n{b="c"} 0\na 2',
    E'a one\na +Inf\na -1\na 0 soon\na 0 1 2\n<html>\na 3');

-- 128 labels, and 16 KiB of them, are the limits.
SELECT counter_rate.publish('s', format('a{%s} %s', string_agg(format('l%s="v"', i), ','), n))
FROM generate_series(128, 129) n, generate_series(1, n) i GROUP BY n;
SELECT counter_rate.publish('s', format('b{k="%s",l="%s"} %s', repeat('v', 8191), repeat('v', n - 8193), n))
FROM generate_series(16384, 16385) n;
SELECT counter_rate.wait_for_stream('s');
SELECT metric, value FROM s ORDER BY value;
SELECT reason FROM counter_rate.rejects
WHERE stream = 's'::regclass AND length(message) > 500 ORDER BY length(message);
SELECT counter_rate.drop_stream('s');

-- prometheus_json
SELECT counter_rate.create_stream('s', format => 'prometheus_json');
CALL feed(
    '{"timestamp":"2023-11-14T22:13:20Z","value":"1","name":"up_total","labels":{"__name__":"up_total","job":"a"}}',
    '[{"labels":{"job":"a","__name__":"up_total"},"value":2,"timestamp":1700000001000},{"name":"b","value":"3e0"}]',
    '{"name":"stale","value":"NaN"}', '{"name":"pause","value":"0.1","labels":{"quantile":"0.5"}}',
    '{"name":"a","value":"+Inf"}', '{"name":"a"}', '{"value":"1"}', '{"name":"a","value":1,"labels":"x"}');
SELECT counter_rate.drop_stream('s');

DROP PROCEDURE feed;
