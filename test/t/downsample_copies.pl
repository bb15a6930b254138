# A downsampled stream on a standby, and restored from a dump.
use strict;
use warnings;

use CounterRate::Test;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = start_node('primary');
$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

# A sample a minute for a day.  The counter rises by 60 each time, and restarts at
# 10:30.  The gauge counts from 0 to 9, over and over.
sql(
	$primary, q{
	SELECT counter_rate.create_stream('s', labels => '{host}', counters => '{c}', gauges => '{g}',
	    settings => '{"downsample": {"30 days": "1 hour"}}');
	INSERT INTO s (ts, metric, host, value)
	SELECT timestamptz '2020-01-01' + i * interval '1 min', metric, 'a', value FROM generate_series(0, 1439) i,
	LATERAL (VALUES ('c', 60 * CASE WHEN i < 630 THEN i + 1 ELSE i - 629 END), ('g', i % 10)) v (metric, value);
	SELECT counter_rate.seal_stream('s')}
);

sub has_figures
{
	my ($node, $width, $title) = @_;
	is(
		sql(
			$node, q{
			SELECT r.increase, r.resets, r.discarded, l.avg, l.min, l.max, l.samples, (SELECT count(*) < 200 FROM s)
			FROM counter_rate.rates('s', 'c', '1 day', options => 'max_gap=1 minute') r,
			     counter_rate.levels('s', 'g', '1 day') l}
		),
		1439 * 60 . '|1|0|4.5|0|9|1440|t',
		"$title has the raw figures in few rows"
	);
	like(
		sql_error($node, q{SELECT FROM counter_rate.rates('s', 'c', '5 min')}),
		qr/WARNING.*downsampled to a width of $width/s,
		'... warns of narrow buckets'
	);
	is(sql($node, 'SELECT width, days, days_left FROM counter_rate.downsampling'),
		"$width|1|0", '... and shows its progress');
	return;
}

sub widen
{
	my ($node) = @_;
	sql(
		$node, q{
		SELECT counter_rate.alter_stream('s', settings => '{"downsample": {"30 days": "3 hours"}}');
		SELECT counter_rate.seal_stream('s')}
	);
	return;
}

$primary->wait_for_catchup($standby);
has_figures($standby, '01:00:00', 'a standby');

my $copy = start_node('restored');
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
$primary->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'pg_dump succeeds');
$copy->command_ok([ qw(pg_restore --exit-on-error -d postgres), $dump ], 'so does pg_restore');
has_figures($copy, '01:00:00', 'a restored stream');
widen($copy);
has_figures($copy, '03:00:00', 'thinned again, it');

widen($primary);
$primary->wait_for_catchup($standby);
has_figures($standby, '03:00:00', 'after more thinning, the standby');

done_testing();
