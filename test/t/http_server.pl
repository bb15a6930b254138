# The listener among the server's processes: slots, databases, a standby, TLS.
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Prometheus;
use CounterRate::Test;
use CounterRate::Workers;
use IO::Socket::INET;
use IPC::Run;
use POSIX ();
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_listener('http_server', 'max_worker_processes = 8');
my @streams = map { "s$_" } 1 .. 6;
make_stream($node, $_) for @streams;
my %tokens = map { $_ => token($node, $_) } @streams;

my @statuses;
for my $i (1 .. 3)
{
	push @statuses, post($node, "/postgres/$_", $tokens{$_}, numbered_message($i))->{status}
	  for @streams;
}
is("@statuses", join(' ', (204) x 18), 'more streams than the default slots take turns');
holds_exactly($node, 's6', 3, 'and have their samples');

sql($node, 'CREATE DATABASE doomed');
my $flood = fork // die "fork: $!";
if ($flood == 0)
{
	my $parent = getppid;
	post($node, '/doomed/s1', $tokens{s1}, '') while getppid == $parent;
	POSIX::_exit(0);
}
wait_for($node, "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = 'doomed'");
is(post($node, '/postgres/s3', token($node, 's3'), '')->{status},
	204, 'wrong tokens for one database hold up no check in another');
is(sql_error($node, 'DROP DATABASE doomed'), '', 'nor DROP DATABASE');
kill 'KILL', $flood;
waitpid $flood, 0;

my ($pid) = worker_pids($node, 'listener');
my $holder = $node->background_psql('postgres');
$holder->query_safe('BEGIN; LOCK counter_rate_storage.tokens');
my $socket = connect_listener($node);
send_head($socket, '/postgres/s3', $tokens{s3} =~ s/crt/new/r, 0);
await_blocked($node, 'token checker');
sql($node, "SELECT pg_terminate_backend($pid, 180000)");
is(read_answer($socket), "503 the server is stopping\n", 'a listener that stops tells its clients');
$holder->quit;
await_listener($node);
is(post($node, '/postgres/s3', $tokens{s3}, '')->{status}, 204, 'and comes back');

my $reading = token($node, 's1', 'read');

# A standby whose port is taken at first.
$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('http_standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->append_conf('postgresql.conf', listen_line('http_standby'));
my $squatter = IO::Socket::INET->new(
	LocalAddr => listener_url($standby) =~ s{http://}{}r,
	Listen => 1,
	ReuseAddr => 1
) or die "listen: $!";
$standby->start;
wait_until('a warning', sub { slurp_file($standby->logfile) =~ /could not listen on .*in use/ });
close $squatter;
await_listener($standby);
is(
	post($standby, '/postgres/s1', $tokens{s1}, numbered_message(4))->{content},
	"the server is a standby\n",
	'a standby takes no write'
);
my $query = encode_body('Read',
	{ queries => [ { end => 2e12, matchers => [ { name => 'host', value => 'h1' } ] } ] });
is_deeply(
	decode_answer(post($standby, '/postgres/s1/api/v1/read', $reading, $query)),
	[ [ 0, '__name__=n,host=h1', '1704067201000=1' ] ],
	'but serves remote read'
);

# With a synchronous standby that is away, the commit does not end.
$standby->stop;
sql($node, "ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()");
$node->restart;
await_listener($node);
for my $signal (qw(cancel terminate))
{
	$socket = connect_listener($node);
	send_head($socket, '/postgres/s2', $tokens{s2}, length numbered_message(4));
	print {$socket} numbered_message(4);
	wait_until(
		'a consumer to wait',
		sub {
			($pid) = worker_pids($node, 'consumer', "wait_event = 'SyncRep' AND query LIKE '% s2'");
			$pid;
		}
	);
	sql($node, "SELECT pg_${signal}_backend($pid)");
	like(read_answer($socket), qr/^503 /,
		"a commit that no synchronous standby has is not confirmed after pg_${signal}_backend");
}
$node->stop;

$standby->start;
$standby->promote;
await_listener($standby);
is(post($standby, '/postgres/s1', $tokens{s1}, numbered_message(4))->{status},
	204, 'a promoted standby takes writes');

# Make the server's certificate anew, and return a file that trusts it alone.
sub certify
{
	my ($name) = @_;
	my $directory = $standby->data_dir;
	system_or_bail(
		qw(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes),
		-subj => "/CN=$name",
		-addext => 'subjectAltName=IP:127.0.0.1',
		-keyout => "$directory/server.key",
		-out => "$directory/server.crt"
	);
	system_or_bail('cp', "$directory/server.crt", "$directory/$name.crt");
	return "$directory/$name.crt";
}

sub curl
{
	my ($trusted, $i) = @_;
	my $status;
	IPC::Run::run(
		[
			qw(curl -q --silent --noproxy * --write-out %{http_code} --cacert),
			$trusted,
			'--user',
			":$tokens{s1}",
			'--data-binary',
			numbered_message($i),
			listener_url($standby, '/postgres/s1') =~ s/^http/https/r
		],
		'>',
		\$status
	);
	return $status;
}

my $first = certify('first');
$standby->append_conf('postgresql.conf', listen_line('http_standby', 'https'));
$standby->restart;
wait_until('TLS', sub { curl($first, 5) eq '204' });
isnt(post($standby, '/postgres/s1', $tokens{s1}, numbered_message(99))->{status},
	204, 'a listener with TLS takes no plain request');

my $second = certify('second');
is(curl($second, 99), '000', 'a new certificate waits for a reload');
$standby->reload;
wait_until('the new certificate', sub { curl($second, 6) eq '204' });
is(curl($first, 99), '000', 'which ends the old one');

system_or_bail('cp', $first, $standby->data_dir . '/server.crt');
$standby->reload;
wait_until('a complaint', sub { slurp_file($standby->logfile) =~ /could not load certificate/ });
is(curl($second, 7), '204', "one that is not the key's is not taken up");
holds_exactly($standby, 's1', 7, 'what came by TLS is stored');

done_testing();
