# What an open transaction, REINDEX and VACUUM FULL must not hold up or break.
use strict;
use warnings;

use CounterRate::Sessions;
use CounterRate::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node =
  start_node('locks', 'fsync = off', 'deadlock_timeout = 100ms', 'client_min_messages = warning');
create_session_functions($node);
my ($one, $two, $three, $control) = map { open_session($node) } 1 .. 4;

sub put
{
	my ($stream, $hosts) = @_;
	return "INSERT INTO $stream (ts, metric, host, value)
	    SELECT clock_timestamp(), 'v', h, 1 FROM unnest('{$hosts}'::text[]) h";
}

sql($node, <<'SQL');
SELECT counter_rate.create_stream('s', labels => '{host}', counters => '{v}',
    settings => '{"segment.rows": 4, "batch.timeout": "10 ms"}');
SQL
sql($node, put('s', 'a, b') . "; SELECT counter_rate.seal_stream('s')");

# Each statement is stopped half way, while the command comes to wait for it.
my %statements = (
	'an INSERT of new series' => "INSERT INTO s (ts, metric, host, value)
	    SELECT now(), 'v', 'new' || i, 1 FROM generate_series(1, 2) i WHERE i = 1 OR barrier()",
	'an INSERT from the stream' => "INSERT INTO s (ts, metric, host, value)
	    SELECT ts, metric, host || 'x', value FROM s WHERE host IN ('a', 'b') AND barrier()",
	'a DELETE' => "DELETE FROM s WHERE host = 'a' AND barrier()",
	'a query' => "SELECT (SELECT count(*) FROM s WHERE host = 'a' AND barrier()),
	    (SELECT count(*) FROM s WHERE series_id = 1)"
);
my @tables = split /\n/,
  sql($node,
	"SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname = 'counter_rate_storage'"
  );
cmp_ok(scalar @tables, '>', 0, 'the storage has tables');
sql($node, put('s', 'a, b'));
for my $command ('REINDEX TABLE', 'VACUUM FULL')
{
	for my $name (sort keys %statements)
	{
		my @failed;
		for my $table (@tables)
		{
			$control->query_safe('SELECT pg_advisory_lock(1)');
			$one->query_safe('BEGIN');
			begin_statement($one, $control, $statements{$name});
			begin_statement($two, $control, "$command $table");
			$control->query_safe('SELECT pg_advisory_unlock(1)');
			push @failed, $table if end_statement($one) !~ /^[1-9]/;
			$one->query_safe('ROLLBACK');
			end_statement($two);
		}
		is("@failed", '', "$name goes through beside $command");
	}
}

# The workers cannot be stopped half way, so they get many chances to collide.
my $commands = "REINDEX SCHEMA counter_rate_storage; VACUUM FULL " . join(', ', @tables) . ";\n";
$two->query_until(qr/sent/, "\\echo sent\n" . $commands x 8);
for my $round (1 .. 40)
{
	$one->query_safe(
		"SELECT counter_rate.publish('s', json_build_object('ts', now(), 'host', 'h$round-' || i, 'v', 1)::text)
		 FROM generate_series(1, 3) i;
		 SELECT counter_rate.wait_for_stream('s');
		 DELETE FROM s WHERE host = 'h$round-1'"
	);
	$one->query_safe("SELECT counter_rate.seal_stream('s')") if $round % 10 == 0;
}
end_statement($two);
is(sql($node, "SELECT count(*) FROM s WHERE host LIKE 'h%'"),
	80, 'ingestion and maintenance go on beside both');
unlike(slurp_file($node->logfile), qr/deadlock detected/, 'without a deadlock');

# Open INSERTs keep the series that they wrote to, and no others.
my $series = "SELECT string_agg(labels->>'host', ' ' ORDER BY labels) FROM counter_rate.series
    WHERE stream = 'churn'::regclass";
sql($node, <<'SQL');
SELECT counter_rate.create_stream('churn', labels => '{host}', counters => '{v}',
    settings => '{"series.limit": 4}');
SQL
sql($node, put('churn', 'dead1, dead2, kept, undone'));
$one->query_safe('BEGIN; ' . put('churn', 'kept'));
$three->query_safe('BEGIN; ' . put('churn', 'undone'));
sql($node, "DELETE FROM churn; SELECT counter_rate.seal_stream('churn')");
is(sql($node, $series), 'kept undone', 'dead series are forgotten beside open INSERTs');
is(sql_error($node, put('churn', 'new1, new2')), '', 'which makes room under series.limit');
$one->query_safe('COMMIT');
$three->query_safe('ROLLBACK');
sql($node, "SELECT counter_rate.seal_stream('churn')");
is(sql($node, $series), 'kept new1 new2',
	'the series of an INSERT that was rolled back goes later');
is(sql($node, "SELECT count(*) FROM churn WHERE host = 'kept'"),
	1, 'and the committed sample is found');

$_->quit for $one, $two, $three, $control;
done_testing;
