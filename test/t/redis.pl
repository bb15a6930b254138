# The Redis source: entries, positions, lag, and a broker that fails.
use strict;
use warnings;

use CounterRate::Redis;
use CounterRate::Streams;
use CounterRate::Test;
use Test::More;

my $node = start_node('redis');
my $redis = CounterRate::Redis->start;

create_stream($node, 's', $redis->url('a%40b/c'));
is(drained($node, 's'), '', 'a key that does not exist is empty');

my $key = 'a@b/c';
$redis->command('XADD', $key, '1000-1', message => message(1));
$redis->command('XADD', $key, '1000-2', any => message(2));
$redis->command('XADD', $key, '1000-3', before => 'x', message => message(3), after => 'y');
$redis->command('XADD', $key, '1000-4', a => message(0), b => 'y');
$redis->command('XADD', $key, '1000-5', message => '');
$redis->command('XADD', $key, '1000-6', message => ' ' x (17 * 1024 * 1024) . message(0));
$redis->command('XADD', $key, '1000-7', message => ' ' x (15 * 1024 * 1024) . message(4));
$redis->command('XADD', $key, '1800000000123-0', message => '{"n": 5}');
$redis->command('XADD', $key, '18446744073709551615-0', message => '{"n": 6}');
is(drained($node, 's'), '1-5', 'the message is the field "message", or the only field');
is(
	sql($node, 'SELECT ts FROM s WHERE value = 5'),
	'2027-01-15 08:00:00.123+00',
	"a sample without a time gets its entry's"
);
is(status($node, 's', 'messages, rejected, ignored, lag'), '9|3|1|0', 'every entry is counted');
my @rejects = split /\n/,
  sql($node,
	"SELECT position, reason, encode(substr(message, 1, 3), 'escape') FROM counter_rate.rejects ORDER BY 1"
  );
