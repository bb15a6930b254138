/*
 * series_find.h
 *	  Finding series by metric, labels and id.
 */
#ifndef STORE_SERIES_SERIES_FIND_H
#define STORE_SERIES_SERIES_FIND_H

#include "utils/jsonb.h"
#include "utils/snapshot.h"

#include "store/catalog/stream.h"
#include "store/series/series_key.h"

typedef struct Series
{
	int64 id;
	text *metric;
	Jsonb *labels; /* an object of strings */
} Series;

extern Series *series_of_key(int64 id, Slice key);

/* A label must have one of these values, compared as bytes. */
typedef struct LabelMatch
{
	char *name;
	List *values; /* of char *; NIL matches nothing */
} LabelMatch;

/* Conditions that an index serves.  All must hold. */
typedef struct SeriesFilter
{
	List *metrics; /* of char *: any of them; NIL for all */
	List *labels;  /* of LabelMatch */
	int64 *ids;	   /* any of them; NULL for all */
	int id_count;
} SeriesFilter;

/* The matching series, each once, by rising id, as a list of Series. */
extern List *series_find(const Stream *stream, Snapshot snapshot,
						 const SeriesFilter *filter);

#endif
