# Parallel workers change nothing in what rates returns, warns of or refuses.
use strict;
use warnings;

use CounterRate::Test;
use Test::More;

my $node = start_node('parallel_rates');
my $ALONE = 'SET max_parallel_workers_per_gather = 0;';
my $SHARED = 'SET parallel_setup_cost = 0; SET max_parallel_workers_per_gather = 3;';
my $WORKERS = "$SHARED SET parallel_leader_participation = off;";

# Series out of phase, of different lengths, with restarts.
sql($node, <<'SQL');
SELECT counter_rate.create_stream('s', labels => '{host, cpu}', counters => '{c, mixed}');
INSERT INTO s (ts, metric, host, cpu, value)
SELECT to_timestamp(1704067200 + i * 15 + h / 7.0), 'c', 'h' || h, cpu, (i + h) % 150 * h / 3.0
FROM generate_series(1, 100) h, generate_series(0, h % 3) cpu, generate_series(h % 20, 100 + h) i;
INSERT INTO s (ts, metric, host, value)
SELECT to_timestamp(1704067200 + t), 'mixed', host, value
FROM unnest('{a,z}'::text[]) host, (VALUES (0, 1), (60, 2), (120, 3)) v (t, value);
INSERT INTO s (ts, metric, host, value) VALUES (to_timestamp(1704067260), 'mixed', 'z', 2.5);
CREATE ROLE reader;
GRANT SELECT ON s TO reader;
SQL

for my $arguments (
	q{'1 min', group_by => '{host}'},
	q{'5 s', group_by => '{*}', method => 'carry'},
	q{'1 min', group_by => '{cpu}', lookback => '5 min', timezone => 'Asia/Kathmandu'},
	q{'1 min', group_by => '{host}', replica => 'cpu', filter => '{"cpu": [0, 1]}'},
	q{'1 min'}
  )
{
	my $query = "SELECT count(*), md5(string_agg(r::text, '' ORDER BY ordinality))
		FROM counter_rate.rates('s', 'c', $arguments) WITH ORDINALITY r";
	my $expected = sql($node, "$ALONE $query");
	cmp_ok((split /\|/, $expected)[0], '>', 40, "$arguments: there are rows");
	is(sql($node, "$SHARED $query"), $expected, 'the same beside workers');
	is(sql($node, "$WORKERS SET ROLE reader; $query"), $expected, 'by workers alone');
	is(sql($node, "$WORKERS SET work_mem = '64kB'; $query"), $expected, 'whose rows spill');
	is(sql($node, "$WORKERS SET max_parallel_workers = 0; $query"),
		$expected, 'when none is to be had');
}

my $MIXED = q{counter_rate.rates('s', 'mixed', '1 hour', group_by => '{host, hots}'};
my $messages = sql_error($node,
	"\\set SHOW_CONTEXT always\n$WORKERS SELECT * FROM $MIXED, options => 'mixed=warn')");
is(scalar(() = $messages =~ /has no label "hots"/g), 1, 'a mistyped name draws one warning');
my $REPLICAS = q{'1 min', group_by => '{host}', method => 'prometheus', replica => 'cpu'};
my $uneven = sql_error($node, "$WORKERS SELECT * FROM counter_rate.rates('s', 'c', $REPLICAS)");
is(scalar(() = $uneven =~ /not exact for several replicas/g), 1, 'and so do replicas');
like(
	$messages,
	qr/WARNING.*"host": "z".*CONTEXT: +parallel worker/s,
	'a worker warns of its series'
);
like(
	sql_error($node, "$WORKERS SELECT * FROM $MIXED, options => 'mixed=error')"),
	qr/ERROR.*"host": "z".*CONTEXT: +parallel worker/s,
	'or refuses it'
);

is(sql($node, <<"SQL"), "a|2\nnew|7", 'workers see uncommitted samples, after a caught error too');
$WORKERS
BEGIN;
INSERT INTO s (ts, metric, host, value) VALUES ('2024-01-01', 'mixed', 'new', 0), ('2024-01-01 00:01', 'mixed', 'new', 7);
DO \$\$ BEGIN PERFORM FROM $MIXED, options => 'mixed=error'); RAISE 'not refused';
EXCEPTION WHEN data_exception THEN NULL; END \$\$;
CREATE TEMP TABLE kept (host text, increase float8);
INSERT INTO kept SELECT labels ->> 'host', increase
FROM counter_rate.rates('s', 'mixed{host!="z"}', '1 hour', group_by => '{host}');
TABLE kept;
SQL

done_testing();
