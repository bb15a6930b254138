# librdkafka's mock cluster on loopback, which ends with the test.
package CounterRate::Kafka;

use strict;
use warnings;

use IO::Socket::INET;
use IPC::Open2;
use IPC::Run;

sub start
{
	my ($class, $brokers) = @_;
	my $self = bless { brokers => $brokers // 1, parent => $$ }, $class;
	$self->{pid} = open2($self->{out}, $self->{in}, 'mock_kafka', $self->{brokers});
	$self->{address} = readline($self->{out}) // die 'mock_kafka did not start';
	chomp $self->{address};
	return $self;
}

sub DESTROY
{
	my ($self) = @_;
	return unless $self->{pid} && $self->{parent} == $$;
	local $?;
	kill 'KILL', $self->{pid};
	waitpid $self->{pid}, 0;
	return;
}

# The source for a topic or, given none, the URL for a foreign server.
sub url
{
	my ($self, $topic) = @_;
	return "kafka://$self->{address}" . (defined $topic ? "/$topic" : '');
}

# One of the commands that test/tools/mock_kafka.c lists.
sub command
{
	my ($self, $command) = @_;
	print { $self->{in} } "$command\n";
	my $answer = readline($self->{out}) // 'no answer';
	die "mock_kafka: $command: $answer" if $answer ne "ok\n";
	return;
}

sub topic
{
	my ($self, $topic, $partitions) = @_;
	$self->command("topic $topic " . ($partitions // 1));
	return $self->url($topic);
}

# The messages survive these.
sub down
{
	my ($self) = @_;
	$self->command("down $_") for 1 .. $self->{brokers};
	return;
}

sub up
{
	my ($self) = @_;
	$self->command("up $_") for 1 .. $self->{brokers};
	return;
}

sub freeze { return kill 'STOP', shift->{pid}; }
sub thaw { return kill 'CONT', shift->{pid}; }

# Produce with kcat.  Options: partition (by default each message goes to any),
# and kcat, a list of further arguments.  No message may be empty.
sub produce
{
	my ($self, $topic, $messages, %options) = @_;
	my $input = join '', map { "$_\x1e" } @$messages;
	my @command = (
		qw(kcat -P -X sticky.partitioning.linger.ms=0),
		'-D' => "\x1e",
		'-b' => $self->{address},
		'-t' => $topic,
		'-p' => $options{partition} // -1,
		@{ $options{kcat} // [] }
	);
	IPC::Run::run(\@command, '<', \$input) or die "kcat failed: $?";
	return;
}

sub varint
{
	my ($number) = @_;
	my $zigzag = $number < 0 ? -2 * $number - 1 : 2 * $number;
	my $bytes = '';
	for (; $zigzag > 127 ; $zigzag >>= 7) { $bytes .= chr($zigzag & 127 | 128); }
	return $bytes . chr $zigzag;
}

sub record
{
	my ($delta, $key, $value) = @_;
	my $record = join '', "\0", varint(0), varint($delta),
	  (map { defined $_ ? varint(length $_) . $_ : varint(-1) } $key, $value), varint(0);
	return varint(length $record) . $record;
}

# Send one request of Kafka's protocol about one partition, and return what the
# answer has after that partition's error code.  It needs a cluster of one broker.
sub request
{
	my ($self, $api, $version, $body) = @_;
	my $socket = IO::Socket::INET->new($self->{address}) or die "connect: $!";
	print {$socket} pack 'N/a', pack('n n N n/a', $api, $version, 1, 'test') . $body;
	read $socket, my $size, 4 or die "no answer: $!";
	read $socket, my $answer, unpack 'N', $size;
	my (undef, $error, $rest) = unpack 'x8 n/a x8 n a*', $answer;
	die "Kafka error $error" if $error;
	return $rest;
}

# The offset that a partition's next message will get.
sub end_offset
{
	my ($self, $topic, $partition) = @_;
	return unpack 'x8 q>',
	  $self->request(2, 1, pack 'l> N n/a N N q>', -1, 1, $topic, 1, $partition, -1);
}

# The mock serves a record batch as it was produced, so a batch built here can
# hold what only a real broker would write.
sub produce_batch
{
	my ($self, $topic, $partition, %batch) = @_;
	my $ms = $batch{ms} // 1_700_000_000_000;
	my @header = (0, 2, 0, $batch{attributes} // 0, $batch{offsets} - 1, $ms, $ms, -1, -1, -1);
	my $batch = pack 'q> N/a', 0,
	  pack('N C N n N q> q> q> s> l> N', @header, $batch{offsets}) . $batch{records};
	$self->request(0, 3, pack 's> n N N n/a N N N/a',
		-1, 1, 10_000, 1, $topic, 1, $partition, $batch);
	return;
}

# Take up a number of offsets, of which only some have a message, as after
# compaction: {0 => 'a', 3 => undef} is "a", two holes and a tombstone.
sub produce_sparse
{
	my ($self, $topic, $partition, $offsets, $messages, %batch) = @_;
	my $records = join '',
	  map { record($_, 'key', $messages->{$_}) } sort { $a <=> $b } keys %$messages;
	$self->produce_batch($topic, $partition, offsets => $offsets, records => $records, %batch);
	return;
}

# The marker that a transaction's commit leaves.
sub produce_marker
{
	my ($self, $topic, $partition) = @_;
	my $marker = record(0, pack('n n', 0, 1), pack('n N', 0, 0));
	$self->produce_batch($topic, $partition, offsets => 1, records => $marker, attributes => 0x30);
	return;
}

1;
