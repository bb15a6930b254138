# Storage stays level and compact, and maintenance comes by itself.
use strict;
use warnings;

use CounterRate::Test;
use IPC::Run;
use Test::More;

my $node = start_node('space', 'fsync = off', 'autovacuum = off');
my $tables = 'counter_rate_storage.s1_';

sql($node, <<'SQL');
SELECT counter_rate.create_stream('s', labels => '{host}', counters => '{v}',
    settings => '{"segment.rows": 1000}');
CREATE SEQUENCE tick;

-- One segment's worth: 20 scrapes of 50 hosts.
CREATE FUNCTION send_segment() RETURNS void LANGUAGE sql AS $$
    SELECT counter_rate.publish('s', string_agg(json_build_object(
        'ts', 1704067200 + tick * 15, 'host', h, 'v', abs(hashint8extended(tick, h) >> 12))::text, ' '))
    FROM (SELECT nextval('tick') AS tick FROM generate_series(1, 20)) t, generate_series(1, 50) h $$;
SQL

sub pages
{
	my ($role) = @_;
	return sql($node, "SELECT pg_relation_size('$tables$role') / 8192");
}

# Send segments one after another, and return the most pages that staging had.
sub send_segments
{
	my ($count) = @_;
	my $one = "SELECT send_segment() \\gset\nSELECT counter_rate.wait_for_stream('s') \\gset\n"
	  . "SELECT pg_relation_size('${tables}staging') / 8192;\n";
	my @pages = sort { $b <=> $a } split /\n/, sql($node, $one x $count);
	return $pages[0];
}

# A segment takes one page.
cmp_ok(send_segments(200), '<', 40, 'staging stays level over 200 segments');
wait_for($node, "SELECT count(*) <= 21 FROM ${tables}layers");
is(sql($node, 'SELECT count(*) FROM s'), 200_000, 'merges keep every sample');

my ($in, $out) = ("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM s;\n", '');
my $reader = IPC::Run::start([ 'psql', '-XAtq', '-d', $node->connstr('postgres') ], \$in, \$out);
$reader->pump until $out =~ /\n/;

cmp_ok(send_segments(120), '>', 100, 'under a long reader, ingestion goes on and staging grows');
$in .= "SELECT count(*) FROM s; COMMIT;\n";
$reader->finish;
is($out, "200000\n200000\n", 'the reader sees its snapshot throughout');
wait_for($node, "SELECT pg_relation_size('${tables}staging') / 8192 < 40");
cmp_ok(pages('staging'), '<', 40, 'staging shrinks after it, though the stream is idle');

is(sql($node, "SELECT counter_rate.seal_stream('s')"), 't', 'sealed');
is(pages('staging'), 0, 'seal_stream gives staging back');
is(sql($node, "SELECT count(*), sum(samples) FROM ${tables}layers"),
	'2|320000', 'and leaves one run a day');

# Copies of a staged row stand for thousands of small commits.
sql($node, <<"SQL");
SELECT counter_rate.publish('s', '{"ts": "2024-01-03", "host": "1", "v": 1}');
SELECT counter_rate.wait_for_stream('s');
INSERT INTO ${tables}staging SELECT s.* FROM ${tables}staging s, generate_series(1, 3000);
SQL
wait_for($node, "SELECT count(*) FROM ${tables}staging", 0);
is(sql($node, "SELECT value FROM s WHERE ts = '2024-01-03'"),
	1, 'many small commits leave staging before their segment ends');

# Runs that are rewritten leave no holes.
my $bloat =
  "SELECT round(pg_table_size('${tables}packs') / sum(length(data))::numeric, 2) FROM ${tables}packs";

sub backfill
{
	my ($first, $last) = @_;
	return sql($node, <<"SQL");
INSERT INTO s (ts, metric, host, value)
SELECT '2024-02-05 00:00 UTC'::timestamptz + i * interval '15 s', 'v', h, hashint4(i * h) & 2147483647
FROM generate_series($first, $last) i, generate_series(1, 200) h;
SELECT counter_rate.seal_stream('s');
SQL
}
backfill(1, 4000);
backfill(4001, 4100);
cmp_ok(sql($node, $bloat), '<', 1.1, 'rewriting most of the runs leaves little bloat');

# Each INSERT makes a run, and maintenance merges them without rewriting the large one.
my $largest = "SELECT id FROM ${tables}layers ORDER BY samples DESC LIMIT 1";
my $large_run = sql($node, $largest);
sql($node, <<'SQL');
SELECT format($$INSERT INTO s (ts, metric, host, value) VALUES (%L, 'v', %s, 7)$$,
    '2024-02-05 00:00:01 UTC'::timestamptz + i * interval '1 min', i % 200 + 1)
FROM generate_series(1, 600) i \gexec
SQL
wait_for($node, "SELECT count(*) <= 21 FROM ${tables}layers");
is(sql($node, 'SELECT count(*) FROM s WHERE value = 7'), 600, 'late single rows are merged');
is(sql($node, $largest), $large_run, 'and cost the large run no rewrite');

# Maintenance may be changing the rows too.
sql($node,
	"BEGIN; LOCK ${tables}layers; UPDATE ${tables}layers SET since = since - interval '2 hours'; COMMIT"
);
wait_for($node, "SELECT count(*) FROM ${tables}chores WHERE kind = 'd'", 0);
is(sql($node, "SELECT samples FROM ${tables}layers WHERE first_time >= '2024-02-04' ORDER BY 1"),
	"600\n820000", 'once their day is quiet they are one run beside it');

sql($node, q{SELECT counter_rate.alter_stream('s', settings => '{"retention": "1 day"}')});
wait_for($node, 'SELECT count(*) FROM counter_rate.series', 0);
is(sql($node, "SELECT count(*) FROM ${tables}packs"), 0, 'retention needs no seal');
wait_for($node, "SELECT pg_relation_size('${tables}packs')", 0);
pass('and gives the space back');

done_testing;
