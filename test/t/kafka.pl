# The Kafka source, against librdkafka's mock cluster.
use strict;
use warnings;

use CounterRate::Kafka;
use CounterRate::Streams;
use CounterRate::Test;
use Test::More;

my $node = start_node('kafka');
my $kafka = CounterRate::Kafka->start;

sub positions
{
	my ($stream) = @_;
	return sql($node,
			"SELECT string_agg(concat_ws(':', partition, position, lag), ' ' ORDER BY partition) "
		  . "FROM counter_rate.positions WHERE stream = '$stream'::regclass");
}

# Partition n holds the messages 100n + 1 to 100n + 100.
$kafka->topic('t', 6);
$kafka->produce('t', [ messages(100 * $_ + 1, 100 * $_ + 100) ], partition => $_) for 0 .. 5;

create_stream($node, 'shared', $kafka->url('t'), consumers => 3);
create_stream($node, 'odd', $kafka->url('t'), consumers => 2, partitions => '1, 3-3 5 99');
create_stream($node, 'late', $kafka->url('t'), start => 'latest');
is(drained($node, 'shared'), '1-600', 'three consumers share the partitions');
is(status($node, 'shared', 'messages, lag'), '600|0', 'and take each message once');
is(drained($node, 'odd'), '101-200,301-400,501-600', 'a share of the partitions');
is(positions('odd'), '1:100:0 3:100:0 5:100:0', 'has positions only in those');

alter_settings($node, 'shared', consumers => 2);
alter_settings($node, 'odd', partitions => undef);
$kafka->produce('t', [ messages(601, 610) ], partition => 2, kcat => [qw(-z gzip)]);
is(drained($node, 'late'), '601-610', 'start=latest begins with what came after the call');
is(drained($node, $_) . ' ' . status($node, $_, 'messages'), '1-610 610', "$_ is shared out anew")
  for qw(shared odd);

sql($node, "SELECT counter_rate.seek_stream('late', '95', partition => 1)");
is(drained($node, 'late'), '196-200,601-610', 'a seek in one partition');
sql($node,
	"SELECT counter_rate.pause_stream('late'), counter_rate.seek_stream('late', 'earliest')");
is(positions('late'), '0:0:100 1:0:100 2:0:110 3:0:100 4:0:100 5:0:100', 'lag is in messages');
sql($node, "SELECT counter_rate.resume_stream('late')");
is(drained($node, 'late'), '1-610', 'a seek to the earliest');
like(sql_error($node, "SELECT counter_rate.seek_stream('late', $_->[0])"),
	$_->[1], "seek to $_->[0]")
  for [ "'-1'", qr/22023.*earliest, latest/s ], [ "'101'", qr/22023.*past the end of partition 0/ ],
  [ "'latest', 6", qr/22023.*no partition 6/ ];
sql($node, "SELECT counter_rate.drop_stream('shared'), counter_rate.drop_stream('odd')");

# Offsets 0 to 9 are compacted to 0, 3 and 4; 10, 13 and 14 are markers.
$kafka->topic('holes');
$kafka->produce_sparse('holes', 0, 10, { 0 => message(1), 3 => undef, 4 => '' });
$kafka->produce_marker('holes', 0);
$kafka->produce_sparse('holes', 0, 2, { 0 => '{"n": 2}', 1 => '{' }, ms => 1_800_000_000_123);
$kafka->produce_marker('holes', 0) for 1 .. 2;
create_stream($node, 'holes', $kafka->url('holes'));
is(drained($node, 'holes'), '1-2', 'holes and markers are no loss');
is(positions('holes'), '0:15:0', 'and no lag, even at the end');
is(status($node, 'holes', 'messages, ignored, rejected'),
	'5|2|1', 'a tombstone or an empty message is passed over');
is(sql($node, 'SELECT partition, position FROM counter_rate.rejects'),
	'0|12', 'a reject has its offset');
