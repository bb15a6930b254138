# What release 1.0.0 wrote and answered, as scripts/record-release recorded it.
package CounterRate::Release;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(run_recorded restore_release answers_are);

my $FOLDER = 'test/releases/1.0.0';

# Run one of the recording's SQL files, and return its output.
sub run_recorded
{
	my ($node, $database, $file) = @_;
	return $node->safe_psql($database, "\\encoding UTF8\n" . slurp_file("$FOLDER/$file"));
}

# Make a database of the recorded dump.  With a version, the extension has that
# one, as in a server that has only had its library replaced.
sub restore_release
{
	my ($node, $database, $version) = @_;
	for my $role (qw(postgres alice viewer))
	{
		$node->safe_psql('postgres',
			"SELECT 'CREATE ROLE $role' WHERE to_regrole('$role') IS NULL \\gexec");
	}
	$node->safe_psql('postgres', "ALTER ROLE postgres SUPERUSER; CREATE DATABASE $database");
	$node->safe_psql($database, "CREATE EXTENSION counter_rate VERSION '$version'") if $version;
	run_recorded($node, $database, 'dump.sql');
	return;
}

# Check that the recorded queries give the answers in a file.
sub answers_are
{
	my ($node, $database, $file, $name) = @_;
	my @got = split /\n/, run_recorded($node, $database, 'queries.sql');
	return is_deeply(\@got, [ split /\n/, slurp_file("$FOLDER/$file") ], $name);
}

1;
