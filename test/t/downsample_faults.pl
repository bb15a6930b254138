# Downsampling beside kills, crashes, old snapshots, deletes and other writers.
use strict;
use warnings;

use CounterRate::Sessions;
use CounterRate::Test;
use Test::More;

my $node = start_node('main');
create_session_functions($node);

# The day has too many samples for one step of maintenance, and so has one series
# for one part of a step.
sql(
	$node, q{
	SELECT counter_rate.create_stream('s', labels => '{host}', counters => '{c}', gauges => '{g}');
	INSERT INTO s (ts, metric, host, value)
	SELECT timestamptz '2020-01-01' + i * interval '1 day' / samples, metric, host,
	       CASE metric WHEN 'c' THEN (i % 20000) * host ELSE (i * host) % 17 END
	FROM generate_series(1, 14) host, unnest('{c, g}'::text[]) metric,
	     int4(CASE host WHEN 1 THEN 172800 ELSE 43200 END) samples, generate_series(0, samples - 1) i;
	SELECT counter_rate.seal_stream('s');
	CREATE VIEW figures AS SELECT count(*), md5(string_agg(q::text, ';')) FROM (
	    SELECT r.increase, r.covered, r.resets, l.avg, l.min, l.max, l.last, l.samples
	    FROM counter_rate.rates('s', 'c', '6 hours', group_by => '{host}', options => 'max_gap=2 s') r
	    JOIN counter_rate.levels('s', 'g', '6 hours', group_by => '{host}') l USING (bucket, labels)
	    ORDER BY bucket, labels) q;
	CREATE VIEW progress AS
	SELECT count(*) AS runs, max(width) / 1000000 AS width FROM counter_rate_storage.s1_layers}
);
my $figures = sql($node, 'TABLE figures');
like($figures, qr/^56\|/, 'the raw figures');

sub set_width
{
	my ($stream, $width) = @_;
	sql(
		$node,
		qq{SET client_min_messages = warning;
		   SELECT counter_rate.alter_stream('$stream', settings => '{"downsample": {"1 day": "$width"}}')}
	);
	return;
}

# Begin thinning, and hold it at the last page of samples that it has to move.
sub hold_thinning
{
	my ($width) = @_;
	my $holder = $node->background_psql('postgres');
	my $sealer = $node->background_psql('postgres', on_error_stop => 0);
	$holder->query_safe(
		'BEGIN; SELECT FROM counter_rate_storage.s1_packs WHERE last_series < 1000
		 ORDER BY last_series DESC, first_time DESC LIMIT 1 FOR SHARE'
	);
	set_width('s', $width);
	$sealer->query_until(qr/sent/, "\\echo sent\nSELECT counter_rate.seal_stream('s');\n");
	my $waiting = q{SELECT pid FROM pg_locks WHERE locktype = 'transactionid' AND NOT granted};
	wait_for($node, "SELECT EXISTS ($waiting)");
	return (sql($node, $waiting), $holder, $sealer);
}

my $reader = $node->background_psql('postgres');
my $rows = $reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM s');

my ($builder, @sessions) = hold_thinning('4 seconds');
is(sql($node, 'TABLE progress'), '2|4', 'the day is half thinned');
is(sql($node, 'SELECT days_left FROM counter_rate.downsampling'), 1, '... as the view shows');
is(sql($node, 'TABLE figures'), $figures, '... and has its figures');
sql($node, "SELECT pg_terminate_backend($builder)");
is(sql($node, 'TABLE figures'), $figures, '... also when the builder is killed');
$sessions[0]->query_safe('COMMIT');
wait_for($node, 'TABLE progress', '1|4');
is(sql($node, 'TABLE figures'), $figures, 'another builder finishes it');
is($reader->query_safe('SELECT count(*) FROM s'), $rows, 'an old snapshot has the raw samples');
is($reader->query_safe('TABLE figures'), $figures, '... and the same figures');
$_->quit for $reader, @sessions;

# Omissions move too this time.
(undef, @sessions) = hold_thinning('1 hour');
is(sql($node, 'TABLE progress'), '2|3600', 'the day is half thinned again');
is(sql($node, 'TABLE figures'), $figures, '... and has its figures');
$node->stop('immediate');
$_->{run}->kill_kill for @sessions;
$node->start;
is(sql($node, 'TABLE figures'), $figures, '... after a crash');
sql($node, q{SELECT counter_rate.seal_stream('s')});
is(sql($node, 'TABLE progress'), '1|3600', 'it is finished');
is(sql($node, 'TABLE figures'), $figures, '... with the same figures');
cmp_ok(sql($node, 'SELECT count(*) FROM s'), '<', $rows / 200, '... and few samples');

my $hour = q{
	INSERT INTO t (ts, metric, host, value)
	SELECT timestamptz '2020-01-01' + i * interval '1 min', 'g', '%s', i %% 7 FROM generate_series(%d, 59, %d) i};
my $levels =
  q{SELECT samples, round(avg * samples) FROM counter_rate.levels('t', 'g{host="%s"}', '1 hour')};
sql($node, q{SELECT counter_rate.create_stream('t', labels => '{host}', gauges => '{g}')});

# Two writers enter one series at once, and each has every other sample.
my ($one, $watcher) = map { open_session($node) } 1 .. 2;
$one->query_safe('BEGIN;' . sprintf($hour, 'shared', 0, 2));
sql($node, sprintf($hour, 'shared', 1, 2));
$one->query_safe('COMMIT');
sql($node, sprintf($hour, 'alone', 0, 1));

# A DELETE has seen a sample that is thinned away before it gets to it.
$watcher->query_safe('SELECT pg_advisory_lock(1)');
begin_statement($one, $watcher,
	q{DELETE FROM t WHERE host = 'alone' AND ts = '2020-01-01 00:30' AND barrier()});
set_width('t', '1 hour');
sql($node, q{SELECT counter_rate.seal_stream('t')});
$watcher->query_safe('SELECT pg_advisory_unlock(1)');
is(end_statement($one), 'SQLSTATE 40001', 'a DELETE of a sample that was thinned meanwhile fails');
is(sql($node, sprintf($levels, $_)), '60|174', "the series $_ has its figures")
  for qw(alone shared);
is(sql($node, 'SELECT host, count(*) FROM t GROUP BY 1 ORDER BY 1'),
	"alone|4\nshared|60", 'a series in two parts stays raw');
$_->quit for $one, $watcher;

# Without seal_stream, a day is thinned once it has been quiet for an hour.
sql($node, q{SELECT counter_rate.create_stream('u', labels => '{host}', gauges => '{g}')});
sql($node, sprintf($hour =~ s/INTO t/INTO u/r, 'alone', 0, 1));
sql($node, q{SELECT counter_rate.seal_stream('u')});
my $id = sql($node, 'SELECT max(id) FROM counter_rate_storage.stream');
sql($node, "UPDATE counter_rate_storage.s${id}_layers SET since = since - interval '2 hours'");
set_width('u', '1 hour');
wait_for($node, 'SELECT count(*) FROM u', 4);
is(sql($node, sprintf($levels =~ s/'t'/'u'/r, 'alone')), '60|174', 'maintenance thins a quiet day');

done_testing();
