# A stream's size follows its live series and samples, whatever came before.
use strict;
use warnings;

use CounterRate::Test;
use Test::More;

my $node = start_node('churn', 'fsync = off', 'autovacuum = off');
my $tables = 'counter_rate_storage.s1_';

sub sealed_size
{
	sql($node, "SELECT counter_rate.seal_stream('s')");
	return sql($node, "SELECT counter_rate.stream_size('s')");
}

# A table that is in use at that moment shrinks a little later.
sub shrinks_below
{
	my ($bytes, $name) = @_;
	wait_until($name, sub { sealed_size() < $bytes });
	return pass($name);
}

sub retain
{
	my ($days) = @_;
	sql($node,
		qq{SELECT counter_rate.alter_stream('s', settings => '{"retention": "$days days"}')});
	return;
}

# Each day has 20,000 series of its own, and one that lives throughout.
sub add_day
{
	my ($age) = @_;
	sql($node, <<"SQL");
INSERT INTO s (ts, metric, pod, value)
SELECT now() - interval '$age days' + interval '12 hours' + i * interval '15 s', 'v',
       CASE WHEN p > 0 THEN md5('$age-' || p) END, i * p
FROM generate_series(0, 20000) p, generate_series(1, 3) i
SQL
	return;
}

sql($node, "SELECT counter_rate.create_stream('s', labels => '{pod}', counters => '{v}')");
my $empty = sealed_size();

my @sizes;
for my $age (reverse 3 .. 10)
{
	add_day($age);
	retain($age + 1);
	push @sizes, sealed_size();
}
is(sql($node, 'SELECT count(*) FROM counter_rate.series'), 40_001, 'two days of series are left');
shrinks_below(1.15 * $sizes[3], 'the size stays level under churn');

sql($node, "INSERT INTO s (ts, metric, value) VALUES (now(), 'v', 1)");
retain(1);
shrinks_below($empty + 300_000, 'and falls to that of the one series left');
is(sql($node, 'SELECT count(*) FROM s'), 1, 'which has its sample');

# Series that trickle in come to share their rows.
sql($node, <<'SQL');
SELECT format($$INSERT INTO s (ts, metric, pod, value) VALUES (now(), 'v', 'p%1$s', %1$s)$$, p)
FROM generate_series(1, 300) p \gexec
SQL
wait_for($node, "SELECT count(*) < 40 FROM ${tables}series");
is(sql($node, "SELECT count(*) FROM s WHERE pod = 'p' || value"),
	300, 'small pages of series are joined, and each keeps its samples');

# Each DELETE leaves a page behind, until its transaction ends.
retain(100_000);
sql($node, <<'SQL');
INSERT INTO s (ts, metric, pod, value)
SELECT timestamptz '2024-01-01 UTC' + i * interval '15 s', 'v', 'long', 1000 * i + abs(hashint4(i) % 1000)
FROM generate_series(1, 20000) i
SQL
my $before = sealed_size();
sql($node, <<'SQL');
DO $$ BEGIN
    FOR i IN 1 .. 500 LOOP
        DELETE FROM s WHERE pod = 'long' AND ts = timestamptz '2024-01-01 UTC' + i * interval '15 s';
    END LOOP;
END $$
SQL
shrinks_below($before + 100_000, 'many small DELETEs leave nothing behind');
is(sql($node, "SELECT count(*) FROM s WHERE pod = 'long'"), 19_500, 'but the other samples');

done_testing;
