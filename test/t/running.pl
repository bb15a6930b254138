# Running a stream from day to day: the functions, and the views.
use strict;
use warnings;

use CounterRate::Test;
use CounterRate::Workers;
use Test::More;

my $node = start_node(
	'running',
	'max_prepared_transactions = 2',
	'autovacuum = off',
	'max_wal_size = 1GB',
	'counter_rate.inbox_idle_timeout = 1h'
);
sub call { return sql($node, 'SELECT counter_rate.' . shift) }
my $session = $node->background_psql('postgres');
$session->set_query_timer_restart;

make_stream($node, 's');
is(call("seal_stream('s')"), 't', 'an empty stream is sealed');
is(call("wait_for_stream('s')"), 't', 'and has nothing to wait for');
is(
	status(
		$node, 's', 'source, state, messages, lag, last_sample_time, last_commit_at, last_error'
	),
	'inbox|consuming|0|0|||',
	'a new stream'
);

# Pausing
feed($node, 's', 1, 10);
drain($node, 's');
call("pause_stream('s')") for 1 .. 2;
feed($node, 's', 11, 15);
wait_until('the consumer to go', sub { !worker_pids($node, 'consumer') });
is(
	status($node, 's', 'state, messages, lag, last_sample_time'),
	'paused|10|5|2024-01-01 00:00:10+00',
	'a paused stream takes nothing'
);
is(sql($node, 'SELECT * FROM counter_rate.positions'), 's|0|10|5', 'its position');
is(call("seal_stream('s')"), 't', 'a paused stream can be sealed');
is(segment_list($node, 's'), 'sealed:10 consuming:0', 'and is');
sql($node, "BEGIN; SELECT counter_rate.resume_stream('s'); ROLLBACK");
$node->restart;
$session->reconnect_and_clear;
is(status($node, 's', 'state, messages'), 'paused|10', 'it stays paused across a restart');
call("resume_stream('s')") for 1 .. 2;
drain($node, 's');
holds_exactly($node, 's', 15, 'resumed, it goes on from its position');

# A pause that comes while a batch is held up, with more to follow.
make_stream($node, 'busy', '{"batch.timeout": "2 ms"}');
$session->query_safe('BEGIN; LOCK ' . storage_table($node, 'busy', 'staging') . ' IN SHARE MODE');
feed($node, 'busy', 1, 30_000);
await_blocked($node, 'consumer');
my $pauser = $node->background_psql('postgres');
$pauser->query_until(qr/sent/, "\\echo sent\nSELECT FROM counter_rate.pause_stream('busy');\n");
wait_for($node, "SELECT count(*) FROM pg_locks WHERE locktype = 'object' AND NOT granted", 1);
$session->query_safe('COMMIT');
my ($at_pause) =
  $pauser->query_safe("SELECT messages FROM counter_rate.streams WHERE stream = 'busy'::regclass")
  =~ /(\d+)/;
$pauser->quit;
wait_until('the consumer to go', sub { !worker_pids($node, 'consumer', "query LIKE '% busy'") });
is(status($node, 'busy', 'messages, messages > 0 AND lag > 0'),
	"$at_pause|t", 'nothing is consumed once a pause has committed');
call("resume_stream('busy')");
drain($node, 'busy');
my $inbox = storage_table($node, 'busy', 'inbox');
wait_for($node, "SELECT pg_relation_size('$inbox') < 1024 * 1024");
holds_exactly($node, 'busy', 30_000, 'the inbox is consumed, and vacuumed');
call("drop_stream('busy')");

# Publishers
$session->query_safe('BEGIN; ' . publishing('s', 16, 20));
feed($node, 's', 21, 25);
drain($node, 's');
is(status($node, 's', 'messages'), 20, 'an open transaction holds up no other publisher');
is(call("seal_stream('s')"), 't', 'nor a seal');
call($_) for "pause_stream('s')", "resume_stream('s')";
drain($node, 's');
$session->query_safe('COMMIT');
drain($node, 's');
holds_exactly($node, 's', 25, 'its messages follow when it commits');

