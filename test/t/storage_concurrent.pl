# Consumers, seals, maintenance, backfills, DELETEs and readers at once, also on a
# standby; and storage in a database of another encoding.
use strict;
use warnings;

use CounterRate::Test;
use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $rounds = $ENV{STORAGE_ROUNDS} // 60;
my $node = start_node('concurrent', 'fsync = off');

# A delivery is 50 samples of each of 4 series, at times that interleave with
# those of others.  "deliveries" has those that a snapshot must see whole; one
# that is on its way through the inbox may be seen too, and a deleted one must
# not be.  Two sessions often delete the same one, and between them must count
# it once.
sql($node, <<'SQL');
SELECT counter_rate.create_stream('s', labels => '{host}', counters => '{v}',
    value_type => 'bigint', settings => '{"segment.rows": 600}');
CREATE TABLE deliveries (delivery bigint PRIMARY KEY, state text, counted int DEFAULT 0);
CREATE SEQUENCE delivery;
CREATE FUNCTION samples_of(delivery bigint) RETURNS TABLE (ts timestamptz, host text, v bigint)
LANGUAGE sql AS $$
    SELECT '2024-01-07'::timestamptz + i * interval '1 hour' + delivery * interval '1 ms',
           CASE WHEN h = 0 THEN 'own' || delivery % 20 ELSE 'shared' || h END, delivery
    FROM generate_series(1, 50) i, generate_series(0, 3) h $$;
CREATE VIEW faults AS
SELECT delivery, state, counted, n
FROM deliveries
FULL JOIN (SELECT value AS delivery, count(*) AS n FROM s GROUP BY 1) s USING (delivery)
WHERE NOT CASE state WHEN 'there' THEN n IS NOT DISTINCT FROM 200
                     WHEN 'sent' THEN coalesce(n, 200) = 200
                     WHEN 'deleted' THEN n IS NULL AND counted = 200 ELSE false END;
SQL

$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'max_standby_streaming_delay = -1');
$standby->start;

my $publish = <<'SQL';
INSERT INTO deliveries VALUES (nextval('delivery'), 'sent') RETURNING delivery \gset
SELECT counter_rate.publish('s', string_agg(to_json(x)::text, ' ')) FROM samples_of(:delivery) x \gset
SELECT counter_rate.wait_for_stream('s') AS visible \gset
UPDATE deliveries SET state = 'there' WHERE delivery = :delivery AND :'visible';
SQL
my $backfill = <<'SQL';
BEGIN;
INSERT INTO deliveries VALUES (nextval('delivery'), 'there') RETURNING delivery \gset
INSERT INTO s (ts, host, value, metric) SELECT *, 'v' FROM samples_of(:delivery);
COMMIT;
SQL
my $delete = <<'SQL';
SELECT coalesce(max(delivery), 0) AS delivery
FROM (SELECT delivery FROM deliveries WHERE state = 'there'
      ORDER BY delivery % 3 = 0, delivery DESC LIMIT 1) chosen \gset
BEGIN;
DELETE FROM s WHERE value = :delivery;
UPDATE deliveries SET state = 'deleted', counted = counted + :ROW_COUNT WHERE delivery = :delivery;
COMMIT;
SELECT pg_sleep(0.02) \gset
SQL
my $read = "TABLE faults;\n";
my $read_twice = "BEGIN ISOLATION LEVEL REPEATABLE READ; $read $read COMMIT;\n";
my $seal = "SELECT counter_rate.seal_stream('s'), pg_sleep(0.1) \\gset\n";

my @clients = (
	[ publisher => $node, $publish x (2 * $rounds) ],
	[ backfiller => $node, $backfill x (2 * $rounds) ],
	[ 'first deleter' => $node, $delete x $rounds ],
	[ 'second deleter' => $node, $delete x $rounds ],
	[ sealer => $node, $seal x ($rounds / 10) ],
	[ reader => $node, $read_twice x $rounds ],
	[ 'standby reader' => $standby, $read x $rounds ]
);
my $folder = PostgreSQL::Test::Utils::tempdir;
my (%output, @running);

for my $client (@clients)
{
	my ($name, $server, $script) = @$client;
	append_to_file("$folder/$name", $script);
	$output{$name} = '';
	push @running,
	  IPC::Run::start(
		[
			'psql', '-XAtq', '-v', 'ON_ERROR_STOP=1', '-f', "$folder/$name",
			$server->connstr('postgres')
		],
		'>&',
		\$output{$name}
	  );
}
$_->finish for @running;
is($output{$_}, '', "the $_ meets no fault") for sort keys %output;

is(sql($node, "SELECT counter_rate.seal_stream('s'); $read"), 't', 'none is left in the end');
is(
	sql($node, "SELECT string_agg(DISTINCT state, ' ' ORDER BY state) FROM deliveries"),
	'deleted there',
	'some deliveries were deleted, and some kept'
);
is(sql($node, 'SELECT count(*) FROM counter_rate_storage.s1_layers'),
	3, 'each of the three days has one run');
unlike(slurp_file($node->logfile), qr/ERROR|WARNING/, 'the workers meet no error');

# Keys are stored in UTF-8, so ids and labels mean the same in any encoding.
sql($node, "CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'");
my $umlaut = <<'SQL';
SELECT counter_rate.create_stream('u', labels => '{host}', counters => '{v}') \gset
INSERT INTO u (ts, metric, host, value) VALUES ('2024-01-01', U&'z\00E4hler', U&'k\00F6ln', 1);
SELECT series_id, length(metric), length(host) FROM u
WHERE metric = U&'z\00E4hler' AND host = U&'k\00F6ln';
SQL
my $in_utf8 = sql($node, $umlaut);
like($in_utf8, qr/^\d+\|6\|4$/, 'a series beyond ASCII is found');
is($node->safe_psql('latin', "CREATE EXTENSION counter_rate; $umlaut"),
	$in_utf8, 'with the same id in LATIN1');

done_testing;
