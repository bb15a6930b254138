
-- rates gains arguments in place, so that views and grants on it stay.  It may
-- now run a query of any relation, which a parallel worker could not.
CREATE FUNCTION counter_rate_storage.wider(
    stream regclass,
    metric text,
    width interval,
    since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL,
    group_by text[] DEFAULT '{}',
    filter jsonb DEFAULT '{}',
    method text DEFAULT 'interpolate',
    per interval DEFAULT '1 second',
    timezone text DEFAULT 'UTC',
    options text DEFAULT '',
    origin timestamptz DEFAULT NULL,
    lookback interval DEFAULT NULL,
    replica text DEFAULT NULL)
    RETURNS TABLE (bucket timestamptz, labels jsonb, increase double precision,
        rate double precision, covered interval, samples bigint, resets bigint,
        discarded bigint, series bigint, suspect bigint)
    AS 'MODULE_PATHNAME', 'counter_rate_rates' LANGUAGE C;
UPDATE pg_catalog.pg_proc
SET (pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults) = (
    SELECT pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults
    FROM pg_catalog.pg_proc WHERE oid = 'counter_rate_storage.wider'::regproc::oid)
WHERE oid = 'counter_rate.rates(regclass, text, interval, timestamptz, timestamptz, text[], jsonb, text, interval, text, text)'::regprocedure::oid;
DROP FUNCTION counter_rate_storage.wider;
ALTER FUNCTION counter_rate.rates(regclass, text, interval, timestamptz, timestamptz, text[],
    jsonb, text, interval, text, text, timestamptz, interval, text) PARALLEL RESTRICTED;
