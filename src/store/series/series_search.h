/*
 * series_search.h
 *	  Putting the rows of the dictionary to a filter.
 */
#ifndef STORE_SERIES_SERIES_SEARCH_H
#define STORE_SERIES_SERIES_SEARCH_H

#include "core/codec/series_page.h"
#include "store/catalog/stream.h"
#include "store/series/series_filter.h"

/*
 * Gets the places of a page's matching series, of which there is at least one.
 * A series of version 1 comes as an "old" page of its own, whose number means
 * nothing.
 */
typedef void (*MatchVisitor)(void *arg, const CrSeriesPage *page,
							 const uint16 *matches, int count, bool old);

extern void series_search(const Stream *stream, Snapshot snapshot,
						  const SeriesFilter *filter, MatchVisitor visit,
						  void *arg);

#endif
