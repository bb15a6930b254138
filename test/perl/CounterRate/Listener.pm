# A server whose HTTP listener is on loopback, and clients for it.
package CounterRate::Listener;

use strict;
use warnings;

use CounterRate::Test;
use Exporter 'import';
use HTTP::Tiny;
use IO::Select;
use IO::Socket::INET;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

our @EXPORT = qw(start_listener listen_line await_listener listener_url token http post
  set_parameter connect_listener send_head read_answer is_closed);

my %ports;    # by the name of a node

# The line of postgresql.conf that gives the node of this name a listener.
sub listen_line
{
	my ($name, $scheme) = @_;
	$scheme //= 'http';
	$ports{$name} = PostgreSQL::Test::Cluster::get_free_port();
	return "counter_rate.listen = '$scheme://127.0.0.1:$ports{$name}'";
}

# As start_node, with a listener that a loaded machine does not make impatient.
sub start_listener
{
	my ($name, @conf) = @_;
	my $node = start_node($name, listen_line($name),
		(map { "counter_rate.${_}_timeout = 3min" } qw(listen queue)), @conf);
	await_listener($node);
	return $node;
}

sub await_listener
{
	my ($node) = @_;
	return wait_until('the listener', sub { http($node, 'GET', '/-/ready')->{status} == 200 });
}

# Change one of counter_rate.*, whose value must be written as SHOW would.
sub set_parameter
{
	my ($node, $name, $value) = @_;
	sql($node, "ALTER SYSTEM SET counter_rate.$name = '$value'; SELECT pg_reload_conf()");
	wait_for($node, "SHOW counter_rate.$name", $value);

	# The listener takes a reload up between two requests at the latest.
	await_listener($node) for 1, 2;
	return;
}

sub listener_url
{
	my ($node, $path) = @_;
	return 'http://127.0.0.1:' . $ports{ $node->name } . ($path // '');
}

# A new token of the superuser's, for "write" unless another access is given.
sub token
{
	my ($node, $stream, $access) = @_;
	$access //= 'write';
	return sql($node, "SELECT counter_rate.create_token('$stream', '$access')");
}

# One request, on a connection of its own.  Options and result are HTTP::Tiny's.
sub http
{
	my ($node, $method, $path, %options) = @_;
	my $client = HTTP::Tiny->new(
		timeout => $PostgreSQL::Test::Utils::timeout_default,
		map { $_ => undef } qw(proxy http_proxy https_proxy)
	);
	return $client->request($method, listener_url($node, $path), \%options);
}

# The result has "status", "content" and "headers", with names in lower case.
# The body may be a function, which gives chunks.
sub post
{
	my ($node, $path, $token, $body, %headers) = @_;
	$headers{Authorization} = "Bearer $token" if defined $token;
	return http($node, 'POST', $path, content => $body, headers => \%headers);
}

# The rest is for clients that are slow, or many at once.
sub connect_listener
{
	my ($node) = @_;
	return IO::Socket::INET->new('127.0.0.1:' . $ports{ $node->name }) // die "connect: $!";
}

sub send_head
{
	my ($socket, $path, $token, $length, @headers) = @_;
	print {$socket} map { "$_\r\n" } "POST $path HTTP/1.1", 'Host: localhost',
	  "Authorization: Bearer $token", "Content-Length: $length", @headers, '';
	return;
}

sub await_bytes
{
	my ($socket) = @_;
	IO::Select->new($socket)->can_read($PostgreSQL::Test::Utils::timeout_default)
	  or die 'timed out waiting for the listener';
	return;
}

# "STATUS body", or '' if the connection ends without an answer.
sub read_answer
{
	my ($socket) = @_;
	await_bytes($socket);
	my $head = do { local $/ = "\r\n\r\n"; readline $socket }
	  // return '';
	my ($length) = $head =~ /^Content-Length: (\d+)/mi;
	read $socket, my $body, $length // 0;
	return (split / /, $head)[1] . " $body";
}

# Whether the listener has ended a connection on which no answer is due.
sub is_closed
{
	my ($socket) = @_;
	return IO::Select->new($socket)->can_read(0) && !sysread $socket, my $byte, 1;
}

1;
