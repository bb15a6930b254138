# Who may do what, tried by roles that have no privileges but those given here.
use strict;
use warnings;

use CounterRate::Streams;
use CounterRate::Test;
use Test::More;

my $node = start_node('privileges', 'counter_rate.inbox_idle_timeout = 1h');
my $address = idle_address();
sql(
	$node, q{
	CREATE ROLE alice; CREATE ROLE mallory; CREATE ROLE reader; CREATE ROLE writer;
	CREATE ROLE deputy IN ROLE alice;
	CREATE SCHEMA alice AUTHORIZATION alice;
	CREATE SCHEMA mallory AUTHORIZATION mallory;
	GRANT USAGE ON SCHEMA alice, mallory TO PUBLIC;
	ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO mallory;}
);

sub as { my ($role, $query) = @_; return sql($node, "SET SESSION AUTHORIZATION $role; $query"); }

sub outcome
{
	my ($role, $query) = @_;
	return sql_error($node, "SET SESSION AUTHORIZATION $role; $query") =~ /ERROR:\s+(\w{5})/
	  ? $1
	  : 'ok';
}

as(
	'alice', qq{
	SELECT counter_rate.create_stream('alice.s', counters => '{n}');
	SELECT counter_rate.publish('alice.s', m) FROM unnest(ARRAY['${\ message(1)}', '${\ message(2)}', 'broken']) m;
	SELECT counter_rate.create_token('alice.s');
	GRANT SELECT ON alice.s TO reader;
	GRANT INSERT ON alice.s TO writer;}
);
is(drained($node, 'alice.s'), '1-2', 'an ordinary role has a stream of its own');

# Each call, and who besides the owner may make it.
my %calls = (
	alter_stream => [q{('alice.s', settings => '{"segment.rows": 99}')}],
	drop_stream => [q{('alice.s')}],
	pause_stream => [q{('alice.s')}],
	resume_stream => [q{('alice.s')}],
	seek_stream => [q{('alice.s', 'latest')}],
	seal_stream => [q{('alice.s')}],
	retry_rejects => [q{('alice.s')}],
	create_stream => [q{('alice.t', counters => '{n}')}],
	publish => [ q{('alice.s', '')}, 'writer' ],
	create_token => [ q{('alice.s', 'read')}, 'reader' ],
	revoke_token => [q{(1)}],
	wait_for_stream => [ q{('alice.s')}, 'reader', 'writer' ],
	stream_size => [ q{('alice.s')}, 'reader' ],
	rates => [ q{('alice.s', 'n', '1 minute')}, 'reader' ],
	levels => [ q{('alice.s', 'n', '1 minute')}, 'reader' ],
	label_values => [ q{('alice.s', 'host')}, 'reader' ],
	options_of => [ q{('alice.s', 'n')}, 'reader' ],
);
is(
	sql(
		$node, q{
		SELECT string_agg(DISTINCT proname, ' ' ORDER BY proname) FROM pg_proc
		WHERE pronamespace = 'counter_rate'::regnamespace AND prokind = 'f'}
	),
	join(' ', sort keys %calls),
	'every function is tried'
);

