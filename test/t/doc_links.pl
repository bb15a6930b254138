# Every link between the pages of the manual leads to a file, and to a heading in it.
use strict;
use warnings;

use File::Basename 'dirname';
use PostgreSQL::Test::Utils;
use Test::More;

sub prose_of
{
	my ($page) = @_;
	return slurp_file($page) =~ s/^```.*?^```$//msgr =~ s/`[^`\n]*\][^`\n]*`//gr;
}

sub anchors_of
{
	my ($page) = @_;
	return map { lc($_) =~ s/[^\w -]//gr =~ tr/ /-/r } prose_of($page) =~ /^#+ (.*)$/mg;
}

for my $page (glob '*.md docs/*/*.md')
{
	my @broken = grep {
		my ($path, $anchor) = split /#/;
		my $file = $path eq '' ? $page : dirname($page) . "/$path";
		!-e $file || defined $anchor && !grep { $_ eq $anchor } anchors_of($file);
	} prose_of($page) =~ /\]\((?!\w+:)([^)\s]+)\)/g;
	is("@broken", '', "the links of $page");
}

done_testing;
