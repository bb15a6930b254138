
CREATE FUNCTION counter_rate.label_values(
    stream regclass,
    label text,
    metric text DEFAULT NULL,
    since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL)
    RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'counter_rate_label_values'
    LANGUAGE C STABLE PARALLEL RESTRICTED ROWS 100;
COMMENT ON FUNCTION counter_rate.label_values(regclass, text, text, timestamptz, timestamptz) IS
    'The values of a label among a stream''s series, sorted';
