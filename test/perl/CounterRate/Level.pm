# Over many segments, the workers' memory and the tables' sizes stay level.
package CounterRate::Level;

use strict;
use warnings;

use CounterRate::Test;
use CounterRate::Workers;
use Exporter 'import';
use List::Util qw(max min);
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(run_level memory_used);

my $rows = 100;
my $node;
my $sent = 0;

# Bytes in use in a process's memory contexts, or undef if it has ended.
sub memory_used
{
	my ($server, $pid) = @_;
	my $offset = -s $server->logfile;
	my $used;
	sql($server, "SET client_min_messages = error; SELECT pg_log_backend_memory_contexts($pid)");
	wait_until(
		'a report of memory',
		sub {
			($used) = slurp_file($server->logfile, $offset) =~ /Grand total: .* (\d+) used/;
			$used || !kill 0, $pid;
		}
	);
	return $used;
}

# Kilobytes of a process's own memory, or 0 if it has ended.
sub resident
{
	my ($pid) = @_;
	my ($kilobytes) = (eval { slurp_file("/proc/$pid/status") } // '') =~ /RssAnon:\s*(\d+)/;
	return $kilobytes // 0;
}

# Run so many segments through.  Return the most memory that a builder had.
sub run_segments
{
	my ($count) = @_;
	my $builder = 0;
	feed($node, 's', $sent + 1, $sent + $count * $rows);
	$sent += $count * $rows;
	wait_until(
		'the segments',
		sub {
			$builder = max($builder, map { resident($_) } worker_pids($node, 'builder'));
			status($node, 's', 'lag') == 0;
		}
	);
	wait_until('the builder to end', sub { !worker_pids($node, 'builder') });
	return $builder;
}

# The same, where a builder that was never seen would pass for a small one.
sub builder_memory
{
	my ($count) = @_;
	return run_segments($count) || die "no builder was seen during $count segments";
}

# The least of three looks, as one may fall within a transaction.
sub memory_of
{
	my ($role) = @_;
	my ($pid) = worker_pids($node, $role);
	return min(map { memory_used($node, $pid) } 1 .. 3);
}

# Warm up, then run $count segments to measure, and at least as many under a reader.
sub run_level
{
	my ($count) = @_;
	$node = start_node(
		'level',
		'autovacuum = off',
		'max_wal_size = 1GB',
		'counter_rate.inbox_idle_timeout = 1h'
	);
	make_stream($node, 's', qq({"segment.rows": $rows}));
	my $staging = "SELECT pg_relation_size('" . storage_table($node, 's', 'staging') . "')";
	my $small = 160 * 1024;

	my $builder = builder_memory($count / 4);
	my %memory = map { $_ => memory_of($_) } qw(launcher consumer);
	my @consumer = worker_pids($node, 'consumer');
	my $resident = resident(@consumer);

	cmp_ok(builder_memory($count), '<', $builder + 4096, "a builder's memory is level");
	cmp_ok(memory_of($_), '<', $memory{$_} + 8192, "the ${_}'s memory is level")
	  for sort keys %memory;
	cmp_ok(resident(@consumer), '<', $resident + 1024, 'also outside its contexts');
	cmp_ok(sql($node, $staging), '<', $small, 'staging stays small');

	my $reader = $node->background_psql('postgres');
	$reader->set_query_timer_restart;
	my $seen = $reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM s');
	run_segments($count);
	run_segments($count / 4) until sql($node, $staging) > 2 * $small;
	is(status($node, 's', 'messages'), $sent, 'a long reader holds staging, but stalls nothing');
	is($reader->query_safe('SELECT count(*) FROM s'), $seen, 'and sees what it saw');

	$reader->quit;
	wait_for($node, "$staging < $small");
	holds_exactly($node, 's', $sent, 'when it ends staging shrinks, and all is there');
	is(join(' ', worker_pids($node, 'consumer')), "@consumer", 'one consumer did it all');
	is(
		sql($node, "SELECT count(*) FROM counter_rate.segments WHERE state = 'sealed'"),
		min($sent / $rows, 1000),
		'at most 1,000 sealed segments are remembered'
	);
	return;
}

1;
