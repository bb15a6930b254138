# A stream of release 1.0.0 takes a gauge's negative values even before it is
# migrated, as a sender that is refused would drop them.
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
old($INSERT);
is(old("$VALUES; SELECT count(*) FROM counter_rate.rejects WHERE stream = 'empty'::regclass"),
	"1 -2 -4\n0", 'before the migration, the consumer and INSERT store them');

set_builders($node, 2);
is(old("SELECT counter_rate.seal_stream('empty')"), 't', 'a seal migrates it');
send_level(3, -3);
is(old($VALUES), '1 -2 -3 -4', 'and they are kept');

done_testing();
