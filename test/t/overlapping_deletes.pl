# Two DELETEs or corrections that overlap return the same rows, and leave the
# same samples, as on a plain table; or the second fails with SQLSTATE 40001.
use strict;
use warnings;

use CounterRate::Sessions;
use CounterRate::Test;
use Test::More;

my $cases = $ENV{DELETE_CASES} // 72;
srand($ENV{DELETE_SEED} // 1);

my $node = start_node('deletes', 'fsync = off');
create_session_functions($node);

# Each case has two series of its own, with samples 0 to 29.  The first ten are
# compacted, the next ten are backfilled, and the rest are staged or being sealed.
sql($node, <<'SQL' . <<"SQL");
SELECT counter_rate.create_stream('s', labels => '{trial, host}', counters => '{v}',
    value_type => 'bigint', settings => '{"segment.rows": 50, "batch.timeout": "10 ms"}');
CREATE TABLE plain (ts timestamptz, trial text, host text, value bigint, metric text);
CREATE FUNCTION samples(trial int, first int, last int)
RETURNS TABLE (ts timestamptz, trial text, host text, v bigint) LANGUAGE sql AS $$
    SELECT '2024-01-07 12:00'::timestamptz + i * interval '50 min' + ascii(h) * interval '1 s', trial, h, i
    FROM generate_series(first, last) i, unnest('{a, b}'::text[]) h $$;
SQL
INSERT INTO plain SELECT x.*, 'v' FROM generate_series(0, $cases) t, samples(t, 0, 29) x;
INSERT INTO s (ts, trial, host, value, metric) SELECT * FROM plain WHERE value < 10;
SELECT counter_rate.seal_stream('s');
SQL

my ($one, $two, $control) = map { open_session($node) } 1 .. 3;
my $digest =
  "string_agg(concat_ws(':', host, extract(epoch FROM ts)::int, value), ' ' ORDER BY host, ts, value)";

sub correction
{
	my ($value) = @_;
	return "WITH old AS (DELETE FROM %1\$s WHERE %2\$s RETURNING *),
	    new AS (INSERT INTO %1\$s (ts, trial, host, value, metric) SELECT ts, trial, host, $value, metric FROM old)
	    SELECT $digest FROM old";
}

# Multiplying puts the sample 0 back just as it was.
my @deletes = (
	'DELETE FROM %1$s WHERE %2$s',
	"WITH old AS (DELETE FROM %1\$s WHERE %2\$s RETURNING *) SELECT $digest FROM old",
	'DELETE FROM %1$s USING generate_series(-2, 59) i WHERE i / 2 = value AND %2$s'
);
my @corrections = (correction('value * 8'), correction('value + 1000'));
my @conditions =
  ('true', "host = 'a'", "ts < '2024-01-08 06:00'", "ts > '2024-01-07 16:00'", 'value % 3 = 0');
my @levels = ('READ COMMITTED', 'READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE');

sub pick
{
	my @choices = @_;
	return $choices[ rand @choices ];
}

sub statement
{
	my ($case, $which, $table, $extra) = @_;
	return sprintf $case->{$which}, $table,
	  "trial = '$case->{trial}' AND $case->{where}{$which} $extra";
}

sub contents
{
	my ($table, $trial) = @_;
	return $control->query_safe("SELECT $digest FROM $table WHERE trial = '$trial'");
}

# The second statement either finds the first still open, or has its snapshot
# and is held up until the first has ended, and perhaps been compacted.
sub play
{
	my ($case, $table, $keep_second) = @_;
	my $second = statement($case, 'second', $table, $case->{held} ? 'AND (SELECT barrier())' : '');
	$two->query_safe("BEGIN ISOLATION LEVEL $case->{level}");
	if ($case->{held})
	{
		$control->query_safe('SELECT pg_advisory_lock(1)');
		begin_statement($two, $control, $second);
	}
	$one->query_safe('BEGIN');
	begin_statement($one, $control, statement($case, 'first', $table, ''));
	my $first_result = end_statement($one);
	begin_statement($two, $control, $second) unless $case->{held};
	$one->query_safe($case->{ending});
	$control->query_safe("SELECT counter_rate.seal_stream('s')") if $case->{seal} && $table eq 's';
	$control->query_safe('SELECT pg_advisory_unlock_all()');
	my $second_result = end_statement($two);
	$two->query_safe($keep_second ? 'COMMIT' : 'ROLLBACK');
	return [ $first_result, $second_result, contents($table, $case->{trial}) ];
}

sub fill
{
	my ($trial) = @_;
	$control->query_safe(
		"INSERT INTO s (ts, trial, host, value, metric) SELECT *, 'v' FROM samples($trial, 10, 19);
		 SELECT counter_rate.publish('s', string_agg(to_json(x)::text, ' ')) FROM samples($trial, 20, 29) x;
		 SELECT counter_rate.wait_for_stream('s')"
	);
	return;
}

my %outcomes;
for my $trial (1 .. $cases)
{
	my $corrects = $trial % 3 == 0;
	my $case = {
		trial => $trial,
		level => $levels[ $trial % @levels ],
		first => pick($corrects ? @corrections : @deletes),
		second => pick(@deletes, @corrections, @corrections),
		where => { first => pick(@conditions), second => pick(@conditions) },
		ending => pick('ROLLBACK', ('COMMIT') x 5),
		held => $trial % 11 == 0 || rand() < 0.3,
		seal => $trial % 11 == 0
	};

	# The docs' own example, twice at once.
	@$case{qw(first second where ending)} =
	  (@corrections[ 1, 1 ], { first => 'true', second => 'true' }, 'COMMIT')
	  if $trial == 9;

	fill($trial);
	my $got = play($case, 's', 1);
	my $refused = $got->[1] eq 'SQLSTATE 40001';
	my $expected = play($case, 'plain', !$refused);

	# At READ COMMITTED, only a committed correction is a reason to refuse.
	$expected->[1] = $got->[1]
	  if $refused
	  && ($case->{level} ne 'READ COMMITTED'
		|| ($corrects && $case->{ending} eq 'COMMIT' && $trial != 9));
	is_deeply($got, $expected, "case $trial, at $case->{level}") or diag explain $case;
	$outcomes{ $refused ? 'refused' : 'done' }++;
}
cmp_ok($outcomes{done}, '>', $cases / 3, 'many cases go through');
cmp_ok($outcomes{refused}, '>', 0, 'and some are refused');

fill(0);
my $twice = "WITH a AS (DELETE FROM %1\$s WHERE trial = '0' AND value < 25 RETURNING *),
    b AS (DELETE FROM %1\$s WHERE trial = '0' AND value %% 2 = 0 RETURNING *)
    SELECT $digest FROM (TABLE a UNION ALL TABLE b) old";
is(
	sql($node, sprintf $twice, 's'),
	sql($node, sprintf $twice, 'plain'),
	'two DELETEs in one statement return each sample once'
);
is(contents('s', 0), contents('plain', 0), 'and leave the rest');

$_->quit for $one, $two, $control;
done_testing;
