
-- A publication FOR ALL TABLES takes in the shared tables, so those without a
-- primary key need a replica identity.  ALTER TABLE would change the same field,
-- but under a lock that can deadlock with the running consumers.
LOCK counter_rate_storage.progress, counter_rate_storage.positions,
    counter_rate_storage.gaps IN SHARE UPDATE EXCLUSIVE MODE;
UPDATE pg_catalog.pg_class SET relreplident = 'f'
WHERE oid OPERATOR(pg_catalog.=) ANY ('{counter_rate_storage.progress,
    counter_rate_storage.positions, counter_rate_storage.gaps}'
    ::pg_catalog.regclass[]::pg_catalog.oid[]);

CREATE FUNCTION counter_rate_storage.after_publication() RETURNS event_trigger
    AS 'MODULE_PATHNAME', 'counter_rate_after_publication' LANGUAGE C;
COMMENT ON FUNCTION counter_rate_storage.after_publication IS
    'Warn of a publication that includes the tables of streams';

CREATE EVENT TRIGGER counter_rate_after_publication ON ddl_command_end
    WHEN TAG IN ('CREATE PUBLICATION')
    EXECUTE FUNCTION counter_rate_storage.after_publication();
COMMENT ON EVENT TRIGGER counter_rate_after_publication IS
    'Warns of a publication that includes the tables of streams';
