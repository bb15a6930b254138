# A merge or a retention that has to stop after one step loses nothing,
# and is taken up again where it stopped.
#
# Maintenance is held in its first step by locks on the stored rows.  A DELETE
# queues behind it, and so comes between that step and the next.  It is
# marked (*) because the tester does not notice a wait for a worker.

setup
{
    SELECT counter_rate.create_stream('s', labels => ARRAY['host'], counters => ARRAY['v']);
    CREATE FUNCTION on_storage(statement text) RETURNS void LANGUAGE plpgsql AS $$
    BEGIN
        EXECUTE format(statement, (SELECT 'counter_rate_storage.s' || id FROM counter_rate_storage.stream));
    END $$;
    SELECT on_storage($$CREATE VIEW progress AS
        SELECT count(*) AS runs, count(*) FILTER (WHERE target <> -1) AS merging,
               EXISTS (SELECT FROM %1$s_chores WHERE kind = 'w') AS sweeping
        FROM %1$s_layers$$);
    CREATE FUNCTION await(condition text) RETURNS void LANGUAGE plpgsql AS $$
    DECLARE holds boolean;
    BEGIN
        LOOP
            EXECUTE 'SELECT ' || condition INTO holds;
            EXIT WHEN holds;
            PERFORM pg_sleep(0.01);
        END LOOP;
    END $$;
    CREATE FUNCTION put(i int, day timestamptz) RETURNS void LANGUAGE sql AS $$
        INSERT INTO s (ts, metric, host, value)
        SELECT day + i * interval '1 s', 'v', h, i FROM generate_series(1, 30000) h $$;
    SELECT count(put(i, '2020-01-01 12:00 UTC')) FROM generate_series(1, 7) i;
}

teardown
{
    DROP VIEW progress;
    SELECT counter_rate.drop_stream('s');
    DROP FUNCTION on_storage, await, put;
}

session holder
step hold { BEGIN; SELECT FROM on_storage('SELECT FROM %1$s_packs FOR SHARE') }
step held { SELECT FROM await($$EXISTS (SELECT FROM pg_locks WHERE locktype = 'transactionid' AND NOT granted)$$) }
step release { SELECT FROM await($$EXISTS (SELECT FROM pg_locks WHERE locktype = 'object' AND NOT granted)$$); COMMIT }

session deleter
step delete_one { BEGIN; DELETE FROM s WHERE host = '1' }
step delete_another { BEGIN; DELETE FROM s WHERE host = '2' }
step finish { COMMIT }

session user
step eighth_run { SELECT FROM put(8, '2020-01-01 12:00 UTC') }
# It lies among the merge's runs, and must not be taken for one of them.
step other_run { INSERT INTO s (ts, metric, host, value) VALUES ('2020-01-01 12:00:03.5 UTC', 'v', '2', 0) }
step recent_run { SELECT FROM put(9, date_trunc('day', now(), 'UTC')) }
step progress { TABLE progress }
step read { SELECT count(*), sum(value) FROM s }
step merged { SELECT FROM await('merging = 0 FROM progress') }
step seal { SELECT counter_rate.seal_stream('s') }
step retain { SELECT FROM counter_rate.alter_stream('s', settings => jsonb_build_object('retention', '30 days')) }
step swept { SELECT FROM await('NOT sweeping FROM progress') }

permutation
    hold eighth_run held other_run delete_one(*) release progress read finish merged progress read
    recent_run seal hold retain held delete_another(*) release progress finish swept read
