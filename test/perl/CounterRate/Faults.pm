# Faults, dealt out by a seed, while producers write and readers query.
#
# The stream "box" has two publishers, "tap" reads Redis, and "bus" reads two
# partitions of Kafka's mock.  Two senders write to "web" by HTTP.  Each producer
# is a host whose values count 1, 2, 3, so a reader can tell from any one snapshot
# whether a sample is missing or there twice.
package CounterRate::Faults;

use strict;
use warnings;

use CounterRate::Kafka;
use CounterRate::Listener;
use CounterRate::OldData;
use CounterRate::Redis;
use CounterRate::Test;
use CounterRate::Workers;
use Exporter 'import';
use List::Util qw(shuffle);
use POSIX ();
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);

our @EXPORT = qw(run_faults);

my @streams = qw(box tap bus web);
my @senders = qw(w1 w2);
my ($node, $redis, $kafka, $directory, @children);
my $parent = $$;

END { kill 'KILL', @children if $$ == $parent }

sub message
{
	my ($host, $n) = @_;
	return sprintf '{"ts": %d, "host": "%s", "n": %d}', 1704067200 + $n, $host, $n;
}

sub set_up
{
	$node = start_listener('faults', 'wal_level = minimal', 'max_wal_senders = 0');
	$redis = CounterRate::Redis->start('--appendfsync', 'always');
	$kafka = CounterRate::Kafka->start;
	$directory = PostgreSQL::Test::Utils::tempdir();
	make_stream($node, 'box', '{"segment.rows": 40}');
	make_stream($node, 'web', '{"segment.rows": 40}');
	make_stream($node, 'tap', '{"segment.rows": 25}', $redis->url('tap'));
	make_stream($node, 'bus', '{"segment.rows": 25, "consumers": 2}', $kafka->topic('bus', 2));
	sql(
		$node, q{
		CREATE TABLE sent (host text PRIMARY KEY, n bigint);
		INSERT INTO sent VALUES ('a', 0), ('b', 0);

		-- The count commits with the messages, so it is right after any crash.
		CREATE PROCEDURE produce(who text) LANGUAGE plpgsql AS $$
		DECLARE
			last bigint;
		BEGIN
			FOR round IN 1 .. 20 LOOP
				UPDATE sent SET n = n + 3 WHERE host = who RETURNING n INTO last;
				PERFORM counter_rate.publish('box',
					json_build_object('ts', 1704067200 + i, 'host', who, 'n', i)::text)
				FROM generate_series(last - 2, last) i;
				PERFORM pg_sleep(random() * 0.04);
				COMMIT;
			END LOOP;
		END $$}
	);
	sql(
		$node, qq{
		CREATE VIEW ${_}_seen AS
		SELECT messages, samples, rejected, rows, values, lasts
		FROM counter_rate.streams, (
			SELECT coalesce(sum(rows), 0) AS rows, coalesce(sum(values), 0) AS values,
				coalesce(sum(last), 0) AS lasts
			FROM (SELECT count(*) AS rows, count(DISTINCT value) AS values, max(value) AS last
				FROM $_ GROUP BY host) hosts) totals
		WHERE stream = '$_'::regclass}
	) for @streams;
	return;
}

# Repeat a function in another process, until stop_children.
sub repeat_in_child
{
	my ($step) = @_;
	my $pid = fork // die "fork: $!";
	if ($pid == 0)
	{
		local $SIG{PIPE} = 'IGNORE';
		local $SIG{__DIE__} = 'DEFAULT';
		until (-e "$directory/stop" || getppid != $parent)
		{
			eval { $step->(); 1 } or usleep 50_000;
		}
		POSIX::_exit(0);
	}
	push @children, $pid;
	return;
}

sub stop_children
{
	append_to_file("$directory/stop", '');
	waitpid shift @children, 0 while @children;
	return;
}

# A sender repeats a request until it is answered with 204, and never after.  Each
# answer is a line in its file.
sub start_sender
{
	my ($host) = @_;
	my $token = token($node, 'web');
	my $n = 0;
	return repeat_in_child(
		sub {
			my $body = join "\n", map { message($host, $n + $_) } 1 .. 3;
			my $status = post($node, '/postgres/web', $token, $body)->{status};
			$n += 3 if $status == 204;
			append_to_file("$directory/$host", "$status $n\n");
			usleep rand 40_000;
		}
	);
}

sub start_producers
{
	for my $host (qw(a b))
	{
		repeat_in_child(
			sub {
				$node->psql('postgres', "CALL produce('$host')", stderr => \my $ignored) == 0
				  or die;
			}
		);
	}

	start_sender($_) for @senders;

	# Redis says how far it got, so an entry whose reply was lost is not repeated.
	repeat_in_child(
		sub {
			$redis->reconnect;
			my $n = $redis->command('XLEN', 'tap');
			for (1 .. 20)
			{
				$n++;
				$redis->command('XADD', 'tap', "1-$n", 'message', message('r', $n));
				usleep 5_000;
			}
		}
	);

	# So does Kafka.
	repeat_in_child(
		sub {
			for my $partition (0, 1)
			{
				my $n = $kafka->end_offset('bus', $partition);
				$kafka->produce_sparse('bus', $partition, 2,
					{ map { $_ => message("k$partition", $n + $_ + 1) } 0, 1 });
			}
			usleep 40_000;
		}
	);
	return;
}

