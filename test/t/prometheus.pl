# A real Prometheus scrapes two node_exporters and itself, and writes to a stream.
# The panels of docs/guides/prometheus.md then give its answers, and so does a
# second Prometheus that has only remote read.  Uses test/clients.
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Prometheus;
use CounterRate::Test;
use List::Util qw(max uniq);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_listener('prometheus');
sql($node,
	q{SELECT counter_rate.create_stream('node', format => 'remote_write', labels => '{instance, job}')}
);
my ($write_token, $read_token) = map { token($node, 'node', $_) } qw(write read);

# One exporter reads this machine, which may be idle, and one a busy host.
my $procfs = PostgreSQL::Test::Utils::tempdir();
advance_procfs($procfs);
my @exporters = (start_node_exporter(), start_node_exporter($procfs));
my $first = start_prometheus(
	sub {
		my ($address) = @_;
		return {
			global => { scrape_interval => '250ms' },
			scrape_configs => [
				{
					job_name => 'node',
					static_configs => [ { targets => [ map { $_->address } @exporters ] } ]
				},
				{ job_name => 'prometheus', static_configs => [ { targets => [$address] } ] }
			],
			remote_write => [
				{
					url => listener_url($node, '/postgres/node/api/v1/write'),
					authorization => { credentials => $write_token },
					remote_timeout => '3m',
					queue_config => {
						max_shards => 1,
						max_samples_per_send => 5000,
						capacity => 50_000,
						batch_send_deadline => '200ms'
					},
					metadata_config => { send_interval => '2s' }
				}
			]
		};
	}
);
my $second = start_prometheus(
	sub {
		return {
			remote_read => [
				{
					url => listener_url($node, '/postgres/node/api/v1/read'),
					authorization => { credentials => $read_token },
					remote_timeout => '3m',
					read_recent => \1
				}
			]
		};
	}
);

# Keep the host's counters moving, and Prometheus giving answers of all sizes.
sub work
{
	advance_procfs($procfs);
	$first->api('query', query => '"' . 'x' x 10**(1 + rand 3.5) . '"') for 1 .. 3;
	return;
}

# Times are milliseconds since 1970.  One shard sends in order, and this metric ends
# each scrape.  So the stream has all samples between the two times.
sub delivered
{
	return split /\|/, sql(
		$node, 'SELECT max(first), min(last) FROM (
			SELECT ms(min(ts)) AS first, ms(max(ts)) AS last FROM node
			WHERE metric = $$scrape_series_added$$ GROUP BY instance) t
		HAVING count(*) = 3'
	);
}

# Prometheus 2 differs from Prometheus 3, which we follow, about a sample on a
# window's edge, and about a counter that seems to begin within the window.  And
# our rate of a sum differs where a series begins, ends, or has under two samples.
# This gives the ends of the windows that have none of that.
sql(
	$node, q{
	CREATE FUNCTION ms(t timestamptz) RETURNS bigint RETURN extract(epoch FROM t) * 1000;
	CREATE FUNCTION at(ms bigint) RETURNS timestamptz RETURN timestamptz 'epoch' + ms * interval '1 ms';
	CREATE FUNCTION comparable(metrics text[], width int, since bigint, until bigint) RETURNS SETOF bigint
	BEGIN ATOMIC
		WITH sample AS MATERIALIZED (SELECT series_id, ms(ts) AS t, value FROM node WHERE metric = ANY (metrics)),
		part AS (
			SELECT e, count(*) FILTER (WHERE inside) AS samples, bool_or(t IN (e - width, e)) AS on_edge,
				min(t) < e - width AND max(t) > e AS lives_through,
				min(t) FILTER (WHERE inside) AS t0, max(t) FILTER (WHERE inside) AS t1,
				min(value) FILTER (WHERE inside) AS low, max(value) FILTER (WHERE inside) AS high
			FROM generate_series(since + width, until, 1000) e, sample,
				LATERAL (SELECT t BETWEEN e - width AND e) i (inside)
			GROUP BY e, series_id HAVING min(t) < e + 1000 AND max(t) > e - width - 1000)
		SELECT e FROM part GROUP BY e
		HAVING bool_and(samples >= 2 AND lives_through AND NOT on_edge
			AND (low = 0 OR low * (t1 - t0) >= (high - low) * (t0 - (e - width))));
	END}
);

# In the guide, each line of PromQL stands for one of the last columns of the SQL.
my @panels;
my $guide = slurp_file('docs/guides/prometheus.md');
while (
	$guide =~ /^\#\#\#\ (.*)\n (?:(?!\#).*\n)*? ```promql\n ([^`]*) ```\n+ ```sql\n ([^`]*) ```/mgx)
{
	my ($name, $promql, $query) = ($1, $2, $3);
	push @panels,
	  {
		name => $name,
		promql => [ split /\n/, $promql =~ s/(\d)m\]/$1s]/gr ],
		sql => $query =~ s/'5 minutes'/'5 seconds'/r,
		width => $promql =~ /5m/ ? 5000 : 1000,
		metrics => join(',', uniq $promql =~ /\b(?:node|prometheus)_\w+/g)
	  };
}
is(scalar @panels, 6, 'the guide has its panels');

