/*
 * sample_page.h
 *	  The samples of many series, in as many bytes as fill a row.
 *
 * A row and its index entry cost some 100 bytes, which a short stretch of one
 * series cannot bear, and the series of one scrape all have the same times.  So
 * a page holds a fragment for each of its series, by rising key, and the clocks
 * that they share.  storage-format.md has the bytes.
 */
#ifndef CORE_CODEC_SAMPLE_PAGE_H
#define CORE_CODEC_SAMPLE_PAGE_H

#include "core/codec/fragment.h"

#define CR_SAMPLE_PAGE_VERSION 2

/* The keys of a page differ by no more than this. */
#define CR_SAMPLE_PAGE_MAX_SPAN UINT16_MAX

/* It points into the page's bytes. */
typedef struct CrSamplePage
{
	size_t count; /* of fragments; at least 1 */
	int64_t first_key;
	int64_t last_key;
	const uint8_t *keys; /* NULL if none is left out */
	CrClocks clocks;
	CrSlices fragments;
} CrSamplePage;

/* Read the header.  All else is checked when it is used. */
extern void cr_sample_page_open(const uint8_t *data, size_t size,
								CrSamplePage *page);

static inline int64_t
cr_sample_page_key(const CrSamplePage *page, size_t index)
{
	return page->first_key +
		   (int64_t) (page->keys ? cr_load_short(page->keys + 2 * index)
								 : index);
}

/* The first fragment from "low" on whose key is not less; or else the count. */
extern size_t cr_sample_page_search(const CrSamplePage *page, size_t low,
									int64_t key);

static inline CrFragment
cr_sample_page_fragment(const CrSamplePage *page, size_t index)
{
	return (CrFragment){&page->clocks, cr_slice(&page->fragments, index)};
}

#endif
