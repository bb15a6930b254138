
CREATE FUNCTION counter_rate_storage.wider(
    name text,
    source text DEFAULT 'inbox',
    format text DEFAULT 'json',
    time_field text DEFAULT 'ts',
    labels text[] DEFAULT '{}',
    counters text[] DEFAULT NULL,
    value_type text DEFAULT 'double precision',
    settings jsonb DEFAULT '{}',
    gauges text[] DEFAULT NULL)
RETURNS regclass
    AS 'MODULE_PATHNAME', 'counter_rate_create_stream' LANGUAGE C;
UPDATE pg_catalog.pg_proc
SET (pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults) = (
    SELECT pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults
    FROM pg_catalog.pg_proc WHERE oid = 'counter_rate_storage.wider'::regproc::oid)
WHERE oid = 'counter_rate.create_stream'::regproc::oid;
DROP FUNCTION counter_rate_storage.wider;
COMMENT ON FUNCTION counter_rate.create_stream IS
    'Make a relation that is fed with counters and gauges from an inbox, Kafka or Redis';

CREATE FUNCTION counter_rate_storage.wider(
    stream regclass,
    source text DEFAULT NULL,
    add_labels text[] DEFAULT NULL,
    add_counters text[] DEFAULT NULL,
    settings jsonb DEFAULT NULL,
    add_gauges text[] DEFAULT NULL,
    set_labels text[] DEFAULT NULL,
    set_counters text[] DEFAULT NULL,
    time_field text DEFAULT NULL,
    set_gauges text[] DEFAULT NULL)
RETURNS void
    AS 'MODULE_PATHNAME', 'counter_rate_alter_stream' LANGUAGE C;
UPDATE pg_catalog.pg_proc
SET (pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults) = (
    SELECT pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults
    FROM pg_catalog.pg_proc WHERE oid = 'counter_rate_storage.wider'::regproc::oid)
WHERE oid = 'counter_rate.alter_stream'::regproc::oid;
DROP FUNCTION counter_rate_storage.wider;
COMMENT ON FUNCTION counter_rate.alter_stream IS
    'Change a stream''s source, settings, labels, counters or gauges';
