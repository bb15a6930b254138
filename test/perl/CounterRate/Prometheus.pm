# Prometheus, vmagent and node_exporter on loopback, each of which ends with the
# test, and the bodies of Prometheus' remote protocols, made by test/clients.
package CounterRate::Prometheus;

use strict;
use warnings;
use feature 'state';

use CounterRate::Test;
use Exporter 'import';
use HTTP::Tiny;
use IPC::Run;
use JSON::PP;
use POSIX ();
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

# A test that is interrupted must still get to stop its programs.
use sigtrap qw(die untrapped normal-signals);

our @EXPORT = qw(start_prometheus start_vmagent start_node_exporter advance_procfs
  encode_body decode_answer);

my $http =
  HTTP::Tiny->new(timeout => $PostgreSQL::Test::Utils::timeout_default, no_proxy => ['127.0.0.1']);

# Run the command that a function gives for an address and a fresh directory.
sub start
{
	my ($ready_path, $command) = @_;
	my $address = '127.0.0.1:' . PostgreSQL::Test::Cluster::get_free_port();
	my @command = $command->($address, PostgreSQL::Test::Utils::tempdir());
	my $self = bless { address => $address, parent => $$ }, __PACKAGE__;
	$self->{pid} = fork // die "fork: $!";
	exec(@command) or POSIX::_exit(1) if $self->{pid} == 0;
	wait_until($command[0], sub { $self->get($ready_path)->{success} });
	return $self;
}

# JSON is YAML too.
sub write_configuration
{
	my ($directory, $configuration) = @_;
	append_to_file("$directory/config.yml", encode_json($configuration));
	return "$directory/config.yml";
}

# Takes a function that gives prometheus.yml, as a hash, for its own address.
sub start_prometheus
{
	my ($configure) = @_;
	return start(
		'/-/ready',
		sub {
			my ($address, $directory) = @_;
			return (
				'prometheus',
				"--web.listen-address=$address",
				"--storage.tsdb.path=$directory/data",
				'--config.file=' . write_configuration($directory, $configure->($address))
			);
		}
	);
}

# Takes what to scrape, as in prometheus.yml, and where to write.
sub start_vmagent
{
	my ($configuration, $url, $token) = @_;
	return start(
		'/health',
		sub {
			my ($address, $directory) = @_;
			return (
				'vmagent',
				"-httpListenAddr=$address",
				"-remoteWrite.tmpDataPath=$directory/data",
				"-remoteWrite.url=$url",
				"-remoteWrite.bearerToken=$token",
				'-remoteWrite.queues=1',
				'-remoteWrite.flushInterval=200ms',
				'-promscrape.config=' . write_configuration($directory, $configuration)
			);
		}
	);
}

# Its collectors read only /proc, or the directory that stands in for that.
sub start_node_exporter
{
	my ($procfs) = @_;
	return start(
		'/',
		sub {
			my ($address, $directory) = @_;
			return (
				'prometheus-node-exporter',
				"--web.listen-address=$address",
				'--path.procfs=' . ($procfs // '/proc'),
				"--path.sysfs=$directory",
				"--path.udev.data=$directory",
				'--collector.disable-defaults',
				'--no-collector.netdev.netlink',
				'--collector.netdev.device-exclude=^$',
				'--log.level=error',
				map { "--collector.$_" } qw(cpu diskstats loadavg meminfo netdev)
			);
		}
	);
}

# Write the files of a busy host into a directory.  Each call moves it on, and
# its counters have long been running.
sub advance_procfs
{
	my ($procfs) = @_;
	state %counters;
	my $grow = sub {
		my ($name, $count) = @_;
		return join ' ',
		  map { ($counters{"$name $_"} //= 1_000_000) += 1 + int rand 50 } 1 .. $count;
	};
	my %files = (
		stat => join('', map { "$_ " . $grow->($_, 10) . "\n" } qw(cpu cpu0 cpu1)),
		diskstats => join('', map { "8 0 $_ " . $grow->($_, 11) . "\n" } qw(sda sdb)),
		'net/dev' =>
		  "Inter-| Receive | Transmit\n face |bytes packets errs drop fifo frame compressed multicast"
		  . "|bytes packets errs drop fifo colls carrier compressed\n"
		  . join('', map { "$_: " . $grow->($_, 16) . "\n" } qw(lo eth0 eth1)),
		meminfo => sprintf("MemTotal: 8000000 kB\nMemAvailable: %d kB\n", 1 + rand 8e6),
		loadavg => sprintf("%.2f %.2f %.2f 1/100 1\n", map { rand 4 } 1 .. 3)
	);
	mkdir "$procfs/net";
	for my $name (sort keys %files)
	{
		append_to_file("$procfs/new", $files{$name});
		rename "$procfs/new", "$procfs/$name" or die "rename: $!";
	}
	return;
}

sub address { return shift->{address} }

sub url
{
	my ($self, $path) = @_;
	return "http://$self->{address}$path";
}

# These give HTTP::Tiny's result.
sub get
{
	my ($self, $path) = @_;
	return $http->get($self->url($path));
}

sub post
{
	my ($self, $path, $body) = @_;
	return $http->post($self->url($path), { content => $body });
}

# The result of a call of Prometheus' API, such as query.  Dies on a warning too,
# which is all that a failed remote read gives.
sub api
{
	my ($self, $call, %arguments) = @_;
	my $response = $http->post_form($self->url("/api/v1/$call"), \%arguments);
	my $answer = $response->{success} && decode_json($response->{content});
	die "$call: $response->{content}" if !$answer || $answer->{warnings};
	return $answer->{data}{result};
}

sub stop
{
	my ($self) = @_;
	kill 'KILL', $self->{pid};
	waitpid delete $self->{pid}, 0;
	return;
}

sub DESTROY
{
	my ($self) = @_;
	local $?;
	$self->stop if $self->{pid} && $self->{parent} == $$;
	return;
}

sub convert
{
	my ($type, $input) = @_;
	IPC::Run::run([ 'node', "$ENV{TESTDIR}/test/clients/prometheus.js", $type ],
		'<', \$input, '>', \my $output)
	  or die "could not convert a $type";
	return $output;
}

# A request's body, from the name and fields of a message of prometheus.proto.
sub encode_body
{
	my ($type, $fields) = @_;
	return convert($type, encode_json($fields));
}

# A remote read answer, as a list of [query, "a=1,b=2", "time=value time=value"].
sub decode_answer
{
	my ($response) = @_;
	die "remote read: $response->{status} $response->{content}" unless $response->{success};
	my $chunked = $response->{headers}{'content-type'} eq
	  'application/x-streamed-protobuf; proto=prometheus.ChunkedReadResponse';
	return decode_json(
		convert($chunked ? 'ChunkedAnswer' : 'SampledAnswer', $response->{content} // ''));
}

1;
