# Entries that go from the middle of a Redis stream, seeks out of a gap, and a
# Redis that is out of memory.
use strict;
use warnings;

use CounterRate::Redis;
use CounterRate::Streams;
use CounterRate::Test;
use Test::More;

my $node = start_node('redis_holes');
my $redis = CounterRate::Redis->start;

# Message n has the id n-0.
sub add
{
	my ($key, $first, $last) = @_;
	$redis->command('XADD', $key, $_, message => message($_)) for $first .. $last;
	return;
}

sub control
{
	my ($verb, @arguments) = @_;
	return sql($node, "SELECT counter_rate.${verb}_stream('" . join("', '", @arguments) . "')");
}

# A paused stream that has read up to $read, of a key that goes on to $last.
sub paused_at
{
	my ($name, $read, $last) = @_;
	add($name, 1, $read);
	create_stream($node, $name, $redis->url($name));
	drained($node, $name);
	control(pause => $name);
	add($name, $read + 1, $last);
	return;
}

# The stream must stop; then skip, and compare its values and the count of lost entries.
sub loses
{
	my ($name, $values, $lost) = @_;
	control(resume => $name);
	like(trouble($node, $name, 'failed'), qr/removed before they were read/, "$name: a gap");
	alter_settings($node, $name, 'on.gap' => 'skip');
	wait_for($node, "SELECT state, lag FROM counter_rate.streams WHERE stream = '$name'::regclass",
		'consuming|0');
	is(drained($node, $name), $values, "$name: skipping keeps all that is left");
	is(sql($node, "SELECT count(*) - count(DISTINCT value) FROM $name"), 0, "$name: once");
	is(
		sql(
			$node,
			"SELECT sum(substring(reason FROM '\\d+\$')::int) FROM counter_rate.gaps WHERE stream = '$name'::regclass"
		),
		$lost,
		"$name: and counts what is not"
	);
	control(drop => $name);
	return;
}

# An XDEL below an earlier one leaves no trace but in the counts.  After a seek
# to 2 they show it at once, and after one to 300 only at the end.
for my $case ([ 2, 5, 9, 10, '1-1,3-4,6-8,10-10' ],
	[ 300, 305, 899, 900, '1-1,301-304,306-898,900-900' ])
{
	my ($target, $second, $first, $last, $values) = @$case;
	my $name = "seek_$target";
	paused_at($name, 1, $last);
	control(seek => $name, $target);
	$redis->command('XDEL', $name, $first);
	control(seek => $name, $target);
	is(gaps($node, $name), "0|$target-0|$first-0", "$name: a seek out of a gap records it");
	sql($node, 'DELETE FROM counter_rate_storage.gaps');
	is(status($node, $name, 'lag'), $last - $target - 1, "$name: the lag is known after a seek");
	$redis->command('XDEL', $name, $second);
	loses($name, $values, 1);
}

# A gap that showed at the end stays, however many entries follow.
paused_at('late', 1, 10);
$redis->command(qw(XDEL late 9));
control(seek => 'late', 4);
sql($node, 'DELETE FROM counter_rate_storage.gaps');
$redis->command(qw(XDEL late 6));
control(resume => 'late');
trouble($node, 'late', 'failed');
add('late', 11, 12);
control(seek => 'late', 10);
is(
	drained($node, 'late') . ' ' . gaps($node, 'late'),
	'1-1,5-5,7-8,10-12 0|4-0|12-0',
	'a seek records a gap that only the end has shown'
);

paused_at('sought', 2, 10);
control(seek => 'sought', 4);
is(gaps($node, 'sought'), '', 'a seek over entries that are there records nothing');
$redis->command(qw(XTRIM sought MINID 8));
control(seek => 'sought', 5);
is(gaps($node, 'sought'), '', 'nor does one that stays within a gap');
control(resume => 'sought');
trouble($node, 'sought', 'failed');
control(seek => 'sought', 'earliest');
is(
	drained($node, 'sought') . ' ' . gaps($node, 'sought'),
	'1-2,8-10 0|5-0|8-0',
	'but the one that leaves it'
);

# Release 1.0.0 stored less about a position.
paused_at('old', 5, 10);
is(
	sql(
		$node, q{
	UPDATE counter_rate_storage.positions SET identity = substring(identity FROM '^1 5 \d+ 0-0')
	WHERE position = '5-0' RETURNING identity IS NOT NULL}
	),
	't',
	'a position as 1.0.0 wrote it'
);
$redis->command(qw(XTRIM old MINID 8));
control(resume => 'old');
like(trouble($node, 'old', 'failed'), qr/trimmed before they were read: 2/, 'keeps its count');

# XTRIM with ACKED spares the entries that a consumer group has pending.
SKIP:
{
	skip 'XTRIM has ACKED from Redis 8.2 on', 1 if $redis->version < 8.2;
	for my $case (
		[ own => 2, [2], 8, '1-2,8-10', 5 ],
		[ older => 2, [1], 8, '1-2,8-10', 5 ],
		[ many => 5, [ 1 .. 5 ], 8, '1-5,8-10', 2 ],
		[ between => 2, [ 1, 4, 6 ], 8, '1-2,4-4,6-6,8-10', 3 ],
		[ only_read => 5, [1], 6 ]
	  )
	{
		my ($name, $read, $pending, $kept_from, $values, $lost) = @$case;
		my %pending = map { $_ => 1 } @$pending;
		paused_at($name, $read, 10);
		$redis->command('XGROUP', 'CREATE', $name, 'other', 0);
		$redis->command(qw(XREADGROUP GROUP other c STREAMS), $name, '>');
		$redis->command('XACK', $name, 'other', grep { !$pending{$_} } 1 .. 10);
		$redis->command('XTRIM', $name, 'MINID', $kept_from, 'ACKED');
		if ($lost)
		{
			loses($name, $values, $lost);
			next;
		}
		control(resume => $name);
		is(drained($node, $name) . ' ' . status($node, $name, 'messages'),
			'1-10 10', "$name: no gap");
	}
}

# At its memory limit Redis takes no writes, and only reading can free it.
paused_at('brim', 5, 10);
$redis->produce('brim', [ messages(11, 6000) ]);
$redis->command(qw(CONFIG SET maxmemory-policy noeviction maxmemory 1));
ok(!eval { $redis->produce('brim', ['x']) } && $@ =~ /OOM/, 'Redis is out of memory');
control(resume => 'brim');
create_stream($node, 'absent', $redis->url('absent'));
is(drained($node, 'brim') . ' ' . status($node, 'brim', 'messages'),
	'1-6000 6000', 'the backlog is read');
is(drained($node, 'absent'), '', 'a key that does not exist is empty');
control(pause => 'brim');
$redis->command(qw(CONFIG SET maxmemory 0));
$redis->produce('brim', [ messages(6001, 6010) ]);
$redis->command(qw(CONFIG SET maxmemory 1));
$redis->command(qw(XTRIM brim MAXLEN 3));
control(resume => 'brim');
like(trouble($node, 'brim', 'failed'), qr/trimmed before they were read: 7/,
	'and a gap is noticed');

done_testing();
