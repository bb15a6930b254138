-- Listing a label's values, and names that a stream does not have
SET timezone = 'UTC';
CREATE SCHEMA names;
SET search_path = names, public, counter_rate;
SELECT count(create_stream(name, labels => '{host}', counters => '{requests}')::text) FROM unnest('{s,empty}'::text[]) name;
INSERT INTO s (ts, metric, labels, value) VALUES
    ('2024-01-01', 'requests', '{"host": "web2", "code": "200"}', 1),
    ('2024-01-02', 'requests', '{"host": "web2", "code": "500"}', 1),
    ('2024-01-01', 'requests', '{"host": "web10"}', 1),
    ('2024-01-03', 'requests', '{"host": "web10"}', 1),
    ('2024-01-01', 'requests', '{}', 1),
    ('2024-01-03', 'bytes_in', '{"host": "Web3", "device": "eth0"}', 1);

SELECT * FROM label_values('s', 'host');
SELECT label_values('s', 'code');
SELECT metric, since::date, until::date, ARRAY(SELECT label_values('s', 'host', metric, since, until))
FROM (VALUES ('requests', NULL::timestamptz, NULL::timestamptz), ('bytes_in', '-infinity', 'infinity'),
             (NULL, '2024-01-03', NULL), (NULL, NULL, '2024-01-03'), (NULL, '2024-01-02', '2024-01-03'),
             ('bytes_in', NULL, '2024-01-03'), (NULL, '2024-01-02', '2024-01-02')) v (metric, since, until);
SELECT (SELECT count(*) FROM label_values(NULL, 'host')), (SELECT count(*) FROM label_values('s', NULL));
SELECT label_values('s', 'Host', 'bytes');

-- A mistyped name draws one warning, with the nearest that the stream has.
SELECT labels, series FROM rates('s', 'requests', '1 year', group_by => '{hots, hots}');
SELECT count(*) FROM rates('s', 'requests', '1 year', filter => '{"devcie": "eth0", "cod": null}');
SELECT count(*) FROM rates('s', 'byte_in', '1 year', group_by => '{device}');
SELECT count(*) FROM rates('empty', 'request', '1 year');

-- These do not: a name of another series, a value that matches nothing, a name that awaits its samples.
SELECT count(*) FROM rates('s', 'requests', '1 year', group_by => '{device}');
SELECT count(*) FROM rates('s', 'bytes_in', '1 year', filter => '{"device": "eth9", "code": "404"}');
SELECT count(*) FROM rates('empty', 'requests', '1 year', group_by => '{host}');

SET client_min_messages = warning;
DROP SCHEMA names CASCADE;
