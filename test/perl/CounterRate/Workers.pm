# Feeding streams and watching their workers.
#
# Message number i holds one sample: the value i, for the host "h" . i % 3, at
# i seconds past 2024.  So what a stream should hold follows from a count.
package CounterRate::Workers;

use strict;
use warnings;

use CounterRate::Streams qw(status set_builders);
use CounterRate::Test;
use Exporter 'import';
use Test::More;

our @EXPORT =
  qw(creating make_stream numbered_message publishing feed drain status await_status segment_list
  holds_exactly set_builders storage_table worker_pids await_blocked);

# The statement that creates a stream.
sub creating
{
	my ($name, $settings, $source) = @_;
	$settings //= '{}';
	$source //= 'inbox';
	return "SELECT counter_rate.create_stream('$name', source => '$source', labels => '{host}', "
	  . "counters => '{n}', value_type => 'bigint', settings => '$settings')";
}

sub make_stream
{
	my ($node, @definition) = @_;
	sql($node, creating(@definition));
	return;
}

sub numbered_message
{
	my ($i) = @_;
	return sprintf '{"ts": %d, "host": "h%d", "n": %d}', 1_704_067_200 + $i, $i % 3, $i;
}

# The statement that publishes a range of messages.
sub publishing
{
	my ($name, $first, $last) = @_;
	return "SELECT count(counter_rate.publish('$name', json_build_object('ts', 1704067200 + i, "
	  . "'host', 'h' || i % 3, 'n', i)::text)) FROM generate_series($first, $last) i;";
}

sub feed
{
	my ($node, @range) = @_;
	sql($node, publishing(@range));
	return;
}

sub drain
{
	my ($node, $name) = @_;
	sql($node, "SELECT counter_rate.wait_for_stream('$name', '3 minutes')") eq 't'
	  or die "$name is stuck: " . status($node, $name, '*');
	return;
}

sub await_status
{
	my ($node, $name, $condition) = @_;
	wait_for($node, "SELECT $condition FROM counter_rate.streams WHERE stream = '$name'::regclass");
	return;
}

# Such as "sealed:100 consuming:7".
sub segment_list
{
	my ($node, $name) = @_;
	return sql($node,
			"SELECT string_agg(state || ':' || samples, ' ' ORDER BY segment) "
		  . "FROM counter_rate.segments WHERE stream = '$name'::regclass");
}

# A test: the stream has taken messages 1 to $count, each once, and no other.
sub holds_exactly
{
	my ($node, $name, $count, $title) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(
		sql(
			$node, qq{
			SELECT count(*), count(*) FILTER (WHERE i IS NULL OR value IS NULL),
				(SELECT concat_ws('|', messages, samples, rejected) FROM counter_rate.streams
				 WHERE stream = '$name'::regclass)
			FROM $name FULL JOIN generate_series(1, $count) i
			ON value = i AND host = 'h' || i % 3 AND ts = to_timestamp(1704067200 + i)}
		),
		"$count|0|$count|$count|0",
		$title
	);
}

# The name of one of a stream's tables, such as its "staging".
sub storage_table
{
	my ($node, $name, $role) = @_;
	return sql($node,
			"SELECT 'counter_rate_storage.s' || id || '_$role' "
		  . "FROM counter_rate_storage.stream WHERE relation = '$name'::regclass");
}

sub worker_pids
{
	my ($node, $role, $condition) = @_;
	$condition //= 'true';
	return split /\n/,
	  sql($node,
		"SELECT pid FROM pg_stat_activity WHERE backend_type = 'counter_rate $role' AND $condition"
	  );
}

# Wait until such a worker waits for a table's lock, and return its pid.
sub await_blocked
{
	my ($node, $role) = @_;
	my $pid;
	wait_until("a $role to block",
		sub { ($pid) = worker_pids($node, $role, "wait_event = 'relation'"); $pid });
	return $pid;
}

1;
