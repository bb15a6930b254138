-- PromQL selectors in rates and label_values.
CREATE SCHEMA selectors;
SET search_path = selectors, counter_rate, public;
SELECT create_stream('s', labels => '{host}', counters => '{reads}');

-- Each series counts a power of two, so a sum tells which were selected.
INSERT INTO s (ts, metric, labels, value)
SELECT timestamptz '2024-01-01 00:00+00' + n * interval '1 minute', metric, labels::jsonb, n * speed
FROM generate_series(0, 1) n, (VALUES
    ('reads', '{"host": "web1", "code": "200"}', 1), ('reads', '{"host": "web2", "code": "500"}', 2),
    ('reads', '{"host": "myweb1"}', 4), ('writes', '{"host": "web1", "code": "200"}', 8),
    ('disk.io', '{"host": "é\"\n", "net.peer": "a"}', 16), ('reads{host="web2"}', '{}', 32)) v (metric, labels, speed);
SELECT selector, (SELECT increase FROM rates('s', selector, '1 hour')) FROM unnest(ARRAY[
    'reads', 'reads{}', 'reads{host="web1"}', 'reads{host!="web1"}', 'reads{host=~"web.*"}', 'reads{host=~"web"}',
    'reads{host!~"web.*"}', 'reads{code=""}', 'reads{code!=""}', 'reads{code=~"500|"}', 'reads{code!~"5.."}',
    'reads{host=~"web.*", host!="web1"}', 'reads{host="web1", host="web2"}', '{host="web1"}',
    '{__name__=~"reads|writes"}', '{__name__=~".+", __name__!="reads"}', '{"disk.io", "net.peer"="a"}',
    'disk.io{net.peer=~`\w`}', $${host="\u00e9\"\n"}$$, $${host='\xc3\251"\012'}$$,
    E' reads {\thost = "web2" , } ', 'reads{code="200"} # ok', 'reads{host="web2"}']) selector;
SELECT increase FROM rates('s', '{code="200"}', '1 hour', filter => '{"host": ["web1", "web2"]}');

SELECT labels, increase FROM rates('s', '{host=~"web.*"}', '1 hour', group_by => '{__name__}');
SELECT labels, increase FROM rates('s', '{host=~"web.*"}', '1 hour', group_by => '{*}');
SELECT labels, increase FROM rates('s', 'reads', '1 hour', group_by => '{*}');
SELECT label_values('s', 'host', '{__name__=~"reads|writes", code!="500"}');
SELECT label_values('s', '__name__', '{host="web1"}');

-- Names that the stream never had draw a warning; values do not.
SELECT increase FROM rates('s', '{__name__=~"reads|wrotes", hots!="a", code!="404"}', '1 hour');
SELECT increase FROM rates('s', 'writes{net.peer="b"}', '1 hour');

-- An error points at its place.
SELECT * FROM rates('s', 'reads{host="é" code="200"}', '1 hour');
SELECT * FROM rates('s', 'reads{host=web1}', '1 hour');
SELECT * FROM rates('s', 'reads{host}', '1 hour');
SELECT * FROM rates('s', 'reads{host="web1}', '1 hour');
SELECT * FROM rates('s', 'reads{host="web1",', '1 hour');
SELECT * FROM rates('s', 'reads{host=~"web\d"}', '1 hour');
SELECT * FROM rates('s', 'reads{host="\000"}', '1 hour');
SELECT * FROM rates('s', 'reads{code="200", host=~"(web"}', '1 hour');
SELECT * FROM rates('s', 'reads{__name__="writes"}', '1 hour');
SELECT * FROM rates('s', 'rate(reads{host="web1"}[5m])', '1 hour');
SELECT * FROM rates('s', '{host=~".*"}', '1 hour');

-- A pattern means what it does in RE2, on a stream and in a table's query alike,
-- or else it is an error.
INSERT INTO s (ts, metric, host, value)
SELECT '2024-01-01', 'words', word, 0
FROM unnest(ARRAY['a', 'A', 'ab', 'a b', E'a\nb', 'a.b', 'a{,2}', 'aa', 'é', 'É', '٣', '3', 'K', U&'\212A', ']', '-', '\']) word;
CREATE TABLE t AS SELECT ts, metric, host, value FROM s;
CREATE FUNCTION matches(relation regclass, pattern text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT string_agg(to_json(v)::text, ' ')
            FROM label_values(relation, 'host', format('words{host=~`%s`}', pattern)) v);
EXCEPTION WHEN invalid_regular_expression THEN
    RETURN SQLERRM;
END
$$;
SELECT pattern, matches('s', pattern), matches('s', pattern) IS NOT DISTINCT FROM matches('t', pattern) AS same
FROM unnest(ARRAY[
    'a|ab', '^a$', '(a\.b|aa)', '(a)|(aa)', 'a.b', '(?-s)a.b', 'a\b.*', 'a\B.', '\Aa\z', 'a$.^b', '(?m)a$.^b',
    '\d', '\w', '[^\W\d]', '[[:upper:]]', '[[:^ascii:]]', 'a\sb', '(?i)a', '(?i)k', '(?i:a)b|a(?i)A', '(?i)[^\W]',
    'a{2}', 'a{,2}', 'a{1,}?', 'a+?b??', '\Qa.b\E', '\x{e9}|\x41|\063', '[]\\-]', '[é-٣]', '(?P<x>a)(?<y>b)', '[^\s\S]|a',
    '(a)\1', '(?=a)a', '(?<!b)a', '\pL', '(?i)é', 'a{256}', 'a{3,2}', 'a**', '***=a', '\y', '[b-a]', '[[:vowel:]]', 'a)', '[a', '(?x)a'
    ]) pattern;

-- One that would take very long is cancelled like any statement.
INSERT INTO s (ts, metric, host, value)
SELECT '2024-01-01', 'long', string_agg(md5(n::text), ''), 0 FROM generate_series(1, 500) n;
BEGIN;
SET LOCAL statement_timeout = '20 ms';
SELECT * FROM rates('s', 'long{host=~".*(a.{255}|b.{255}|[c-f].{255}|[0-5].{255}){40}x"}', '1 hour');
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA selectors CASCADE;
