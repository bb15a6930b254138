# Waiting for a stream gives up no snapshot that is still to be read with.
use strict;
use warnings;

use CounterRate::Test;
use CounterRate::Workers;
use Test::More;

my $node = start_node('wait_snapshot', 'autovacuum = off');
make_stream($node, 's');
my $session = $node->background_psql('postgres');
$session->set_query_timer_restart;
my $waiter = 'FROM pg_stat_activity WHERE pid = ' . $session->query_safe('SELECT pg_backend_pid()');
my $sent = 0;

# Make the session wait, run $meanwhile, and let the wait end.
sub while_waiting
{
	my ($meanwhile) = @_;
	sql($node, "SELECT counter_rate.pause_stream('s')");
	$sent++;
	feed($node, 's', $sent, $sent);
	$session->query_until(qr/sent/, "\\echo sent\nSELECT counter_rate.wait_for_stream('s');\n");
	wait_for($node, "SELECT wait_event = 'Extension' $waiter");
	$meanwhile->();
	sql($node, "SELECT counter_rate.resume_stream('s')");
	$session->query_safe('');
	return;
}

while_waiting(
	sub {
		ok(eval { wait_for($node, "SELECT backend_xmin IS NULL $waiter"); 1 },
			'a wait on its own does not hold vacuum back');
	}
);

my $object = sql($node, "SELECT lo_from_bytea(0, 'old bytes')");
my $descriptor = $session->query_safe("BEGIN; SELECT lo_open($object, x'40000'::int)");
while_waiting(sub { sql($node, "SELECT lo_put($object, 0, 'new bytes'); VACUUM pg_largeobject") });
is($session->query_safe("SELECT encode(loread($descriptor, 100), 'escape'); COMMIT"),
	'old bytes', 'an open large object stays as it was');

$session->quit;
done_testing();