my ($since, $until);
wait_until('all three targets', sub { work(); ($since, $until) = delivered() });
$since = sql(
	$node, "SELECT min(t) FROM generate_series($since, $since + 999) t
	WHERE t % 250 NOT IN (SELECT ms(ts) % 250 FROM node WHERE metric = 'up')"
);
for my $panel (@panels)
{
	wait_until(
		"windows for: $panel->{name}",
		sub {
			work();
			(undef, $until) = delivered();
			$panel->{ends} = [
				split /\n/,
				sql(
					$node,
					"SELECT comparable('{$panel->{metrics}}', $panel->{width}, $since, $until)"
				)
			];
			return @{ $panel->{ends} } >= ($panel->{width} > 1000 ? 2 : 4);
		}
	);
}

# A PromQL expression at each second, as a hash by "time labels".
sub evaluate
{
	my ($prometheus, $expression, $start, $end) = @_;
	my %values;
	for my $series (
		@{
			$prometheus->api(
				'query_range',
				query => $expression,
				start => $start / 1000,
				end => $end / 1000,
				step => 1
			)
		}
	  )
	{
		my $labels = join ',', map { $series->{metric}{$_} } sort keys %{ $series->{metric} };
		$values{ sprintf '%.0f %s', 1000 * $_->[0], $labels } = $_->[1] for @{ $series->{values} };
	}
	return \%values;
}

sub agree
{
	my ($got, $expected, $name) = @_;
	my @wrong = grep {
		my ($x, $y) = ($got->{$_}, $expected->{$_});
		!(defined $x && defined $y && ($x eq $y || abs($x - $y) <= 1e-9 * abs $y))
	} sort(uniq(keys %$got, keys %$expected));
	is(
		join("\n",
			map { "$_: " . ($got->{$_} // 'none') . ', not ' . ($expected->{$_} // 'none') }
			  @wrong),
		'', $name
	);
	return cmp_ok(scalar(uniq grep { /^\d/ && $_ > 0 } values %$expected),
		'>=', 2, '... in figures that vary');
}

for my $panel (@panels)
{
	my %comparable = map { $_ => 1 } @{ $panel->{ends} };
	my $end = max keys %comparable;
	my $query =
	  $panel->{sql} =~ s/'1 minute'/'1 second', at($since), at($end), origin => at($since)/gr;
	my @rows = map { [ split /\|/, $_, -1 ] } split /\n/,
	  sql($node, 'SELECT ms(bucket) + 1000, * FROM (' . $query =~ s/;//r . ') panel');
	my $column = -@{ $panel->{promql} };
	for my $expression (@{ $panel->{promql} })
	{
		my $expected = evaluate($first, $expression, $since, $end);
		my @unusable = grep { !$comparable{ (split)[0] } || $expected->{$_} eq 'NaN' }
		  keys %$expected;
		delete @$expected{@unusable};
		my %got = map { ("$_->[0] " . (@$_ > 3 ? $_->[2] : '') => $_->[$column]) }
		  grep { $comparable{ $_->[0] } && $_->[$column] !~ /^(NaN)?$/ } @rows;
		agree(\%got, $expected, "$panel->{name}: $expression");
		$column++;
	}
}

wait_for(
	$node, q{SELECT string_agg(type, ' ' ORDER BY metric COLLATE "C") FROM counter_rate.metrics
	WHERE metric IN ('go_gc_duration_seconds', 'go_gc_duration_seconds_sum', 'node_cpu_seconds_total', 'node_load1',
		'prometheus_http_response_size_bytes_bucket')}, 'gauge counter counter gauge counter'
);
is(
	sql($node, q{SELECT help FROM counter_rate.metrics WHERE metric = 'node_load1'}),
	'1m load average.',
	'types and help arrive'
);

# A target goes away.  Wait until it is a second past its stale marks.
my $gone = $exporters[1]->address;
$exporters[1]->stop;
my $killed = sql($node, 'SELECT ms(clock_timestamp())');
wait_until('a failed scrape', sub { ((undef, $until) = delivered())[1] > $killed + 1500 });

for my $expression (
	'rate(node_cpu_seconds_total[2s])',
	'sum by (instance) (increase(node_network_receive_bytes_total{device!="lo"}[2s]))',
	'node_memory_MemAvailable_bytes',
	'histogram_quantile(0.9, sum by (le) (rate(prometheus_http_response_size_bytes_bucket[2s])))',
	'{__name__=~"node_(load|disk_reads?_).*", device!~"loop.*|ram\\\\d+", absent=""}',
	'prometheus_engine_query_duration_seconds',
	'count by (instance) ({job=~"(?i)NODE"})'
  )
{
	agree((map { evaluate($_, $expression, $since + 2000, $until) } $second, $first),
		"remote read: $expression");
}
is_deeply($second->api('query', query => "node_load1{instance='$gone'}", time => $until / 1000),
	[], 'the target that went away has no value');

# Prometheus answers remote read too, in chunks and in the order that it needs.
my $request =
  { queries => [ { start => $since, end => $until, matchers => [ { type => 1, name => 'job' } ] } ]
  };
my %bodies = map { $_ => encode_body('Read', { %$request, accepted => [$_] }) } 0, 1;
my @expected = grep { $_->[2] ne '' } @{ decode_answer($first->post('/api/v1/read', $bodies{1})) };
cmp_ok(scalar(grep { $_->[2] =~ /=stale$/ } @expected), '>', 50, 'Prometheus has stale marks');
is_deeply(decode_answer(post($node, '/postgres/node/api/v1/read', $read_token, $bodies{$_})),
	\@expected, "each sample of each series is read back, in answer type $_")
  for 0, 1;

is(sql($node, 'SELECT reason FROM counter_rate.rejects'), '', 'nothing was rejected');

done_testing;