sql($node,
		'BEGIN; SAVEPOINT a; '
	  . publishing('s', 900, 901)
	  . 'ROLLBACK TO a; SAVEPOINT b; '
	  . publishing('s', 26, 27)
	  . 'COMMIT');
sql($node, 'BEGIN; ' . publishing('s', 28, 30) . "PREPARE TRANSACTION 'p'");
feed($node, 's', 31, 31);
drain($node, 's');
sql($node, "COMMIT PREPARED 'p'");
drain($node, 's');
holds_exactly($node, 's', 31, 'savepoints and prepared transactions');
like(
	sql_error($node, "BEGIN; SELECT counter_rate.resume_stream('s'); PREPARE TRANSACTION 'q'"),
	qr/0A000: cannot PREPARE/,
	'what would need a worker started cannot be prepared'
);

# Where waiting cannot work
for my $function (qw(wait_for_stream seal_stream))
{
	like(
		sql_error($node, 'BEGIN; ' . publishing('s', 1, 1) . "SELECT counter_rate.$function('s')"),
		qr/25001: $function\(\) cannot wait/,
		"$function after an uncommitted publish"
	);
	like(
		sql_error(
			$node,
			"BEGIN; SELECT counter_rate.create_stream('new', counters => '{n}'); "
			  . "SELECT counter_rate.$function('new')"
		),
		qr/25001/,
		"$function after an uncommitted create"
	);
	like(
		sql_error(
			$node, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT counter_rate.$function('s')"
		),
		qr/25000: .* READ COMMITTED/,
		"$function above READ COMMITTED"
	);
	is(
		sql(
			$node, "BEGIN; SELECT counter_rate.$function('s'), counter_rate.$function('s'); COMMIT"
		),
		't|t',
		"$function twice in a transaction"
	);
}
like(
	sql_error($node, "SELECT counter_rate.seek_stream('s', 'earliest')"),
	qr/0A000: cannot seek in the inbox/,
	'an inbox has nowhere to seek to'
);

sql($node, "INSERT INTO s (ts, metric, host, value) VALUES ('2020-01-01', 'n', 'old', 1)");
is(call("seal_stream('s')"), 't', 'sealing after a backfill');
is(sql($node, "SELECT pg_relation_size('" . storage_table($node, 's', 'staging') . "')"),
	0, 'gives the space of staging back, although its caller has a snapshot');

# Rejects
make_stream($node, 'r', '{"series.limit": 1}');
sql(
	$node, q{
	SELECT counter_rate.publish('r', message) FROM unnest(ARRAY[
		'{"ts": 1704067201, "host": "a", "n": 1}',
		'{"ts": 1704067202, "host": "b", "n": 2}',
		E'[broken\n{"ts": 1704067203, "host": "a", "n": 3}',
		'{"ts": 1704067204, "host": "a", "other": 4}', '', NULL,
		repeat(' ', 17 * 1024 * 1024)]) message}
);
drain($node, 'r');
my $counts = 'messages, samples, rejected, ignored';
my $rejects =
  q{SELECT string_agg(position || ' ' || length(message), ', ') FROM counter_rate.rejects
	WHERE stream = 'r'::regclass};
is(status($node, 'r', $counts), '7|2|3|3', 'bad messages cost only themselves');
like(sql($node, $rejects), qr/^1 39, 2 [78], 6 65536$/, 'an oversized one is kept in part');
call(q{alter_stream('r', settings => '{"series.limit": 2}')});
is(call("retry_rejects('r')"), 2, 'the whole ones are tried again');
is(sql($node, "SELECT string_agg(host || value, ' ' ORDER BY ts) FROM r"),
	'a1 b2 a3', 'one now passes');
like(sql($node, $rejects), qr/^6 65536, 2 [78]$/, 'the other is a reject again');
is(status($node, 'r', $counts), '7|3|3|3', 'and only the sample is counted anew');

