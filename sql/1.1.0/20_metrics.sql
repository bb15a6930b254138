
-- Writers never wait for each other, so the index is not unique.  The bytes are
-- UTF-8, so that a dump can go into a database with another encoding.
CREATE TABLE counter_rate_storage.declarations (
    stream integer NOT NULL,
    family bytea NOT NULL,
    declared_at timestamptz NOT NULL,
    type text NOT NULL,
    unit bytea NOT NULL,
    help bytea NOT NULL
) USING heap;
CREATE INDEX declarations_key ON counter_rate_storage.declarations (stream, family, declared_at);
ALTER TABLE counter_rate_storage.declarations REPLICA IDENTITY FULL;
COMMENT ON TABLE counter_rate_storage.declarations IS
    'The type, unit and help that each stream''s messages have declared for a family of metrics';
SELECT pg_catalog.pg_extension_config_dump('counter_rate_storage.declarations', '');
