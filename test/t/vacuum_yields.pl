# A long vacuum makes way for a build.
#
# Vacuum waits for as long as a cursor rests on a page of an index.
use strict;
use warnings;

use CounterRate::Test;
use CounterRate::Workers;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('vacuum_yields', 'autovacuum_naptime = 1d');
make_stream($node, 's', '{"segment.rows": 10}');
my $pages = storage_table($node, 's', 'packs');
sql(
	$node, qq{
	SELECT setseed(0);
	INSERT INTO s (ts, metric, host, value)
	SELECT '2000-01-03'::timestamptz + i * interval '1 s', 'n', 'old' || host, random() * 1e18
	FROM generate_series(1, 100) host, generate_series(1, 500) i;
	SELECT counter_rate.seal_stream('s');
	DELETE FROM s WHERE host = 'old1'}
);

my $key = sql($node,
	"SELECT pg_get_indexdef(min(indexrelid), 1, true) FROM pg_index WHERE indrelid = '$pages'::regclass"
);
my $reader = $node->background_psql('postgres');
$reader->set_query_timer_restart;
$reader->query_safe(
	qq{SET enable_seqscan = off; SET enable_bitmapscan = off; BEGIN;
	DECLARE pin CURSOR FOR SELECT $key FROM $pages ORDER BY 1; FETCH pin}
);

# The old runs expire, and the builder goes on to vacuum them.
sql($node, q{SELECT counter_rate.alter_stream('s', settings => '{"retention": "1 s"}')});
wait_until('the vacuum', sub { worker_pids($node, 'builder', "wait_event = 'BufferPin'") });
sql($node, q{SELECT counter_rate.alter_stream('s', settings => '{"retention": "1000 years"}')});

feed($node, 's', 1, 35);
drain($node, 's');
is(sql($node, "SELECT count(*) FROM s WHERE host LIKE 'h%'"), 35, 'builds go on');
is(status($node, 's', 'last_error'), '', 'without an error');
unlike(slurp_file($node->logfile), qr/will retry|ERROR/, 'also in the log');

$reader->quit;
done_testing();
