/*
 * rescan_reader.c
 *	  One reader for many passes of a scan, once that is cheaper.
 *
 * Staging has no index, so a reader begins by looking at all its pages.  When
 * the passes over one range of time have spent as much on that as a reader of
 * all series would cost, such a reader is begun and kept.
 */
#include "postgres.h"

#include "query/rescan_reader.h"
#include "store/samples/estimate.h"

/* What that reader costs, in looks at a page that has nothing of use. */
#define COST_PER_SERIES 3
#define COST_PER_PAGE 16

/* Fewer pages cost less than the rest of a pass. */
#define FEW_PAGES 16

struct RescanReader
{
	MemoryContext context;
	SeriesFilter filter;
	CrTime since;
	CrTime until;
	int64 passes; /* in a row, over that range */
	double passes_needed;
	Reader *reader;
};

RescanReader *
rescan_reader_create(const SeriesFilter *filter)
{
	RescanReader *rescans = palloc(sizeof(RescanReader));

	*rescans = (RescanReader){CurrentMemoryContext, *filter};
	return rescans;
}

void
rescan_reader_end(RescanReader *rescans)
{
	if (rescans->reader != NULL)
		reader_end(rescans->reader);
	rescans->reader = NULL;
}

static double
passes_needed(const Stream *stream)
{
	double pages = samples_staged_pages(stream);
	double series;
	double samples;

	if (pages < FEW_PAGES)
		return (double) PG_INT64_MAX;
	samples_estimate(stream, &series, &samples);
	return COST_PER_PAGE + series * COST_PER_SERIES / pages;
}

Reader *
rescan_reader_get(RescanReader *rescans, const SeriesQuery *query)
{
	bool same =
		query->since == rescans->since && query->until == rescans->until;
	MemoryContext caller;

	if (rescans->reader != NULL)
		return same ? rescans->reader : NULL;
	rescans->since = query->since;
	rescans->until = query->until;
	rescans->passes = same ? rescans->passes + 1 : 1;
	if (rescans->passes < COST_PER_PAGE)
		return NULL;
	if (rescans->passes_needed == 0)
		rescans->passes_needed = passes_needed(query->stream);
	if ((double) rescans->passes < rescans->passes_needed)
		return NULL;

	caller = MemoryContextSwitchTo(rescans->context);
	rescans->reader = series_read(
		query, series_select(&(SeriesQuery){query->stream, query->snapshot,
											.filter = rescans->filter}));
	MemoryContextSwitchTo(caller);

	/* Without a series, no pass needs a reader. */
	rescans->passes_needed = (double) PG_INT64_MAX;
	return rescans->reader;
}
