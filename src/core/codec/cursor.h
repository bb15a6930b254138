/*
 * cursor.h
 *	  Encoded series, fragments and loose samples, read as blocks in order.
 *
 * Blocks come in time order, and exact repeats once.  An hour may come as
 * several blocks.  A stored block that has statistics, overlaps nothing and
 * lies within the range is passed on undecoded; the rest are decoded, merged,
 * clipped and described anew.
 *
 * Memory is allocated as it is needed, also in reading.
 */
#ifndef CORE_CODEC_CURSOR_H
#define CORE_CODEC_CURSOR_H

#include "core/codec/fragment.h"
#include "core/codec/series.h"

typedef struct CrCursor CrCursor;

/*
 * Stored blocks by what became of them, summed over the cursor's life.  Those
 * of a series that lies outside the range are not counted: it is never opened.
 */
typedef struct CrCursorStats
{
	uint64_t skipped;	 /* outside the range */
	uint64_t summarised; /* passed on, and never decoded */
	uint64_t decoded;
} CrCursorStats;

/* Under CR_FLOAT, the values of a whole series are converted. */
extern CrCursor *cr_cursor_create(CrKind kind);
extern void cr_cursor_free(CrCursor *cursor);

/*
 * Forget all inputs, and yield samples with since <= time <= until from the
 * next ones.  With "neighbours", also yield all samples of the
 * nearest time on either side of that range, if the inputs have any.
 */
extern void cr_cursor_reset(CrCursor *cursor, CrTime since, CrTime until,
							bool neighbours);

/* Which samples a cursor yields.  Those that it hides are no neighbours. */
typedef enum CrView
{
	CR_VIEW_STORED, /* all, as after a reset */
	CR_VIEW_ROWS,	/* all but stale marks */

	/*
	 * What a counter can have, with 0 for -0.  NaN is no reading, and the rest
	 * is left for cr_cursor_hidden to tell.  A block may span sparse hours.
	 */
	CR_VIEW_COUNTER
} CrView;

/* Before the first block.  "is_signed" tells CR_SIGNED from CR_UNSIGNED. */
extern void cr_cursor_set_view(CrCursor *cursor, CrView view, bool is_signed);

/*
 * Before the first block: the time of the last sample up to "until" that the
 * inputs have and the view shows, in the range or not; or INT64_MIN.
 */
extern CrTime cr_cursor_latest_time(CrCursor *cursor, CrTime until);

/*
 * Before the first block: yield only the samples of the latest time in the
 * range or, with neighbours, before it.
 */
extern void cr_cursor_keep_latest(CrCursor *cursor);

/* What the view has hidden so far. */
typedef struct CrHidden
{
	CrTime stale_time; /* of the latest stale mark, or INT64_MIN */
	bool has_invalid;
	CrSample invalid; /* the first that is negative or infinite */
} CrHidden;

extern const CrHidden *cr_cursor_hidden(const CrCursor *cursor);

/* Inputs come in any order, before the first block; none is copied. */
extern void cr_cursor_add_bytes(CrCursor *cursor, const uint8_t *data,
								size_t size);
extern void cr_cursor_add_ref(CrCursor *cursor, const CrSeriesRef *ref);

/* A fragment whose bytes are fetched when they are needed. */
typedef struct CrFragmentRef
{
	CrTime first_time;
	CrTime last_time;

	/*
	 * Return the fragment, at the start of memory from cr_alloc that holds all
	 * it points to.  If this is NULL, "arg" points to the fragment.
	 */
	CrFragment *(*load)(void *arg);
	void *arg;
} CrFragmentRef;

extern void cr_cursor_add_fragment(CrCursor *cursor, const CrFragmentRef *ref);

/* These samples are in order, without exact repeats. */
extern void cr_cursor_add_samples(CrCursor *cursor, const CrSample *samples,
								  size_t count);

/* The next block, or NULL.  It and its samples last until the next call. */
extern const CrBlock *cr_cursor_next(CrCursor *cursor);
extern const CrSample *cr_cursor_samples(CrCursor *cursor);

/*
 * Set the current block's levels, and the time of its last sample but one, and
 * return true; or return false if its statistics do not tell them.
 */
extern bool cr_cursor_levels(const CrCursor *cursor, CrLevels *levels,
							 CrTime *before_last);

/*
 * What downsampling has dropped from the cursor's series; see omission.h.  It
 * is loaded when it is first asked for, and lasts as long as the inputs.
 */
typedef struct CrOmissions
{
	const struct CrOmission *items; /* in time order */
	size_t count;
} CrOmissions;

extern void cr_cursor_set_omissions(CrCursor *cursor,
									CrOmissions (*load)(void *arg), void *arg);
extern CrOmissions cr_cursor_omissions(CrCursor *cursor);

extern CrCursorStats cr_cursor_stats(const CrCursor *cursor);

#endif
