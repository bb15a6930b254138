# InfluxData's own client writes to a stream.
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Test;
use IPC::Run;
use Test::More;

my $node = start_listener('http_influx');

sub client
{
	my ($stream, @arguments) = @_;
	my $url = listener_url($node, "/postgres/$stream");
	IPC::Run::run([ 'node', "$ENV{TESTDIR}/test/clients/influx.js", $url, @arguments ],
		'>', \my $output)
	  or die 'the client failed';
	return $output;
}

sub create
{
	my ($stream) = @_;
	sql($node,
			"SELECT counter_rate.create_stream('$stream', format => 'influx', labels => '{host}', "
		  . "counters => '{bytes=net io_bytes}', value_type => 'numeric')");
	return token($node, $stream);
}

sub held
{
	my ($stream) = @_;
	return sql($node,
		"SELECT host, count(*), sum(value), max(ts) FROM $stream GROUP BY 1 ORDER BY 1");
}

my $first = 'a=b, c|1|18446744073709551615|2024-01-01 00:00:00+00';
my $last = 'e|100|4950|2024-01-01 00:01:39+00';
for my $precision (qw(s ms us ns))
{
	is(client($precision, create($precision), $precision, 7), "ok\n", "a write in $precision");
	is(held($precision), "$first\nd|1|7|2024-01-01 00:00:01+00\n$last",
		'is stored as it was meant');
}

my $token = create('partial');
like(
	client('partial', $token, 's', -7),
	qr/^400 invalid: partial write.*negative/,
	'the client shows why a point was rejected'
);
is(held('partial'), "$first\n$last", 'and the others are stored');
is(
	client('s', $token, 's', 7),
	"401 unauthorized: no valid token for this stream\n",
	'a wrong token'
);

$token = create('labelled');
my $answer = post($node, '/postgres/labelled/write?db=a&labels=host=b', $token, 'net\\ io bytes=1');
like(
	"$answer->{status} $answer->{content}",
	qr/^400 .*unknown parameter \\"labels/,
	'a misspelt label is not ignored with the other parameters'
);
is(held('labelled'), '', 'and nothing is stored without it');

done_testing();
