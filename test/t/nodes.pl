# Two nodes share a topic, and a coordinator queries both through postgres_fdw,
# set up as docs/guides/scaling.md describes.
use strict;
use warnings;

use CounterRate::Kafka;
use CounterRate::Test;
use Test::More;

my $kafka = CounterRate::Kafka->start;
my $topic = $kafka->topic('net', 4);
my %nodes = map { $_ => start_node($_) } qw(a b);
my $coordinator = start_node('coordinator', 'enable_partitionwise_aggregate = on');

sub message
{
	my ($host, $seconds, $bytes) = @_;
	return sprintf '{"ts": %d, "host": "%s", "bytes": %d}', 1_700_000_000 + $seconds, $host, $bytes;
}

sub create_stream
{
	my ($node, $name, $settings) = @_;
	sql($node, <<"SQL");
SELECT counter_rate.create_stream('$name', '$topic', labels => '{host}', counters => '{bytes}',
    settings => '$settings')
SQL
	return;
}

sub catch_up
{
	for ([ $coordinator, 'whole' ], map { [ $_, 'net' ] } values %nodes)
	{
		sql($_->[0], "SELECT counter_rate.wait_for_stream('$_->[1]')") eq 't' or die 'no catch-up';
	}
	return;
}

# Twelve hosts for ten hours, each with a restart, keyed by host.
my @messages;
for my $minute (0 .. 599)
{
	push @messages,
	  map { "host$_\t" . message("host$_", 60 * $minute, ($minute + 40 * $_) % 600 * (100 + $_)) }
	  1 .. 12;
}
$kafka->produce('net', \@messages, kcat => [ '-K', "\t" ]);

create_stream($coordinator, 'whole', '{}');
create_stream($nodes{a}, 'net', '{"partitions": [0, 1], "segment.rows": 1000}');
create_stream($nodes{b}, 'net', '{"partitions": [2, 3], "segment.rows": 1000}');
catch_up();

sql($coordinator, <<'SQL');
CREATE EXTENSION postgres_fdw;
CREATE TABLE net (node text, ts timestamptz, metric text, host text, labels jsonb,
    value double precision) PARTITION BY LIST (node);
CREATE TABLE readings (ts timestamptz, host text, value double precision) PARTITION BY HASH (host);
SQL
for my $remainder (0, 1)
{
	my $name = (qw(a b))[$remainder];
	my ($host, $port) = ($nodes{$name}->host, $nodes{$name}->port);
	sql($nodes{$name}, <<"SQL");
CREATE VIEW net_node AS SELECT text '$name' AS node, * FROM net;
CREATE TABLE readings (ts timestamptz, host text, value double precision);
SQL
	sql($coordinator, <<"SQL");
CREATE SERVER $name FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '$host', port '$port',
    dbname 'postgres', extensions 'counter_rate', async_capable 'true', fetch_size '10000');
CREATE USER MAPPING FOR CURRENT_USER SERVER $name;
CREATE FOREIGN TABLE net_$name PARTITION OF net FOR VALUES IN ('$name')
    SERVER $name OPTIONS (table_name 'net_node');
CREATE FOREIGN TABLE readings_$name PARTITION OF readings FOR VALUES WITH (MODULUS 2, REMAINDER $remainder)
    SERVER $name OPTIONS (table_name 'readings');
SQL
}
sql($coordinator, 'INSERT INTO readings SELECT ts, host, value FROM whole; ANALYZE net, readings');

my @counts = split /\n/, sql($coordinator, 'SELECT count(*) FROM net GROUP BY node');
ok(@counts == 2 && $counts[0] + $counts[1] == 7200, 'each node has a share of the samples');

# The query gives the single-node answer, from aggregates on both nodes at once.
sub runs_on_nodes
{
	my ($name, $query, $single) = @_;
	my $plan = sql($coordinator, "EXPLAIN (VERBOSE, COSTS OFF) $query");
	my @remote = $plan =~ /(Async Foreign Scan\n.*\n.*Aggregate on .*\n.*Remote SQL: .*counter_)/g;
	is(scalar @remote, 2, "$name: both nodes aggregate at once") or diag $plan;
	my $expected = sql($coordinator, "$single ORDER BY 1, 2") or die "no rows from: $single";
	is(sql($coordinator, "$query ORDER BY 1, 2"), $expected, "$name: the single-node answer");
	return;
}

my $HOURLY = q{host, time_bucket('1 hour', ts) AS hour};
my $SINCE = q{ts > (SELECT now() - interval '100 years')};
my $SUMMARIES = qq{SELECT host, hour, increase(rollup(s)), rate(rollup(s))
    FROM (SELECT $HOURLY, counter_agg(ts, value) AS s FROM net
          WHERE metric = 'bytes' AND $SINCE GROUP BY node, host, hour) n
    GROUP BY host, hour};
