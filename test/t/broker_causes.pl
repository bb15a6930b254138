# Trouble with a broker holds nobody beyond a timeout, and is called by its name.
use strict;
use warnings;

use CounterRate::Kafka;
use CounterRate::Redis;
use CounterRate::Streams;
use CounterRate::Test;
use IO::Socket::INET;
use POSIX ();
use PostgreSQL::Test::Utils;
use Test::More;

my $switches = PostgreSQL::Test::Utils::tempdir();
system_or_bail(qw(cc -shared -fPIC -D_GNU_SOURCE test/tools/preload/libraries.c -ldl -o),
	"$switches/mock.so");
my $node = start_node('broker_causes');
{
	local @ENV{qw(LD_PRELOAD MOCK_SWITCHES)} = ("$switches/mock.so", $switches);
	$node->stop;
	$node->start;
}
my $redis = CounterRate::Redis->start;
my $kafka = CounterRate::Kafka->start;

sub creating
{
	my ($name, $source, $settings) = @_;
	$settings //= '{}';
	return sql_error($node,
		"SELECT counter_rate.create_stream('$name', '$source', counters => '{n}', settings => '$settings')"
	);
}

# A broker is given five seconds, so this fails if the call waits for that.
sub waiting
{
	my ($name, $timeout) = @_;
	my (undef, $result, $error) = $node->psql('postgres',
		"SET statement_timeout = '4500 ms'; SELECT counter_rate.wait_for_stream('$name', '$timeout')"
	);
	return $result . $error;
}

sub drop
{
	my (@names) = @_;
	sql($node, "SELECT counter_rate.drop_stream('$_')") for @names;
	return;
}

$kafka->topic('t');
for my $broker ($redis, $kafka)
{
	my $kind = ref $broker;
	$broker->produce('t', [ messages(1, 5) ]);
	create_stream($node, 's', $broker->url('t'));
	drained($node, 's');
	wait_until('one look to suffice', sub { waiting('s', '0') eq 't' });
	$broker->freeze;
	is(waiting('s', $_), 'f', "$kind: a timeout of $_ holds with a frozen broker")
	  for '100 ms', '0';
	$broker->thaw;
	drop('s');
}

# Looking up a host
my $by_name = $redis->url('t') =~ s/127.0.0.1/localhost/r;
create_stream($node, 's', $by_name);
is(drained($node, 's'), '1-5', 'Redis is found by name');
append_to_file("$switches/hang", '');
alter_settings($node, 's', 'on.gap' => 'skip');
wait_for($node,
	"SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'counter_rate consumer'", 1);
wait_until('the consumer to leave Redis',
	sub { $redis->command(qw(INFO clients)) =~ /connected_clients:1\b/ });
is(sql_error($node, "SET lock_timeout = '10 s'; SELECT counter_rate.pause_stream('s')"),
	'', 'a lookup that hangs holds no lock');
is(waiting('s', '100 ms'), 'f', 'nor a caller beyond its timeout');
append_to_file("$switches/fail", '');
unlink "$switches/hang";
sql($node, "SELECT counter_rate.resume_stream('s')");
like(
	trouble($node, 's', 'retrying'),
	qr/Redis at localhost:\d+: Name .*not known/,
	'an unknown host'
);
unlink "$switches/fail";
$redis->produce('t', [ messages(6, 10) ]);
is(drained($node, 's'), '1-10', 'is looked up again');
drop('s');

# Errors that are not those of a broker that is down
sql(
	$node, qq{
	CREATE ROLE alice;
	CREATE SERVER cache FOREIGN DATA WRAPPER counter_rate OPTIONS (url '${\ $redis->url}');
	CREATE USER MAPPING FOR PUBLIC SERVER cache OPTIONS (password 'hunter2')}
);
like(
	creating('s', 'cache/t'),
	qr/WARNING: +08006.*without any password configured/,
	'create_stream says why it could not ask the broker'
);
sql($node, "SELECT counter_rate.pause_stream('s'); ALTER TABLE s OWNER TO alice");
like(
	waiting('s', '1 min'),
	qr/permission denied for foreign server/,
	'wait_for_stream does not wait for a missing right'
);
drop('s');
$redis->command(qw(CONFIG SET requirepass hunter2 maxclients 1));
like(
	creating('s', 'cache/t'),
	qr/max number of clients/,
	'a Redis that is full is no wrong password'
);
drop('s');

# Kafka's properties
like(creating('s', $kafka->url('t'), $_), qr/22023.*combination.*must be >=/s, "refused: $_")
  for '{"kafka.fetch.max.bytes": 524288}', '{"kafka.receive.message.max.bytes": 2000000}';
is(
	creating(
		's', $kafka->url('t'),
		'{"kafka.fetch.max.bytes": 1000000, "kafka.receive.message.max.bytes": 1000512}'
	),
	'',
	'the least that the hint names is accepted'
);
is(drained($node, 's'), '1-5', 'and works');

append_to_file("$switches/old", '');
like(
	creating('old', $kafka->url('t')),
	qr/0A000.*librdkafka 2.0 or later/,
	'an old librdkafka is refused'
);
sql($node, "SELECT counter_rate.pause_stream('s')");
sql($node, "SELECT counter_rate.resume_stream('s')");
like(trouble($node, 's', 'retrying'), qr/librdkafka 2.0 or later/, 'also for a stream that exists');
unlink "$switches/old";
drop('s');

# The mock knows no SASL, so play a broker that refuses every login.
my $listener = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 5, Timeout => 60)
  or die "listen: $!";
my $refuser = fork // die "fork: $!";
if ($refuser == 0)
{
	local $SIG{PIPE} = 'IGNORE';
	while (my $peer = $listener->accept)
	{
		while (read $peer, my $size, 4)
		{
			read $peer, my $request, unpack 'N', $size;
			my ($api, $version, $id) = unpack 'n n N', $request;
			my %answers = (
				18 => $version
				? pack('n N', 35, 0)
				: pack('n N n*', 0, 3, 17, 0, 1, 18, 0, 0, 36, 0, 0),
				17 => pack('n N', 0, 0),
				36 => pack('n n/a N', 58, 'invalid credentials', 0)
			);
			print {$peer} pack 'N/a', pack('N', $id) . $answers{$api};
		}
	}
	POSIX::_exit(0);
}
END { kill 'KILL', $refuser if $refuser; }
sql(
	$node, qq{
	CREATE SERVER bus FOREIGN DATA WRAPPER counter_rate
		OPTIONS (url 'kafka://127.0.0.1:${\ $listener->sockport}', "kafka.security.protocol" 'sasl_plaintext');
	CREATE USER MAPPING FOR PUBLIC SERVER bus OPTIONS (user 'alice', password 'hunter2')}
);
my ($library) = run_command([qw(pkg-config --modversion rdkafka)]);
my $is_mended = pack('C*', split /\./, $library) ge pack('C*', 2, 6, 1);
for my $mechanism (qw(PLAIN scram-sha-512))
{
	my $warning = creating('s', 'bus/t', qq{{"kafka.sasl.mechanism": "$mechanism"}});
	like($warning, qr/invalid credentials/, "$mechanism: a login that is refused");
	is(
		scalar(() = $warning =~ /HINT.*Kafka 4.*2\.6\.1/g),
		$mechanism eq 'PLAIN' || $is_mended ? 0 : 1,
		"$mechanism: the hint names the library only if it may be the cause"
	);
	drop('s');
}

done_testing();
