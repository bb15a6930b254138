# What release 1.0.0 wrote gives the answers that it gave: before ALTER EXTENSION
# UPDATE, after it, and from a dump.  This test knows nothing of the storage.
use strict;
use warnings;

use CounterRate::Release;
use CounterRate::Test;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('update', 'max_worker_processes = 40', 'max_connections = 60');
my $directory = PostgreSQL::Test::Utils::tempdir();
my $UPDATE = 'ALTER EXTENSION counter_rate UPDATE';
my $SEAL = 'SELECT format($$SELECT counter_rate.seal_stream(%L)$$, stream)
	FROM counter_rate.streams \gexec';

# The members of the extension, with their definitions, comments and privileges.
my $OBJECTS = <<'SQL';
SELECT pg_describe_object(classid, objid, 0), comment.description,
	(p.prokind, p.prosrc, p.provolatile, p.proparallel, p.proisstrict, p.proconfig, p.proacl,
		pg_get_function_arguments(p.oid), pg_get_function_result(p.oid)),
	(c.relkind, c.relreplident, c.reloptions, c.relacl, pg_get_viewdef(c.oid),
		e.extcondition[array_position(e.extconfig, c.oid)],
		ARRAY(SELECT (attname, atttypid::regtype, attnotnull) FROM pg_attribute
			WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
		ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = c.oid ORDER BY 1)),
	(t.evtevent, t.evtenabled, t.evttags), e.extversion
FROM pg_extension e
JOIN pg_depend ON refclassid = e.tableoid AND refobjid = e.oid AND deptype = 'e'
CROSS JOIN obj_description(objid, classid::regclass::name) comment (description)
LEFT JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid)
LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
LEFT JOIN pg_event_trigger t ON (t.tableoid, t.oid) = (classid, objid)
WHERE extname = 'counter_rate' ORDER BY 1
SQL

sub goes_on
{
	my ($database, $name) = @_;
	run_recorded($node, $database, 'go_on.sql');
	answers_are($node, $database, 'later_answers.txt', "$name: ingestion goes on");
	return;
}

sub ddl_works
{
	my ($database, $name) = @_;
	my (undef, $rows, $errors) = $node->psql($database, <<'SQL');
CREATE FOREIGN DATA WRAPPER other;
CREATE SERVER other FOREIGN DATA WRAPPER other;
CREATE FOREIGN TABLE unrelated (a int, b int) SERVER other;
ALTER FOREIGN TABLE unrelated DROP b, ADD c text;
DROP FOREIGN TABLE unrelated;
DROP FOREIGN DATA WRAPPER other CASCADE;
CREATE TABLE unrelated (a int);
ALTER TABLE unrelated RENAME a TO b;
DROP TABLE unrelated;
SELECT new_stream('young');
SELECT counter_rate.alter_stream('young', add_labels => '{host}', settings => '{"consumers": 1}');
SELECT counter_rate.publish('young', '{"ts": 1740945600, "host": "a", "n": 7}');
SELECT counter_rate.wait_for_stream('young');
SELECT counter_rate.seal_stream('young');
SELECT host, value FROM young;
SELECT counter_rate.drop_stream('young');
SQL
	unlike($errors, qr/ERROR|WARNING/, "$name: DDL works");
	like($rows, qr/^a\|7$/m, "$name: so does a new stream");
	return;
}

sub drop_database
{
	my ($database) = @_;
	sql($node, "DROP DATABASE $database WITH (FORCE)");
	return;
}

sub dump_restores
{
	my ($database, $answers, $name) = @_;
	my $file = "$directory/$database.dump";
	sql($node, 'CREATE DATABASE copy');
	system_or_bail('pg_dump', '-Fc', '-f', $file, $node->connstr($database));
	$node->command_ok([ qw(pg_restore --exit-on-error -d copy), $file ], "$name: a dump restores");
	answers_are($node, 'copy', $answers, "$name: and is whole");
	return;
}

# The new library with the old catalog.
restore_release($node, 'old', '1.0.0');
answers_are($node, 'old', 'answers.txt', 'old catalog: the same answers');
ddl_works('old', 'old catalog');
goes_on('old', 'old catalog');

# The update beside running streams, with a standby.
$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'max_standby_streaming_delay = -1');
$standby->start;
answers_are($standby, 'old', 'later_answers.txt', 'old catalog: a standby has the same answers');
$node->safe_psql('old', $UPDATE);
answers_are($node, 'old', 'later_answers.txt', 'updated while running: the same answers');
$node->safe_psql('old', $SEAL);
answers_are($node, 'old', 'later_answers.txt', 'updated while running: and after a seal');
$node->wait_for_catchup($standby);
answers_are($standby, 'old', 'later_answers.txt', 'updated while running: and on the standby');
$standby->stop;

# Undo the user's one change to an object of the extension.
$node->safe_psql('old', 'GRANT SELECT ON counter_rate.rejects TO PUBLIC');
my @fresh = split /\n/, sql($node, $OBJECTS);
cmp_ok(scalar @fresh, '>', 100, 'a fresh database has objects');
is_deeply([ split /\n/, $node->safe_psql('old', $OBJECTS) ],
	\@fresh, 'an updated database has the same');
drop_database('old');

# The update with samples in every tier.  Every function has been restricted.
my $RIGHTS = q{
	SELECT DISTINCT proname, has_function_privilege('viewer', oid, 'EXECUTE'),
		has_function_privilege('alice', oid, 'EXECUTE')
	FROM pg_proc WHERE pronamespace = 'counter_rate'::regnamespace
		AND proname IN ('alter_stream', 'create_stream', 'rates') ORDER BY 1};
my $RESTRICTED = "alter_stream|t|f\ncreate_stream|t|f\nrates|t|f";
restore_release($node, 'updated', '1.0.0');
$node->safe_psql(
	'updated', qq{
	REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA counter_rate FROM PUBLIC;
	GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA counter_rate TO viewer;
	$UPDATE}
);
answers_are($node, 'updated', 'answers.txt', 'updated: the same answers');
is($node->safe_psql('updated', $RIGHTS), $RESTRICTED, 'updated: functions keep their grants');
dump_restores('updated', 'answers.txt', 'updated');
is($node->safe_psql('copy', $RIGHTS), $RESTRICTED, 'updated: with the grants on functions');
drop_database('copy');
ddl_works('updated', 'updated');

# A seal brings the storage up to date, of a paused stream too.
$node->safe_psql('updated', $SEAL);
answers_are($node, 'updated', 'answers.txt', 'sealed: the same answers');
dump_restores('updated', 'answers.txt', 'sealed');
goes_on($_, "sealed, $_") for qw(updated copy);
drop_database($_) for qw(updated copy);

# The old dump in the new release, where no update script sees its streams.
restore_release($node, 'restored');
answers_are($node, 'restored', 'answers.txt', 'old dump: the same answers');
ddl_works('restored', 'old dump');
goes_on('restored', 'old dump');

done_testing();