# Each look is a line in a file.  Errors go to another.
sub start_readers
{
	for my $stream (@streams)
	{
		repeat_in_child(
			sub {
				my ($rows, $errors);
				my $failed = $node->psql(
					'postgres', "SELECT * FROM ${stream}_seen, pg_sleep(0.03);" x 5,
					stdout => \$rows,
					stderr => \$errors
				);
				append_to_file("$directory/$stream", "$rows\n");
				append_to_file("$directory/errors", "$errors\n");
				die if $failed;
			}
		);
	}
	return;
}

# The ways to end a worker.  All but the first two take the server down.
my %blows = (
	cancel => sub { sql($node, "SELECT pg_cancel_backend($_[0])") },
	terminate => sub { sql($node, "SELECT pg_terminate_backend($_[0])") },
	kill => sub {
		my ($pid) = @_;
		kill 'KILL', $pid;
		wait_for($node, "SELECT count(*) FROM pg_stat_activity WHERE pid = $pid", 0);
	},
	crash => sub { $node->stop('immediate'); $node->start },
	restart => sub { $node->restart },
);

# A builder lives for moments, so look for one from within the server.
sub any_worker
{
	my ($role, $condition) = @_;
	$condition //= 'true';
	my @pids = split /\n/, sql(
		$node, qq{
		CREATE TEMPORARY TABLE seen (pid integer);
		DO \$\$ BEGIN
			WHILE NOT EXISTS (TABLE seen) LOOP
				PERFORM pg_sleep(0.001), pg_stat_clear_snapshot();
				INSERT INTO seen SELECT pid FROM pg_stat_activity
				WHERE backend_type = 'counter_rate $role' AND $condition;
			END LOOP;
		END \$\$;
		TABLE seen}
	);
	return $pids[ rand @pids ];
}

sub await_state
{
	my ($view, $state) = @_;
	return wait_for($node, "SELECT bool_or(state = '$state') FROM counter_rate.$view");
}

# Lock a table against writing, and strike the worker that runs into the lock.
sub strike_at_table
{
	my ($table, $role, $blow, $when_locked) = @_;
	my $pid;
	until ($pid)
	{
		my $holder = $node->background_psql('postgres');
		$holder->query_safe("BEGIN; LOCK $table IN SHARE MODE");
		$when_locked->() if $when_locked;

		# The other kind of worker may get there first, and keep ours from it.
		wait_for($node,
			"SELECT count(*) > 0 FROM pg_locks WHERE relation = '$table'::regclass AND NOT granted"
		);
		($pid) = worker_pids($node, $role, "wait_event = 'relation'");
		$blow->($pid) if $pid;
		$holder->{run}->kill_kill;
	}
	return;
}

sub strike_while_held
{
	my ($view, $state, $blow) = @_;
	set_builders($node, 0);
	await_state($view, $state);
	$blow->(any_worker('consumer'));
	set_builders($node, 2);
	return;
}

my $shared = 'counter_rate_storage';

# The moments at which a blow may fall.
my %moments = (
	'any moment of a consumer' => sub { $_[0]->(any_worker('consumer')) },
	'any moment of a builder' => sub { $_[0]->(any_worker('builder')) },
	'any moment of the listener' => sub { $_[0]->(any_worker('listener')) },
	"any moment of the senders' consumer" =>
	  sub { $_[0]->(any_worker('consumer', "query LIKE '% web'")) },
	'samples staged, position not' => sub { strike_at_table("$shared.positions", 'consumer', @_) },
	'a segment committing' => sub { strike_at_table("$shared.segments", 'consumer', @_) },
	'a temporary segment' => sub { strike_while_held('segments', 'temporary', @_) },
	'a consumer waiting' => sub { strike_while_held('streams', 'waiting', @_) },
	'a build under way' => sub {
		strike_at_table(storage_table($node, $streams[ rand @streams ], 'packs'), 'builder', @_);
	},
	'a segment built, not yet sealed' => sub {
		set_builders($node, 0);
		await_state('segments', 'committing');
		strike_at_table("$shared.segments", 'builder', $_[0], sub { set_builders($node, 2) });
	},
);

# A migration may be over before it is found; another builder is then struck.
my $migrations_struck = 0;

