/*
 * series_key.h
 *	  The one spelling of a metric with a set of labels.
 *
 * A key is the metric, then each label's name and value, each ended by a NUL,
 * in the database's encoding.  Labels are sorted by the bytes of their names,
 * and those with empty values are left out.
 */
#ifndef STORE_SERIES_SERIES_KEY_H
#define STORE_SERIES_SERIES_KEY_H

#include "lib/stringinfo.h"

#include "glue/text.h"

#define SERIES_MAX_METRIC_BYTES 1024
#define SERIES_MAX_LABELS 128
#define SERIES_MAX_LABEL_BYTES (16 * 1024)

/* Why there is no such series.  The parsers give these early. */
#define TOO_MANY_LABELS "the series exceeds the limit of 128 labels"
#define LABELS_TOO_LONG "the series exceeds the limit of 16 KiB of labels"

/* In place of the number that the dictionary gives a series. */
#define NO_NUMBER (-1)

typedef struct Label
{
	Slice name;
	Slice value;
} Label;

/*
 * Replace the contents of "key".  "labels" may be in any order, and gets
 * overwritten.  Return NULL, or why there is no such series: a limit, an empty
 * name, a label with two values.
 */
extern const char *series_key_build(StringInfo key, Slice metric, Label *labels,
									int count);

/*
 * Step through a key's labels.  "value" starts at the key's data, which is the
 * metric, and is then the last label's.  Return false at the end.
 */
extern bool series_key_next(Slice key, const char **name, const char **value);

/* A series' id: 63 bits of the SHA-256 of its key in UTF-8. */
extern int64 series_key_id(Slice key);

/* Sort ids and drop repeats; return how many remain. */
extern int series_ids_sort(int64 *ids, int count);

/* Whether sorted ids have this one. */
extern bool series_ids_contain(const int64 *ids, int count, int64 id);

/* Copies in the other encoding.  Those of SQL_ASCII are left as they are. */
extern Slice series_key_to_utf8(Slice key);
extern Slice series_key_from_utf8(Slice key);
extern char *text_to_utf8(const char *text);
extern char *text_from_utf8(const char *text);

#endif
