# Sessions whose statements overlap in an order that the test chooses.
package CounterRate::Sessions;

use strict;
use warnings;

use CounterRate::Test;
use Exporter 'import';

our @EXPORT = qw(create_session_functions open_session begin_statement end_statement);

# attempt() runs a statement, and gives its row count and result, or the SQLSTATE
# of a conflict.  A statement stops at barrier() while advisory lock 1 is held.
sub create_session_functions
{
	my ($node) = @_;
	sql($node, <<'SQL');
CREATE FUNCTION attempt(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    n bigint;
    result text;
BEGIN
    IF statement LIKE 'WITH%' THEN EXECUTE statement INTO result; ELSE EXECUTE statement; END IF;
    GET DIAGNOSTICS n = ROW_COUNT;
    RETURN concat_ws(' ', n, result);
EXCEPTION WHEN serialization_failure OR deadlock_detected THEN
    RETURN 'SQLSTATE ' || SQLSTATE;
END $$;
CREATE FUNCTION barrier() RETURNS bool LANGUAGE sql
    AS 'SELECT pg_advisory_xact_lock_shared(1) IS NOT NULL';
CREATE FUNCTION await_rest(backend int, mark text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WHILE NOT EXISTS (SELECT FROM pg_stat_activity
                      WHERE pid = backend AND strpos(query, mark) > 0
                        AND (state LIKE 'idle%' OR pg_blocking_pids(pid) <> '{}')) LOOP
        PERFORM pg_sleep(0.001), pg_stat_clear_snapshot();
    END LOOP;
END $$;
SQL
	return;
}

my %pids;
my $statements = 0;

sub open_session
{
	my ($node) = @_;
	my $session = $node->background_psql('postgres');
	$pids{$session} = $session->query_safe('SELECT pg_backend_pid()');
	return $session;
}

# Send a statement, and wait in another session until it has ended or is blocked.
sub begin_statement
{
	my ($session, $watcher, $statement) = @_;
	my $mark = '/* ' . ++$statements . ' */';
	$statement = "SELECT attempt(\$sql\$$statement\$sql\$) AS result"
	  unless $statement =~ /^(REINDEX|VACUUM)/;
	my $send = $statement =~ /^SELECT/ ? '\gset' : ';';
	$session->query_until(qr/sent\r?\n/, "\\echo sent\n$statement $mark $send\n");
	$watcher->query_safe("SELECT await_rest($pids{$session}, '$mark')");
	return;
}

# Wait for that statement to end, and return what attempt() gave.
sub end_statement
{
	my ($session) = @_;
	return $session->query_safe('\echo :result');
}

1;
