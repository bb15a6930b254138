
CREATE FUNCTION counter_rate_storage.downsampling_rows(regclass)
RETURNS TABLE (
    age interval, width interval, until timestamptz, days integer,
    days_left integer, samples_left bigint, bytes bigint)
LANGUAGE c STABLE STRICT ROWS 2
AS 'MODULE_PATHNAME', 'counter_rate_downsampling_rows';
COMMENT ON FUNCTION counter_rate_storage.downsampling_rows IS
    'One stream''s part of the view counter_rate.downsampling';

CREATE VIEW counter_rate.downsampling AS
SELECT * FROM counter_rate_storage.monitored_streams() s,
    counter_rate_storage.downsampling_rows(s.stream) r;
COMMENT ON VIEW counter_rate.downsampling IS
    'For each age of each stream''s setting "downsample", how many days are left to thin';
GRANT SELECT ON counter_rate.downsampling TO PUBLIC;
