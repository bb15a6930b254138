# Run the SQL examples of the README and the docs, each page in one session of
# a fresh database.  A text block right after an example is its output.
use strict;
use warnings;

use CounterRate::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('docs');
my $MARK = '--- end of example ---';

sub without_trailing_space
{
	my ($text) = @_;
	return $text =~ s/[ \t]+$//mgr =~ s/\A\n+|\n+\z//gr;
}

sub examples_of
{
	my ($page) = @_;
	my $text = slurp_file($page);
	my $block = qr/((?:(?!```).*\n)*)```\n/;
	my @examples;
	while ($text =~ /^(<!--[ ]not[ ]run[ ]-->\n+)? ```sql\n $block (?:\n* ```text\n $block)?/mgx)
	{
		push @examples, { sql => $2, output => $3 } unless $1;
	}
	return @examples;
}

my $total = 0;
for my $page ('README.md', glob 'docs/*/*.md')
{
	my @examples = examples_of($page) or next;
	$total += @examples;
	sql($node, 'CREATE DATABASE page');
	$node->safe_psql('page', 'CREATE EXTENSION counter_rate')
	  unless $examples[0]{sql} =~ /CREATE EXTENSION counter_rate/;

	# An example may fail only if its output shows the error.
	my $script = join '', map { "$_->{sql}\n\\echo '$MARK'\n" } @examples;
	my $transcript;
	IPC::Run::run([ 'psql', '-Xq', '-d', $node->connstr('page') ],
		'<', \"\\encoding UTF8\n$script", '>&', \$transcript);
	my @outputs = split /^\Q$MARK\E\n/m, $transcript, -1;

	for my $n (0 .. $#examples)
	{
		my $name = "$page, example " . ($n + 1);
		if (defined $examples[$n]{output})
		{
			is(without_trailing_space($outputs[$n]),
				without_trailing_space($examples[$n]{output}), $name);
		}
		else
		{
			unlike($outputs[$n] // 'FATAL: not reached', qr/^(ERROR|FATAL|invalid command)/m,
				$name);
		}
	}
	sql($node, 'DROP DATABASE page WITH (FORCE)');
}
cmp_ok($total, '>', 10, 'the examples were found');

done_testing;
