# Far more streams than worker slots, on PostgreSQL's default of eight.
use strict;
use warnings;

use CounterRate::Kafka;
use CounterRate::Redis;
use CounterRate::Test;
use CounterRate::Workers;
use Test::More;

my $node = start_node('worker_slots', 'max_worker_processes = 8', 'autovacuum = off');
my $redis = CounterRate::Redis->start;
my $kafka = CounterRate::Kafka->start;
my $session = $node->background_psql('postgres');
$session->set_query_timer_restart;

my @inboxes = map { "i$_" } 1 .. 50;
my @keys = map { "r$_" } 1 .. 44;
my @topics = map { "k$_" } 1 .. 6;
my %source = (
	(map { $_ => 'inbox' } @inboxes),
	(map { $_ => $redis->url($_) } @keys),
	(map { $_ => $kafka->topic($_) } @topics)
);
sql($node, join ';', map { creating($_, '{"segment.rows": 20}', $source{$_}) } sort keys %source);

# Nothing here calls wait_for_stream, which would wake a broker's consumer.
sub send_to_all
{
	my ($first, $last) = @_;
	my @messages = map { numbered_message($_) } $first .. $last;
	$redis->produce($_, \@messages) for @keys;
	$kafka->produce($_, \@messages) for @topics;
	sql($node, join '', map { publishing($_, $first, $last) } @inboxes);
	return;
}

# Wait for a query to give "t", and note the most slots that streams had.
my $most_workers = 0;

sub await
{
	my ($query) = @_;
	return wait_until(
		$query,
		sub {
			my $workers = $session->query_safe(
				"SELECT count(*) FROM pg_stat_activity WHERE backend_type ~ 'counter_rate [cbp]'");
			$most_workers = $workers if $workers > $most_workers;
			$session->query_safe($query) eq 't';
		}
	);
}

send_to_all(1, 25);
await('SELECT count(*) = 100 FROM counter_rate_storage.progress WHERE messages = 25');
await("SELECT count(*) = 100 FROM counter_rate.segments WHERE state = 'sealed'");
is(
	sql(
		$node,
		'SELECT count(*), sum(value) FROM ('
		  . join(' UNION ALL ', map { "SELECT value FROM $_" } keys %source) . ') s'
	),
	'2500|32500',
	'100 streams all consume and seal'
);

# Two of the slots are the launchers', ours and logical replication's.
is($most_workers, 4, 'and leave two slots free');
like(
	sql(
		$node, q{CREATE TABLE t WITH (parallel_workers = 2) AS SELECT generate_series(1, 1000);
		SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; ANALYZE t;
		EXPLAIN ANALYZE SELECT * FROM t}
	),
	qr/Workers Launched: 2/,
	'for parallel queries'
);

feed($node, 'i1', 26, 400);
$redis->produce('r1', [ map { numbered_message($_) } 26 .. 400 ]);
drain($node, $_) for qw(i1 r1);
holds_exactly($node, $_, 400, "$_ gets through many builds beside 98 idle streams") for qw(i1 r1);

# The consumers of these streams all wait for the transaction.
my $owner = $node->background_psql('postgres');
$owner->set_query_timer_restart;
$owner->query_safe(join ';', 'BEGIN', map { "SELECT counter_rate.retry_rejects('i$_')" } 2 .. 9);
feed($node, "i$_", 26, 26) for 2 .. 10;
drain($node, 'i10');
holds_exactly($node, 'i10', 26, 'consumers that wait for a lock give their slots up');
$owner->query_safe('COMMIT');
$owner->quit;
await('SELECT count(*) = 9 FROM counter_rate_storage.progress WHERE messages = 26');

$redis->down;
await(  "SELECT bool_and(state = 'retrying') FROM counter_rate.streams "
	  . "WHERE stream IN ('r1'::regclass, 'r44'::regclass)");
feed($node, 'i11', 26, 27);
$kafka->produce('k1', [ map { numbered_message($_) } 26, 27 ]);
await('SELECT count(*) = 2 FROM counter_rate_storage.progress WHERE messages = 27');
holds_exactly($node, $_, 27, "$_ goes on while 44 streams fail") for qw(i11 k1);

$session->quit;
done_testing();
