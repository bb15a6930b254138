# A real vmagent writes a node_exporter's metrics, and marks them stale when it
# goes away.  Uses test/clients.
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Prometheus;
use CounterRate::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_listener('vmagent');
sql($node, q{SELECT counter_rate.create_stream('node', format => 'remote_write')});

# The host stands still, so every scrape gives the same page.
my $procfs = PostgreSQL::Test::Utils::tempdir();
advance_procfs($procfs);
my $exporter = start_node_exporter($procfs);
my @page = sort map {
	/^(node_(?:cpu|disk|load|memory|network)\w+)(?:\{(.*)\})? (\S+)$/
	  ? sprintf('%s|%s|%.15g', $1, $2 // '', $3)
	  : ()
  }
  split /\n/, $exporter->get('/metrics')->{content};
@page = grep { !/^node_disk_info/ } @page;
cmp_ok(scalar @page, '>', 50, 'the exporter has counters and gauges');

my $agent = start_vmagent(
	{
		global => { scrape_interval => '250ms' },
		scrape_configs =>
		  [ { job_name => 'node', static_configs => [ { targets => [ $exporter->address ] } ] } ]
	},
	listener_url($node, '/postgres/node/api/v1/write'),
	token($node, 'node')
);
wait_for($node, q{SELECT count(*) >= 3 FROM node WHERE metric = 'node_load1'});

my $rows = sql(
	$node,
	q{SELECT DISTINCT metric, (SELECT string_agg(format('%s="%s"', key, l.value), ',' ORDER BY key COLLATE "C")
		FROM jsonb_each_text(labels - 'job' - 'instance') l), value
	FROM node WHERE metric ~ '^node_(cpu|disk|load|memory|network)' AND metric <> 'node_disk_info'}
);
is_deeply([ sort map { sprintf '%s|%s|%.15g', split /\|/ } split /\n/, $rows ],
	\@page, 'the stream has the page');

$exporter->stop;
my $token = token($node, 'node', 'read');
my $body = encode_body(
	'Read',
	{
		queries => [
			{
				end => '9223372036854775807',
				matchers => [
					{
						type => 2,
						name => '__name__',
						value => 'node_(cpu|disk|load|memory|network).*'
					}
				]
			}
		]
	}
);
my $marked;
wait_until(
	'stale marks',
	sub {
		my $answer = decode_answer(post($node, '/postgres/node/api/v1/read', $token, $body));
		$marked = grep { $_->[1] !~ /node_disk_info/ && $_->[2] =~ /\d \d+=stale$/ } @$answer;
		return !grep { $_->[2] !~ /=stale$/ } @$answer;
	}
);
is($marked, scalar @page, 'each series ends in a stale mark');
is(sql($node, q{SELECT count(*) FROM node WHERE value = 'NaN' AND metric ~ '^node_'}),
	0, 'which is no row');
is(sql($node, 'SELECT reason FROM counter_rate.rejects'), '', 'nothing was rejected');

done_testing;
