# An idle inbox has no worker, and still all happens that is to happen.
use strict;
use warnings;

use CounterRate::Test;
use CounterRate::Workers;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = start_node(
	'idle_streams',
	'autovacuum = off',
	'max_prepared_transactions = 2',
	'counter_rate.inbox_idle_timeout = 0'
);

sub await_no_worker
{
	my ($server) = @_;
	return wait_for($server,
		"SELECT count(*) FROM pg_stat_activity WHERE backend_type ~ 'counter_rate [cbp]'", 0);
}

sub await_consumer
{
	my ($server) = @_;
	return wait_until('a consumer', sub { worker_pids($server, 'consumer', "query LIKE '% s'") });
}

make_stream($node, 's');
feed($node, 's', 1, 3);
drain($node, 's');
await_no_worker($node);
is(status($node, 's', 'state, last_error'), 'consuming|', 'a stream without a worker is well');

# Each publisher commits at about the time that the last one's consumer leaves.
my $session = $node->background_psql('postgres');
$session->set_query_timer_restart;
for my $i (4 .. 100)
{
	$session->query_safe(publishing('s', $i, $i) . "SELECT counter_rate.wait_for_stream('s')");
}
$session->quit;
holds_exactly($node, 's', 100, 'publishers wake it');

# Nothing announces COMMIT PREPARED, so a consumer must be there to see it.
await_no_worker($node);
sql($node, 'BEGIN; ' . publishing('s', 101, 102) . "PREPARE TRANSACTION 'first'");
sql($node, 'BEGIN; ' . publishing('s', 103, 104) . "PREPARE TRANSACTION 'second'");
await_consumer($node);
my @watching = worker_pids($node, 'consumer');
sql($node, "COMMIT PREPARED 'first'");
drain($node, 's');
is(join(' ', worker_pids($node, 'consumer')), "@watching", 'a prepared publisher is watched');

# Published, and not consumed before the crash.
my $holder = $node->background_psql('postgres');
$holder->query_safe('BEGIN; LOCK ' . storage_table($node, 's', 'staging') . ' IN SHARE MODE');
feed($node, 's', 105, 106);
await_blocked($node, 'consumer');
$node->backup('copy');
$node->stop('immediate');
$holder->{run}->kill_kill;

my $standby = PostgreSQL::Test::Cluster->new('promoted');
$standby->init_from_backup($node, 'copy', has_streaming => 1);
$_->start for $node, $standby;
$standby->promote;
for my $server ($node, $standby)
{
	await_status($server, 's', 'messages = 104');
	await_consumer($server);
	sql($server, "COMMIT PREPARED 'second'");
	await_status($server, 's', 'messages = 106');
	await_no_worker($server);
	holds_exactly($server, 's', 106, $server == $node ? 'also across a crash' : 'and a promotion');
}
$standby->stop;

make_stream($node, 'timed', '{"segment.time": "2 s"}');
feed($node, 'timed', 1, 3);
wait_until('the seal', sub { segment_list($node, 'timed') =~ /^sealed/ });
holds_exactly($node, 'timed', 3, 'a segment times out without a worker');

make_stream($node, 'brief', '{"retention": "3 s"}');
is(
	sql(
		$node, q{INSERT INTO brief (ts, metric, host, value) VALUES (now(), 'n', 'a', 1);
		SELECT count(*) FROM brief}
	),
	1,
	'a sample within the retention'
);
wait_for($node, 'SELECT count(*) FROM brief', 0);

done_testing();
