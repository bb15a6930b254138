# Where workers run, as whom, and when they do not.
use strict;
use warnings;

use CounterRate::Test;
use CounterRate::Workers;
use PostgreSQL::Test::Utils;
use Test::More;

# The launcher and three more.
my $node = start_node(
	'launcher',
	'max_worker_processes = 4',
	'max_logical_replication_workers = 0',
	'counter_rate.reserved_worker_slots = 0',
	'counter_rate.inbox_idle_timeout = 1h',
	'autovacuum = off'
);
my $workers = q{SELECT string_agg(concat_ws(' ', backend_type, datname), ', ' ORDER BY backend_type)
	FROM pg_stat_activity WHERE backend_type LIKE 'counter_rate%'};
wait_for($node, $workers, 'counter_rate launcher');

# A database whose settings would break a worker that heeded them.
sql($node,
	'CREATE ROLE keeper NOLOGIN CONNECTION LIMIT 0; CREATE ROLE heir; CREATE DATABASE other');

sub in_other
{
	local $ENV{PGOPTIONS} =
		'-c default_transaction_read_only=off -c statement_timeout=0 -c role=none '
	  . '-c default_transaction_isolation=read\\ committed -c timezone=UTC -c datestyle=ISO';
	return $node->safe_psql('other', shift);
}
in_other(
	q{
	CREATE EXTENSION counter_rate;
	GRANT CREATE ON SCHEMA public TO keeper;
	SET ROLE keeper;
	SELECT counter_rate.create_stream('s', counters => '{n}', settings => '{"segment.rows": 1}')}
);
sql($node, "ALTER DATABASE other SET $_")
  for 'default_transaction_read_only = on', "default_transaction_isolation = 'serializable'",
  'statement_timeout = 1', "timezone = 'Asia/Tokyo'", "datestyle = 'SQL, DMY'", 'role = heir';

$node->stop('immediate');
$node->start;
wait_for($node, $workers, 'counter_rate consumer other, counter_rate launcher');
in_other(q{SELECT counter_rate.publish('s', '{"ts": "2024-02-03 04:05:06", "n": 1}')});
is(
	in_other(
		q{SELECT counter_rate.wait_for_stream('s'); SELECT counter_rate.seal_stream('s');
		SELECT ts FROM public.s; SELECT state, last_error FROM counter_rate.streams}
	),
	"t\nt\n2024-02-03 04:05:06+00\nconsuming|",
	'a stream in any database is found after a crash, and runs whatever its settings'
);

my $consumer = "FROM pg_stat_activity WHERE backend_type = 'counter_rate consumer'";
wait_for($node, "SELECT state, query $consumer", 'idle|waiting for messages of stream s');
is(sql($node, "SELECT usename $consumer"), 'keeper', 'it runs as an owner who cannot log in');
in_other('ALTER FOREIGN TABLE s OWNER TO heir');
wait_for($node, "SELECT usename $consumer", 'heir');

# The consumer's own clock measures the quiet: it looks around once a second.
sub await_pass
{
	my $last = sql($node, "SELECT query_start $consumer");
	return wait_for($node, "SELECT query_start > '$last' $consumer");
}
wait_for($node, $workers, 'counter_rate consumer other, counter_rate launcher');
await_pass();
my $next_xid = 'SELECT pg_snapshot_xmax(pg_current_snapshot())';
my $xid = sql($node, $next_xid);
await_pass() for 1 .. 3;
is(sql($node, $next_xid), $xid, 'an idle stream writes nothing');

my ($launcher) = worker_pids($node, 'launcher');
sql($node, "SELECT pg_terminate_backend($launcher)");
wait_until('a new launcher', sub { worker_pids($node, 'launcher', "pid <> $launcher") });
wait_for($node, $workers, 'counter_rate consumer other, counter_rate launcher');

sql($node, 'DROP DATABASE other WITH (FORCE)');
wait_for($node, $workers, 'counter_rate launcher');
is(sql($node, "SELECT count(*) FROM pg_database WHERE datname = 'other'"),
	0, 'a database is dropped from under its stream, with a new launcher');

# More streams than slots
for my $name (qw(a b c))
{
	make_stream($node, $name, '{"segment.rows": 10}');
	wait_until("$name to run",
		sub { worker_pids($node, 'consumer', "query LIKE '% stream $name'") });
}
feed($node, 'a', 1, 35);
drain($node, 'a');
holds_exactly($node, 'a', 35, 'a consumer lends its slot to its builder');
wait_for($node, "SELECT count(*) FROM counter_rate.segments WHERE state = 'committing'", 0);

make_stream($node, 'd');
feed($node, 'd', 1, 3);
drain($node, 'd');
is(status($node, 'd', 'state, messages, last_error'), 'consuming|3|', 'and to another stream');
sql($node, "SELECT counter_rate.pause_stream('b')");

# No slot but the launcher's
$node->append_conf('postgresql.conf', 'max_worker_processes = 1');
$node->restart;
await_status($node, 'd', "state = 'retrying'");
like(status($node, 'd', 'last_error'), qr/^no free worker slot/,
	'no free slot is reported as such');
wait_until('the warning', sub { slurp_file($node->logfile) =~ /no free worker slot/ });
is(scalar(() = slurp_file($node->logfile) =~ /no free worker slot/g), 1, 'it is logged once');

# One slot for all
$node->append_conf('postgresql.conf', 'max_worker_processes = 2');
$node->restart;
feed($node, 'a', 36, 70);
feed($node, 'd', 4, 6);
drain($node, $_) for qw(a d);
is(status($node, 'd', 'state, messages, last_error'), 'consuming|6|', 'one slot serves them all');

# pg_upgrade starts the server with -b.
$node->stop;
my @pg_ctl = ('pg_ctl', '-w', '-D', $node->data_dir, '-l', $node->logfile);
system_or_bail(@pg_ctl, '-o', '-b', 'start');
my $during_upgrade = sql($node, $workers);
system_or_bail(@pg_ctl, 'stop');
is($during_upgrade, '', 'nothing starts during pg_upgrade');

$node->append_conf('postgresql.conf', "shared_preload_libraries = ''");
$node->start;
holds_exactly($node, 'a', 70, 'a stream can be read without the launcher');
like(
	sql_error($node, "SELECT counter_rate.$_"),
	qr/55000: .*shared_preload_libraries/,
	"$_ needs it"
  )
  for "create_stream('e', counters => '{n}')", "resume_stream('b')", "seal_stream('a')",
  "wait_for_stream('a')";
is(
	status($node, 'a', 'state, last_error'),
	'failed|streams need counter_rate in shared_preload_libraries',
	'and the view does not claim that it consumes'
);
is(sql_error($node, "SELECT counter_rate.drop_stream('a')"), '', 'a drop does not');
sql($node, "SELECT counter_rate.pause_stream('c')");
is(status($node, 'c', 'state'), 'paused', 'nor does a pause');
done_testing();
