# While a stream takes no messages its backlog is bounded, and senders are told
# to try again.  Prometheus then delivers everything.
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Prometheus;
use CounterRate::Test;
use CounterRate::Workers;
use HTTP::Tiny;
use IO::Select;
use Test::More;

my $node = start_listener('http_backlog');
sql($node,
	q{SELECT counter_rate.create_stream('node', format => 'remote_write', settings => '{"segment.rows": 500}')}
);

my $exporter = start_node_exporter();
my $prometheus = start_prometheus(
	sub {
		return {
			global => { scrape_interval => '200ms' },
			scrape_configs => [
				{ job_name => 'node', static_configs => [ { targets => [ $exporter->address ] } ] }
			],
			remote_write => [
				{
					url => listener_url($node, '/postgres/node/api/v1/write'),
					authorization => { credentials => token($node, 'node') },
					queue_config => { batch_send_deadline => '100ms', max_backoff => '200ms' }
				}
			]
		};
	}
);
wait_for($node, 'SELECT count(*) > 0 FROM node');
my $since = sql($node, 'SELECT extract(epoch FROM max(ts)) FROM node');

make_stream($node, 'held', '{"segment.rows": 1}');
make_stream($node, 'free');
my %tokens = map { $_ => token($node, $_) } qw(held free);
set_builders($node, 0);
post($node, '/postgres/held', $tokens{held}, numbered_message($_)) for 1, 2;
await_status($node, $_, "state = 'waiting'") for qw(held node);

# Forty of a little under 1 MiB, of which the stream's 32 MiB hold 32.
my %numbers;
my $waiting = IO::Select->new;
for my $n (3 .. 42)
{
	my $body = numbered_message($n) . ' ' x 1_040_000;
	my $socket = connect_listener($node);
	send_head($socket, '/postgres/held', $tokens{held}, length $body);
	print {$socket} $body;
	$waiting->add($socket);
	$numbers{$socket} = $n;
}
wait_until('refusals', sub { 8 <= (() = $waiting->can_read(0)) });
my @refused = $waiting->can_read(0);
$waiting->remove(@refused);
is_deeply(
	[ map { read_answer($_) } @refused ],
	[ ("503 the backlog is at its bound\n") x 8 ],
	'past the bound, writes are refused at once'
);
is(post($node, '/postgres/free', $tokens{free}, numbered_message(1))->{status},
	204, 'another stream goes on');

sql($node, q{SELECT counter_rate.alter_stream('held', settings => '{"segment.rows": 1000}')});
is(scalar(grep { read_answer($_) eq '204 ' } $waiting->handles), 32, 'the rest have waited');
post($node, '/postgres/held', $tokens{held}, numbered_message($numbers{$_})) for @refused;
holds_exactly($node, 'held', 42, 'and with those sent again, the stream has each once');

# How many samples Prometheus has "retried", or given up as "failed".
sub samples
{
	my ($fate) = @_;
	my $page = HTTP::Tiny->new(no_proxy => ['127.0.0.1'])->get($prometheus->url('/metrics'));
	return ($page->{content} =~ /^prometheus_remote_storage_samples_${fate}_total\S* (\S+)/m)[0];
}

set_parameter($node, 'queue_timeout', '200ms');
wait_until('Prometheus to retry', sub { samples('retried') > 0 });
my $result = post($node, '/postgres/node/api/v1/write', token($node, 'node'), '');
is(
	"$result->{status} $result->{headers}{'retry-after'}",
	'503 1',
	'no write waits past the timeout'
);
set_parameter($node, 'queue_timeout', '3min');

sql($node, "SELECT counter_rate.pause_stream('node')");
set_builders($node, 2);
my $before = samples('retried');
wait_until('Prometheus to retry in a pause', sub { samples('retried') > $before });
sql($node, "SELECT counter_rate.resume_stream('node')");

# A scrape that has begun is over once a later one has come.
my $until = sql($node, 'SELECT round(extract(epoch FROM now()), 3)');
wait_for($node, "SELECT max(ts) > to_timestamp($until) FROM node");
my @times = grep { $_ > $since }
  map { $_->[0] }
  map { @{ $_->{values} } }
  @{ $prometheus->api('query', query => '{job="node"}[1h]', time => $until) };
cmp_ok(scalar @times, '>', 600, 'Prometheus has scraped more than the held stream could take');
wait_for(
	$node,
	"SELECT count(*) FROM node WHERE extract(epoch FROM ts) > $since AND extract(epoch FROM ts) <= $until",
	scalar @times
);
pass('and has delivered every sample');
is(samples('failed'), 0, 'having dropped none');

done_testing();
