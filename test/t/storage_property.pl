# Whatever is published, backfilled, sealed, merged, deleted and expired, in
# whatever order, a stream holds what a plain table does.
use strict;
use warnings;

use CounterRate::Test;
use Test::More;

my $rounds = $ENV{STORAGE_ROUNDS} // 45;
my $node = start_node('property', 'fsync = off', 'jit = off');

sql($node, <<'SQL');
CREATE TABLE origin AS SELECT date_trunc('day', now()) - interval '40 days' AS ts;

-- Dense and sparse stretches of some hosts.  Values follow from the time, so
-- that overlapping stretches repeat each other, or tie if their salts differ.
CREATE FUNCTION stretch(low int, high int, start int, step int, count int, salt int)
RETURNS TABLE (ts timestamptz, host text, value bigint) LANGUAGE sql AS $$
    SELECT origin.ts + (start + i * step) * interval '1 s', 'h' || h,
           (start + i * step) % 50000 * 1000::bigint + abs(hashint4(start + i * step) % 999) + salt
    FROM origin, generate_series(low, high) h, generate_series(0, count - 1) i $$;
SQL

sub pick { my (@choices) = @_; return $choices[ int rand @choices ]; }

sub stretch
{
	my ($hosts, $count) = @{ pick([ 1, 1 ], [ 2, 9000 ], [ 150, 3 ], [ 40, 60 ], [ 5, 700 ]) };
	my $low = int rand 4;
	return sprintf 'stretch(%d, %d, %d, %d, %d, %d)', $low, $low + $hosts - 1,
	  15 * int rand 80_000, pick(1, 15, 15, 150), $count, pick(0, 0, 0, 1);
}

sub condition
{
	my ($start, $host) = (int rand 1_300_000, int rand 8);
	my $from = "ts >= (SELECT ts + interval '$start s' FROM origin)";
	my $end = $start + pick(0, 100, 20_000, 700_000);
	my $range = "$from AND ts <= (SELECT ts + interval '$end s' FROM origin)";
	return pick(
		"host = 'h$host'",
		"host = 'h$host' AND $range",
		$range,
		"host IN ('h1', 'h$host', 'h99') AND $from",
		"host = 'h$host' AND value::bigint % 3 = 0"
	);
}

sub publish
{
	my $rows = stretch();
	return <<"SQL";
INSERT INTO plain SELECT * FROM $rows;
SELECT FROM (SELECT counter_rate.publish('s',
        string_agg(json_build_object('ts', ts, 'host', host, 'v', value)::text, ' '))
    FROM $rows GROUP BY date_trunc('hour', ts)) published;
SELECT 'timed out' WHERE NOT counter_rate.wait_for_stream('s');
SQL
}

sub backfill
{
	my $rows = stretch();
	return "INSERT INTO plain SELECT * FROM $rows;"
	  . "INSERT INTO s (ts, host, value, metric) SELECT *, 'v' FROM $rows ORDER BY value;";
}

sub delete_some
{
	my $condition = condition();
	return "DELETE FROM plain WHERE $condition; DELETE FROM s WHERE $condition;";
}

sub delete_in_vain { return 'BEGIN; DELETE FROM s WHERE ' . condition() . '; ROLLBACK;'; }
sub seal { return "SELECT 'timed out' WHERE NOT counter_rate.seal_stream('s');"; }

# A query that has rows if the two differ.
sub difference
{
	my ($condition) = @_;
	return <<"SQL";
SELECT \$\$differs where $condition\$\$, count(*)
FROM (SELECT ts, host, value::bigint, count(*) AS n FROM s WHERE $condition GROUP BY 1, 2, 3) s
FULL JOIN (SELECT DISTINCT *, 1 AS n FROM plain WHERE $condition) plain USING (ts, host, value, n)
WHERE s.n IS NULL OR plain.n IS NULL HAVING count(*) > 0;
SQL
}

# What readers rely on: runs within days, and pages in order and within their runs.
sub invariants
{
	my ($tables) = @_;
	return <<"SQL";
SELECT 'bad run', id FROM ${tables}layers
WHERE date_trunc('day', first_time, 'UTC') <> date_trunc('day', last_time, 'UTC');
SELECT 'bad page', layer, first_series
FROM (SELECT *, lag(last_series) OVER (PARTITION BY layer ORDER BY last_series, first_series) AS before
      FROM ${tables}packs WHERE layer <> -2) p
LEFT JOIN ${tables}layers l ON l.id = p.layer
WHERE first_series < before OR l.id IS NULL OR p.first_time < l.first_time OR p.last_time > l.last_time;
SQL
}

my %seeds = (bigint => 1, 'double precision' => 2);
for my $type (sort keys %seeds)
{
	srand($seeds{$type} + ($ENV{STORAGE_SEED} // 0));
	sql($node, <<"SQL");
CREATE TABLE plain (ts timestamptz, host text, value bigint);
SELECT counter_rate.create_stream('s', labels => '{host}', counters => '{v}',
    value_type => '$type', settings => '{"segment.rows": 5000}');
SQL
	my $tables =
	  sql($node, "SELECT format('counter_rate_storage.s%s_', id) FROM counter_rate_storage.stream");

	my @actions =
	  ((\&publish) x 5, (\&backfill) x 5, (\&delete_some) x 3, \&delete_in_vain, \&seal);
	my $script = '';
	for my $round (1 .. $rounds)
	{
		$script .= pick(@actions)->() . difference($round % 15 ? condition() : 'true');
		$script .= invariants($tables);
	}
	is(sql($node, $script) =~ s/^\n+//gmr, '', "$type: equal after every change");
	cmp_ok(sql($node, 'SELECT count(*) FROM s'), '>', 10_000, "$type: there was much to compare");

	# The cutoff moves, so it is put where no sample is.
	my $cutoff = "(SELECT ts + interval '9 days' FROM origin)";
	my $gap = "ts BETWEEN $cutoff - interval '1 hour' AND $cutoff + interval '1 hour'";
	is(
		sql($node, <<"SQL" . seal() . difference('true') . invariants($tables)), '',
DELETE FROM plain WHERE $gap OR ts < $cutoff;
DELETE FROM s WHERE $gap;
SELECT counter_rate.alter_stream('s',
    settings => jsonb_build_object('retention', (now() - $cutoff)::text)) \\gset
SQL
		"$type: equal after retention"
	);
	is(
		sql($node, "SELECT labels ->> 'host' FROM counter_rate.series ORDER BY 1"),
		sql($node, 'SELECT DISTINCT host FROM plain ORDER BY 1'),
		"$type: just the series with samples are left"
	);
	sql($node, "SELECT counter_rate.drop_stream('s'); DROP TABLE plain");
}

done_testing;
