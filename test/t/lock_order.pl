# No deadlock that plain tables would not have: every pair of commands in one
# transaction, and REINDEX and VACUUM FULL, beside workers and a writer.
#
# A lock on one of the stream's tables holds a worker in the middle of its
# transaction.  The commands are rolled back, so one stream serves them all.
use strict;
use warnings;

use CounterRate::Kafka;
use CounterRate::Test;
use CounterRate::Workers;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);

my $node = start_node(
	'lock_order',
	'autovacuum = off',
	'deadlock_timeout = 100ms',
	'log_lock_waits = off',
	'client_min_messages = error',
	'jit = off'
);
my $kafka = CounterRate::Kafka->start;
my ($watcher, $holder, $owner, $writer) =
  map { $node->background_psql('postgres', on_error_stop => 0) } 1 .. 4;
$_->set_query_timer_restart for $watcher, $holder, $owner, $writer;
my %pid = map { $_ => $_->query_safe('SELECT pg_backend_pid()') } $owner, $writer;

my $settings = '{"segment.rows": 2, "batch.timeout": "2 ms"}';
make_stream($node, 'inbox', $settings);
make_stream($node, 'broker', $settings, $kafka->topic('k'));
sql($node, "CREATE ROLE heir; SELECT counter_rate.publish('inbox', '[')");
my %table = map { $_ => storage_table($node, $_, '') } qw(inbox broker);
my %sent = (inbox => 0, broker => 0);
my $inserted = 0;

# %1$s is the stream's name, and %2$d its OID.
my $alter = 'SELECT counter_rate.alter_stream(%2$d, ';
my %commands = (
	(map { $_ => "SELECT counter_rate.$_(%2\$d)" } qw(pause_stream resume_stream retry_rejects)),
	seek_stream => q{SELECT counter_rate.seek_stream(%2$d, 'latest')},
	settings => $alter . q{settings => '{"series.limit": 99}')},
	consumers => $alter . q{settings => '{"consumers": 2}')},
	source => $alter
	  . q{source => (SELECT source FROM counter_rate_storage.stream WHERE relation = %2$d))},
	add_labels => $alter . q{add_labels => ARRAY['l' || md5(random()::text)])},
	rename => 'ALTER FOREIGN TABLE %1$s RENAME TO other; ALTER FOREIGN TABLE other RENAME TO %1$s',
	owner => 'ALTER FOREIGN TABLE %1$s OWNER TO heir',
	delete => q{DELETE FROM %1$s WHERE host = 'h0'},
	drop_stream => 'SELECT counter_rate.drop_stream(%2$d)'
);
my %oid = map { $_ => sql($node, "SELECT '$_'::regclass::oid") } keys %table;

sub command
{
	my ($name, $stream) = @_;
	return $commands{$name} =~ s/%1\$s/$stream/gr =~ s/%2\$d/$oid{$stream}/gr;
}

sub await
{
	my ($condition) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;
	until ($watcher->query_safe("SELECT $condition") eq 't')
	{
		die "timed out waiting for $condition" if time > $deadline;
		usleep 3000;
	}
	return;
}

sub await_worker
{
	my ($role, $stream) = @_;
	return await("EXISTS (SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' "
		  . "AND backend_type = 'counter_rate $role' AND query LIKE '% $stream')");
}

# Send commands, and return once they have ended or wait for a lock.
my $steps = 0;

sub start
{
	my ($session, $commands) = @_;
	$steps++;
	$session->{stdin} .= "$commands; SET application_name = 'step $steps';\n";
	$session->{run}->pump_nb while length $session->{stdin};
	return await("wait_event_type = 'Lock' OR application_name = 'step $steps' "
		  . "OR state = 'idle in transaction (aborted)' FROM pg_stat_activity WHERE pid = $pid{$session}"
	);
}

