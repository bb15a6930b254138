# Streams in a database that has a publication FOR ALL TABLES, with a subscriber.
use strict;
use warnings;

use CounterRate::Streams;
use CounterRate::Test;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('publisher', 'wal_level = logical');

# Without the library preloaded, the subscriber runs no consumer of its own.
my $subscriber = PostgreSQL::Test::Cluster->new('subscriber');
$subscriber->init(extra => [ '--encoding=UTF8', '--no-locale' ]);
$subscriber->append_conf('postgresql.conf', "wal_retrieve_retry_interval = '100ms'");
$subscriber->start;

my $orders = 0;

# The user's own row comes after all that went before it.
sub replicates
{
	my ($name) = @_;
	sql($node, 'INSERT INTO orders VALUES (' . ++$orders . ')');
	wait_for($subscriber, 'SELECT count(*) FROM orders', $orders);
	pass($name);
	return;
}

sub synchronized
{
	wait_for($subscriber, "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");
	return;
}

sub subscribe
{
	my ($publication) = @_;
	my $connection = $node->connstr('postgres') =~ s/'/''/gr;
	sql($subscriber, "CREATE SUBSCRIPTION sub CONNECTION '$connection' PUBLICATION $publication");
	synchronized();
	return;
}

# Send rows through every table of a stream, and update and delete some.
sub exercise
{
	my ($name, $first) = @_;
	for my $from ($first, $first + 10)
	{
		sql($node, "SELECT counter_rate.publish('$name', '$_')")
		  for 'broken', messages($from, $from + 9);
		drained($node, $name);
		sql($node, "SELECT counter_rate.seal_stream('$name')");
	}
	sql($node, "DELETE FROM $name WHERE ts = to_timestamp(1700000000 + $first + 4)");
	sql($node, "SELECT counter_rate.publish('$name', '${\ message($first + 20)}')");
	drained($node, $name);
	return;
}

sub creation_messages
{
	my ($name) = @_;
	return sql_error($node, "SELECT counter_rate.create_stream('$name', counters => '{n}')");
}

sql($_, 'CREATE TABLE orders (id int PRIMARY KEY)') for $node, $subscriber;

# A publication of the user's schemas leaves streams out.
sql($node, 'CREATE PUBLICATION mine FOR TABLES IN SCHEMA public');
subscribe('mine');
is(creation_messages('quiet'), '', 'no warning with a publication of other schemas');
exercise('quiet', 1);
replicates('whose subscriber needs no extension');
like(
	sql_error($node, 'BEGIN; CREATE PUBLICATION everything FOR ALL TABLES; ROLLBACK'),
	qr/WARNING.*publication "everything" includes the tables of every stream.*HINT/s,
	'a publication FOR ALL TABLES warns if there is a stream'
);
sql($node, "SELECT counter_rate.drop_stream('quiet')");
sql($subscriber, 'DROP SUBSCRIPTION sub; TRUNCATE orders');

is(sql_error($node, 'CREATE PUBLICATION everything FOR ALL TABLES'), '', 'and otherwise does not');
sql($subscriber, 'CREATE EXTENSION counter_rate');
subscribe('everything');
like(
	creation_messages('s'),
	qr/WARNING.*publication "everything" includes the new tables of stream "s".*HINT.*FOR TABLES IN SCHEMA.*pg_dump --schema-only/s,
	'a new stream warns of it'
);
exercise('s', 1);
wait_until('the subscriber to stop',
	sub { slurp_file($subscriber->logfile) =~ /ERROR: +relation "public.s" does not exist/ });

# The remedy.
my ($definitions) = run_command(
	[ qw(pg_dump --schema-only -t s -t counter_rate_storage.s2_*), $node->connstr('postgres') ]);
sql($subscriber, $definitions);
replicates('given the definitions, the subscriber goes on');
sql($subscriber, 'ALTER SUBSCRIPTION sub REFRESH PUBLICATION');
synchronized();

exercise('s', 22);
replicates('it follows updates and deletes in the storage');

# The numbers 1 to 42, without 5 and 26.
is(sql($subscriber, 'SELECT count(*), sum(value) FROM s'), '40|872', 'and has each sample once');
is(status($subscriber, 's', 'messages, rejected'), '46|4', 'and the counts');

# The declarations are in a table that all streams share.
sql(
	$node, q{
	INSERT INTO counter_rate_storage.declarations VALUES (2, 'n', now(), 'counter', '', 'Old.');
	UPDATE counter_rate_storage.declarations SET help = 'New.';
	SELECT counter_rate.publish('s', 'broken', '{"host": "a"}');}
);
drained($node, 's');
replicates('and the declarations');
is(
	sql(
		$subscriber,
		'SELECT help FROM counter_rate.metrics; SELECT labels FROM counter_rate.rejects WHERE labels IS NOT NULL'
	),
	qq(New.\n{"host": "a"}),
	'so it has the help, and the labels of a reject'
);

done_testing();