my $FIGURES =
  "SELECT $HOURLY, counter_increase(ts, value), counter_rate(ts, value) FROM %s GROUP BY 1, 2";
my $SERIES = q{SELECT host, b.*
    FROM (SELECT host, counter_series(s) AS s
          FROM (SELECT host, counter_series(ts, value) AS s FROM net GROUP BY node, host) n
          GROUP BY host) h, counter_buckets(s, '1 hour') b};
my $WHOLE_SERIES = q{SELECT host, b.*
    FROM (SELECT host, counter_series(ts, value) AS s FROM whole GROUP BY host) h,
         counter_buckets(s, '1 hour') b};

runs_on_nodes('summaries', $SUMMARIES, sprintf $FIGURES, 'whole');
runs_on_nodes('series', $SERIES, $WHOLE_SERIES);
runs_on_nodes('hash partitions', sprintf($FIGURES, 'readings'), sprintf $FIGURES, 'whole');
like(
	sql(
		$nodes{a},
		"EXPLAIN ANALYZE SELECT node, $HOURLY, counter_agg(ts, value) FROM net_node GROUP BY 1, 2, 3"
	),
	qr/\AForeign Scan/,
	'a node answers from its own pushdown'
);

# A series that moves from one node to the other adds up.
$kafka->produce('net', [ map { message('mover', $_, 10 * $_) } 0 .. 9 ], partition => 0);
$kafka->produce('net', [ map { message('mover', $_, 10 * $_) } 10 .. 19 ], partition => 3);
catch_up();
like(sql($coordinator, $SUMMARIES), qr/^mover\|[^|]*\|190\|10$/m, 'a series that moved adds up');

# One that is on both at once cannot be rolled up, but its samples can be merged.
$kafka->produce('net', [ map { message('both', 2 * $_, 20 * $_) } 0 .. 9 ], partition => 0);
$kafka->produce('net', [ map { message('both', 2 * $_ + 1, 20 * $_ + 10) } 0 .. 9 ],
	partition => 3);
catch_up();
like(sql_error($coordinator, $SUMMARIES), qr/22000.*overlap/s, 'overlapping summaries are refused');
runs_on_nodes('a series on both nodes', $SERIES, $WHOLE_SERIES);
is(
	sql(
		$coordinator,
		q{SELECT counter_increase(ts, value) FROM net WHERE host = 'both' GROUP BY host}
	),
	'190',
	'grouped without the node, the coordinator merges the samples'
);

# rates and levels take the coordinator's table, and join the parts of a series.
for my $call (
	q{rates('%s', 'bytes', '1 hour', group_by => '{host}')},
	q{rates('%s', 'bytes{host=~"host1.*|both", host!="host11"}', '10 minutes',
        '2023-11-14 22:13:25+00', '2023-11-15 01:00+00', lookback => '1 hour')},
	q{levels('%s', 'bytes{host!~"host[1-9]"}', '1 hour', until => '2023-11-15 03:00+00', group_by => '{*}')}
  )
{
	my $query = "SELECT * FROM counter_rate.$call";
	my $expected = sql($coordinator, sprintf $query, 'whole') or die "no rows from: $query";
	my $node = $nodes{a};
	my $offset = -s $node->logfile;
	sql($node, 'ALTER DATABASE postgres SET log_statement = "all"');
	is(sql($coordinator, sprintf $query, 'net'), $expected, "the single-node answer: $call");
	sql($node, 'ALTER DATABASE postgres RESET log_statement');

	my @sent =
	  PostgreSQL::Test::Utils::slurp_file($node->logfile, $offset) =~ /(SELECT .*net_node.*)/g;
	ok((grep { /(counter|gauge)_series\(/ } @sent) && !(grep { !/GROUP BY/ } @sent),
		'a node sends compressed series, and no rows')
	  or diag join "\n", @sent;
}

$nodes{b}->stop('immediate');
like(
	sql_error($coordinator, $SERIES),
	qr/could not connect to server "b"/,
	'a node that is down is an error'
);
isnt(sql($coordinator, q{SELECT count(*) FROM net WHERE node = 'a'}),
	'0', 'the other can be asked alone');
$nodes{b}->start;
is(
	sql($coordinator, "$SERIES ORDER BY 1, 2"),
	sql($coordinator, "$WHOLE_SERIES ORDER BY 1, 2"),
	'and all is there when it returns'
);

done_testing;