sql($node, "SELECT count(counter_rate.publish('r', '{' || i)) FROM generate_series(1, 12000) i");
drain($node, 'r');
is(
	sql(
		$node, q{SELECT count(*), min(substr(convert_from(message, 'UTF8'), 2)::int)
		FROM counter_rate.rejects WHERE stream = 'r'::regclass}
	),
	'10000|2001',
	'the latest 10,000 rejects are kept'
);
sql($node,
	"SELECT count(counter_rate.publish('r', repeat('x', 10 * 1024 * 1024))) FROM generate_series(1, 8)"
);
drain($node, 'r');
is(sql($node, "SELECT count(*) FROM counter_rate.rejects WHERE stream = 'r'::regclass"),
	7, 'or fewer, if they are large');
call("drop_stream('r')");

# Retention needs no traffic.
make_stream($node, 'kept');
feed($node, 'kept', 1, 10);
drain($node, 'kept');
call("seal_stream('kept')");
call(q{alter_stream('kept', settings => '{"retention": "1 day"}')});
wait_for($node, 'SELECT count(*) FROM kept', 0);
is(status($node, 'kept', 'samples, last_error'), '10|', 'retention empties an idle stream');

# A builder that is held up shows what it is at.
make_stream($node, 'slow', '{"segment.rows": 10}');
$session->query_safe('BEGIN; LOCK ' . storage_table($node, 'slow', 'packs') . ' IN SHARE MODE');
feed($node, 'slow', 1, 11);
my $builder = await_blocked($node, 'builder');
is(
	sql($node, "SELECT usename, state, query FROM pg_stat_activity WHERE pid = $builder"),
	sql($node, 'SELECT current_user') . '|active|building segment 1 of stream slow',
	'in pg_stat_activity'
);
is(
	sql(
		$node, q{SELECT segment, state, built_samples <= samples, build_started_at >= committed_at
		FROM counter_rate.segments WHERE stream = 'slow'::regclass AND built_samples IS NOT NULL}
	),
	'1|committing|t|t',
	'and in segments'
);
$session->query_safe('COMMIT');

# A consumer that waits for the ingest lock is not in the way of its holder.
make_stream($node, 'brief');
wait_until('a consumer', sub { worker_pids($node, 'consumer', "query LIKE '% brief'") });
$session->query_safe("BEGIN; SELECT counter_rate.pause_stream('brief')");
wait_until('the consumer to come', sub { worker_pids($node, 'consumer', "wait_event = 'object'") });
is(
	$session->query_safe(
		"SELECT count(*) FROM pg_locks WHERE relation = 'brief'::regclass AND pid <> pg_backend_pid()"
	),
	0,
	'pausing and dropping in one transaction cannot deadlock'
);
$session->query_safe("SELECT counter_rate.drop_stream('brief'); COMMIT");

# A pause ends a wait, and keeps its time.
wait_until('the seal', sub { segment_list($node, 'slow') eq 'sealed:10 consuming:1' });
set_builders($node, 0);
feed($node, 'slow', 12, 30);
await_status($node, 'slow', "state = 'waiting' AND waited_for > '50 ms'");
call("pause_stream('slow')");
await_status($node, 'slow', "waited_for > '50 ms'");
is(status($node, 'slow', 'state, wait_reason'), 'paused|', 'a paused stream is not waiting');

# Privileges
sql($node, 'CREATE ROLE visitor');
for my $call (
	"publish('s', '')",
	"seek_stream('s', 'latest')",
	map { "$_('s')" } qw(pause_stream resume_stream seal_stream wait_for_stream retry_rejects)
  )
{
	like(sql_error($node, "SET ROLE visitor; SELECT counter_rate.$call"),
		qr/42501/, "$call is refused");
}
sql($node, 'GRANT SELECT ON slow TO visitor');
is(sql($node, "SET ROLE visitor; SELECT DISTINCT stream FROM counter_rate.$_"),
	'slow', "$_ shows what the user may read")
  for qw(streams positions segments);

# Dropping
call("drop_stream('$_')") for qw(s kept slow);
is(sql($node, "SELECT count(*) FROM counter_rate_storage.$_"), 0, "a drop leaves nothing in $_")
  for qw(runs progress positions segments);
wait_for(
	$node,
	"SELECT string_agg(backend_type, ', ') FROM pg_stat_activity WHERE backend_type LIKE 'counter_rate%'",
	'counter_rate launcher'
);
$session->quit;
done_testing();
