# Remote read, on requests built with protobuf.js, in test/clients.
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Prometheus;
use CounterRate::Test;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = start_listener('remote_read');
my $T = 1_767_607_200_000;
my ($EQUAL, $NOT_EQUAL, $REGEX, $NOT_REGEX) = 0 .. 3;
my $END_OF_TIME = '9223372036854775807';

# The labels' order is neither jsonb's, nor that of the metrics alone.
sql(
	$node, q{
	CREATE FUNCTION at(ms numeric) RETURNS timestamptz RETURN timestamptz '2026-01-05 10:00Z' + ms * interval '1 ms';
	SELECT counter_rate.create_stream('s', format => 'influx', gauges => '{*}');
	INSERT INTO s (ts, metric, labels, value) VALUES
		(at(0), 'b', '{"Zone": "x"}', 1), (at(0), 'a', '{"z": "1", "host": "web10"}', 2),
		(at(0), 'a', '{"host": "web1"}', 3), (at(0), 'a', '{}', 4), (at(0), 'a_', '{"__name__": "mine"}', 5),
		(at(-9000), 'a', '{"host": "early"}', 6);
	SELECT counter_rate.seal_stream('s');
	INSERT INTO s (ts, metric, labels, value) VALUES
		(at(-0.001), 'c', '{}', 1), (at(0), 'c', '{}', 2), (at(0.5), 'c', '{}', -3), (at(10.999), 'c', '{}', 4),
		(at(11), 'c', '{}', 5), ('1969-12-31 23:59:59.9995Z', 'old', '{}', 1);
	SELECT counter_rate.create_stream('whole', format => 'influx', gauges => '{*}', value_type => 'bigint');
	INSERT INTO whole (ts, metric, value) VALUES (at(0), 'a', -7), (at(1), 'a', 1e15);}
);
my %tokens = map { $_ => token($node, $_, 'read') } qw(s whole);

sub query
{
	my ($start, $end, @matchers) = @_;
	return {
		start => $start,
		end => $end,
		matchers => [ map { { type => $_->[1], name => $_->[0], value => $_->[2] } } @matchers ]
	};
}

sub ask
{
	my ($server, $stream, $body) = @_;
	return post(
		$server, "/postgres/$stream/api/v1/read", $tokens{$stream}, $body,
		'Content-Type' => 'application/x-protobuf',
		'Content-Encoding' => 'snappy'
	);
}

# Both types of answer must be the expected lines, in which times count from $T.
sub reads
{
	my ($server, $stream, $queries, $expected, $name) = @_;
	for my $accepted ([], [ 7, 1, 0 ])
	{
		my $response = ask($server, $stream,
			encode_body('Read', { queries => $queries, accepted => $accepted }));
		my $lines = join '',
		  map { "$_->[0] $_->[1] " . ($_->[2] =~ s/(-?\d+)=/$1 - $T . '='/ger) . "\n" }
		  @{ decode_answer($response) };
		is($lines, $expected, "$name: $response->{headers}{'content-type'}");
		is(
			$response->{headers}{'content-encoding'},
			@$accepted ? undef : 'snappy',
			'... in the type that was asked for'
		);
	}
	return;
}

my $everything = <<~'END';
	0 Zone=x,__name__=b 0=1
	0 __name__=a 0=4
	0 __name__=a,host=web1 0=3
	0 __name__=a,host=web10,z=1 0=2
	0 __name__=a_,exported___name__=mine 0=5
	0 __name__=c 0=-3 10=4
	END
reads($node, 's', [ query($T, $T + 10) ],
	$everything, 'series are sorted, and have one sample in a millisecond');
reads(
	$node, 's',
	[
		query($T, $T, [ 'host', $REGEX, 'web.' ]),
		query($T, $T, [ '__name__', $EQUAL, 'never' ]),
		query($T, $T, [ '__name__', $EQUAL, 'a' ], [ 'host', $EQUAL, '' ]),
		query(
			$T, $T,
			[ '__name__', $NOT_REGEX, 'a_|c' ],
			[ 'host', $NOT_EQUAL, 'web1' ],
			[ 'Zone', $REGEX, '|y' ]
		),
		query($T + 1, $T),
		query("-$END_OF_TIME", $END_OF_TIME, [ '__name__', $EQUAL, 'old' ])
	],
	<<~"END", 'matchers are those of PromQL, and each query has its result');
	0 __name__=a,host=web1 0=3
	2 __name__=a 0=4
	3 __name__=a 0=4
	3 __name__=a,host=web10,z=1 0=2
	5 __name__=old @{[ -1 - $T ]}=1
	END
reads(
	$node, 'whole',
	[ query($T, $T + 1) ],
	"0 __name__=a 0=-7 1=1000000000000000\n",
	'whole numbers become doubles'
);

