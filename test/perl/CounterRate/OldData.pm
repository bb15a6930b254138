# Migration and downsampling, for faults to fall into.  Each function checks what
# became of the work that it began the last time, and begins more.
package CounterRate::OldData;

use strict;
use warnings;

use CounterRate::Release;
use CounterRate::Test;
use CounterRate::Workers 'storage_table';
use Exporter 'import';
use Test::More;

our @EXPORT = qw(begin_migration check_migration begin_downsampling check_downsampling);

my $is_restored;
my $days = 0;

sub check_migration
{
	my ($node) = @_;
	run_recorded($node, 'old', 'go_on.sql');
	like(
		$node->safe_psql(
			'old', 'SELECT counter_rate.seal_stream(stream) FROM counter_rate.streams'
		),
		qr/\At(\nt)*\z/,
		'the migration ends'
	);
	return answers_are($node, 'old', 'later_answers.txt', 'with the answers of 1.0.0');
}

sub begin_migration
{
	my ($node) = @_;
	check_migration($node) if $is_restored++;
	sql($node, 'DROP DATABASE IF EXISTS old WITH (FORCE)');
	restore_release($node, 'old');
	$node->safe_psql('old', 'SELECT counter_rate.resume_stream(stream) FROM counter_rate.streams');
	return;
}

# In each day, host h of 20 counts h a second, from 0.
sub check_downsampling
{
	my ($node) = @_;
	my $figures = q{
		SELECT count(*), count(*) FILTER (WHERE increase = 3600 * (labels ->> 'host')::int)
		FROM counter_rate.rates('past', 'c', '1 hour', group_by => '{host}', options => 'max_gap=1 minute')
		WHERE extract(hour FROM bucket) < 23};
	my $buckets = $days * 23 * 20;
	is(sql($node, $figures), "$buckets|$buckets", "$days days have their figures");
	is(sql($node, "SELECT counter_rate.seal_stream('past'); $figures"),
		"t\n$buckets|$buckets", 'also when all are downsampled');
	return cmp_ok(
		sql($node, 'SELECT count(*) FROM past'),
		'<=',
		$days * 20 * (24 * 2 + 4),
		'to two samples an hour, and those beside the restart'
	);
}

# Returns a session that holds the work up at its last page.
sub begin_downsampling
{
	my ($node) = @_;
	check_downsampling($node) if $days;
	sql(
		$node, q{
		SELECT counter_rate.create_stream('past', labels => '{host}', counters => '{c}',
			settings => '{"downsample": {"1 day": "1 hour"}}')}
	) unless $days;
	sql(
		$node, qq{
		INSERT INTO past (ts, metric, host, value)
		SELECT timestamptz '2010-01-01' + $days * interval '1 day' + s * interval '1 s', 'c', host, s * host
		FROM generate_series(0, 86399, 10) s, generate_series(1, 20) host}
	);
	$days++;
	my $pages = storage_table($node, 'past', 'packs');
	my $holder = $node->background_psql('postgres');
	$holder->query_safe(
		"BEGIN; SELECT FROM $pages ORDER BY last_time DESC, last_series DESC LIMIT 1 FOR SHARE");
	sql($node, "SELECT counter_rate.seal_stream('past', '0 s')");
	return $holder;
}

1;
