/*
 * reader.h
 *	  Reading a stream's samples, staged and sealed, in one snapshot.
 */
#ifndef STORE_SAMPLES_READER_H
#define STORE_SAMPLES_READER_H

#include "utils/snapshot.h"

#include "core/codec/cursor.h"
#include "store/catalog/stream.h"
#include "store/series/series_find.h"

typedef struct Reader Reader;

/*
 * Prepare to read series that series_find gave under the same snapshot, from
 * since to until, both included.  With "neighbours", as in cr_cursor_reset; the
 * cursor is given the samples up to the nearest that is not NaN.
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
extern CrCursor *reader_open(Reader *reader, const Series *series);
extern void reader_release(Reader *reader, CrCursor *cursor);

/* False if no cursor of this reader has any omissions to give. */
extern bool reader_has_omissions(Reader *reader);

extern CrCursorStats reader_stats(const Reader *reader);
extern void reader_end(Reader *reader);

#endif