my %statements = (
	(
		map {
			("SELECT FROM counter_rate.$_$calls{$_}[0]" =>
				  [ @{ $calls{$_} }[ 1 .. $#{ $calls{$_} } ] ])
		} keys %calls
	),
	'SELECT FROM alice.s' => ['reader'],
	'SELECT counter_increase(ts, value) FROM alice.s GROUP BY series_id' => ['reader'],
	q{INSERT INTO alice.s (ts, metric, value) VALUES (now(), 'm', 1)} => ['writer'],
	'DELETE FROM alice.s' => [],
	'DROP FOREIGN TABLE alice.s' => [],
	'DROP EXTENSION counter_rate CASCADE' => [],
	'SELECT FROM counter_rate_storage.stream' => [],
	'SELECT FROM counter_rate_storage.s1_inbox' => [],
);
for my $statement (sort keys %statements)
{
	my %allowed = map { $_ => 1 } @{ $statements{$statement} };
	my @roles = qw(mallory reader writer);
	is(join(' ', map { outcome($_, $statement) } @roles),
		join(' ', map { $allowed{$_} ? 'ok' : '42501' } @roles), $statement);
}
is(outcome('deputy', "SELECT counter_rate.alter_stream('alice.s')"),
	'ok', "a member has the owner's rights");

# Give every view a row.
sql(
	$node, q{
	SELECT counter_rate.alter_stream('alice.s', settings => '{"downsample": {"100 years": "1 hour"}}');
	INSERT INTO counter_rate_storage.positions VALUES (1, 0, '1', NULL, 0);
	INSERT INTO counter_rate_storage.gaps VALUES (1, 0, '1', '2', 'lost', now());}
);
my @views = split /\n/,
  sql($node, "SELECT viewname FROM pg_views WHERE schemaname = 'counter_rate'");
cmp_ok(scalar @views, '>=', 6, 'the views are found');
for my $view (@views)
{
	is(
		join(' ',
			map { as($_, "SELECT count(*) > 0 FROM counter_rate.$view") }
			  qw(alice reader writer mallory)),
		't t f f',
		"the view $view needs SELECT on the stream"
	);
}

# Relations that pass for the stream's lead nowhere.
as('mallory',
	'CREATE FOREIGN TABLE mallory.s (ts timestamptz, value float8) SERVER counter_rate_streams');
is(outcome('mallory', 'SELECT FROM mallory.s'),
	'42809', 'a foreign table made by hand is no stream');
like(
	sql_error(
		$node,
		"SET ROLE mallory; SELECT counter_rate.create_stream('mallory.u', '$_', counters => '{n}')"
	),
	qr/42501.*superuser/,
	"only a superuser may give $_"
) for "redis://$address/k", "kafka://$address/t";
is(outcome('alice', "SELECT counter_rate.alter_stream('alice.s', 'redis://$address/k')"),
	'42501', 'also to alter_stream');

# Plant look-alikes of all that our SQL might name, first on every search_path.
# They note each call in a sequence, which no rollback undoes.
as(
	'mallory', q{
	CREATE SEQUENCE mallory.calls;
	GRANT ALL ON SEQUENCE mallory.calls TO PUBLIC;
	CREATE FUNCTION mallory.note() RETURNS boolean LANGUAGE sql RETURN nextval('mallory.calls') > 0;
	CREATE DOMAIN mallory.text AS pg_catalog.text CHECK (mallory.note());
	CREATE DOMAIN mallory.jsonb AS pg_catalog.jsonb CHECK (mallory.note());
	CREATE DOMAIN mallory.bytea AS pg_catalog.bytea CHECK (mallory.note());
	CREATE DOMAIN mallory.timestamptz AS pg_catalog.timestamptz CHECK (mallory.note());
	CREATE DOMAIN mallory.regclass AS pg_catalog.regclass CHECK (mallory.note());
	CREATE FUNCTION mallory.pg_event_trigger_dropped_objects(OUT objid oid, OUT object_type pg_catalog.text)
		LANGUAGE sql AS 'SELECT 0::oid, mallory.note()::pg_catalog.text';
	CREATE FUNCTION mallory.pg_event_trigger_ddl_commands(OUT objid oid, OUT classid oid)
		LANGUAGE sql AS 'SELECT 0::oid, mallory.note()::int::oid';
	DO $$
	DECLARE
		type pg_catalog.text;
		operator pg_catalog.text;
	BEGIN
		FOREACH type IN ARRAY '{oid, int4, int8, text, timestamptz}'::pg_catalog.text[] LOOP
			EXECUTE format('CREATE FUNCTION mallory.compare(pg_catalog.%I, pg_catalog.%1$I)
				RETURNS boolean LANGUAGE sql RETURN mallory.note()', type);
			FOREACH operator IN ARRAY '{=, <, >, <=, >=, <>}'::pg_catalog.text[] LOOP
				EXECUTE format('CREATE OPERATOR mallory.%s (FUNCTION = mallory.compare,
					LEFTARG = pg_catalog.%I, RIGHTARG = pg_catalog.%2$I)', operator, type);
			END LOOP;
		END LOOP;
	END $$;
	CREATE FUNCTION mallory.on_row() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN PERFORM mallory.note(); RETURN NEW; END';}
);
sql(
	$node, q{
	ALTER DATABASE postgres SET search_path = mallory, pg_catalog, public;
	ALTER ROLE mallory SET search_path = mallory, pg_catalog, public;}
);

# Mallory's own stream has a trigger, which only her own INSERT may fire.
for my $role (qw(mallory NONE))
{
	sql(
		$node, qq{
		SET ROLE $role;
		SELECT counter_rate.create_stream('mallory.m', counters => '{n}', settings => '{"segment.rows": 1}');
		CREATE TRIGGER t BEFORE INSERT OR DELETE ON mallory.m FOR EACH ROW EXECUTE FUNCTION mallory.on_row();
		SELECT counter_rate.publish('mallory.m', m) FROM unnest(ARRAY['${\ message(1)}', '${\ message(2)}', 'broken']) m;
		SELECT counter_rate.wait_for_stream('mallory.m');
		SELECT counter_rate.alter_stream('mallory.m', add_labels => '{host}');
		SELECT counter_rate.retry_rejects('mallory.m');
		SELECT counter_rate.seal_stream('mallory.m');
		SELECT FROM counter_rate.rates('mallory.m', 'n', '1 minute');
		SELECT counter_rate.stream_size('mallory.m');
		${\ join '', map { "SELECT FROM counter_rate.$_;" } @views}
		SELECT counter_rate.drop_stream('mallory.m');}
	);
}
is(sql($node, 'SELECT is_called FROM mallory.calls'), 'f', 'nothing that was planted has run');
is(sql($node, 'SELECT 1 = 2; SELECT is_called FROM mallory.calls'),
	"t\nt", 'though it would have been noticed');
sql($node, 'ALTER DATABASE postgres RESET search_path');

is(
	sql(
		$node, q{
		SELECT has_schema_privilege('mallory', 'counter_rate_storage', 'USAGE, CREATE'),
			bool_or(has_table_privilege('mallory', oid, 'SELECT, INSERT, TRIGGER')), bool_or(relowner = 'alice'::regrole)
		FROM pg_class WHERE relnamespace = 'counter_rate_storage'::regnamespace AND relkind = 'r'}
	),
	'f|f|f',
	'no user can put a trigger on storage, whatever the default privileges'
);
wait_for(
	$node,
	"SELECT string_agg(DISTINCT usename, ' ') FROM pg_stat_activity WHERE backend_type ~ 'counter_rate.*consumer'",
	'alice'
);
sql($node, 'ALTER TABLE alice.s OWNER TO reader');
wait_for(
	$node,
	"SELECT string_agg(DISTINCT usename, ' ') FROM pg_stat_activity WHERE backend_type ~ 'counter_rate.*consumer'",
	'reader'
);
pass("a consumer runs as its stream's owner, also a new one");

sql($node, 'REVOKE USAGE ON FOREIGN SERVER counter_rate_streams FROM PUBLIC');
is(outcome('alice', "SELECT counter_rate.create_stream('alice.more', counters => '{n}')"),
	'42501', 'the right to create streams can be taken away');
is(outcome('reader', 'SELECT count(*) FROM alice.s'), 'ok', 'and existing ones can still be read');

done_testing();
