# A consumer's memory stays level while its broker is down.
use strict;
use warnings;

use CounterRate::Level qw(memory_used);
use CounterRate::Redis;
use CounterRate::Test;
use CounterRate::Workers;
use List::Util qw(min);
use Test::More;

my $node = start_node('retry_memory');
my $redis = CounterRate::Redis->start;
make_stream($node, 's', '{}', $redis->url('k'));
$redis->down;
await_status($node, 's', "state = 'retrying'");
my ($consumer) = worker_pids($node, 'consumer');
my $session = $node->background_psql('postgres');
$session->set_query_timer_restart;

# resume_stream has it try again at once.
sub memory_after_failures
{
	my ($count) = @_;
	for (1 .. $count)
	{
		$session->query_safe("SELECT counter_rate.resume_stream('s')");
		wait_until('a failure',
			sub { $session->query_safe('SELECT state FROM counter_rate.streams') eq 'retrying' });
	}
	return min(map { memory_used($node, $consumer) } 1 .. 3);
}

my $before = memory_after_failures(10);
cmp_ok(memory_after_failures(100), '<', $before + 8192, 'over 100 failures');

$session->quit;
done_testing();
