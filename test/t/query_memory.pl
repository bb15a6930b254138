# A query's memory goes by the series that it selects, and not by its groups.
use strict;
use warnings;

use CounterRate::Test;
use Test::More;

plan skip_all => 'it reads the memory of a process from /proc' unless -r '/proc/self/status';

my $SERIES = 200_000;
my $WORK_MEM = 4 << 20;

# Shared buffers count in a process' memory once it has touched them.
my $node = start_node(
	'query_memory', 'shared_buffers = 1MB',
	'jit = off',
	'work_mem = 4MB',
	'max_parallel_workers_per_gather = 0'
);
sql($node, <<"SQL");
SELECT counter_rate.create_stream('s', labels => '{pod, zone}', counters => '{c, few}');
INSERT INTO s (ts, metric, pod, zone, value)
SELECT to_timestamp(1704067200 + i * 15), CASE WHEN p = 0 THEN 'few' ELSE 'c' END, 'pod-' || p, p % 3, i * p
FROM generate_series(0, $SERIES) p, generate_series(0, 1) i;
CREATE FUNCTION peak() RETURNS bigint
RETURN substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\\s*(\\d+)')::bigint * 1024;
SQL

# Return a query's result, and by how much it raised its backend's peak memory.
# The same query on a single series first loads the code and the catalogs.
sub measure
{
	my ($query) = @_;
	my (undef, $before, $result, $after) = split /\n/,
	  sql($node,
			($query =~ s/METRIC/few/r)
		  . '; SELECT peak(); '
		  . ($query =~ s/METRIC/c/r)
		  . '; SELECT peak()');
	return ($result, $after - $before);
}

my $RANGE = q{'1 min', '2024-01-01', '2024-01-01 00:01'};
my $TOTAL = $SERIES * ($SERIES + 1) / 2;

for my $query (
	"SELECT count(*), sum(increase)::bigint FROM counter_rate.rates('s', 'METRIC', $RANGE, '{pod}')",
	"SELECT count(*), sum(last)::bigint FROM counter_rate.levels('s', 'METRIC', $RANGE, '{*}')"
  )
{
	my ($result, $bytes) = measure($query);
	is($result, "$SERIES|$TOTAL", 'a group for each series');
	cmp_ok($bytes, '<=', $WORK_MEM + 100 * $SERIES, 'takes work_mem and 100 bytes a series');
	note("$bytes bytes");
}

for my $query (
	qq{SELECT sum(increase) FROM counter_rate.rates('s', 'METRIC{pod=~"p.d-(0|12345)"}', $RANGE)},
	q{SELECT max(value) FROM s WHERE metric = 'METRIC' AND pod ~ '^p.d-(0|12345)$'},
	q{SELECT max(value) FROM s WHERE metric = 'METRIC' AND (labels ->> 'pod' LIKE '%-12345' OR pod = 'pod-0')}
  )
{
	my ($result, $bytes) = measure($query);
	is($result, 12345, 'a pattern finds its one series');
	cmp_ok($bytes, '<=', $WORK_MEM + 10 * $SERIES, 'and holds no other');
	note("$bytes bytes");
}

done_testing();
