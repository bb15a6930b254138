# Writes by HTTP: the paths, the answers, and that an answer follows its commit.
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Test;
use CounterRate::Workers;
use IO::Compress::Gzip qw(gzip);
use IO::Select;
use JSON::PP;
use Test::More;

my $node = start_listener('http_write');
make_stream($node, 's');
sql($node, "SELECT counter_rate.create_stream('i', format => 'influx', counters => '{net_n}')");
my ($token, $influx) = map { token($node, $_) } qw(s i);

sub lines
{
	my ($first, $last) = @_;
	return join '', map { numbered_message($_) . "\n" } $first .. $last;
}

sub gzipped
{
	my ($text) = @_;
	gzip(\$text, \my $packed) or die 'gzip';
	return $packed;
}

sub answer
{
	my (@request) = @_;
	my $result = post($node, @request);
	return "$result->{status} " . ($result->{content} // '');
}

is(http($node, 'GET', '/-/ready')->{content}, "ready\n", '/-/ready needs no token');
is(http($node, 'GET', '/postgres/s')->{status}, 405, 'a stream takes no GET');
like(answer($_, $token, ''), qr/^404 a path is/, "$_ is no path") for '/', '/s', '/postgres/s/x';

is(answer('/postgres/s', $token, lines(1, 3)), '204 ', 'a plain write');
is(sql($node, 'SELECT sum(value) FROM s'), 6, 'can be read as soon as it is answered');
is(answer('/postgres/s', $token, lines(1, 3)), '204 ', 'a retry');
is(answer('/postgres/s', $token, ''), '204 ', 'an empty body');
is(answer('/postgres/public.s/', $token, lines(4, 4)), '204 ', 'a stream with its schema');
is(sql($node, 'SELECT count(*) FROM s'), 4, 'the retry added no sample');

my @gzip = ('Content-Encoding' => 'GZIP');
is(answer('/postgres/s', $token, gzipped(lines(5, 5000)) . gzipped(lines(5001, 5002)), @gzip),
	'204 ', 'gzip, in two members');
my @chunks = unpack '(a7)*', gzipped(lines(5003, 5100));
is(answer('/postgres/s', $token, sub { shift @chunks }, 'Content-Encoding' => 'x-gzip'),
	'204 ', 'and in small chunks, by its other name');
is(
	answer('/postgres/s', $token, $_, @gzip),
	"400 the body is not valid gzip\n",
	'gzip that is cut short, followed by more, or none'
  )
  for substr(gzipped(lines(9001, 9100)), 0, -1), gzipped(lines(9001, 9001)) . 'tail',
  lines(9001, 9001);
is(sql($node, 'SELECT count(*), max(value) FROM s'), '5100|5100', 'only whole bodies were read');

like(
	answer('/postgres/s', $token, lines(5101, 5101) . qq({"ts": 1, "n": "x"}\n) x 2),
	qr/^400 partial write \(rejects: 2, samples kept: 1\): .*"x"/,
	'the sender is told of rejects'
);
is(sql($node, 'SELECT max(value) FROM s'), 5101, 'its good sample is kept');
is(sql($node, 'SELECT count(*), min(position) FROM counter_rate.rejects'),
	'2|http', 'and its rejects are');

is(answer('/postgres/s?label=dc=a+b&label=q%3D%27%3B%26=', $token, lines(6000, 6000)),
	'204 ', 'labels');
is(
	sql($node, 'SELECT labels FROM s WHERE value = 6000'),
	q({"q": "';&=", "dc": "a b", "host": "h0"}),
	'are added to the series, as text'
);
for my $case (
	[ 'lable=a=b', 'unknown parameter "lable"' ],
	[ 'label=a', 'label=name=value' ],
	[ 'label=a=%ff', 'not UTF-8' ],
	[ 'label=a=%00', 'not UTF-8' ],
	[ 'label=a=1&label=a=2', 'a label has two' ],
	[ 'label=__name__=x', 'stands for the metric' ]
  )
{
	my ($query, $cause) = @$case;
	like(answer("/postgres/s?$query", $token, lines(6001, 6001)), qr/^400 .*$cause/, $query);
}
is(sql($node, 'SELECT max(value) FROM s'), 6000, 'nothing is stored without its labels');

like(
	answer("/postgres/s/$_", $token, ''),
	qr{^415 .*format is json, not \w+; send that to /DATABASE/STREAM\b}s,
	"$_ is not for JSON"
) for qw(api/v1/write v1/metrics write api/v2/write);
like(answer('/postgres/s', $token, '', 'Content-Encoding' => $_), qr/^415 .*gzip/, "nor is $_")
  for qw(snappy zstd);

# The same minute, and later ones, in each precision.
my %per_minute = (m => 1, s => 60, ms => 6e4, us => 6e7, u => 6e7, ns => 6e10, n => 6e10);
my $minute = 28_401_120;
for my $precision (sort keys %per_minute)
{
	use integer;
	my $time = ++$minute * $per_minute{$precision};
	is(answer("/postgres/i/$_?db=x&precision=$precision", $influx, "net n=${minute}i $time"),
		'204 ', "$_ in $precision")
	  for qw(write api/v2/write);
}
answer('/postgres/i/write?precision=h', $influx, 'net n=28401180i 473353');
answer('/postgres/i/write', $influx, 'net n=28401240i 1704074400000000000');
is(sql($node, 'SELECT count(*), bool_and(ts = to_timestamp(value * 60)) FROM i'),
	'9|t', 'each time is read in the precision of its own request');
like(answer('/postgres/i/write?precision=d', $influx, ''), qr/^400 .*invalid precision/, 'days');

my ($first, $second) =
  map { decode_json(post($node, "/postgres/i/$_?precision=s", $influx, 'net n=-1i 5')->{content}) }
  qw(write api/v2/write);
like($first->{error}, qr/^partial write.*negative/, 'a reject, as version 1 tells it');
is_deeply($second, { code => 'invalid', message => $first->{error} }, 'and as version 2 does');
is(sql($node, "SELECT counter_rate.retry_rejects('i')"),
	0, 'it is not retried, which would be in another precision');

sql($node, "CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'");
my ($writing, $reading) = (
	split /\n/,
	$node->safe_psql(
		'latin', q{
	CREATE EXTENSION counter_rate;
	SELECT counter_rate.create_stream(chr(233), counters => '{n}');
	SELECT counter_rate.create_token(chr(233), access) FROM unnest('{write, read}'::text[]) access}
	)
)[ 1, 2 ];
is(answer('/latin/%C3%A9?label=a=%C3%A9', $writing, lines(1, 1)), '204 ', 'a database in LATIN1');
is($node->safe_psql('latin', q{SELECT labels ->> 'a' = chr(233) FROM U&"\00e9"}),
	't', 'gets its own text');
like(
	answer('/latin/%C3%A9', $writing, qq({"ts": 1, "n": "\xc3\xa9"})),
	qr/^400 .*"\\xc3\\xa9"/,
	'and tells of a reject'
);
like(
	answer('/latin/%C3%A9?label=a=%E2%82%AC', $writing, ''),
	qr/^400 .*encoding lacks/,
	'of a label that it lacks'
);
like(
	answer('/latin/%C3%A9/api/v1/read', $reading, "\x10\xff"),
	qr/^400 .*snappy/,
	'and of a bad read'
);

# Hold up the commit, and let writes gather behind it.
my $holder = $node->background_psql('postgres');
$holder->query_safe('BEGIN; LOCK counter_rate_storage.positions IN SHARE MODE');
my @sockets = map { connect_listener($node) } 1 .. 20;
for my $i (0 .. $#sockets)
{
	my $body = lines(7000 + $i, 7000 + $i);
	send_head($sockets[$i], '/postgres/s', $token, length $body);
	print { $sockets[$i] } $body;
}
await_blocked($node, 'consumer');
await_listener($node);
is(scalar(() = IO::Select->new(@sockets)->can_read(0.2)), 0, 'no answer comes before the commit');
my $before = sql($node, 'SELECT pg_current_xact_id()');
$holder->quit;
is(scalar(grep { read_answer($_) eq '204 ' } @sockets), 20, 'all are answered after it');
is(sql($node, 'SELECT count(*) FROM s WHERE value >= 7000'), 20, 'they are there');
cmp_ok(sql($node, 'SELECT pg_current_xact_id()') - $before, '<', 15, 'and they shared commits');

sql($node, "SELECT counter_rate.pause_stream('s')");
for my $told ('by its consumer', 'at once')
{
	my $result = post($node, '/postgres/s', $token, lines(8000, 8000));
	is(
		"$result->{status} $result->{headers}{'retry-after'} $result->{content}",
		"503 1 the stream is paused\n",
		"a pause is told $told"
	);
}
sql($node, "SELECT counter_rate.resume_stream('s')");
is(answer('/postgres/s', $token, lines(8000, 8000)), '204 ', 'and then it goes on');

done_testing();
