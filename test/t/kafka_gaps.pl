# Each way in which Kafka can lose our position stops a stream, or is recorded.
use strict;
use warnings;

use CounterRate::Kafka;
use CounterRate::Streams;
use CounterRate::Test;
use Test::More;

my $node = start_node('kafka_gaps');

# The mock cannot delete a topic, so a second cluster plays the recreated one.
my ($old, $new) = map { CounterRate::Kafka->start } 1 .. 2;

# Each stream has read 1 to 5 from its topic's last partition.  Then come the
# partitions before and after, the new messages, the reason that must be given,
# the gap, and the values that the stream has after skipping.
my @cases = (
	[ shorter => 1, 1, [ messages(11, 13) ], qr/recreated/, '0|5|0', '1-5,11-13' ],
	[ as_long => 1, 1, [ messages(11, 15) ], qr/recreated/, '0|5|0', '1-5,11-15' ],
	[ longer => 1, 1, [ messages(11, 20) ], qr/recreated/, '0|5|0', '1-5,11-20' ],
	[ fewer => 2, 1, [ messages(11, 20) ], qr/without this partition/, '1|5|0', '1-5,11-20' ],
	[ sought => 1, 1, [ messages(11, 20) ] ],
	[ moved => 1, 3, [ messages(1, 10) ] ],
);
for my $case (@cases)
{
	my ($name, $before, $after, $messages) = @$case;
	create_stream($node, $name, $old->topic($name, $before));
	$old->produce($name, [ messages(1, 5) ], partition => $before - 1);
	$new->topic($name, $after);
	$new->produce($name, $messages, partition => 0);
	drained($node, $name);
	sql($node, "SELECT counter_rate.alter_stream('$name', '" . $new->url($name) . "')");
}
for my $case (grep { $_->[4] } @cases)
{
	my ($name, undef, undef, undef, $reason, $gap, $values) = @$case;
	like(trouble($node, $name, 'failed'), $reason, "$name: the stream stops and says why");
	is(status($node, $name, 'messages'), 5, "$name: having taken nothing more");
	alter_settings($node, $name, 'on.gap' => 'skip');
	wait_for($node, "SELECT count(*) > 5 FROM $name");
	is(drained($node, $name), $values, "$name: skipping takes all of the new topic");
	is(gaps($node, $name), $gap, "$name: and records the gap once");
}
trouble($node, 'sought', 'failed');
sql($node, "SELECT counter_rate.seek_stream('sought', 'earliest')");
is(
	drained($node, 'sought') . ' ' . gaps($node, 'sought'),
	'1-5,11-20 0|5|0',
	'a seek into a new topic records the gap'
);
$new->produce('moved', [ messages(11, 15) ], partition => 2);
is(drained($node, 'moved') . ' ' . status($node, 'moved', 'messages'),
	'1-15 15', 'a copy of the topic, with more partitions, is no gap');

# The mock keeps 5 MiB of a partition.  One stream is paused while that fills.
# The other is running, but has stopped fetching to wait for a build.
$old->topic('full');
$old->produce('full', [ messages(1, 5) ]);
set_builders($node, 0);
create_stream($node, 'paused', $old->url('full'));
create_stream(
	$node, 'running', $old->url('full'),
	'on.gap' => 'skip',
	'segment.rows' => 5,
	'pauseless.consumption.enabled' => 'false',
	'kafka.queued.min.messages' => 1
);
drained($node, $_) for qw(paused running);
sql($node, "SELECT counter_rate.pause_stream('paused')");
$old->produce_sparse('full', 0, 1, { 0 => message($_) . ' ' x 900_000 }) for 6 .. 30;
alter_settings($node, 'paused', 'kafka.client.id' => 'paused');
sql($node, "SELECT counter_rate.resume_stream('paused')");
set_builders($node, 2);

like(
	trouble($node, 'paused', 'failed'),
	qr/from position 5 to 25: .*removed/,
	'retention stops a stream'
);
sql($node, "SELECT counter_rate.seek_stream('paused', 'earliest')");
is(drained($node, 'paused'), '1-5,26-30', 'a seek starts it again');
is(gaps($node, 'paused'), '0|5|25', 'and records the gap');
sql($node, "SELECT counter_rate.seek_stream('paused', 'latest')");
is(gaps($node, 'paused'), '0|5|25', 'which no other seek does');

my ($reached) = drained($node, 'running') =~ /^1-(\d+),26-30$/;
is(gaps($node, 'running'),
	"0|$reached|25", 'a fetch that is out of range is a gap, and exactly what is missing');

# Stopping a partition must cost the others nothing; librdkafka 1.9 dropped their
# messages.  Partition 0 is overtaken while the consumer waits for a build, with
# a backlog in partition 1.
sql($node, "SELECT counter_rate.drop_stream(stream) FROM counter_rate.streams");
$old->topic('pair', 2);
set_builders($node, 0);
create_stream(
	$node, 'pair', $old->url('pair'),
	'on.gap' => 'skip',
	'segment.rows' => 2000,
	'pauseless.consumption.enabled' => 'false',
	'kafka.queued.min.messages' => 1000
);
$old->produce(
	'pair', [ messages(1, 30_000) ],
	partition => 1,
	kcat => [qw(-X batch.num.messages=130)]
);
wait_for($node, "SELECT state FROM counter_rate.streams", 'waiting');
$old->produce_sparse('pair', 0, 1, { 0 => ' ' x 900_000 }) for 1 .. 25;
set_builders($node, 2);
is(drained($node, 'pair'), '1-30000', 'a gap in one partition costs another nothing');
like(gaps($node, 'pair'), qr/^0\|\d+\|20$/, 'and is recorded');

done_testing();
