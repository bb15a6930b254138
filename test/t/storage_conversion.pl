# The conversion of version 1 data loses and doubles nothing, beside readers,
# ingestion and DELETEs, wherever a crash stops it.
use strict;
use warnings;

use CounterRate::Release;
use CounterRate::Streams qw(set_builders);
use CounterRate::Test;
use CounterRate::Workers qw(worker_pids);
use Test::More;

my $node = start_node('conversion', 'fsync = off', 'counter_rate.max_builders = 0');
my $tables = 'counter_rate_storage.s2_';
sub old { my ($query) = @_; return $node->safe_psql('old', $query); }

restore_release($node, 'old', '1.0.0');

# To the recorded stream come 100 series with two weeks' chunks of 20,000 samples,
# which take several steps.  Series h counts i + h % 2, so two values serve for all.
old(<<"SQL");
CREATE TABLE more AS
SELECT h, key, (SELECT div(sum(get_byte(sha256(key), i) * 256::numeric ^ i), 2)::bigint
                FROM generate_series(0, 7) i) AS id
FROM generate_series(1, 100) h, decode('more\\000host\\000' || h || '\\000', 'escape') key;
INSERT INTO ${tables}series SELECT id, key FROM more;
INSERT INTO ${tables}chunks
SELECT id, first, last, 20000, data
FROM (SELECT odd, min(ts) AS first, max(ts) AS last,
             counter_series_send(counter_series(ts, (i + odd)::float8)) AS data
      FROM generate_series(0, 1) odd, generate_series(0, 39999) i,
           LATERAL (VALUES (timestamptz '2025-01-06 00:00 UTC' + i / 20000 * interval '168 hours'
                            + i % 20000 * interval '15 s')) t (ts)
      GROUP BY odd, i / 20000) weeks
JOIN more ON h % 2 = odd ORDER BY first, h;
SELECT counter_rate.resume_stream('net');
SELECT counter_rate.wait_for_stream('net');
CREATE TABLE recorded AS SELECT * FROM net WHERE metric <> 'more';
SQL

my $DIFFERENCES = q{
	WITH now AS (SELECT * FROM net WHERE metric <> 'more')
	SELECT count(*) FROM ((TABLE now EXCEPT ALL TABLE recorded) UNION ALL (TABLE recorded EXCEPT ALL TABLE now)) d};
my $TOTALS = q{
	SELECT count(*), sum(samples), sum(increase)
	FROM (SELECT count(*) AS samples, counter_increase(ts, value) AS increase
	      FROM net WHERE metric = 'more' GROUP BY series_id) s};
my ($samples, $increase) = (100 * 40_000, 100 * 39_999);

sub is_whole
{
	my ($name) = @_;
	return is(old("$DIFFERENCES; $TOTALS"), "0\n100|$samples|$increase", $name);
}

# Give a recorded series one more sample, through the consumer.
my $sent = 0;

sub send_one
{
	my $time = 1_741_000_000 + ++$sent;
	old(<<"SQL");
SELECT counter_rate.publish('net', '{"ts": $time, "host": "a", "bytes": $sent}');
INSERT INTO recorded (ts, metric, host, value, labels, series_id)
SELECT to_timestamp($time), metric, host, $sent, labels, series_id
FROM recorded WHERE metric = 'bytes' AND labels = '{"host": "a"}' LIMIT 1;
SELECT counter_rate.wait_for_stream('net');
SQL
	return;
}

is_whole('version 1 is read');
old("DELETE FROM net WHERE metric = 'more' AND host = '7' AND value = 500");
old("DELETE FROM $_ WHERE host = 'b' AND value::bigint % 5 = 0 AND metric = 'cpu' AND dc IS NULL")
  for qw(net recorded);
$samples--;
is_whole('a DELETE converts the rows that it touches');

# The conversion comes to a row that is locked, in the middle of a transaction.
sub chunk_at { my ($place) = @_; return "chunks ORDER BY ctid OFFSET $place LIMIT 1"; }

my @stops = (
	[ 'a staged row' => 'staging WHERE get_byte(data, 0) = 1' ],
	[ 'a page of a run' => 'packs WHERE layer >= 0' ],
	[ 'the row of a run' => 'layers WHERE id >= 0' ],
	[ 'the first chunk' => chunk_at(0) ],
	[ 'a chunk of the second step' => chunk_at(70) ],
	[ 'a chunk of the third step' => chunk_at(70) ],
	[ 'the last chunk' => 'chunks ORDER BY ctid DESC LIMIT 1' ],
	[ 'an old series' => 'series WHERE id >= 0 ORDER BY id DESC LIMIT 1' ]
);
for my $stop (@stops)
{
	my ($name, $rows) = @$stop;
	my ($table) = split / /, $rows;
	my ($holder, $reader) = map { $node->background_psql('old') } 1, 2;
	$_->set_query_timer_restart for $holder, $reader;
	$holder->query_safe(
		"BEGIN; SELECT FROM $tables$table WHERE ctid IN (SELECT ctid FROM $tables$rows) FOR SHARE");
	$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
	set_builders($node, 2);
	wait_until($name, sub { worker_pids($node, 'builder', "wait_event = 'transactionid'") });
	set_builders($node, 0);

	send_one();
	is_whole("stopped at $name, all is there");
	is($reader->query_safe($TOTALS), "100|$samples|$increase", 'also for an older snapshot');
	$reader->quit;
	$node->stop('immediate');
	$holder->{run}->kill_kill;
	$node->start;
	is_whole('and after a crash');
}

set_builders($node, 2);
is(old("SELECT counter_rate.seal_stream('net')"), 't', 'the conversion is finished');
is_whole('and all is there');
is(
	old(
		"SELECT (SELECT count(*) FROM ${tables}chunks), (SELECT count(*) FROM ${tables}packs WHERE layer >= 0),
			(SELECT count(*) FROM ${tables}series WHERE id >= 0)"
	),
	'0|0|0',
	'no row of version 1 is left'
);
wait_until('the space', sub { old("SELECT pg_table_size('${tables}chunks') < 40000") eq 't' });
pass('and their space is given back');

done_testing();
