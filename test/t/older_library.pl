# Where the library of release 1.0.0 meets this one's storage, and the reverse.
use strict;
use warnings;

use CounterRate::Release;
use CounterRate::Streams qw(set_builders);
use CounterRate::Test;
use Test::More;

# Without a builder, nothing is migrated.
my $node = start_node('older', 'counter_rate.max_builders = 0', 'max_prepared_transactions = 2');
my $tables = 'counter_rate_storage.s2_';
sub old { my ($query) = @_; return $node->safe_psql('old', $query); }

# That release finds series by the indexes of these names, or else by reading
# every key, of which it refuses any that does not end with a NUL.
sub ways_in
{
	my ($id) = @_;
	return old(
		"SELECT to_regclass('counter_rate_storage.s${id}_series_id') IS NOT NULL,
			to_regclass('counter_rate_storage.s${id}_series_terms') IS NOT NULL,
			coalesce(bool_or(get_byte(key, length(key) - 1) = 0), false)
		FROM counter_rate_storage.s${id}_series WHERE id < 0"
	);
}

sub inserting
{
	my ($host) = @_;
	return "INSERT INTO net (ts, metric, host, value) VALUES ('2025-03-03', 'bytes', '$host', 1)";
}

restore_release($node, 'old', '1.0.0');
old('SELECT count(*) FROM net; BEGIN; ' . inserting('undone') . '; ROLLBACK');
is(ways_in(2), 't|t|f', 'a stream that has only been read is as 1.0.0 left it');

# A prepared transaction stands for a long one.
old("BEGIN; LOCK ${tables}series IN ACCESS SHARE MODE; PREPARE TRANSACTION 'reader'");
old(q{GRANT INSERT ON net TO viewer; SET lock_timeout = '60 s'; SET ROLE viewer;}
	  . inserting('first'));
is(ways_in(2), 'f|f|f', 'the first write shuts 1.0.0 out, even beside a reader');
old("COMMIT PREPARED 'reader'");

old(q{DELETE FROM "Far away".ports WHERE port = '2'});
is(ways_in(3), 'f|f|f', 'so does a DELETE, which converts rows');
old("SELECT new_stream('young')");
is(ways_in(5), 'f|f|f', 'and a new stream does from the start');

# An INSERT of 1.0.0 was prepared before the update: it has written its run, and
# locked the rows of its series.
my $SAMPLES = 'SELECT count(*), sum(value::numeric) FROM net';
my $before = old($SAMPLES);
old(<<"SQL");
CREATE TABLE runs AS TABLE ${tables}layers;
CREATE TABLE pages AS TABLE ${tables}packs;
DELETE FROM runs WHERE id < 0;
DELETE FROM pages WHERE layer < 0;
DELETE FROM ${tables}layers WHERE id >= 0;
DELETE FROM ${tables}packs WHERE layer >= 0;
BEGIN;
INSERT INTO ${tables}layers TABLE runs;
INSERT INTO ${tables}packs TABLE pages;
SELECT FROM ${tables}series WHERE id >= 0 FOR KEY SHARE;
PREPARE TRANSACTION 'writer';
SQL
isnt(old($SAMPLES), $before, 'some samples are in a prepared transaction');

set_builders($node, 2);
my $SEAL = "SELECT counter_rate.seal_stream('net', '500 ms')";
wait_until('the conversion of the rest',
	sub { old("$SEAL; SELECT count(*) FROM ${tables}chunks") =~ /^0$/m });
is(old($SEAL), 'f', 'the migration waits for it');
old("COMMIT PREPARED 'writer'");
is(
	old(
		"SELECT counter_rate.seal_stream('net'); SELECT count(*) FROM ${tables}series WHERE id >= 0"
	),
	"t\n0",
	'then it ends'
);
is(old($SAMPLES), $before, 'with those samples too');

# The last steps alter tables, which they cannot while a transaction uses them.
old('ALTER EXTENSION counter_rate UPDATE');
like(
	($node->psql('old', "BEGIN; $_; $SEAL"))[2],
	qr/cannot migrate stream "net" in a transaction that has used it/,
	"a seal does not wait for its own caller: $_"
) for $SAMPLES, 'TABLE counter_rate.rejects';
is(old("SELECT bool_and(counter_rate.seal_stream(stream, '150 s')) FROM counter_rate.streams"),
	't', 'one query of the streams migrates them all');

done_testing();
