/*
 * settings.h
 *	  A stream's settings, checked and with defaults filled in.
 */
#ifndef STORE_CATALOG_SETTINGS_H
#define STORE_CATALOG_SETTINGS_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "utils/jsonb.h"

typedef enum TimeUnit
{
	TIME_UNIT_BY_FORMAT,
	TIME_UNIT_S,
	TIME_UNIT_MS,
	TIME_UNIT_US,
	TIME_UNIT_NS
} TimeUnit;

/* Days that are older than "age" keep only what buckets of "width" need. */
typedef struct DownsampleTier
{
	Interval *age;
	int64 width; /* microseconds: whole seconds that divide a day */
} DownsampleTier;

/* Durations are in microseconds. */
typedef struct StreamSettings
{
	bool pauseless;
	double temporary_ratio;
	int64 temporary_timeout;
	int64 segment_rows;
	int64 segment_time;
	int64 batch_timeout;
	int64 series_limit;
	Interval *retention; /* NULL: keep everything */
	List *downsample;	 /* of DownsampleTier, by rising age and width */
	TimeUnit time_unit;
	int time_multiple;	  /* of time_unit */
	int64 time_max_ahead; /* or SETTINGS_NO_LIMIT */
	bool zero_at_start;
	bool start_latest;
	bool skip_gaps;
	int consumers;
	List *partitions;	/* of int; NIL for all */
	List *redis_labels; /* of char *: fields of an entry */
	List *kafka;		/* of DefElem: properties, without the prefix */
	Jsonb *given;		/* the settings as the user gave them */
} StreamSettings;

#define SETTINGS_NO_LIMIT (-1)
#define SETTINGS_MAX_CONSUMERS 64
#define SETTINGS_KAFKA_PREFIX "kafka."

/*
 * Whether a format is a monitoring protocol.  Its sender expects all to be
 * kept, so its streams have other defaults.
 */
extern bool format_is_protocol(const char *format);

/* Fill in "settings" from "given", which it keeps.  A bad one is an error. */
extern void settings_read(StreamSettings *settings, const char *format,
						  Jsonb *given);

/*
 * Apply a user's changes, an object in which null restores a default.  Keys
 * are taken in any letter case.  Properties for Kafka are left for the source
 * to check.
 */
extern void settings_change(StreamSettings *settings, const char *format,
							Jsonb *changes);

/* The Kafka property that a key sets, or NULL. */
extern const char *settings_kafka_property(const char *key);

/* The arithmetic options that rates starts from for a metric, or "". */
extern const char *settings_options(const StreamSettings *settings,
									const char *metric);

/* The metrics that the setting "options" names, as a list of C strings. */
extern List *settings_options_metrics(const StreamSettings *settings);

/* The latest time that time.max.ahead allows a sample that arrives then. */
static inline TimestampTz
settings_latest_time(const StreamSettings *settings, TimestampTz arrival)
{
	return settings->time_max_ahead == SETTINGS_NO_LIMIT
			   ? DT_NOEND
			   : arrival + settings->time_max_ahead;
}

#endif
