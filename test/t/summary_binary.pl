# The binary form of counter_summary, which SQL alone cannot feed.
use strict;
use warnings;

use CounterRate::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('binary');
my $file = PostgreSQL::Test::Utils::tempdir() . '/summary.bin';

sql(
	$node, q{
	CREATE TABLE original AS
	SELECT counter_agg(to_timestamp(n * 10), n % 7 * scale, options) AS s
	FROM generate_series(1, 20) n, (VALUES
		(2::numeric ^ 61, 'reset=wrap64, max_gap=1 hour'),
		(0.1, 'reset=wrap, modulus=10, tolerance=1%, max_rate=0.5, zeros=skip, mixed=null'),
		(1, 'tolerance=10, zeros=restart')) c (scale, options)
	GROUP BY options;
	CREATE TABLE copied (s counter_summary)}
);

sql($node, "COPY original TO '$file' (FORMAT binary); COPY copied FROM '$file' (FORMAT binary)");
is(sql($node, 'SELECT count(*) FROM original o JOIN copied c ON o.s::text = c.s::text'),
	3, 'the binary form round-trips');

# A bytea goes out as its own bytes, so any can be offered as a summary.
sql(
	$node, qq{
	TRUNCATE copied;
	CREATE FUNCTION accepts(bytes bytea) RETURNS boolean LANGUAGE plpgsql AS \$\$
	BEGIN
		EXECUTE format('COPY (SELECT %L::bytea) TO %L (FORMAT binary)', bytes, '$file');
		COPY copied FROM '$file' (FORMAT binary);
		RETURN true;
	EXCEPTION WHEN invalid_binary_representation OR protocol_violation THEN
		RETURN false;
	END \$\$;
	CREATE VIEW sent AS SELECT counter_summary_send(s) AS bytes FROM original}
);

is(
	sql(
		$node,
		'SELECT count(*) FROM sent, generate_series(0, length(bytes) - 1) n WHERE accepts(substr(bytes, 1, n))'
	),
	0,
	'a truncated summary is refused'
);
is(
	sql(
		$node,
		q{SELECT count(*) FROM sent WHERE accepts(bytes || '\x00') OR accepts(set_byte(bytes, 0, 2))}
	),
	0,
	'so is a longer one, or another version'
);

is(
	sql(
		$node, q{
		SELECT count(DISTINCT accepts(set_byte(bytes, n, byte)))
		FROM sent, generate_series(0, length(bytes) - 1) n, unnest('{0,1,127,128,255}'::int[]) byte}
	),
	2,
	'of summaries with one byte changed, some are accepted and some refused'
);
is(
	sql(
		$node, q{
		SELECT bool_and(counter_summary_send(s::text::counter_summary) = counter_summary_send(s)
			AND num_samples(s) > num_changes(s) AND num_changes(s) >= num_resets(s)
			AND num_samples(s) > num_discarded(s) AND last_time(s) >= first_time(s)
			AND time_covered(s) >= '0' AND first_val(s) >= 0 AND last_val(s) >= 0
			AND abs(increase(s) / 4) + abs(rate(s) / 4) + abs(irate(s) / 4) + abs(peak_rate(s) / 4) < 'Infinity')
		FROM copied}
	),
	't',
	'every accepted one can be read, and round-trips as text'
);

done_testing();
