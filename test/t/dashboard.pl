# Run each query of the Grafana dashboard with its macros expanded, as a role
# that can only read, on pages like a node_exporter's.
use strict;
use warnings;

use CounterRate::Test;
use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('dashboard');
my $dashboard = decode_json(slurp_file('docs/guides/dashboard.json'));

# Counters with their speeds, and gauges with their values.
my %counters = (
	'node_cpu_seconds_total{cpu="0",mode="idle"}' => 0.5,
	'node_cpu_seconds_total{cpu="0",mode="user"}' => 0.5,
	'node_cpu_seconds_total{cpu="1",mode="idle"}' => 1,
	'node_cpu_seconds_total{cpu="1",mode="user"}' => 0,
	'node_network_receive_bytes_total{device="lo"}' => 9000,
	'node_network_receive_bytes_total{device="eth0"}' => 100,
	'node_network_receive_bytes_total{device="eth1"}' => 20,
	'node_network_transmit_bytes_total{device="lo"}' => 9000,
	'node_network_transmit_bytes_total{device="eth0"}' => 70,
	'node_disk_read_time_seconds_total{device="vda"}' => 0.25,
	'node_disk_reads_completed_total{device="vda"}' => 50,
	'node_disk_written_bytes_total{device="vda"}' => 4096,
);
my %gauges = (
	node_load1 => 1.5,
	node_memory_MemAvailable_bytes => 8000,
	'node_filesystem_avail_bytes{fstype="ext4",mountpoint="/"}' => 700,
	'node_filesystem_avail_bytes{fstype="xfs",mountpoint="/data"}' => 300,
	'node_filesystem_avail_bytes{fstype="tmpfs",mountpoint="/run"}' => 5,
);

# The dashboard's range is ten minutes around the present, and the pages reach past both ends.
my $start = 60 * int(time / 60) - 300;
my $script = q{SELECT counter_rate.create_stream('node', format => 'prometheus', gauges => '{*}');};
my %phases = (web1 => 2, web2 => 9, unchosen => 13);
for my $instance (keys %phases)
{
	for (my $second = $phases{$instance} - 30 ; $second < 630 ; $second += 15)
	{
		my $ms = 1000 * ($start + $second);
		my $page = join '',
		  (map { "$_ " . (1000 + $counters{$_} * ($second + 30)) . " $ms\n" } keys %counters),
		  (map { "$_ $gauges{$_} $ms\n" } keys %gauges);
		$script .= qq{SELECT counter_rate.publish('node', '$page', '{"instance": "$instance"}');};
	}
}
sql(
	$node, $script . q{
	SELECT counter_rate.publish('node', 'node_load1 high');
	SELECT counter_rate.wait_for_stream('node');
	SELECT counter_rate.seal_stream('node');
	CREATE ROLE grafana;
	GRANT SELECT ON node TO grafana}
);

my $replica = '';

sub run
{
	my ($name, $query, $columns) = @_;
	my ($from, $to) = map { "'" . gmtime($start + $_) . " UTC'" } 0, 600;
	$query =~ s/\$__timeFilter\((\w+)\)/$1 BETWEEN $from AND $to/g;
	$query =~ s/\$__timeFrom\(\)/$from/g;
	$query =~ s/\$__timeTo\(\)/$to/g;
	$query =~ s/\$__interval_ms/60000/g;
	$query =~ s/\$\{stream:sqlstring\}/'node'/g;
	$query =~ s/\$\{instance:sqlstring\}/'web1','web2'/g;
	$query =~ s/\$\{replica:sqlstring\}/'$replica'/g;
	$node->psql(
		'postgres', "SET ROLE grafana; WITH panel AS ($query) $columns",
		stdout => \my $rows,
		stderr => \my $messages
	);
	is($messages, '', "$name: no error or warning");
	return $rows;
}

my %variables = (stream => 'node', instance => "unchosen\nweb1\nweb2");
for my $variable (grep { $_->{type} eq 'query' } @{ $dashboard->{templating}{list} })
{
	my $name = $variable->{name};
	is(run($name, $variable->{query}, 'TABLE panel'), delete $variables{$name}, "variable $name");
}

my %charts = (
	'CPU busy' => 0.25,
	'Load' => 1.5,
	'Memory available' => 8000,
	'Free space on the fullest file system' => 300,
	'Network received' => 120,
	'Network sent' => 70,
	'Disk read latency' => 0.005,
	'Disk written' => 4096,
);
my $samples = 3 * 44 * (keys(%counters) + keys %gauges);
my %tables = (
	'Streams' => qr/\Anode\|consuming\|0\|$samples\|1\|0\|[^|]+\|\z/,
	'Metrics with the most series' => qr/\Anode_cpu_seconds_total\|\w+\|12\n/,
	'Rejects' => qr/\Anode\|[^|]*high[^|]*\|1\|[^|]+\z/,
	'Builds' => qr/\Anode\|1\|$samples\|[\d.]+\z/,
	'Messages lost at a broker' => qr/\A\z/,
);
my %figures = %charts;
my $lines = 'SELECT m, count(DISTINCT t), f::real FROM panel p (t, m, f) GROUP BY 1, 3 ORDER BY 1';
for my $panel (grep { $_->{targets} } @{ $dashboard->{panels} })
{
	my ($title, $query) = ($panel->{title}, $panel->{targets}[0]{rawSql});
	if ($panel->{type} eq 'table')
	{
		like(run($title, $query, 'TABLE panel'), delete $tables{$title}, $title);
		next;
	}
	my $figure = delete $charts{$title};
	is(run($title, $query, $lines), "web1|10|$figure\nweb2|10|$figure", $title);
}
is_deeply({ %variables, %charts, %tables }, {}, 'the dashboard has all of these');

# A second scraper changes no chart, once its label is named.
sql(
	$node, q{
	INSERT INTO node (ts, metric, labels, value)
	SELECT ts, metric, labels || '{"scraper": "b"}', value FROM node}
);
$replica = 'scraper';
for my $panel (grep { $_->{type} eq 'timeseries' } @{ $dashboard->{panels} })
{
	my ($title, $figure) = ("$panel->{title}, of two scrapers", $figures{ $panel->{title} });
	is(run($title, $panel->{targets}[0]{rawSql}, $lines),
		"web1|10|$figure\nweb2|10|$figure", $title);
}

done_testing;
