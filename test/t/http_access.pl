# Tokens: who may make and end them, and that nobody is let in without one.
use strict;
use warnings;
use utf8;

use CounterRate::Listener;
use CounterRate::Test;
use CounterRate::Workers;
use Encode qw(encode_utf8);
use MIME::Base64;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_listener('http_access', 'log_statement = all');
my $n = 0;

sub status_of
{
	my ($path, $token, @headers) = @_;
	return post($node, $path, $token, numbered_message(++$n), @headers)->{status};
}

sub denied
{
	my ($title, $path, $token, @headers) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $result = post($node, $path, $token, numbered_message(0), @headers);
	return is("$result->{status} $result->{content}", "401 no valid token for this stream\n",
		$title);
}

# A token of a role's, which the listener has seen at work.
sub used_token
{
	my ($role, $stream) = @_;
	my $token = sql($node, "SET ROLE $role; SELECT counter_rate.create_token('$stream')");
	status_of("/postgres/$stream", $token) == 204 or die "the token of $role does not work";
	return $token;
}

sub escaped
{
	my ($text) = @_;
	return $text =~ s/([^a-z])/sprintf '%%%02X', ord $1/ger;
}

make_stream($node, $_) for qw(s t);
sql(
	$node, q{
	CREATE ROLE writer; CREATE ROLE reader; CREATE ROLE keeper; CREATE ROLE passer;
	ALTER TABLE s OWNER TO keeper;
	GRANT INSERT ON s TO writer; GRANT SELECT ON s TO reader; GRANT INSERT ON t TO PUBLIC;
	CREATE DATABASE other; CREATE DATABASE bare; CREATE DATABASE old}
);
$node->safe_psql('other', 'CREATE EXTENSION counter_rate;' . creating('s'));
$node->safe_psql('old', "CREATE EXTENSION counter_rate VERSION '1.0.0';" . creating('s'));

my $token = used_token('writer', 's');
my $read = sql($node, "SET ROLE reader; SELECT counter_rate.create_token('s', ' Read ', 'mine')");
my $elsewhere = $node->safe_psql('other', "SELECT counter_rate.create_token('s')");
is(status_of('/other/s', $elsewhere), 204, 'the listener serves each database');

for my $header (
	"bearer  $token",
	"Token $token",
	"Token me:$token",
	'Basic ' . encode_base64("me:$token", '')
  )
{
	is(status_of('/postgres/s', undef, Authorization => $header), 204, substr $header, 0, 9);
}

denied('no token', '/postgres/s', undef);
denied('a wrong one', '/postgres/s', $token =~ s/(.)$/$1 eq '0' ? 1 : 0/er);
denied('a part of one', '/postgres/s', substr $token, 0, -1);
denied('one with more', '/postgres/s', "${token}0");
denied("the header $_", '/postgres/s', undef, Authorization => $_ =~ s/TOKEN/$token/r)
  for 'Bearer', 'Basic %%%', 'Basic TOKEN', 'Digest TOKEN', 'TOKEN';
denied('one for reading', '/postgres/s', $read);
denied('one for writing, to read', '/postgres/s/api/v1/read', $token);
denied("another stream's", '/postgres/t', $token);
denied("another database's", '/postgres/s', $elsewhere);
denied("the path $_", $_, $token)
  for qw(/other/s /bare/s /old/s /template0/s /template1/s /none/s /postgres/none /postgres/S
  /postgres/x.s /postgres/s%00 /postgres%00/s /postgres/s%ff /postgres/pg_class
  /postgres/s%3BDROP%20TABLE%20t), '/postgres/' . 's' x 5000, '/' . 'p' x 64 . '/s';
denied('no fault of the request is told first', '/postgres/s/api/v1/write?x', $read);

like(sql_error($node, "SET ROLE $_->[0]; SELECT counter_rate.create_token('s', '$_->[1]')"),
	qr/42501/, "$_->[0] can make no token to $_->[1]")
  for [qw(reader write)], [qw(writer read)];