# Wait for the session's commands, and return their errors.
sub finish
{
	my ($session) = @_;
	$session->query('');
	my $errors = $session->{stderr};
	$session->{stderr} = '';
	return $errors;
}

sub add_segment
{
	my ($stream) = @_;
	my @range = ($sent{$stream} + 1, $sent{$stream} += 2);
	return $watcher->query_safe(publishing($stream, @range)) if $stream eq 'inbox';
	return $kafka->produce('k', [ map { numbered_message($_) } @range ]);
}

# Hold a consumer in the middle of a batch, or a builder in that of a build.
sub hold
{
	my ($role, $stream) = @_;
	await(  "count(*) = $sent{$stream} / 2 FROM counter_rate.segments "
		  . "WHERE stream = $oid{$stream} AND state = 'sealed'");
	$holder->query_safe("BEGIN; LOCK $table{$stream}"
		  . ($role eq 'builder' ? 'layers' : 'staging')
		  . ' IN SHARE MODE');
	add_segment($stream);
	return await_worker($role, $stream);
}

sub inserting
{
	my ($stream, $condition) = @_;
	$inserted++;
	return "INSERT INTO $stream (ts, metric, host, value) "
	  . "SELECT '2020-01-01', 'n', 'new$inserted', 1 WHERE $condition";
}

# A test: nothing has failed since the last one, in a session or in a worker.
my $log_offset = 0;

sub nothing_failed
{
	my ($title, @errors) = @_;
	my $log = slurp_file($node->logfile, $log_offset);
	$log_offset += length $log;
	return is(join('', @errors, $log =~ /(.*(?:deadlock|will retry).*\n)/g), '', $title);
}

for my $first (grep { $_ ne 'drop_stream' } sort keys %commands)
{
	for my $second (sort keys %commands)
	{
		my $stream = "$first $second" =~ /seek|consumers/ ? 'broker' : 'inbox';
		$writer->query_safe('BEGIN; ' . inserting($stream, 'false'));
		hold('builder', $stream);
		start($owner, 'BEGIN; ' . command($first, $stream));
		$holder->query_safe('COMMIT');
		start($owner, command($second, $stream));
		start($writer, inserting($stream, 'true') . '; ROLLBACK');
		my @errors = finish($owner);
		$owner->query_safe('ROLLBACK');
		nothing_failed("$first, then $second", @errors, finish($writer));
	}
}

# ALTER TABLE takes its lock at once, so a writer may go on to take another.
for my $name (qw(source add_labels rename owner drop_stream))
{
	$writer->query_safe('BEGIN; ' . inserting('inbox', 'true'));
	start($owner, 'BEGIN; ' . command($name, 'inbox'));
	start($writer, command('pause_stream', 'inbox') . '; ROLLBACK');
	my @errors = (finish($writer), finish($owner));
	$owner->query_safe('ROLLBACK');
	nothing_failed("$name beside a writer that pauses the stream", @errors);
}

my @tables = split /\n/, sql(
	$node, qq{SELECT oid::regclass FROM pg_class
	WHERE relnamespace = 'counter_rate_storage'::regnamespace AND relkind = 'r'
		AND (relname !~ '^s\\d+_' OR starts_with(oid::regclass::text, '$table{inbox}')) ORDER BY relname}
);
for my $role (qw(consumer builder))
{
	for my $command (map { ("REINDEX TABLE $_", "VACUUM FULL $_") } @tables)
	{
		hold($role, 'inbox');
		start($owner, $command);
		$holder->query_safe('COMMIT');
		nothing_failed("$command beside a $role", finish($owner));
	}
}

for my $stream (sort keys %sent)
{
	drain($node, $stream);
	is(
		sql($node, "SELECT count(*), sum(value) FROM $stream"),
		"$sent{$stream}|" . $sent{$stream} * ($sent{$stream} + 1) / 2,
		"$stream has every message once"
	);
}
$_->quit for $watcher, $holder, $owner, $writer;
done_testing();
