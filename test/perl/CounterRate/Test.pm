# What every TAP test needs: a server with the extension, and waiting on it.
package CounterRate::Test;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time usleep);

our @EXPORT = qw(start_node sql sql_error wait_for wait_until shared_file);

# Start a server with the library preloaded and the extension created.  Further
# arguments are lines of postgresql.conf.
sub start_node
{
	my ($name, @conf) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);
	$node->init(allows_streaming => 1, extra => [ '--encoding=UTF8', '--no-locale' ]);
	$node->append_conf(
		'postgresql.conf',
		join "\n",
		"shared_preload_libraries = 'counter_rate'",
		'max_worker_processes = 24',
		'max_connections = 40',
		'shared_buffers = 32MB',
		'log_statement = none',
		'restart_after_crash = on',
		"timezone = 'UTC'",
		@conf
	);
	$node->start;
	sql($node, 'CREATE EXTENSION counter_rate');
	return $node;
}

# The rows of a query, a line each with columns joined by "|".  Dies on error.
sub sql
{
	my ($node, $query) = @_;
	return $node->safe_psql('postgres', $query);
}

# What a query writes to stderr, with SQLSTATE, detail and hint.
sub sql_error
{
	my ($node, $query) = @_;
	my (undef, undef, $stderr) = $node->psql('postgres', "\\set VERBOSITY verbose\n$query");
	return $stderr;
}

# Poll until a function returns true.  Dies if it never does.
sub wait_until
{
	my ($what, $condition) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;
	until ($condition->())
	{
		die "timed out waiting for $what" if time > $deadline;
		usleep 30_000;
	}
	return;
}

# Poll until a query gives the expected rows, "t" by default.  The server may
# be down meanwhile.
sub wait_for
{
	my ($node, $query, $expected) = @_;
	$expected //= 't';
	my ($rows, $stderr);
	eval {
		wait_until(
			"\"$expected\" from: $query",
			sub {
				# This dies if psql is refused and gone before it has been given the query.
				local $SIG{__DIE__} = 'DEFAULT';
				my $status =
				  eval { $node->psql('postgres', $query, stdout => \$rows, stderr => \$stderr) };
				$stderr = $@ unless defined $status;
				defined $status && $status == 0 && $rows eq $expected;
			}
		);
		1;
	} or die "$@last got: $rows $stderr";
	return;
}

# The path of a file in the optional folder ../shared, or undef without it.
sub shared_file
{
	my ($name) = @_;
	my $path = "$ENV{TESTDIR}/shared/$name";
	return -f $path ? $path : undef;
}

1;
