
-- The view calls it for each row, so only a query that shows these columns pays.
CREATE FUNCTION counter_rate_storage.series_seen(regclass, series_id bigint, last boolean)
RETURNS timestamptz
AS 'MODULE_PATHNAME', 'counter_rate_series_seen'
LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION counter_rate_storage.series_seen(regclass, bigint, boolean) IS
    'The time of a series'' first or last sample, if the current user may read the stream';

CREATE OR REPLACE VIEW counter_rate.series AS
SELECT *,
    counter_rate_storage.series_seen(s.stream, r.series_id, false) AS first_seen,
    counter_rate_storage.series_seen(s.stream, r.series_id, true) AS last_seen
FROM counter_rate_storage.readable_streams() s, counter_rate_storage.series_rows(s.stream) r;
