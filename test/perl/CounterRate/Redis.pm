# A redis-server on loopback, which ends with the test.  REDIS_SERVER in the
# environment names another program than the one on PATH.
package CounterRate::Redis;

use strict;
use warnings;

use CounterRate::Test;
use IO::Socket::INET;
use POSIX ();
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

# A test that is interrupted must still get to stop the server.
use sigtrap qw(die untrapped normal-signals);

# Arguments go to redis-server.  What it holds survives down and up.
sub start
{
	my ($class, @arguments) = @_;
	my $self = bless {
		port => PostgreSQL::Test::Cluster::get_free_port(),
		directory => PostgreSQL::Test::Utils::tempdir(),
		arguments => \@arguments,
		parent => $$,
	}, $class;
	$self->up;
	return $self;
}

sub up
{
	my ($self) = @_;
	$self->{pid} = fork // die "fork: $!";
	if ($self->{pid} == 0)
	{
		exec($ENV{REDIS_SERVER} // 'redis-server',
			qw(--bind 127.0.0.1 --appendonly yes --appendfsync no --save),
			'',
			'--port',
			$self->{port},
			'--dir',
			$self->{directory},
			'--loglevel',
			'warning',
			@{ $self->{arguments} }
		) or POSIX::_exit(1);
	}
	wait_until(
		'redis-server',
		sub {
			eval { $self->reconnect; $self->command('PING') }
		}
	);
	return;
}

sub down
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
	$self->down if $self->{pid} && $self->{parent} == $$;
	return;
}

sub freeze { return kill 'STOP', shift->{pid}; }
sub thaw { return kill 'CONT', shift->{pid}; }

# The source for a key or, given none, the URL for a foreign server.
sub url
{
	my ($self, $key) = @_;
	return "redis://127.0.0.1:$self->{port}" . (defined $key ? "/$key" : '');
}

# A forked process calls this to get a connection of its own.
sub reconnect
{
	my ($self) = @_;
	$self->{socket} = IO::Socket::INET->new("127.0.0.1:$self->{port}") or die "connect: $!";
	return;
}

sub read_reply
{
	my ($self) = @_;
	my $line = readline($self->{socket}) // die 'Redis closed the connection';
	my ($type, $text) = $line =~ /^(.)(.*)\r\n/;
	die "Redis: $text" if $type eq '-';
	return [ map { scalar $self->read_reply } 1 .. $text ] if $type eq '*';
	return $text if $type ne '$';
	return if $text < 0;
	read $self->{socket}, my $bytes, $text + 2;
	return substr $bytes, 0, $text;
}

sub encode
{
	my (@words) = @_;
	return join '', '*' . @words . "\r\n", map { '$' . length($_) . "\r\n$_\r\n" } @words;
}

# Run a command and return its reply.  Dies on an error.
sub command
{
	my ($self, @words) = @_;
	print { $self->{socket} } encode(@words);
	return scalar $self->read_reply;
}

# Such as 7.0 or 8.2.
sub version
{
	my ($self) = @_;
	return ($self->command(qw(INFO server)) =~ /redis_version:(\d+\.\d+)/)[0];
}

# Add each message as an entry, and return the last one's id.
sub produce
{
	my ($self, $key, $messages) = @_;
	my $id;
	print { $self->{socket} } join '', map { encode('XADD', $key, '*', 'message', $_) } @$messages;
	$id = $self->read_reply for @$messages;
	return $id;
}

1;
