# Clients that send too much, too slowly or rubbish are refused, under a cap on
# the listener's memory, while a good one goes on.
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Prometheus;
use CounterRate::Test;
use CounterRate::Workers;
use IO::Compress::Gzip qw(gzip);
use IO::Select;
use PostgreSQL::Test::Utils;
use Test::More;

local $SIG{PIPE} = 'IGNORE';
my $MiB = 1024 * 1024;
my $node = start_listener('http_limits', 'counter_rate.listen_connections = 20');
make_stream($node, $_) for qw(good s);
sql($node, "SELECT counter_rate.create_stream('$_', format => '$_')") for qw(remote_write otlp);
my %tokens = map { $_ => token($node, $_) } qw(good s remote_write otlp);

my ($listener) = worker_pids($node, 'listener');

sub memory
{
	my ($field) = @_;
	return (slurp_file("/proc/$listener/status") =~ /^$field:\s*(\d+)/m)[0] * 1024;
}
system_or_bail('prlimit', "--pid=$listener", '--data=' . (memory('VmData') + 160 * $MiB));

my $sent = 0;

sub good_client_goes_on
{
	my ($title) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(post($node, '/postgres/good', $tokens{good}, numbered_message(++$sent))->{status},
		204, "a good client goes on $title");
}

sub answer
{
	my ($stream, $ending, @request) = @_;
	my $result = post($node, "/postgres/$stream$ending", $tokens{$stream}, @request);
	return "$result->{status} " . ($result->{content} // '');
}

sub gzipped
{
	my ($text) = @_;
	gzip(\$text, \my $packed) or die 'gzip';
	return $packed;
}

# Up to 60 bytes, as a block of snappy.
sub snappy
{
	my ($bytes) = @_;
	return pack 'CCa*', length $bytes, (length($bytes) - 1) << 2, $bytes;
}

my $too_large = qr/^413 .*16 MiB/;
my @gzip = ('Content-Encoding' => 'gzip');
my $full = ' ' x (16 * $MiB);
is(answer('s', '', $full), '204 ', 'a body at the limit');
is(answer('s', '', gzipped($full), @gzip), '204 ', 'and one that unpacks to it');
like(answer('s', '', "$full "), $too_large, 'one byte more');
like(answer('s', '', gzipped("$full "), @gzip), $too_large, 'also when unpacked');
like(answer('s', '', gzipped($full) x 200, @gzip), $too_large, 'gzip of 3 GiB');
my @chunks = ($full, ' ');
like(answer('s', '', sub { shift @chunks }), $too_large, 'chunks that pass the limit');
like(answer('s', '', sub { $full }), qr/^599/, 'chunks without end are cut off');

my $socket = connect_listener($node);
send_head($socket, '/postgres/s', $tokens{s}, 2**40);
like(read_answer($socket), $too_large, 'a length past the limit is refused before its body');
$socket = connect_listener($node);
send_head($socket, '/postgres/s', 'wrong', $MiB);
like(read_answer($socket), qr/^401/, 'as a wrong token is');
$socket = connect_listener($node);
send_head($socket, '/postgres/s', $tokens{s}, 0, 'X: ' . 'x' x 100_000);
like(read_answer($socket), qr/^431|^$/, 'headers past their limit');

my @write = ('remote_write', '/api/v1/write');
my @protobuf = ('Content-Type' => 'application/x-protobuf');
like(answer(@write, "\x80\x80\x80\x80\x04", @protobuf), $too_large, 'snappy that claims 1 GiB');
my $sample = "\x0a\x11\x0a\x0d\x0a\x08__name__\x12\x01n\x12\x00";
is(answer(@write, gzipped($sample), @protobuf, @gzip), '204 ', 'gzip in place of snappy');
is(sql($node, 'SELECT metric, value FROM remote_write'), 'n|0', 'is read too');
like(answer(@write, "\x10\xff\xff", @protobuf), qr/^400 .*snappy/, 'broken snappy');
like(answer(@write, snappy("\x0a\xff\xff\x7f"), @protobuf), qr/^400 .*protobuf/, 'broken protobuf');
like(
	answer(
		@write, '', 'Content-Type' => 'application/x-protobuf;proto=io.prometheus.write.v3.Request'
	),
	qr/^415 .*v2\.Request/,
	'a version to come'
);
like(
	answer('otlp', '/v1/metrics', "\x0a\xff\xff\x7f", @protobuf),
	qr/^400 .*protobuf/s,
	'broken OTLP'
);
like(
	answer(
		'otlp', '/v1/metrics',
		qq( {"resourceMetrics": [\n), 'Content-Type' => 'application/json'
	),
	qr/^400 \{.*"message"/,
	'and in JSON'
);
like(answer('otlp', '/v1/metrics', '', 'Content-Type' => 'text/plain'), qr/^415 /, 'or as text');

my $reading = token($node, 's', 'read');
is(post($node, '/postgres/s/api/v1/read', $reading, $_->[1])->{status},
	$_->[0], "a read of $_->[2]")
  for [ 413, "\x80\x80\x80\x80\x04", '1 GiB' ], [ 400, "\x10\xff\xff", 'broken snappy' ],
  [ 400, snappy("\x0a\xff\xff\x7f"), 'broken protobuf' ];
good_client_goes_on('after all that');

# Twelve large bodies, each short of its last byte.
my @sockets = map { connect_listener($node) } 1 .. 12;
for my $large (@sockets)
{
	send_head($large, '/postgres/s', $tokens{s}, length $full);
	print {$large} substr $full, 1;
}
good_client_goes_on('beside 192 MiB that stall');
cmp_ok(memory('RssAnon'), '<', 128 * $MiB, 'the listener does not hold them all');
my %answers;
for my $large (@sockets)
{
	print {$large} ' ';
	$answers{ read_answer($large) }++;
}
is_deeply(
	[ sort keys %answers ],
	[ '204 ', "503 too many bytes are on their way to the server\n" ],
	'some of them are taken, and the rest are to be sent again'
);

@sockets = ();
undef $socket;
@sockets = map { connect_listener($node) } 1 .. 200;
good_client_goes_on('beside ten times the connections that are allowed');
wait_until(
	'silent clients to make way',
	sub {
		20 > grep { !is_closed($_) } @sockets;
	}
);

# A connection whose request has been let in, or else the answer to it.
sub begin_request
{
	my $connection = connect_listener($node);
	send_head($connection, '/postgres/s', $tokens{s}, 1, 'Expect: 100-continue');
	my $answer = read_answer($connection);
	return $answer eq '100 ' ? $connection : $answer;
}

@sockets = ();
while (@sockets < 20)
{
	push @sockets, grep { ref } begin_request();
}
like(begin_request(), qr/^503 too many connections/, 'one past the bound');
print {$_} ' ' for @sockets;
is(scalar(grep { read_answer($_) eq '204 ' } @sockets), 20, 'those within it go on');
good_client_goes_on('in the place of one that is idle');
@sockets = ();
await_listener($node);

# An answer of more than sockets hold, which its client does not take.
sql($node,
	"INSERT INTO s (ts, metric, value) SELECT to_timestamp(i), 'n', random() * 1e18 FROM generate_series(1, 1500000) i"
);
my $query = encode_body(
	'Read',
	{
		queries => [ { end => 2e9, matchers => [ { name => '__name__', value => 'n' } ] } ],
		accepted => [1]
	}
);
my $stalled = connect_listener($node);
send_head($stalled, '/postgres/s/api/v1/read', $reading, length $query);
print {$stalled} $query;
my $reader;
wait_until('the reader to be held up',
	sub { ($reader) = worker_pids($node, 'reader', "wait_event = 'MessageQueueSend'"); $reader });
$tokens{good} = token($node, 'good');
good_client_goes_on('beside a read that stalls');
cmp_ok(length post($node, '/postgres/s/api/v1/read', $reading, $query)->{content},
	'>', 10 * $MiB, 'and so does another read');
close $stalled;
wait_for($node, "SELECT count(*) FROM pg_stat_activity WHERE pid = $reader", 0);
pass('a reader ends when its client leaves');

set_parameter($node, 'listen_timeout', '1s');
my ($silent, $slow_head, $slow_body, $slow_read) = map { connect_listener($node) } 1 .. 4;
print {$slow_head} 'POST /postgres/s HTTP/1.1', "\r\nX: ";
send_head($slow_body, '/postgres/s', $tokens{s}, $MiB);
send_head($slow_read, '/postgres/s/api/v1/read', $reading, length $query);
print {$slow_read} $query;
wait_until(
	'slow clients to be cut off',
	sub {
		print {$_} ' ' for $slow_head, $slow_body;
		3 == grep { is_closed($_) } $silent, $slow_head, $slow_body;
	}
);
pass('clients that send nothing, or a byte at a time, are cut off');
wait_until('the read to begin', sub { IO::Select->new($slow_read)->can_read(0) });
wait_for($node, "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'counter_rate reader'",
	0);
pass('and a read that is not taken gives its worker back');
set_parameter($node, 'listen_timeout', '3min');

good_client_goes_on('in the end');
holds_exactly($node, 'good', $sent, 'and has lost nothing');
is((worker_pids($node, 'listener'))[0], $listener, 'the listener has lived through it all');

done_testing();
