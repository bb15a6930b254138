
CREATE FUNCTION counter_rate.options_of(stream regclass, metric text)
    RETURNS text
    AS 'MODULE_PATHNAME', 'counter_rate_options_of'
    LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION counter_rate.options_of(regclass, text) IS
    'A stream''s setting "options" for a metric, to pass to a counter aggregate';
