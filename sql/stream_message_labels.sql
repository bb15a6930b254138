-- Labels that are given beside a message.
\pset format unaligned
\pset tuples_only on
SET search_path = counter_rate, public;

-- The same page from two hosts and from none, with the same label sets.
SELECT create_stream('public.pages', format => 'prometheus', labels => '{host}', value_type => 'bigint');
SELECT publish('pages', format(E'a{dev="x"} %1$s\nb{dev="x"} %1$s\nc %1$s', n), labels::jsonb)
FROM (VALUES (1, '{"host": "web1"}'), (2, '{"host": "wéb2", "rack": 7, "spare": true, "no": null, "none": ""}'),
    (3, NULL), (4, '{}')) v (n, labels);

-- The page's own label makes way, unless it says the same.
SELECT publish('pages', E'a{host="inner"} 5\nb{host="web1"} 5', '{"host": "web1"}');

-- As bytes; and a reject, which keeps its labels through any number of retries.
SELECT publish('pages', 'd 6'::bytea || '\x0aff0a' || 'e 7 1e15', '{"host": "web3"}');
SELECT wait_for_stream('pages');
SELECT value, metric, host, labels FROM pages ORDER BY 1, 2;
SELECT retry_rejects('pages');
SELECT encode(message, 'escape'), labels FROM rejects WHERE stream = 'pages'::regclass ORDER BY 1;
SELECT alter_stream('pages', settings => '{"time.unit": "us"}');
SELECT retry_rejects('pages');
SELECT value, metric, labels FROM pages WHERE metric = 'e';

-- The limits count both kinds of label.
SELECT publish('pages', format('wide{own="x"%s} 8', more), jsonb_object_agg('l' || i, 'v'))
FROM generate_series(1, 127) i, unnest('{"", ",more=\"x\""}'::text[]) more GROUP BY more;
SELECT wait_for_stream('pages');
SELECT count(*) FROM pages, jsonb_object_keys(labels) WHERE metric = 'wide';
SELECT reason FROM rejects WHERE stream = 'pages'::regclass AND message LIKE 'wide%';
SELECT publish('pages', 'a 1', jsonb_object_agg('l' || i, 'v')) FROM generate_series(1, 129) i;
SELECT publish('pages', 'a 1', jsonb_build_object('l', repeat('v', 16384)));
SELECT publish('pages', 'a 1', '["host"]');
SELECT publish('pages', 'a 1', '{"host": {"name": "a"}}');
SELECT publish('pages', 'a 1', '{"": "a"}');
SELECT publish('pages', 'a 1', '{"__name__": "a"}');

-- A renamed label may be given under either name.
SELECT create_stream('public.points', format => 'influx', labels => '{host=instance}');
SELECT publish('points', 'm a=1,b=1', '{"host": "x"}'), publish('points', 'm a=2', '{"instance": "y"}'),
    publish('points', 'm,instance=inner a=3', '{"host": "z"}');
SELECT wait_for_stream('points');
SELECT value, metric, labels FROM points ORDER BY 1, 2;

-- A message of jsonb, of no type, and none.
SELECT create_stream('public.documents', labels => '{host}', counters => '{n}');
SELECT publish('documents', jsonb_build_object('n', 1), labels => '{"host": "x"}'),
    publish('documents', '{"n": 2} {"n": 3, "host": "y"}'), publish('documents', NULL),
    publish('documents', NULL::jsonb), publish('documents', NULL::bytea);
PREPARE untyped AS SELECT publish('documents', $1);
EXECUTE untyped('{"n": 4, "host": "z"} not JSON');
SELECT wait_for_stream('documents');
SELECT value, host FROM documents ORDER BY 1;
SELECT messages, ignored, rejected FROM streams WHERE stream = 'documents'::regclass;

SELECT alter_stream('documents', settings => '{"redis.labels": ["host"]}');
SELECT alter_stream('documents', settings => '{"redis.labels": ["host", 1]}');
SELECT alter_stream('documents', settings => '{"redis.labels": "host, message"}');
DROP FOREIGN TABLE pages, points, documents;
