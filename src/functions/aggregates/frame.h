/*
 * frame.h
 *	  The summary of a sliding window frame, at a constant cost per row.
 *
 * The frame is a queue of items, which are samples or summaries.  Nothing is
 * ever subtracted, as that could not undo a maximum or a float's rounding.
 * Instead the queue is cut into chunks.  Those at the front each have the
 * summary from there to a split, and those behind the split have one summary
 * together; when the front runs out, the back becomes the front.  A result
 * merges two of these and the less than a chunk that is left at either end.
 *
 * That holds for items in ascending or descending order of time.  Otherwise the
 * parts overlap, and the caller has to reduce the whole frame.
 */
#ifndef FUNCTIONS_AGGREGATES_FRAME_H
#define FUNCTIONS_AGGREGATES_FRAME_H

#include "core/counter/summary.h"

typedef struct Reduction
{
	CrSummary summary;
	CrVerdict verdict;
} Reduction;

typedef struct FrameMethods
{
	size_t item_size; /* an item begins with its CrTime */
	size_t chunk_length;

	/* Reduce one or more items in any order, as if all were of this kind. */
	void (*reduce)(const void *arg, const void *items, size_t count,
				   CrKind kind, Reduction *result);
} FrameMethods;

/* Positions count the items pushed.  Users may read the first two members. */
typedef struct Frame
{
	uint64 head; /* the oldest item */
	uint64 tail; /* after the newest */

	const FrameMethods *methods;
	const void *arg;
	char *items; /* from position "base" on */
	uint64 base;
	size_t capacity;
	uint64 floats_end; /* after the newest CR_FLOAT item */

	/* The chunks, which frame_reduce brings up to date. */
	CrKind kind;
	struct Suffix *front; /* a stack, with the longest suffix on top */
	size_t front_count;
	size_t front_capacity;
	uint64 split;
	uint64 back_end;
	Reduction back;
} Frame;

/* The frame's memory goes with "context". */
extern void frame_init(Frame *frame, MemoryContext context,
					   const FrameMethods *methods, const void *arg);
extern void frame_push(Frame *frame, const void *item, CrKind kind);

/* Drop the oldest item.  Return false if a volatile argument left none. */
static inline bool
frame_pop(Frame *frame)
{
	if (frame->head == frame->tail)
		return false;
	frame->head++;
	return true;
}

/* The items from a position to the tail, until the next push. */
static inline const void *
frame_items(const Frame *frame, uint64 position)
{
	return frame->items + (position - frame->base) * frame->methods->item_size;
}

static inline CrKind
frame_kind(const Frame *frame)
{
	return frame->floats_end > frame->head ? CR_FLOAT : CR_WHOLE;
}

/*
 * Reduce a frame that is not empty, or return false if only a pass over all of
 * it can.  The verdict is nothing or a tie: inference is left to the caller.
 */
extern bool frame_reduce(Frame *frame, Reduction *result);

#endif
