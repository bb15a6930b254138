
CREATE FUNCTION counter_rate_storage.monitored_streams()
RETURNS TABLE (stream regclass) LANGUAGE c STABLE ROWS 10
AS 'MODULE_PATHNAME', 'counter_rate_monitored_streams';
COMMENT ON FUNCTION counter_rate_storage.monitored_streams IS
    'The streams that the current user may read; for pg_monitor, all';

CREATE FUNCTION counter_rate_storage.stream_rows(regclass)
RETURNS TABLE (
    source text, state text, messages bigint, samples bigint, rejected bigint,
    ignored bigint, lag bigint, last_sample_time timestamptz,
    last_commit_at timestamptz, waits bigint, waited_for interval,
    last_error text, wait_reason text, format text, settings jsonb,
    time_field text, labels text[], counters text[], gauges text[], value_type text)
LANGUAGE c STABLE STRICT ROWS 1
AS 'MODULE_PATHNAME', 'counter_rate_status_rows';
COMMENT ON FUNCTION counter_rate_storage.stream_rows IS
    'One stream''s part of the view counter_rate.streams';

CREATE OR REPLACE VIEW counter_rate.streams AS
SELECT * FROM counter_rate_storage.monitored_streams() s,
    counter_rate_storage.stream_rows(s.stream) r;
COMMENT ON VIEW counter_rate.streams IS
    'The state, the counts and the definition of each stream';
DROP FUNCTION counter_rate_storage.status_rows;

CREATE OR REPLACE VIEW counter_rate.positions AS
SELECT * FROM counter_rate_storage.monitored_streams() s,
    counter_rate_storage.position_rows(s.stream) r;

CREATE OR REPLACE VIEW counter_rate.segments AS
SELECT * FROM counter_rate_storage.monitored_streams() s,
    counter_rate_storage.segment_rows(s.stream) r;

CREATE OR REPLACE VIEW counter_rate.gaps AS
SELECT * FROM counter_rate_storage.monitored_streams() s,
    counter_rate_storage.gap_rows(s.stream) r;

CREATE FUNCTION counter_rate_storage.labelled_reject_rows(regclass)
RETURNS TABLE (
    partition integer, "position" text, message bytea,
    message_time timestamptz, reason text, rejected_at timestamptz, labels jsonb)
LANGUAGE c STABLE STRICT ROWS 100
AS 'MODULE_PATHNAME', 'counter_rate_reject_rows';
COMMENT ON FUNCTION counter_rate_storage.labelled_reject_rows IS
    'One stream''s part of the view counter_rate.rejects';

CREATE OR REPLACE VIEW counter_rate.rejects AS
SELECT * FROM counter_rate_storage.readable_streams() s,
    counter_rate_storage.labelled_reject_rows(s.stream) r;
DROP FUNCTION counter_rate_storage.reject_rows;

CREATE FUNCTION counter_rate_storage.metric_rows(regclass)
RETURNS TABLE (metric text, type text, unit text, help text, series bigint)
LANGUAGE c STABLE STRICT ROWS 100
AS 'MODULE_PATHNAME', 'counter_rate_metric_rows';
COMMENT ON FUNCTION counter_rate_storage.metric_rows IS
    'One stream''s part of the view counter_rate.metrics';

CREATE VIEW counter_rate.metrics AS
SELECT * FROM counter_rate_storage.readable_streams() s,
    counter_rate_storage.metric_rows(s.stream) r;
COMMENT ON VIEW counter_rate.metrics IS
    'The metrics of the streams that the current user may read';
GRANT SELECT ON counter_rate.metrics TO PUBLIC;
