/*
 * search.h
 *	  Finding the fragments of some series in a range of time, and beside it.
 */
#ifndef STORE_SAMPLES_SEARCH_H
#define STORE_SAMPLES_SEARCH_H

#include "store/catalog/stream.h"
#include "store/samples/page.h"

/* A fragment, in the page that is at hand. */
typedef struct FoundFragment
{
	int wanted; /* the place of its series among the search's numbers */
	bool staged;
	ItemPointerData row;
	const CrSamplePage *page;
	size_t index;
} FoundFragment;

typedef struct SampleSearch
{
	const Stream *stream;
	Snapshot snapshot;	  /* registered, or dirty */
	const int64 *numbers; /* rising */
	int count;
	CrTime since; /* both included; either may be infinite */
	CrTime until;

	/* Also find all up to each series' nearest sample that is not NaN. */
	bool earlier;
	bool later;

	/* It may get more fragments than those. */
	void (*visit)(void *arg, const FoundFragment *found);
	void *arg;
} SampleSearch;

extern void samples_search(const SampleSearch *search);

/* For each of the numbers, whether a search finds a fragment.  No "visit". */
extern bool *samples_search_any(SampleSearch search);

#endif
