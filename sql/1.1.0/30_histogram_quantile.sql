
CREATE FUNCTION counter_rate_storage.histogram_add(
    internal, double precision, double precision, double precision)
RETURNS internal AS 'MODULE_PATHNAME', 'counter_rate_histogram_add_number'
LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION counter_rate_storage.histogram_add(
    internal, double precision, double precision, double precision) IS
    'Transition function of histogram_quantile';

CREATE FUNCTION counter_rate_storage.histogram_add(
    internal, double precision, text, double precision)
RETURNS internal AS 'MODULE_PATHNAME', 'counter_rate_histogram_add_text'
LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION counter_rate_storage.histogram_add(
    internal, double precision, text, double precision) IS
    'Transition function of histogram_quantile';

CREATE FUNCTION counter_rate_storage.histogram_final(internal)
RETURNS double precision AS 'MODULE_PATHNAME', 'counter_rate_histogram_quantile'
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION counter_rate_storage.histogram_final(internal) IS
    'Final function of histogram_quantile';

CREATE AGGREGATE histogram_quantile(q double precision, le double precision, count double precision) (
    SFUNC = counter_rate_storage.histogram_add,
    STYPE = internal,
    FINALFUNC = counter_rate_storage.histogram_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE histogram_quantile(double precision, double precision, double precision) IS
    'A quantile of a histogram, from the bound and the cumulative count of each bucket';

CREATE AGGREGATE histogram_quantile(q double precision, le text, count double precision) (
    SFUNC = counter_rate_storage.histogram_add,
    STYPE = internal,
    FINALFUNC = counter_rate_storage.histogram_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE histogram_quantile(double precision, text, double precision) IS
    'A quantile of a histogram, from the label "le" and the cumulative count of each bucket';
