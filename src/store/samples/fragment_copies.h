/*
 * fragment_copies.h
 *	  Fragments that a search has seen, kept side by side in bounded memory.
 *
 * A query's series have a few short fragments each, spread over thousands of
 * pages.  Fetching those again, series by series, costs more than decoding.
 */
#ifndef STORE_SAMPLES_FRAGMENT_COPIES_H
#define STORE_SAMPLES_FRAGMENT_COPIES_H

#include "core/codec/sample_page.h"

/* In place of a batch. */
#define NO_COPIES (-1)

/* Set "limit", and all else to zero.  It allocates as a CrBuffer does. */
typedef struct FragmentCopies
{
	size_t limit; /* in bytes */
	CrBuffer bytes;
	int32 clocks; /* where those of the latest page are */
	int32 batch;  /* the latest, which may grow */
} FragmentCopies;

/*
 * Begin a batch with a page's fragment "index", and return it, or NO_COPIES.
 * "same_page" says that the last call was for this page too.
 */
extern int32 fragment_copies_begin(FragmentCopies *copies,
								   const CrSamplePage *page, size_t index,
								   bool same_page);

/* Add to a batch.  Return it, or NO_COPIES if it now lacks a fragment. */
extern int32 fragment_copies_add(FragmentCopies *copies, int32 batch,
								 const CrSamplePage *page, size_t index);

/* A batch's fragment, counted from 0.  It points to "clocks", which is set. */
extern CrFragment fragment_copies_get(const FragmentCopies *copies, int32 batch,
									  int number, CrClocks *clocks);

#endif
