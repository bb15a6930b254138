# Remote write 2.0, which no packaged client sends: its messages are built with
# protobuf.js, in test/clients.
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Prometheus;
use CounterRate::Redis;
use CounterRate::Test;
use Test::More;

my $node = start_listener('remote_write');
sql($node, q{SELECT counter_rate.create_stream('s', format => 'remote_write')});
my ($write_token, $read_token) = map { token($node, 's', $_) } qw(write read);
my $T = 1_767_607_200_000;

# "status samples-written text"
sub write_series
{
	my @series = @_;
	my $body = encode_body(
		'Write2',
		{
			symbols => [ '', qw(__name__ old_total new_total heat wait_count job a Help. seconds) ],
			series => \@series
		}
	);
	my $response = post(
		$node, '/postgres/s/api/v1/write', $write_token, $body,
		'Content-Type' => 'application/x-protobuf;proto=io.prometheus.write.v2.Request',
		'Content-Encoding' => 'snappy',
		'X-Prometheus-Remote-Write-Version' => '2.0.0'
	);
	return join ' ', $response->{status},
	  $response->{headers}{'x-prometheus-remote-write-samples-written'} // 'none',
	  $response->{content} // '';
}

sub stored
{
	my $body = encode_body('Read', { queries => [ { end => 2 * $T } ] });
	return join '',
	  map { "$_->[1] " . ($_->[2] =~ s/(\d+)=/$1 - $T . '='/ger) . "\n" }
	  @{ decode_answer(post($node, '/postgres/s/api/v1/read', $read_token, $body)) };
}

like(
	write_series(
		{
			labels => [ 1, 2, 6, 7 ],
			created => $T - 500,
			samples => [ [ $T, 4 ], [ $T + 1000, 'stale' ] ],
			metadata => { type => 1, help => 8 }
		},
		{
			labels => [ 1, 3 ],
			samples => [ [ $T, 4, $T - 3_600_000 ], [ $T + 1000, 6, $T + 400 ] ],
			exemplars => [ { labels => [ 6, 7 ], value => 1 } ],
			metadata => { type => 1 }
		},
		{
			labels => [ 1, 4 ],
			created => $T - 500,
			samples => [ [ $T, -2.5 ], [ $T + 1, 'NaN' ], [ $T + 2, '-Infinity' ] ],
			metadata => { type => 2 }
		},
		{ labels => [ 1, 5 ], samples => [ [ $T, 1 ] ], metadata => { type => 5, unit => 9 } }
	),
	qr/^20[04] 8 $/,
	'the sender is told how many samples were written'
);
is(stored(),
	<<~'END', 'a counter gets a 0 at a recent start, by either field; gauges and stale marks are kept');
	__name__=heat 0=-2.5 1=NaN 2=-Infinity
	__name__=new_total 0=4 400=0 1000=6
	__name__=old_total,job=a -500=0 0=4 1000=stale
	__name__=wait_count 0=1
	END
is(
	sql($node, 'SELECT metric, type, unit, help FROM counter_rate.metrics ORDER BY 1'),
	"heat|gauge||\nnew_total|counter||\nold_total|counter||Help.\nwait_count|counter|seconds|",
	'each series brings its metadata'
);

like(
	write_series(
		{
			labels => [ 1, 9 ],
			histograms => [ { count => 3, time => $T } ],
			metadata => { type => 3 }
		},
		{ labels => [ 1, 5 ], samples => [ [ $T + 1000, 2 ] ] }
	),
	qr/^400 1 .*"seconds" is a native histogram.*send_native_histograms/s,
	'a native histogram is refused, with the remedy'
);
like(stored(), qr/wait_count 0=1 1000=2$/, '... and the rest is kept');

my $redis = CounterRate::Redis->start;
sql($node,
		"SELECT counter_rate.create_stream('queued', source => '"
	  . $redis->url('queued')
	  . "', format => 'remote_write')");
$redis->command(
	'XADD', 'queued', '*',
	'message',
	encode_body(
		'Write1',
		{
			series =>
			  [ { labels => [ { name => '__name__', value => 'up' } ], samples => [ [ $T, 1 ] ] } ]
		}
	)
);
wait_for($node, 'SELECT count(*) > 0 FROM queued');
is(
	sql($node, 'SELECT ts, metric, value FROM queued'),
	'2026-01-05 10:00:00+00|up|1',
	'a request may also come from a broker'
);

done_testing;
