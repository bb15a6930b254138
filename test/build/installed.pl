# An installation updates a database of release 1.0.0, which then takes the
# writes of a real Prometheus.  scripts/test-install runs this on each kind.
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Prometheus;
use CounterRate::Release;
use CounterRate::Test;
use Test::More;

my $node = start_listener('installed');
restore_release($node, 'old', '1.0.0');
$node->safe_psql('old', 'ALTER EXTENSION counter_rate UPDATE');
answers_are($node, 'old', 'answers.txt', 'the updated database gives the answers of 1.0.0');

$node->safe_psql('old', q{SELECT counter_rate.create_stream('self', format => 'remote_write')});
my $token = $node->safe_psql('old', q{SELECT counter_rate.create_token('self')});
my $prometheus = start_prometheus(
	sub {
		return {
			global => { scrape_interval => '200ms' },
			scrape_configs =>
			  [ { job_name => 'self', static_configs => [ { targets => [shift] } ] } ],
			remote_write => [
				{
					url => listener_url($node, '/old/self/api/v1/write'),
					authorization => { credentials => $token },
					queue_config => { batch_send_deadline => '200ms' }
				}
			]
		};
	}
);

my $METRIC = 'promhttp_metric_handler_requests_total';
my $GROWING = qq{
	SELECT DISTINCT labels ->> 'instance'
	FROM counter_rate.rates('self', '$METRIC', '1 minute', group_by => '{instance}') WHERE rate > 0};
my $instance;
wait_until('a rate of scrapes', sub { $instance = $node->safe_psql('old', $GROWING) });
is($instance, $prometheus->address, 'Prometheus writes to it');

done_testing;
