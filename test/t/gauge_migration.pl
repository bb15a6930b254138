# A stream of release 1.0.0 takes a gauge's negative values only once its
# storage can hold them, and loses none meanwhile.
use strict;
use warnings;

use CounterRate::Release;
use CounterRate::Streams;
use CounterRate::Test;
use Test::More;

# Without a builder, nothing is migrated.
my $node = start_node('gauges', 'counter_rate.max_builders = 0');
sub old { my ($query) = @_; return $node->safe_psql('old', $query); }

sub send_level
{
	my ($second, $value) = @_;
	old(
		qq{SELECT counter_rate.publish('empty', '{"ts": 170000000$second, "level": $value}');
		DO \$\$ BEGIN ASSERT counter_rate.wait_for_stream('empty'); END \$\$}
	);
	return;
}

my $VALUES = "SELECT string_agg(value::text, ' ' ORDER BY ts) FROM empty WHERE metric = 'level'";
my $INSERT = "INSERT INTO empty (ts, metric, value) VALUES (to_timestamp(1700000004), 'level', -4)";

restore_release($node, 'old', '1.0.0');
old(
	q{ALTER EXTENSION counter_rate UPDATE;
	SELECT counter_rate.alter_stream('empty', add_gauges => '{level}');
	SELECT counter_rate.resume_stream('empty');}
);
send_level(1, 1);
send_level(2, -2);
is(old($VALUES), '1', 'before the migration, a gauge takes what a counter does');
like(
	old("SELECT reason FROM counter_rate.rejects WHERE stream = 'empty'::regclass"),
	qr/^value "-2" of "level" cannot be stored until .* migrated/,
	'the rest are rejects'
);
like(($node->psql('old', $INSERT))[2], qr/until its storage is migrated.*seal_stream/s,
	'or errors');

set_builders($node, 2);
is(old("SELECT counter_rate.seal_stream('empty')"), 't', 'a seal migrates it');
send_level(3, -3);
old("$INSERT; SELECT counter_rate.retry_rejects('empty'); SELECT counter_rate.seal_stream('empty')"
);
is(old($VALUES), '1 -2 -3 -4', 'then the consumer, INSERT and a retry all store them');

done_testing();
