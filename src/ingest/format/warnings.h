/*
 * warnings.h
 *	  Warning of input that is no reject, but may show a wrong definition.
 *
 * A parser gives each warning once, so a consumer logs it once for each start.
 */
#ifndef INGEST_FORMAT_WARNINGS_H
#define INGEST_FORMAT_WARNINGS_H

#include "store/catalog/stream.h"
#include "store/series/series_key.h"

/*
 * Names that the stream gives, sorted, and which of them some sample has had.
 */
typedef struct WatchedNames
{
	const char **names;
	bool *seen;
	int count;
	int unseen;
} WatchedNames;

typedef struct Warnings
{
	const char *stream;
	const char *time_field;
	bool told_no_time;
	bool told_no_value;
	int messages_left; /* until names are no longer watched */
	WatchedNames counters;
	WatchedNames gauges;
	WatchedNames labels;
} Warnings;

extern void warnings_init(Warnings *warnings, const Stream *stream);

/* A document has counters, but nothing at time_field. */
extern void warnings_no_time(Warnings *warnings);

/* A wanted value is NaN or null.  The metric is in printable form. */
extern void warnings_no_value(Warnings *warnings, const char *metric);

/*
 * Call these for each sample and after each message, while messages_left > 0.
 */
extern void warnings_watch_key(Warnings *warnings, Slice key);
extern void warnings_end_message(Warnings *warnings);

#endif
