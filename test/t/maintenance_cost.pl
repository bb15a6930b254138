# What maintenance reads as the history grows, and the space that it gives back.
use strict;
use warnings;

use CounterRate::Test;
use CounterRate::Workers;
use Test::More;

my $node = start_node('cost', 'fsync = off', 'autovacuum = off', 'client_min_messages = warning');

# Each day has 960 samples.  All days but the last, 2020-01-01, are downsampled.
my %shapes = (base => [ 30, 10 ], longer => [ 300, 10 ], wider => [ 30, 100 ]);
my @streams = sort keys %shapes;

sub age_of
{
	my ($day) = @_;
	return sql($node, "SELECT current_date - date '$day'") . ' days';
}

my $age = age_of('2020-01-01');
for my $name (@streams)
{
	my ($days, $hosts) = @{ $shapes{$name} };
	sql(
		$node, qq{
		SELECT counter_rate.create_stream('$name', labels => '{host}', counters => '{c}',
		    settings => '{"downsample": {"$age": "1 day"}}');
		SELECT counter_rate.pause_stream('$name')}
	);

	# The history grows by 30 days at a time.  The queue of maintenance keeps the
	# size of the largest backfill, which is a page for each hundred days or so.
	my $batch = 30 * 960 / $hosts;
	sql(
		$node, qq{
		INSERT INTO $name (ts, metric, host, value)
		SELECT timestamptz '2020-01-02' - i * interval '90 s' * $hosts, 'c', host, 100000 - i
		FROM generate_series(1, $hosts) host, generate_series(($_ - 1) * $batch + 1, $_ * $batch) i;
		SELECT counter_rate.seal_stream('$name')}
	) for reverse 1 .. $days / 30;
	my $runs = storage_table($node, $name, 'layers');
	sql($node, "UPDATE $runs SET since = since - interval '2 hours'");
}

# A process has reported what it read by the time that it is gone.
sub await_rest
{
	return wait_for(
		$node,
		q{SELECT count(*) = 1 FROM pg_stat_activity
		  WHERE backend_type IN ('client backend', 'counter_rate builder', 'counter_rate consumer')}
	);
}

# The buffers and the rows that the workers read to act on a new setting.
sub cost
{
	my ($name, $settings) = @_;
	my $tables = storage_table($node, $name, '') =~ s/.*\.//r;
	my $stats = "FROM pg_stat_all_tables JOIN pg_statio_all_tables USING (relid, relname)
	             WHERE starts_with(relname, '$tables')";

	sql($node, "SELECT counter_rate.alter_stream('$name', settings => '$settings')");
	await_rest();
	sql($node, "SELECT pg_stat_reset(); SELECT counter_rate.resume_stream('$name')");
	wait_for($node, "SELECT n_tup_del > 0 $stats AND relname LIKE '%packs'");
	wait_until('the builder to end', sub { !worker_pids($node, 'builder') });
	sql($node, "SELECT counter_rate.pause_stream('$name')");
	await_rest();
	my @cost = split /\|/, sql(
		$node,
		"SELECT sum(heap_blks_read + heap_blks_hit) + sum(idx_blks_read + idx_blks_hit),
		        sum(seq_tup_read) + sum(idx_tup_fetch) $stats"
	);
	note "$name: $cost[0] buffers, $cost[1] rows";
	return \@cost;
}

sub is_level
{
	my ($costs, $name, $title) = @_;
	cmp_ok($costs->{$name}[0], '<', 1.5 * $costs->{base}[0], "$title: buffers");
	cmp_ok($costs->{$name}[1], '<', 1.5 * $costs->{base}[1], "$title: rows");
	return;
}

$age = age_of('2020-01-02');
my %costs = map { $_ => cost($_, qq{{"downsample": {"$age": "1 day"}}}) } qw(base longer);
is_level(\%costs, 'longer', 'thinning a day, with ten times the history');
is(sql($node, "SELECT count(*) <= 30 FROM longer WHERE ts >= '2020-01-01'"), 't', 'it is thinned');

# The five oldest days expire.
for my $name (@streams)
{
	my $days = sql($node, "SELECT current_date - date '2020-01-02' + $shapes{$name}[0] - 5");
	$costs{$name} = cost($name, qq{{"retention": "$days days"}});
}
is_level(\%costs, 'longer', 'retention, with ten times the history');
is_level(\%costs, 'wider', 'retention, with ten times the series');
is(sql($node, 'SELECT count(DISTINCT ts::date) FROM longer'), 295, 'five days are gone');

# Values that do not compress fill many pages, and so a large index.
sql(
	$node, q{
	SELECT counter_rate.create_stream('big', labels => '{host}', gauges => '{g}', value_type => 'bigint',
	    settings => '{"segment.rows": 1000}');
	INSERT INTO big (ts, metric, host, value)
	SELECT timestamptz '2020-01-01' + i * interval '2 s' + hashint4(i * host) % 1000000 * interval '1 us',
	       'g', host, hashint8extended(i, host)
	FROM generate_series(1, 100) host, generate_series(1, 30000) i;
	SELECT counter_rate.seal_stream('big')}
);
my $pages = storage_table($node, 'big', 'packs');
my $index = "SELECT pg_relation_size('${pages}_series') / 8192";
my $raw = sql($node, "SELECT counter_rate.stream_size('big')");
cmp_ok(sql($node, $index), '>', 8, 'the raw samples have a large index');
sql(
	$node, qq{
	UPDATE ${\ storage_table($node, 'big', 'layers')} SET since = since - interval '2 hours';
	SELECT counter_rate.alter_stream('big', settings => '{"downsample": {"1 day": "1 day"}}')}
);
wait_for($node, $index, 2);
cmp_ok(sql($node, "SELECT counter_rate.stream_size('big')"),
	'<', $raw / 20, 'thinning gives back the space of both, without seal_stream');
is(sql($node, "SELECT sum(samples) FROM counter_rate.levels('big', 'g', '1 day')"),
	3_000_000, 'and the new index finds every sample');

done_testing();
