# Storage versions, the migration of old streams, and tables of other shapes.
use strict;
use warnings;

use CounterRate::Release;
use CounterRate::Test;
use IPC::Run;
use Test::More;

my $node = start_node('migration');
sub old { my ($query) = @_; return $node->safe_psql('old', $query); }

sub old_error
{
	my ($query) = @_;
	my (undef, undef, $stderr) = $node->psql('old', "\\set VERBOSITY verbose\n$query");
	return $stderr;
}

# The tables of the stream net, whose id is 2, that have no replica identity.
my $UNIDENTIFIED = q{
	SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class
	WHERE relname ~ '^s2_' AND relkind = 'r' AND relreplident NOT IN ('f', 'i')};
my $VERSION = 'counter_rate_storage.s2_version';

restore_release($node, 'old', '1.0.0');
my $before = old($UNIDENTIFIED);
like($before, qr/s2_chunks.*s2_staging/, 'the tables of 1.0.0 have no replica identity');
old("SELECT counter_rate.seal_stream('net')");
is(old("$UNIDENTIFIED; SELECT to_regclass('$VERSION') IS NULL"),
	"$before\nt", 'no table is added or given an identity before the update');

is(
	old(
		"SELECT count(*) FROM counter_rate_storage.s2_series WHERE id >= 0;
		 SELECT count(*) FROM counter_rate_storage.s2_chunks"
	),
	"0\n0",
	'but the samples are converted'
);

for my $settings ('{"time.max.ahead": "1 day"}', '{"time.unit": "10ms"}')
{
	like(
		old_error("SELECT counter_rate.$_, settings => '$settings')"),
		qr/55000: .*setting "time.* needs version 1.1.0.*HINT:  Run ALTER EXTENSION counter_rate UPDATE/s,
		"$settings, which 1.0.0 could not read, needs the update"
	) for "alter_stream('net'", "create_stream('early', counters => '{n}'";
}

like(
	old_error("SELECT counter_rate.alter_stream('net', add_counters => '{if_*}')"),
	qr/55000: a pattern in counters needs version 1.1.0/,
	'so does a pattern'
);

# A vacuum's lock on one table stops the migration half-way, and a crash ends it.
old('ALTER EXTENSION counter_rate UPDATE');
my $input =
  "BEGIN; LOCK counter_rate_storage.s2_rejects IN SHARE UPDATE EXCLUSIVE MODE;\n\\echo held\n";
my $output = '';
my $holder =
  IPC::Run::start([ 'psql', '-Xq', '-d', $node->connstr('old') ], '<', \$input, '>&', \$output);
$holder->pump until $output =~ /held/;
is(old("SELECT counter_rate.seal_stream('net', '200 ms')"),
	'f', 'seal_stream does not report success while the migration is held up');
wait_until('the other tables', sub { old($UNIDENTIFIED) eq 's2_rejects' });
like(
	old_error(q{SELECT counter_rate.publish('net', '', '{"host": "a"}')}),
	qr/55000: stream "net" cannot take labels until.*HINT:  Call counter_rate.seal_stream/s,
	'labels beside a message wait for the migration'
);
$node->stop('immediate');
$holder->finish;
$node->start;
answers_are($node, 'old', 'answers.txt', 'a stream is whole after an interrupted migration');

old("SELECT counter_rate.resume_stream('net')");
wait_until('the migration', sub { old("SELECT to_regclass('$VERSION') IS NOT NULL") eq 't' });
is(old($UNIDENTIFIED), '', 'a running stream finishes it by itself');
old("SELECT counter_rate.pause_stream('net'); SELECT counter_rate.seal_stream('net')");
is(old_error(q{BEGIN; SELECT counter_rate.publish('net', '', '{"host": "a"}'); ROLLBACK}),
	'', 'then it takes labels');
old("SELECT new_stream('young'); SELECT counter_rate.pause_stream('young')");
like(old("TABLE $VERSION UNION TABLE counter_rate_storage.s5_version"),
	qr/^\d+\z/, 'and has the version of a new stream');

# What a later release might leave.
my $count = old('SELECT count(*) FROM net');
my $WIDER = 'BEGIN; ALTER TABLE counter_rate_storage.stream ADD later int DEFAULT 1;';
my $UNRELATED = q{
	CREATE FOREIGN DATA WRAPPER other;
	CREATE SERVER other FOREIGN DATA WRAPPER other;
	CREATE FOREIGN TABLE unrelated (a int, b int) SERVER other;
	ALTER FOREIGN TABLE unrelated DROP b;
	DROP FOREIGN TABLE unrelated;};
is(old("$WIDER $UNRELATED SELECT count(*) FROM net"),
	$count, 'with a column added to the catalog, queries and unrelated DDL work');
like(
	old_error("$WIDER SELECT counter_rate.alter_stream('net', settings => '{}')"),
	qr/55000: stream storage is newer than the counter_rate library/,
	'but a write, which would lose its value, is refused'
);

old("UPDATE $VERSION SET version = 99");
like(
	old_error($_),
	qr/55000: stream "net" is newer than.*storage version 99.*HINT:  Install/s,
	"a newer version is refused by: $_"
) for 'TABLE net', "SELECT counter_rate.publish('net', '{}')";
is(old("$UNRELATED SELECT count(*) FROM young"), 0, 'other streams and unrelated DDL work');
old('DROP FOREIGN TABLE net CASCADE');
is(old("SELECT count(*) FROM pg_class WHERE relname ~ '^s2_'"), 0, 'and it can be dropped');

done_testing();