is(
	sql($node, 'SELECT ts FROM holes WHERE value = 2'),
	'2027-01-15 08:00:00.123+00',
	"a sample without a time gets its message's"
);
alter_settings($node, 'holes', 'kafka.client.id' => 'again');
$kafka->produce('holes', [ message(3) ]);
is(drained($node, 'holes') . ' ' . status($node, 'holes', 'messages'),
	'1-3 6', 'a restart goes on behind the markers');

$kafka->produce_batch('holes', 0, offsets => 1, records => 'not gzip', attributes => 1);
$kafka->produce('holes', [ message(4) ]);
like(
	trouble($node, 'holes', 'retrying'),
	qr/partition 0, offset 16/,
	'a batch that cannot be read is not skipped'
);
is(status($node, 'holes', 'messages'), 6, 'nor is what follows it taken');
sql($node, "SELECT counter_rate.seek_stream('holes', '17')");
is(drained($node, 'holes'), '1-4', 'until the owner seeks past it');

$kafka->topic('timeless');
$kafka->produce_sparse('timeless', 0, 2, { 0 => message(1), 1 => '{"n": 2}' }, ms => -1);
create_stream($node, 'timeless', $kafka->url('timeless'));
is(drained($node, 'timeless'), '1-1', 'a message without a time may hold samples that have one');
like(
	sql(
		$node,
		"SELECT position, message_time, reason FROM counter_rate.rejects WHERE stream = 'timeless'::regclass"
	),
	qr/^1\|\|the sample has no time.*missing/,
	'the others are rejects, as a replay would give them another'
);
sql($node, "SELECT counter_rate.drop_stream('timeless')");

$kafka->topic('new', 3);
$kafka->produce('new', [ messages(1, 30) ]);
$kafka->command('hide new');
create_stream($node, 'new', $kafka->url('new'), start => 'latest');
is(drained($node, 'new') . status($node, 'new', 'state'),
	'consuming', 'a topic that does not exist is empty');
$kafka->command('show new');
is(drained($node, 'new'), '1-30', 'partitions that appear start at their earliest');
$kafka->command('hide new');
like(trouble($node, 'new', 'retrying'), qr/no longer exists/, 'a topic that disappears is trouble');
sql($node, "SELECT counter_rate.drop_stream('new'), counter_rate.drop_stream('holes')");

$kafka->down;
like(
	trouble($node, 'late', 'retrying'),
	qr/Kafka at 127.0.0.1:\d+/,
	'a broker that is down means retrying'
);
create_stream($node, 'early', $kafka->url('t'));
like(trouble($node, 'early', 'retrying'), qr/refused/, 'also for a stream that is made meanwhile');
$kafka->up;
$kafka->produce('t', [ messages(611, 620) ]);
is(drained($node, $_), '1-620', "$_ goes on by itself") for qw(late early);
is(status($node, 'early', 'messages'), 620, 'with nothing twice');

# A rolling restart: each broker in turn hands the partition over, and stops.
my $pair = CounterRate::Kafka->start(2);
create_stream($node, 'rolling', $pair->topic('t'));
for my $broker (1, 2)
{
	$pair->produce('t', [ messages(20 * $broker - 19, 20 * $broker - 10) ]);
	$pair->command($_) for 'leader t 0 ' . (3 - $broker), "down $broker";
	$pair->produce('t', [ messages(20 * $broker - 9, 20 * $broker) ]);
	is(drained($node, 'rolling'), '1-' . 20 * $broker, "the stream goes on without broker $broker");
	$pair->command("up $broker");
}
is(status($node, 'rolling', 'messages'), 40, 'with nothing twice');

like(sql_error($node, "SELECT counter_rate.alter_stream('late', $_->[0])"),
	$_->[1], "refused: $_->[0]")
  for [ "'" . $kafka->url('a b') . "'", qr/22023.*topic's name/s ],
  [ "'" . $kafka->url('t?db=1') . "'", qr/22023.*no databases/s ],
  [ q{settings => '{"kafka.fetch.min.bytes": "many"}'}, qr/22023.*fetch.min.bytes/ ];

done_testing();
