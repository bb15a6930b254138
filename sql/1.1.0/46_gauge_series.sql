
-- What counter_series is to rates, this is to levels: the form in which a
-- relation's samples are fetched, also from another server.  It is encoded as a
-- counter_series whose whole numbers are the bits of doubles.
CREATE FUNCTION counter_rate_storage.samples_collect_gauge(internal, timestamptz, "any")
    RETURNS internal AS 'MODULE_PATHNAME', 'counter_rate_samples_collect_gauge'
    LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION counter_rate_storage.samples_collect_gauge(internal, timestamptz, "any") IS
    'Adds a sample of a gauge to a group';

CREATE FUNCTION counter_rate_storage.samples_gauge_series(internal)
    RETURNS bytea AS 'MODULE_PATHNAME', 'counter_rate_samples_series'
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION counter_rate_storage.samples_gauge_series(internal) IS
    'The compressed samples of a group of a gauge';

CREATE AGGREGATE counter_rate.gauge_series(ts timestamptz, value "any") (
    STYPE = internal,
    SSPACE = 32,
    SFUNC = counter_rate_storage.samples_collect_gauge,
    FINALFUNC = counter_rate_storage.samples_gauge_series,
    SERIALFUNC = counter_rate_storage.samples_serialize,
    DESERIALFUNC = counter_rate_storage.deserialize,
    COMBINEFUNC = counter_rate_storage.samples_combine,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE counter_rate.gauge_series(timestamptz, "any") IS
    'A gauge''s samples, sorted and compressed, as levels fetches them from a relation';
