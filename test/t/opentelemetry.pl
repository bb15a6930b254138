# The OpenTelemetry JavaScript SDK, from test/clients, writes to a stream in
# protobuf and in JSON.
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Test;
use IPC::Run;
use Test::More;

my $node = start_listener('opentelemetry');
sql($node, q{SELECT counter_rate.create_stream('app', format => 'otlp', labels => '{instance}')});
my $token = token($node, 'app');

# What the SDK logs.  No variable of this environment may steer it.
sub export
{
	my ($encoding, @arguments) = @_;
	my $log;
	delete local @ENV{ grep { /^OTEL_/ } keys %ENV };
	IPC::Run::run(
		[
			'node', 'test/clients/opentelemetry.js',
			$encoding, listener_url($node, '/postgres/app/v1/metrics'),
			$token, @arguments
		],
		'>&',
		\$log
	) or return "failed: $log";
	return $log;
}

for my $encoding (qw(proto http))
{
	is(export($encoding, $encoding), '', "$encoding: the SDK has nothing to complain of");

	# Counters begin with a 0 at their start time.
	is(
		sql(
			$node,
			qq{SELECT metric, labels - 'instance' - 'job', array_agg(value ORDER BY ts) FROM app
			WHERE labels \@> '{"instance": "$encoding", "job": "shop/cart"}' AND metric <> 'target_info'
			GROUP BY 1, 2 ORDER BY 1, max(value)}
		  )
		  . "\n",
		<<~'END', '... and the stream has its samples');
		heat_celsius|{}|{-1.5,-3}
		http_duration_seconds_bucket|{"le": "0.1"}|{0,1,2}
		http_duration_seconds_bucket|{"le": "1"}|{0,3,6}
		http_duration_seconds_bucket|{"le": "+Inf"}|{0,4,8}
		http_duration_seconds_count|{}|{0,4,8}
		http_duration_seconds_sum|{}|{0,5.0625,10.125}
		net_sent_bytes_total|{"secure": "true", "net_port": "443"}|{0,100,300}
		queue_change|{}|{-3,-6}
		END
	is(
		sql(
			$node,
			qq{SELECT DISTINCT labels ->> 'host_name' = U&'w\\00e9b1', labels ->> 'process_command_args', value
			FROM app WHERE metric = 'target_info' AND instance = '$encoding'}
		),
		't|["node","cart.js"]|1',
		'... and its resource'
	);

	# Each export has two such points, of which the histogram's is the first.
	my $log = export($encoding, "delta-$encoding", 'unsupported');
	like(
		$log,
		qr/Partial Success.*"rejectedDataPoints":"?2\b.*http\.duration.*to explicit_bucket_histogram/,
		'... it is told what is not supported, with the remedy'
	);
	is(
		sql($node, "SELECT DISTINCT metric FROM app WHERE instance = 'delta-$encoding' ORDER BY 1"),
		"heat_celsius\nqueue_change\ntarget_info",
		'... and the rest is kept'
	);
}

is(
	sql(
		$node,
		q{SELECT metric, type, unit, help FROM counter_rate.metrics WHERE metric ~ 'net|queue|count' ORDER BY 1}
	),
	"http_duration_seconds_count|counter|seconds|\nnet_sent_bytes_total|counter|bytes|Sent.\nqueue_change|gauge||",
	'metrics have their types, units and help'
);
is(
	sql(
		$node,
		q{SELECT count(*) FROM counter_rate.rejects WHERE reason ~ 'net.sent.*PREFERENCE to cumulative'}
	),
	4,
	'each point of a delta sum is a reject'
);

done_testing;