sql(
	$node, q{
	SELECT counter_rate.create_stream('thin', counters => '{c}', settings => '{"downsample": {"1 day": "1 hour"}}');
	INSERT INTO thin (ts, metric, value) SELECT at(-3600000.0 * 24 * 400 + 60000 * i), 'c', i FROM generate_series(0, 119) i;
	SELECT counter_rate.seal_stream('thin')}
);
$tokens{thin} = token($node, 'thin', 'read');
reads(
	$node, 'thin',
	[ query(0, $T) ],
	join(' ',
		'0 __name__=c', map { (-3_600_000 * 24 * 400 + 60_000 * $_) . "=$_" } 0,
		1, 59, 60, 118, 119)
	  . "\n",
	'downsampled time gives the kept samples'
);

# Steps that change by the limits of each width of the XOR encoding, values that
# differ in few bits or all, and enough for many chunks and parts of a block.
srand 1;
my ($time, $step, @samples) = (0, 2_000_000);
for my $change ((map { ($_ - 1, 1 - $_, $_, -$_, $_ + 1, -1 - $_) } 2**13, 2**16, 2**19),
	map { int(rand 5) - 2 } 1 .. 5000)
{
	push @samples,
	  [
		$time += $step += $change,
		(0, 1, '-1.0000000000000002', '5e-324', '1e+300', int(rand 1e6) / 4)[ rand 6 ]
	  ];
}
sql($node,
		q{INSERT INTO s (ts, metric, value) SELECT at(t), 'long', v::float8 FROM (VALUES }
	  . join(',', map { "($_->[0], '$_->[1]')" } @samples)
	  . ') v (t, v)');
reads(
	$node, 's',
	[ query($T, $END_OF_TIME, [ '__name__', $EQUAL, 'long' ]) ],
	'0 __name__=long ' . join(' ', map { "$_->[0]=$_->[1]" } @samples) . "\n",
	'a long series'
);

# OTLP's points without a recorded value come back as stale marks.  In another
# encoding, series are still sorted by their UTF-8, where the euro is last.
sql($node, q{CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN9'});
$tokens{otlp} = $node->safe_psql(
	'latin', q{CREATE EXTENSION counter_rate;
	SELECT counter_rate.create_token(counter_rate.create_stream('otlp', format => 'otlp'), 'read')}
);
my @points = map {
	qq({"timeUnixNano": ${T}000000, $_->[1], "attributes": [{"key": "a", "value": {"stringValue": "$_->[0]"}}]})
} [ '\u20ac', '"flags": 1' ], [ '\u00e9', '"asInt": 2' ];
$node->safe_psql(
	'latin',
	qq{SELECT counter_rate.publish('otlp', '{"resourceMetrics": [{"scopeMetrics": [{"metrics":
	[{"name": "m", "gauge": {"dataPoints": [$points[0], $points[1]]}}]}]}]}');
	SELECT counter_rate.wait_for_stream('otlp')}
);
is_deeply(
	decode_answer(
		post(
			$node,
			'/latin/otlp/api/v1/read',
			$tokens{otlp},
			encode_body(
				'Read', { queries => [ query($T, $T, [ 'a', $REGEX, "\x{20ac}|\x{e9}" ]) ] }
			)
		)
	),
	[ [ 0, "__name__=m,a=\x{e9}", "$T=2" ], [ 0, "__name__=m,a=\x{20ac}", "$T=stale" ] ],
	'text changes its encoding both ways'
);

for my $case (
	[ 'up', qr/not compressed in snappy/ ],
	[ "\2\4up", qr/not the protobuf of a ReadRequest/ ],
	[ encode_body('Read', { accepted => [7] }), qr/accepts neither/ ],
	[ encode_body('Read', { queries => [ query(0, 1, [ 'a', 4, '' ]) ] }), qr/unknown type/ ],
	[
		encode_body('Read', { queries => [ query(0, 1, [ 'a', $EQUAL, "\0" ]) ] }),
		qr/not UTF-8 text/
	],
	[
		encode_body('Read', { queries => [ query(0, 1, [ 'a', $REGEX, '(' ]) ] }),
		qr/regular expression/
	],
	[ encode_body('Read', { queries => [ ({}) x 33 ] }), qr/limit of 32 queries/ ]
  )
{
	my $response = ask($node, 's', $case->[0]);
	like(
		"$response->{status} $response->{content}",
		qr/^400 .*$case->[1]/,
		"a bad request: $case->[1]"
	);
}

$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->append_conf('postgresql.conf', listen_line('standby'));
$standby->start;
wait_until('the standby', sub { ask($standby, 's', "\0")->{success} });
reads($standby, 's', [ query($T, $T + 10) ], $everything, 'a standby answers');

done_testing;
