/*
 * schema.h
 *	  The numbers of the fields that we use of Prometheus' remote protocols.
 */
#ifndef INGEST_FORMAT_REMOTE_WRITE_SCHEMA_H
#define INGEST_FORMAT_REMOTE_WRITE_SCHEMA_H

/* The requests of 1.0 and of 2.0 have no number in common. */
#define V1_SERIES 1
#define V1_METADATA 3
#define V2_SYMBOLS 4
#define V2_SERIES 5

/* TimeSeries.  In 2.0, labels are the indexes of symbols, in pairs. */
#define SERIES_LABELS 1
#define SERIES_SAMPLES 2
#define V1_SERIES_HISTOGRAMS 4
#define V2_SERIES_HISTOGRAMS 3
#define V2_SERIES_METADATA 5
#define V2_SERIES_CREATED 6 /* in earlier drafts, for SAMPLE_START_TIME */

/* Label */
#define LABEL_NAME 1
#define LABEL_VALUE 2

/* Sample */
#define SAMPLE_VALUE 1
#define SAMPLE_TIME 2
#define SAMPLE_START_TIME 3

/* MetricMetadata in 1.0, and Metadata in 2.0, where the texts are symbols */
#define METADATA_TYPE 1
#define V1_METADATA_FAMILY 2
#define V1_METADATA_HELP 4
#define V1_METADATA_UNIT 5
#define V2_METADATA_HELP 3
#define V2_METADATA_UNIT 4

/* Times are milliseconds since 1970.  This is where timestamps count from. */
#define POSTGRES_EPOCH_MS INT64CONST(946684800000)

/* The millisecond in which a timestamp lies. */
static inline int64
time_to_unix_ms(int64 time)
{
	return time / 1000 - (time % 1000 < 0) + POSTGRES_EPOCH_MS;
}

#endif
