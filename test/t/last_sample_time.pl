# A sample from the future does not pin last_sample_time once it is deleted.
use strict;
use warnings;

use CounterRate::Test;
use Test::More;

my $node = start_node('last_time', 'fsync = off');
my $shown = 'SELECT last_sample_time FROM counter_rate.streams';
my $ahead = sql($node, "SELECT date_trunc('second', now()) + interval '9 min'");

sub publish
{
	my ($host, $time) = @_;
	sql(
		$node,
		"SELECT counter_rate.publish('s', json_build_object('ts', '$time'::timestamptz, 'host', '$host', 'v', 1)::text);
		 SELECT counter_rate.wait_for_stream('s')"
	);
	return;
}

sql($node, "SELECT counter_rate.create_stream('s', labels => '{host}', counters => '{v}')");
publish(a => '2024-01-01');
publish(b => '2024-01-02');
publish(a => $ahead);
publish(c => $ahead);
sql($node, "DELETE FROM s WHERE host = 'c'");
is(sql($node, $shown), $ahead, 'the time stays while a sample has it');

my $session = $node->background_psql('postgres');
$session->query_safe('BEGIN; DELETE FROM s WHERE ts > now()');
publish(b => '2024-01-03');
is(sql($node, "SELECT count(*) FROM s WHERE host = 'b'"),
	2, 'ingestion goes on beside the open DELETE');
$session->query_safe('ROLLBACK');
$session->quit;
is(sql($node, $shown), $ahead, 'which changes nothing if it is rolled back');

sql($node, "SELECT counter_rate.seal_stream('s'); DELETE FROM s WHERE ts > now()");
is(sql($node, $shown), '2024-01-03 00:00:00+00', 'then it falls to the latest sample that is left');
publish(a => '2024-01-04');
is(sql($node, $shown), '2024-01-04 00:00:00+00', 'and rises with the next');

publish(a => $ahead);
sql($node, 'DELETE FROM s');
is(sql($node, $shown), '', 'without samples there is none');

done_testing;
