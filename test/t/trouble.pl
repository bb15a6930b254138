# Trouble that passes: it is reported, costs no message, and ends by itself.
use strict;
use warnings;

use CounterRate::Test;
use CounterRate::Workers;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('trouble', 'autovacuum = off', 'counter_rate.inbox_idle_timeout = 1h');

# The limit on file size below must leave room for a whole file of WAL.
$node->stop;
system_or_bail('pg_resetwal', '--wal-segsize=1', $node->data_dir);
$node->start;

sub times_logged
{
	my ($pattern) = @_;
	return scalar(() = slurp_file($node->logfile) =~ /$pattern/g);
}

# A lock timeout
make_stream($node, 'locked');
sql($node, "ALTER SYSTEM SET lock_timeout = '50ms'; SELECT pg_reload_conf()");
my $holder = $node->background_psql('postgres');
$holder->set_query_timer_restart;
$holder->query_safe('SET lock_timeout = 0; BEGIN; LOCK '
	  . storage_table($node, 'locked', 'staging')
	  . ' IN SHARE MODE');
feed($node, 'locked', 1, 50);
await_status($node, 'locked', "state = 'retrying'");
my ($consumer) = worker_pids($node, 'consumer');
like(
	status($node, 'locked', 'messages, rejected, lag, last_error'),
	qr/^0\|0\|50\|.*lock timeout/,
	'a lock timeout is reported'
);

for (1 .. 3)
{
	my $last = sql($node, "SELECT query_start FROM pg_stat_activity WHERE pid = $consumer");
	wait_for($node, "SELECT query_start > '$last' FROM pg_stat_activity WHERE pid = $consumer");
}
$holder->query_safe('COMMIT');
sql($node, 'ALTER SYSTEM RESET lock_timeout; SELECT pg_reload_conf()');
await_status($node, 'locked', "state = 'consuming' AND last_error IS NULL AND lag = 0");
holds_exactly($node, 'locked', 50, 'and passes');
is(join(' ', worker_pids($node, 'consumer')), $consumer, 'in the same process');
is(times_logged(qr/consumer of stream "locked" will retry/), 1, 'with one line in the log');

# A build that keeps failing
make_stream($node, 'failing', '{"segment.rows": 100}');
my ($packs) = storage_table($node, 'failing', 'packs') =~ /\.(.*)/;
sql($node, "ALTER TABLE counter_rate_storage.$packs RENAME TO hidden");
feed($node, 'failing', 1, 250);
await_status($node, 'failing', "state = 'waiting' AND last_error LIKE '%$packs%'");
is(sql($node, "SELECT counter_rate.seal_stream('failing', '1 s')"), 'f', 'a build keeps failing');
is(status($node, 'failing', 'messages, rejected'), '120|0', 'which bounds the backlog');
sql($node, "ALTER TABLE counter_rate_storage.hidden RENAME TO $packs");
drain($node, 'failing');
await_status($node, 'failing', 'last_error IS NULL');
holds_exactly($node, 'failing', 250, 'until it succeeds');
is(times_logged(qr/builder of stream "failing" will retry/), 1, 'with one line in the log');

# A full disk: a process that may write no file past 1 MiB.
sub limit_files
{
	my ($pid, $limit) = @_;
	return system_or_bail('prlimit', '--pid', $pid, "--fsize=$limit:");
}
make_stream($node, 'full_disk');
feed($node, 'full_disk', 1, 1);
drain($node, 'full_disk');
($consumer) = worker_pids($node, 'consumer', "query LIKE '% full_disk'");
limit_files($consumer, 1024 * 1024);
sql(
	$node, q{
	CREATE TABLE sent AS SELECT i, (random() * 1e18)::bigint AS n FROM generate_series(2, 250001) i;
	SELECT counter_rate.publish('full_disk',
		json_agg(json_build_object('ts', 1704067200 + i, 'host', 'a', 'n', n))::text)
	FROM sent GROUP BY i / 1000}
);
await_status($node, 'full_disk', "state = 'retrying'");
like(
	status($node, 'full_disk', 'rejected, last_error'),
	qr/^0\|could not /,
	'a consumer cannot write'
);

my ($postmaster) = slurp_file($node->data_dir . '/postmaster.pid') =~ /^(\d+)/;
limit_files($postmaster, 1024 * 1024);
limit_files($consumer, 'unlimited');
await_status($node, 'full_disk', 'lag = 0 AND last_error IS NULL');
sql($node, "SELECT counter_rate.seal_stream('full_disk', '0 s')");
await_status($node, 'full_disk', "last_error LIKE 'could not %'");
is(segment_list($node, 'full_disk'), 'committing:250001 temporary:0', 'nor can a builder');

limit_files($postmaster, 'unlimited');
await_status($node, 'full_disk', 'last_error IS NULL');
is(segment_list($node, 'full_disk'), 'sealed:250001 consuming:0', 'both go on when there is room');
is(
	sql($node, "SELECT count(*), sum(value) FROM full_disk WHERE host = 'a'"),
	sql($node, 'SELECT count(*), sum(n) FROM sent'),
	'with every sample'
);
is(status($node, 'full_disk', 'messages, samples, rejected'), '252|250001|0', 'and exact counts');
is(times_logged(qr/PANIC|terminated by signal/), 0, 'the server never crashed');

$holder->quit;
done_testing();
