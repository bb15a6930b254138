
CREATE FUNCTION counter_rate.levels(
    stream regclass,
    metric text,
    width interval,
    since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL,
    group_by text[] DEFAULT '{}',
    filter jsonb DEFAULT '{}',
    combine text DEFAULT 'sum',
    timezone text DEFAULT 'UTC',
    origin timestamptz DEFAULT NULL,
    lookback interval DEFAULT NULL,
    replica text DEFAULT NULL)
    RETURNS TABLE (bucket timestamptz, labels jsonb, avg double precision,
        min double precision, max double precision, last double precision,
        samples bigint, series bigint)
    AS 'MODULE_PATHNAME', 'counter_rate_levels'
    LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 1000;
COMMENT ON FUNCTION counter_rate.levels IS
    'A gauge''s mean, least, greatest and last value in every bucket, combined over the labels not in group_by';