like(sql_error($node, "SELECT counter_rate.create_token('s', 'all')"),
	qr/22023.*write, read/s, 'all');
like(sql_error($node, "SELECT counter_rate.create_token('pg_class')"), qr/not a stream/, 'a table');

my $list =
  "SELECT string_agg(concat_ws(' ', stream, id, name, access, role), ', ') FROM counter_rate.tokens";
is(sql($node, "SET ROLE reader; $list"), 's 2 mine read reader', 'a role sees its own tokens');
is(sql($node, "SET ROLE keeper; $list"), 's 1 write writer, s 2 mine read reader', 'an owner all');
like(sql_error($node, 'SET ROLE reader; SELECT counter_rate.revoke_token(1)'),
	qr/42501/, "nobody else revokes a role's token");
like(sql_error($node, 'SELECT counter_rate.revoke_token(99)'), qr/42704/, 'nor one that is not');
like(sql_error($node, 'SET ROLE keeper; TABLE counter_rate_storage.tokens'),
	qr/42501/, 'or reads the hashes');

is(status_of('/postgres/s', $token), 204, 'a token in use');
sql($node, 'SET ROLE keeper; SELECT counter_rate.revoke_token(1)');
denied("is revoked $_", '/postgres/s', $token) for 'at once', 'for good';

$token = used_token('writer', 's');
sql($node, 'REVOKE INSERT ON s FROM writer');
denied('a role that has lost the right', '/postgres/s', $token);
sql($node, 'GRANT INSERT ON s TO writer');
is(status_of('/postgres/s', $token), 204, 'and has it again');

my $passing = used_token('passer', 't');
sql($node, 'DROP ROLE passer; CREATE ROLE passer');
denied("a dropped role's, where anybody may insert", '/postgres/t', $passing);

my $name = encode_utf8(q(é/'";%s -- ?));
sql($node, 'ALTER TABLE s RENAME TO "' . $name =~ s/"/""/gr . '"');
denied('a former name', '/postgres/s', $token);
is(status_of('/postgres/' . escaped($name), $token), 204, 'any name is text');
sql($node, 'ALTER TABLE "' . $name =~ s/"/""/gr . '" RENAME TO s');
is(sql($node, 'SELECT count(*) FROM (TABLE s UNION ALL TABLE t) u WHERE value = 0'),
	0, 'nothing that was denied is stored');

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
$node->command_ok([ 'pg_dump', '-f', $dump, 'postgres' ], 'a dump');
unlike(slurp_file($_), qr/crt_[0-9a-f]/, 'has no token, nor has the log') for $dump, $node->logfile;
$node->safe_psql('bare', slurp_file($dump));
is(status_of('/bare/s', $token), 503, 'a restored stream knows its tokens, and is paused');
is($node->safe_psql('bare', 'SELECT count(*) FROM counter_rate_storage.tokens'),
	2, 'but not those of dropped roles');

$node->safe_psql('bare', "SELECT counter_rate.resume_stream('s')");
is(status_of('/bare/s', $token), 204, 'once resumed, it takes them');
$node->safe_psql('bare', 'DROP OWNED BY writer; DROP EXTENSION counter_rate CASCADE');
$node->psql('bare', slurp_file($dump), on_error_stop => 0);
is(status_of('/bare/s', $token), 503, 'restored in its own place, it denies no valid token');
$node->safe_psql('bare', "SELECT counter_rate.resume_stream('s')");
is(status_of('/bare/s', $token), 204, 'and the listener finds it anew');

my $dropped = used_token('writer', 't');
sql($node, "SELECT counter_rate.drop_stream('t');" . creating('t'));
denied("a dropped stream's, at its successor", '/postgres/t', $dropped);
is(sql($node, 'SELECT count(*) FROM counter_rate_storage.tokens'), 2, 'it went with its stream');
$node->safe_psql('old', "SELECT counter_rate.drop_stream('s')");

done_testing();
