# A dump of running streams restores them whole, and paused.
use strict;
use warnings;

use CounterRate::Kafka;
use CounterRate::Redis;
use CounterRate::Streams;
use CounterRate::Test;
use POSIX ();
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('dumped');
my $copy = start_node('restored');
my $redis = CounterRate::Redis->start;
my $kafka = CounterRate::Kafka->start;
my $directory = PostgreSQL::Test::Utils::tempdir();

sql($_, 'CREATE ROLE alice') for $node, $copy;
sql(
	$node, qq{
	CREATE SERVER cache FOREIGN DATA WRAPPER counter_rate OPTIONS (url '${\ $redis->url}');
	GRANT USAGE ON FOREIGN SERVER cache TO alice;
	CREATE SCHEMA "Far away";
	SELECT counter_rate.drop_stream(counter_rate.create_stream('spent', counters => '{n}'));
	SELECT counter_rate.create_stream('i', counters => '{n}', value_type => 'numeric');
	SELECT counter_rate.alter_stream('i', add_labels => '{host}');
	ALTER TABLE i SET SCHEMA "Far away";}
);
my $inbox = '"Far away".i';
create_stream($node, 'r', 'cache/k', 'segment.rows' => 500);
create_stream($node, 'k', $kafka->topic('t', 3), 'segment.rows' => 500, consumers => 2);
sql($node, 'ALTER TABLE r OWNER TO alice');

# The inbox's stream has samples that are sealed and staged, a reject, and a
# message that it has yet to read.
sql(
	$node, qq{
	SELECT counter_rate.publish('$inbox', '${\ message(1)}'), counter_rate.publish('$inbox', 'broken');
	SELECT counter_rate.wait_for_stream('$inbox');
	SELECT counter_rate.seal_stream('$inbox');
	SELECT counter_rate.publish('$inbox', '${\ message(2)}');
	SELECT counter_rate.wait_for_stream('$inbox');
	SELECT counter_rate.pause_stream('$inbox');
	SELECT counter_rate.publish('$inbox', '${\ message(3)}');}
);

# This one has declarations, and labels on a reject and on an unread message.
sql(
	$node, q{
	SELECT counter_rate.create_stream('p', format => 'prometheus', counters => '{*_total}', gauges => '{load}',
		settings => '{"time.max.ahead": "1 day"}');
	SELECT counter_rate.publish('p', E'# HELP a_total Things.\na_total 1 9000000000\nload 2', '{"host": "a"}');
	SELECT counter_rate.wait_for_stream('p');
	SELECT counter_rate.pause_stream('p');
	SELECT counter_rate.publish('p', E'b_total 3\nother 9', '{"host": "b"}');}
);

# The others take messages, and seal, while they are dumped.
my $sent = 0;

sub produce
{
	my @messages = messages($sent + 1, $sent + 300);
	$sent += 300;
	$redis->produce('k', \@messages);
	$kafka->produce('t', \@messages);
	return;
}
produce() for 1 .. 5;
drained($node, $_) for qw(r k);
my $dump = fork // die "fork: $!";
if ($dump == 0)
{
	exec('pg_dump', '-Fd', '-j2', '-f', "$directory/dump", $node->connstr('postgres'))
	  or POSIX::_exit(1);
}
produce() until waitpid $dump, POSIX::WNOHANG;
is($?, 0, 'pg_dump succeeds');
produce();

for my $jobs (1, 4)
{
	$copy->safe_psql('template1',
		'DROP DATABASE postgres WITH (FORCE); CREATE DATABASE postgres TEMPLATE template0');
	$copy->command_ok(
		[ 'pg_restore', '--exit-on-error', "-j$jobs", '-d', 'postgres', "$directory/dump" ],
		"pg_restore -j$jobs succeeds");
	$copy->restart if $jobs > 1;
	is(
		sql($copy, "SELECT string_agg(state, ' ') FROM counter_rate.streams"),
		'paused paused paused paused',
		'all are paused'
	);
	is(
		sql($copy, "SELECT count(*) FROM $_"),
		status($copy, $_, 'messages'),
		"$_ has the samples that it counted"
	) for qw(r k);
	is(
		sql(
			$copy,
			"SELECT count(*), (SELECT count(*) FROM counter_rate.rejects WHERE stream = '$inbox'::regclass) FROM $inbox"
		),
		'2|1',
		'so has the inbox, with its reject'
	);

	sql($copy, 'SELECT counter_rate.resume_stream(stream) FROM counter_rate.streams');
	is(
		drained($copy, $_) . ' ' . status($copy, $_, 'messages'),
		"1-$sent $sent",
		"$_ goes on from its position"
	) for qw(r k);
	is(drained($copy, $inbox), '1-3', 'the inbox is read');
	sql(
		$copy, q{
		SELECT counter_rate.wait_for_stream('p');
		SELECT counter_rate.alter_stream('p', settings => '{"time.max.ahead": null}');
		SELECT counter_rate.retry_rejects('p');}
	);
	is(
		sql(
			$copy, q{
		SELECT value, metric, type, help, labels ->> 'host' FROM p JOIN counter_rate.metrics USING (metric)
		WHERE stream = 'p'::regclass ORDER BY value}
		),
		"1|a_total|counter|Things.|a\n2|load|gauge||a\n3|b_total|counter||b",
		'gauges, patterns, declarations and the labels of messages are restored'
	);
	is(sql($copy, 'SELECT bool_and(counter_rate.seal_stream(stream)) FROM counter_rate.streams'),
		't', 'all can seal');

	create_stream($copy, 'new', 'inbox');
	is(sql($copy, "SELECT id FROM counter_rate_storage.stream WHERE relation = 'new'::regclass"),
		6, 'a new stream gets an unused id');
	sql($copy,
		'SELECT counter_rate.drop_stream(s) FROM unnest(ARRAY(SELECT stream FROM counter_rate.streams)) s'
	);
	is(sql($copy, q{SELECT count(*) FROM pg_class WHERE relname ~ '^s\d+_'}),
		0, 'dropping them removes their storage');
}

# Over the streams themselves, while they run.
$node->command_ok(
	[ qw(pg_restore --exit-on-error --clean --if-exists -d postgres), "$directory/dump" ],
	'pg_restore --clean succeeds');
is(
	sql($node, "SELECT string_agg(state, ' ') FROM counter_rate.streams"),
	'paused paused paused paused',
	'and pauses them'
);

done_testing();
