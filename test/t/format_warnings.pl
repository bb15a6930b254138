# What is no reject, but may be a mistake in a definition, is logged once.
use strict;
use warnings;

use CounterRate::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('warnings');

# The warnings that so many copies of a message draw from a new stream.
sub warnings_of
{
	my ($arguments, $message, $copies) = @_;
	my $start = -s $node->logfile;
	sql(
		$node, "SELECT counter_rate.create_stream('s', $arguments);
		SELECT count(counter_rate.publish('s', '$message')) FROM generate_series(1, $copies);
		DO \$\$ BEGIN ASSERT counter_rate.wait_for_stream('s'); END \$\$;
		SELECT counter_rate.drop_stream('s')"
	);
	return [ slurp_file($node->logfile, $start) =~ /WARNING:  (.*)/g ];
}

my $json = q(labels => '{host, dc=site}', counters => '{rx=net.in, tx=net.out}');
is_deeply(warnings_of($json, '{"ts":1,"host":"a","site":"b","net":{"in":1,"out":2}}', 1100),
	[], 'none when all is found');
is_deeply(
	warnings_of($json, '{"time":1,"host":"a","dc":"b","net":{"in":1,"Out":2}}', 2100),
	[
		'a document of stream "s" has no time at "ts"',
		'counters of stream "s" matched nothing in 1000 messages: "tx"',
		'labels of stream "s" matched nothing in 1000 messages: "dc"'
	],
	'paths that match nothing'
);
is_deeply(
	warnings_of("format => 'prometheus', counters => '{a,b,c,d,e,f,g,h,i,j,k,l,m}'", 'b 1', 1000),
	[
			'counters of stream "s" matched nothing in 1000 messages: '
		  . '"a", "c", "d", "e", "f", "g", "h", "i", "j", "k" and 2 more'
	],
	'many names'
);

for my $case (
	[ 'json', '{"ts":1,"a_n":null}' ],
	[ 'json', '{"ts":1,"a_n":NaN}' ],
	[ 'telegraf', '{"name":"a","fields":{"other":null,"n":null}}' ],
	[ 'influx', 'a other=NaN,n=NaN' ],
	[ 'prometheus', 'a_n NaN' ],
	[ 'prometheus_json', '{"name":"a_n","value":null}' ]
  )
{
	my ($format, $message) = @$case;
	is_deeply(
		warnings_of("format => '$format', counters => '{a_n}'", $message, 3),
		['a value of "a_n" in stream "s" is NaN or null'],
		"$format: $message"
	);
}

$node->stop;
done_testing();
