
CREATE FUNCTION counter_rate_storage.wider(stream regclass, message text, labels jsonb DEFAULT NULL)
RETURNS void
    AS 'MODULE_PATHNAME', 'counter_rate_publish' LANGUAGE C;
UPDATE pg_catalog.pg_proc
SET (pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults) = (
    SELECT pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults
    FROM pg_catalog.pg_proc WHERE oid = 'counter_rate_storage.wider'::regproc::oid)
WHERE oid = 'counter_rate.publish'::regproc::oid;
DROP FUNCTION counter_rate_storage.wider;

-- An untyped literal or parameter still means text, as the preferred type.
CREATE FUNCTION counter_rate.publish(stream regclass, message jsonb, labels jsonb DEFAULT NULL)
RETURNS void
    AS 'MODULE_PATHNAME', 'counter_rate_publish_jsonb' LANGUAGE C;
COMMENT ON FUNCTION counter_rate.publish(regclass, jsonb, jsonb) IS
    'Add a JSON message to a stream''s inbox; it is consumed after the commit';

CREATE FUNCTION counter_rate.publish(stream regclass, message bytea, labels jsonb DEFAULT NULL)
RETURNS void
    AS 'MODULE_PATHNAME', 'counter_rate_publish_bytea' LANGUAGE C;
COMMENT ON FUNCTION counter_rate.publish(regclass, bytea, jsonb) IS
    'Add a message''s bytes to a stream''s inbox; it is consumed after the commit';