like(
	$rejects[0],
	qr/^1000-4\|.*several fields.*\|a=\{$/,
	'an entry of several other fields is a reject'
);
like($rejects[1], qr/^1000-6\|.*16 MiB/, 'so is one over the limit');
like($rejects[2], qr/^18446744073709551615-0\|.*time/, 'so is one whose id is no time');
$redis->command('DEL', $key);
sql($node, "SELECT counter_rate.drop_stream('s')");

# Fields as labels, on either side of the message
create_stream($node, 'hosts', $redis->url('h'), 'redis.labels' => 'host, dc');
$redis->command('XADD', 'h', '1-1', host => 'a', other => 'x', message => message(1), dc => 'east');
$redis->command('XADD', 'h', '1-2', message => message(2));
$redis->command('XADD', 'h', '1-3', message => ' ' x 3_000_000 . message(3), host => 'b');
$redis->command('XADD', 'h', '1-4', host => 'c', message => '{"n": "x"}');
$redis->command('XADD', 'h', '*', host => $_, message => message(0)) for "\0", "\xff", 'x' x 20_000;
$redis->command('XADD', 'h', '*', host => 'a', host => 'b', message => message(0));
$redis->command('XADD', 'h', '*', message => message(4), dc => 'west');
is(drained($node, 'hosts'), '1-4', 'entries with fields for labels are read');
is(
	sql(
		$node,
		q{SELECT labels ->> 'host', labels ->> 'dc', labels ? 'other' FROM hosts ORDER BY value}
	),
	"a|east|f\n||f\nb||f\n|west|f",
	'the named fields are labels, of their own entry alone'
);
like(
	sql($node, 'SELECT labels, reason FROM counter_rate.rejects ORDER BY rejected_at'),
	qr/^\{"host": "c"\}\|value.*\n.*NUL.*\n.*invalid UTF-8\n.*16 KiB\n.*two values\z/,
	'a reject keeps its labels, and a bad label is a reject'
);
sql($node, "SELECT counter_rate.drop_stream('hosts')");

# Start, seek and lag
my @ids = map { $redis->produce('k', [ message($_) ]) } 1 .. 5;
create_stream($node, 'late', $redis->url('k'), start => 'latest');
$redis->produce('k', [ messages(6, 10_000) ]);
is(drained($node, 'late'), '6-10000', 'start=latest begins with what came after the call');
sql($node, "SELECT counter_rate.seek_stream('late', '$ids[2]')");
is(drained($node, 'late'), '4-10000', 'a seek goes on after the given id');
is(status($node, 'late', 'messages, lag'), 9995 + 9997 . '|0', 'and reads each entry once more');
sql($node,
	"SELECT counter_rate.pause_stream('late'), counter_rate.seek_stream('late', ' Earliest ')");
is(status($node, 'late', 'lag'), 10_000, 'lag is in entries');
sql($node, "SELECT counter_rate.resume_stream('late')");
is(drained($node, 'late'), '1-10000', 'a seek to the earliest');
like(sql_error($node, "SELECT counter_rate.seek_stream('late', $_->[0])"),
	$_->[1], "seek to $_->[0]")
  for [ "'soon'", qr/22023.*earliest, latest/s ], [ "'9999999999999-0'", qr/22023.*past the end/ ],
  [ "'latest', 1", qr/22023.*partition 1/ ];

# A replay into downsampled time: two hours of 1 and 3 in turn, a minute apart
my $SEEK = "SELECT counter_rate.seek_stream('old', '%s')";
my $MEAN = "SELECT avg, samples FROM counter_rate.levels('old', 'g', '1 day')";
$redis->command(
	'XADD', 'g',
	(1_577_836_800 + 60 * $_) . '000-0',
	m => '{"g": ' . (1 + $_ % 2 * 2) . '}'
) for 0 .. 119;
sql($node, "SELECT counter_rate.create_stream('old', '${\ $redis->url('g')}', gauges => '{g}')");
is(sql_error($node, sprintf $SEEK, 'earliest'), '', 'a replay of raw time is silent');
sql(
	$node, q{SELECT counter_rate.wait_for_stream('old');
	SELECT counter_rate.alter_stream('old', settings => '{"downsample": {"30 days": "1 hour"}}');
	SELECT counter_rate.seal_stream('old');
	SELECT counter_rate.pause_stream('old')}
);
is(sql_error($node, sprintf $SEEK, ' Latest'), '', 'and so is a seek that replays nothing');
like(
	sql_error($node, sprintf $SEEK, $_),
	qr/NOTICE.*replay may reach into downsampled time/,
	"a seek to $_ says that a sample may count twice"
) for qw(1577836800000-0 earliest);
my $MOVE = "BEGIN; SELECT counter_rate.alter_stream('old', source => '%s', settings => '%s')";
like(
	sql_error($node, sprintf $MOVE, $redis->url('mirror'), '{}'),
	qr/NOTICE.*replay may reach/,
	'and so does a move to another key'
);
is(sql_error($node, sprintf $MOVE, @$_), '', "but not one to @$_")
  for [ $redis->url('mirror'), '{"start": "latest"}' ], [ $redis->url('g'), '{}' ],
  [ 'inbox', '{}' ];
sql(
	$node, q{DELETE FROM old WHERE ts < '2020-01-02';
	SELECT counter_rate.resume_stream('old');
	SELECT counter_rate.wait_for_stream('old')}
);
is(sql($node, $MEAN), '2|120', 'no sample counts twice if the hint is followed');
sql($node, "SELECT counter_rate.drop_stream('old')");

set_builders($node, 0);
create_stream($node, 'held', $redis->url('k'), 'segment.rows' => 100);
wait_for($node, "SELECT state, lag FROM counter_rate.streams WHERE stream = 'held'::regclass",
	'waiting|9880');
$redis->produce('k', [ messages(10_001, 10_020) ]);
wait_for($node, "SELECT lag FROM counter_rate.streams WHERE stream = 'held'::regclass", 9900);
pass('lag grows while the stream waits for a build');
sql($node, "SELECT counter_rate.drop_stream('held')");
set_builders($node, 2);

# Trouble
$redis->down;
like(
	trouble($node, 'late', 'retrying'),
	qr/Redis at 127.0.0.1:\d+/,
	'a broker that is down means retrying'
);
create_stream($node, 'early', $redis->url('k'));
like(trouble($node, 'early', 'retrying'), qr/refused/, 'also for a stream that is made meanwhile');
$redis->up;
$redis->produce('k', [ messages(10_021, 10_030) ]);
is(drained($node, $_), '1-10030', "$_ goes on by itself") for qw(late early);
is(status($node, 'early', 'messages'), 10_030, 'with nothing twice');

wait_for($node, "SELECT bool_and(state = 'consuming') FROM counter_rate.streams");
$redis->freeze;
like(trouble($node, 'late', 'retrying'), qr/timed out/, 'a frozen broker times out');
$redis->thaw;

$redis->command('SET', 'text', 'x');
create_stream($node, 'wrong', $redis->url('text'));
like(trouble($node, 'wrong', 'retrying'), qr/WRONGTYPE/, 'a key of another type is named as such');

$redis->command('SELECT', 3);
$redis->produce('k', [ messages(1, 3) ]);
create_stream($node, 'third', $redis->url('k?db=3'));
is(drained($node, 'third'), '1-3', 'another database');

done_testing();
