# Readers and DELETEs beside seals, compaction and retention.
#
# Host a has 1 and 2 in an old run, 4 in a new one and 8 staged; b has 16 to 128
# likewise.  So a sum tells which samples are there.  The old run is a year old.

setup
{
    SELECT counter_rate.create_stream('s', labels => ARRAY['host'], counters => ARRAY['v'],
        settings => jsonb_build_object('segment.rows', 4));
    CREATE FUNCTION send(host text, v int) RETURNS void LANGUAGE sql AS $$
        SELECT counter_rate.publish('s', json_build_object('ts', now(), 'host', host, 'v', v)::text) $$;
    CREATE FUNCTION put(host text, v int, age interval) RETURNS void LANGUAGE sql AS $$
        INSERT INTO s (ts, metric, host, value) VALUES (now() - age, 'v', host, v) $$;
    CREATE FUNCTION await_seals(n int) RETURNS void LANGUAGE plpgsql AS $$
    BEGIN
        WHILE (SELECT count(*) FROM counter_rate.segments WHERE state = 'sealed') < n LOOP
            PERFORM pg_sleep(0.01);
        END LOOP;
    END $$;
    SELECT put('a', 1, '365 days 1 s'), put('a', 2, '365 days'),
           put('b', 16, '365 days 1 s'), put('b', 32, '365 days');
}
setup { SELECT counter_rate.seal_stream('s') }
setup { SELECT put('a', 4, '1 s'), put('b', 64, '1 s'), send('a', 8), send('b', 128) }
setup { SELECT counter_rate.wait_for_stream('s') }

teardown
{
    SELECT counter_rate.drop_stream('s');
    DROP FUNCTION send, put, await_seals;
}

session one
step one_begin { BEGIN }
step one_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ }
step one_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE }
step one_read { SELECT host, count(*), sum(value) FROM s GROUP BY 1 ORDER BY 1 }
step one_delete { DELETE FROM s WHERE host = 'a' }
step one_put { SELECT put('a', 1024, '0 s') }
step one_put_new { SELECT put('c', 1024, '0 s') }
step one_commit { COMMIT }
step one_rollback { ROLLBACK }

session two
step two_delete { DELETE FROM s WHERE value IN (2, 32, 64, 128) }
step two_delete_a { DELETE FROM s WHERE host = 'a' }
step two_send { SELECT send('c', 256), send('c', 512) }
step two_wait { SELECT counter_rate.wait_for_stream('s') }
step two_await_seal { SELECT await_seals(1) }
step two_seal { SELECT counter_rate.seal_stream('s') }
step two_retain { SELECT FROM counter_rate.alter_stream('s', settings => jsonb_build_object('retention', '30 days')) }
step two_read { SELECT host, count(*), sum(value) FROM s GROUP BY 1 ORDER BY 1 }
step two_series { SELECT labels FROM counter_rate.series ORDER BY 1 }

# A snapshot outlasts a seal, compaction, retention and the end of a series.
permutation one_repeatable one_read two_send two_wait two_seal one_read two_retain two_delete_a two_seal two_series one_read one_commit one_read
permutation one_serializable one_read two_seal one_read one_commit

# A seal does not wait for a DELETE, and neither revives nor loses its samples.
permutation one_begin one_delete two_send two_await_seal two_read one_commit two_read two_seal two_read two_series
permutation one_begin one_delete two_send two_await_seal one_rollback two_read two_seal two_read

# The second DELETE waits, and then rewrites what the first has left.
permutation one_begin one_delete two_delete one_commit two_read
permutation one_begin one_delete two_delete one_rollback two_read

# A DELETE under an old snapshot works only if its samples have stayed put.
permutation one_repeatable one_read one_delete one_read one_commit two_read
permutation one_repeatable one_read two_seal one_delete one_rollback two_read

# A series that an open backfill has written to is not forgotten.
permutation one_begin one_put two_delete_a two_seal one_commit two_seal two_read

# An open backfill's new series does not hold up the consumer, and shows once.
permutation one_begin one_put_new two_send two_wait one_commit two_read two_series

# A backfill reads its own samples, though the series is newer than its snapshot.
permutation one_repeatable one_read two_send two_wait one_put_new one_read one_commit two_read
