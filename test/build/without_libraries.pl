# A build without the optional libraries.  Run it as:
#	WITH_KAFKA=no WITH_REDIS=no WITH_SNAPPY=no scripts/test test/build/without_libraries.pl
use strict;
use warnings;

use CounterRate::Listener;
use CounterRate::Streams;
use CounterRate::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('without_libraries', listen_line('without_libraries'));
my $address = idle_address();

for my $case ([qw(kafka librdkafka-dev)], [qw(redis libhiredis-dev)])
{
	my ($scheme, $package) = @$case;
	sql($node,
		"CREATE SERVER $scheme FOREIGN DATA WRAPPER counter_rate OPTIONS (url '$scheme://$address')"
	);
	like(sql_error($node, "SELECT counter_rate.create_stream('s', '$_', counters => '{n}')"),
		qr/0A000.*HINT.*$package/s, "$_ names the package to install")
	  for "$scheme://$address/x", "$scheme/x";
}

like(
	slurp_file($node->logfile),
	qr/without the listener.*libmicrohttpd-dev/s,
	'so does a server that is told to listen'
);

create_stream($node, 's', 'inbox');
sql($node, "SELECT counter_rate.publish('s', '${\ message(1)}')");
is(drained($node, 's'), '1-1', 'the inbox works');

done_testing();