my %old_data_moments = (
	'a migration' => sub {
		begin_migration($node);
		my ($pid) = worker_pids($node, 'builder', "datname = 'old'");
		$migrations_struck++ if $pid;
		$_[0]->($pid // any_worker('builder'));
	},
	'downsampling' => sub {
		my $holder = begin_downsampling($node);
		$_[0]->(any_worker('builder', "query LIKE '% past' AND wait_event = 'transactionid'"));
		$holder->{run}->kill_kill;
	},
);

sub broker_faults
{
	my ($name, $broker) = @_;
	return (
		"$name restarts" => sub { $$broker->down; usleep rand 200_000; $$broker->up },
		"$name freezes" => sub { $$broker->freeze; usleep rand 500_000; $$broker->thaw },
		"the server restarts beside a frozen $name" =>
		  sub { $$broker->freeze; $node->restart; $$broker->thaw },
	);
}

my %broker_faults = (broker_faults('Redis', \$redis), broker_faults('Kafka', \$kafka));

# Every moment once, each with the next blow of a shuffled pack, and the brokers'.
sub deal_round
{
	my @blows = shuffle sort keys %blows;
	my @round = map { [ $_, $broker_faults{$_} ] } sort keys %broker_faults;
	for my $moment (sort keys %moments)
	{
		my $blow = $blows[ @round % @blows ];
		push @round, [ "$blow at $moment", sub { $moments{$moment}->($blows{$blow}) } ];
	}
	return shuffle @round;
}

sub check_readers
{
	for my $stream (@streams)
	{
		my ($previous, @wrong) = (0);
		my @looks = grep { $_ ne '' } split /\n/, slurp_file("$directory/$stream");
		for my $look (@looks)
		{
			my ($n) = $look =~ /(\d+)\|$/;

			# A request whose answer was lost is counted again, but not stored again.
			my $counts = $stream eq 'web' ? '\d+\|\d+' : "$n\\|$n";
			push @wrong, $look if $look !~ /^$counts\|0\|$n\|$n\|$n\|$/ || $n < $previous;
			$previous = $n;
		}
		cmp_ok($previous, '>', 0, scalar(@looks) . " looks at $stream");
		is_deeply(\@wrong, [], 'none of them saw a sample missing or twice');
	}
	unlike(slurp_file("$directory/errors"), qr/ERROR/, 'no reader met an error');
	return;
}

# The last request of a sender may be stored although it had no answer.
sub check_senders
{
	for my $host (@senders)
	{
		my $answers = slurp_file("$directory/$host");
		my ($n) = $answers =~ /(\d+)\n\z/;
		my $stored =
		  "SELECT count(*), count(DISTINCT value) FROM web WHERE host = '$host' AND value <= $n";
		cmp_ok($n, '>', 0, "$host had $n samples confirmed");
		unlike($answers, qr/^(?!204|503|599)\d/m, 'and was never told to drop any');
		is(sql($node, $stored), "$n|$n", 'web has each of them once');
		is(sql($node, "SELECT counter_rate.seal_stream('web'); $stored"),
			"t\n$n|$n", 'also when sealed');
	}
	return;
}

sub check_outcome
{
	$redis->reconnect;
	my %sent = (
		box => sql($node, 'SELECT sum(n) FROM sent'),
		tap => $redis->command('XLEN', 'tap'),
		bus => $kafka->end_offset('bus', 0) + $kafka->end_offset('bus', 1)
	);
	for my $stream (sort keys %sent)
	{
		my $n = $sent{$stream};
		drain($node, $stream);
		is(sql($node, "TABLE ${stream}_seen"),
			"$n|$n|0|$n|$n|$n", "$stream has the $n that were sent");
		is(sql($node, "SELECT counter_rate.seal_stream('$stream')"), 't', 'it can be sealed');
		is(sql($node, "TABLE ${stream}_seen"), "$n|$n|0|$n|$n|$n", 'and still has them');
	}
	unlike(
		slurp_file($node->logfile),
		qr/PANIC|TRAP|terminated by signal (?!9\b)|will retry: (?!canceling|could not read from)/,
		'nothing failed but what was made to'
	);
	return;
}

sub check_old_data
{
	check_migration($node);
	check_downsampling($node);
	cmp_ok($migrations_struck, '>', 0, "$migrations_struck faults fell into a migration");
	return;
}

# Deal at least $count faults.  FAULT_SEED in the environment picks others.
sub run_faults
{
	my ($count, %options) = @_;
	%moments = (%moments, %old_data_moments) if $options{old_data};
	my $seed = $ENV{FAULT_SEED} // 1;
	srand $seed;
	my @faults;
	push @faults, deal_round() while @faults < $count;

	set_up();
	start_producers();
	start_readers();
	for my $fault (@faults)
	{
		my ($name, $deal) = @$fault;
		usleep rand 100_000;
		note $name;
		$deal->();
	}
	stop_children();
	note scalar(@faults) . " faults from seed $seed";
	check_old_data() if $options{old_data};
	check_senders();
	check_outcome();
	check_readers();
	return;
}

1;
