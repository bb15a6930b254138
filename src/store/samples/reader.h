/*
 * reader.h
 *	  Reading a stream's samples, staged and sealed, in one snapshot.
 */
#ifndef STORE_SAMPLES_READER_H
#define STORE_SAMPLES_READER_H

#include "utils/snapshot.h"

#include "core/codec/cursor.h"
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

typedef struct Reader Reader;

/*
 * Prepare to read the given series from since to until, both included.  With
 * "neighbours", as in cr_cursor_reset.
 */
extern Reader *reader_begin(const Stream *stream, Snapshot snapshot,
							List *series, CrTime since, CrTime until,
							bool neighbours);

/*
 * A cursor over one of those series, asked for in any order, and again if
 * need be.  It lasts until reader_release, which frees its memory; several
 * may be open at once.  As it is read it allocates in the current memory
 * context, which must last until then.
 */
extern CrCursor *reader_open(Reader *reader, int64 series_id);
extern void reader_release(Reader *reader, CrCursor *cursor);

extern CrCursorStats reader_stats(const Reader *reader);
extern void reader_end(Reader *reader);

/* Rough counts for the planner, at a cost that does not grow with them. */
extern void samples_estimate(const Stream *stream, double *series,
							 double *samples);

/*
 * Remove samples of one series, staged or sealed, wherever a seal or a
 * compaction has moved them since they were read.  They may come in any order.
 * The stream must outlast the deletion.  Another transaction's deletion is
 * waited for.  Above READ COMMITTED, samples that have moved are a
 * serialization failure.  What this transaction inserts after the active
 * snapshot of sample_delete_begin is spared.
 */
typedef struct SampleDelete SampleDelete;

extern SampleDelete *sample_delete_begin(const Stream *stream);
extern void sample_delete_add(SampleDelete *deletion, int64 series_id,
							  const CrSample *samples, size_t count);
extern void sample_delete_end(SampleDelete *deletion);

#endif
