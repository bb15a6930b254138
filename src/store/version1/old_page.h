/*
 * old_page.h
 *	  Reading the sample pages of version 1, in staging and in runs.
 *
 * They hold fragments by series id.  docs/internals/storage-format.md has the
 * bytes.
 */
#ifndef STORE_VERSION1_OLD_PAGE_H
#define STORE_VERSION1_OLD_PAGE_H

#include "store/samples/fragment_set.h"
#include "store/samples/page.h"

typedef struct OldPage
{
	PageRow row;
	int count;
	const uint8 *ids;
	CrSlices fragments;
} OldPage;

/* The numbers of the first two are stored. */
typedef enum FragmentForm
{
	FRAGMENT_LOOSE = 0,	  /* differences as varints */
	FRAGMENT_ENCODED = 1, /* as in core/codec/series.h */
	FRAGMENT_BARE		  /* a counter_series datum, perhaps a TOAST pointer */
} FragmentForm;

/* Samples of one series, in order and without exact repeats. */
typedef struct OldFragment
{
	CrTime first_time; /* the page's; exact if the fragment is bare */
	CrTime last_time;
	const uint8 *data;
	size_t size;
	FragmentForm form;
} OldFragment;

extern void old_page_open(const PageRow *row, OldPage *page);

static inline int64
old_page_series(const OldPage *page, int index)
{
	return page->row.bare
			   ? page->row.first_key
			   : (int64) cr_load_word(page->ids + 8 * (size_t) index);
}

extern OldFragment old_page_fragment(const OldPage *page, int index);

/* What the set needs of it is copied into the current memory context. */
extern void old_fragment_add(const OldFragment *fragment, FragmentSet *set);

#endif
