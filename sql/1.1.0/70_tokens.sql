
-- "stream" is a stream's id.  A dump names the role, so it leaves out the tokens
-- of roles that are gone, whose numbers may mean others on another server.
CREATE TABLE counter_rate_storage.tokens (
    stream integer NOT NULL,
    id bigserial PRIMARY KEY,
    hash bytea NOT NULL,
    name text,
    writes boolean NOT NULL,
    role regrole NOT NULL,
    created_at timestamptz NOT NULL
) USING heap;
CREATE UNIQUE INDEX tokens_hash ON counter_rate_storage.tokens (hash);
CREATE INDEX tokens_key ON counter_rate_storage.tokens (stream, id);
COMMENT ON TABLE counter_rate_storage.tokens IS
    'The SHA-256 of each token of the HTTP listener, and what it allows';
COMMENT ON SEQUENCE counter_rate_storage.tokens_id_seq IS 'Numbers the tokens';
SELECT pg_catalog.pg_extension_config_dump('counter_rate_storage.tokens',
    'WHERE role::pg_catalog.oid IN (SELECT oid FROM pg_catalog.pg_roles)');
SELECT pg_catalog.pg_extension_config_dump('counter_rate_storage.tokens_id_seq', '');

CREATE FUNCTION counter_rate.create_token(
    stream regclass, access text DEFAULT 'write', name text DEFAULT NULL)
RETURNS text LANGUAGE c AS 'MODULE_PATHNAME', 'counter_rate_create_token';
COMMENT ON FUNCTION counter_rate.create_token IS
    'Make a token with which an HTTP client can write to a stream, or read it, as the current user';

CREATE FUNCTION counter_rate.revoke_token(id bigint)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'counter_rate_revoke_token';
COMMENT ON FUNCTION counter_rate.revoke_token IS 'End a token';

CREATE FUNCTION counter_rate_storage.token_rows()
RETURNS TABLE (
    stream regclass, id bigint, name text, access text, role regrole, created_at timestamptz)
LANGUAGE c STABLE ROWS 10 AS 'MODULE_PATHNAME', 'counter_rate_token_rows';
COMMENT ON FUNCTION counter_rate_storage.token_rows IS
    'The rows of the view counter_rate.tokens';

CREATE VIEW counter_rate.tokens AS SELECT * FROM counter_rate_storage.token_rows();
COMMENT ON VIEW counter_rate.tokens IS
    'The tokens of the current user, and all those of the streams that it owns';
GRANT SELECT ON counter_rate.tokens TO PUBLIC;
