/*
 * fragment_set.h
 *	  The fragments of one series, on their way into a cursor.
 *
 * Short fragments have no statistics, so they are decoded at once and sorted
 * together, which is cheaper than to have the cursor merge them.
 */
#ifndef STORE_SAMPLES_FRAGMENT_SET_H
#define STORE_SAMPLES_FRAGMENT_SET_H

#include "core/codec/cursor.h"

typedef struct FragmentSet
{
	CrKind kind;
	CrCursor *cursor; /* the caller's, or NULL until one is needed */
	CrBuffer loose;	  /* of CrSample, in any order */
} FragmentSet;

static inline CrCursor *
fragment_set_cursor(FragmentSet *set)
{
	if (set->cursor == NULL)
		set->cursor = cr_cursor_create(set->kind);
	return set->cursor;
}

/* What the set needs of it is copied into the current memory context. */
extern void fragment_set_add(FragmentSet *set, const CrFragment *fragment);

/* Give the loose samples to the cursor, which is then ready to be read. */
extern CrCursor *fragment_set_finish(FragmentSet *set);

#endif
