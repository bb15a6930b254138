/*
 * search.c
 *	  Finding the fragments of some series in a range of time, and beside it.
 *
 * The runs that reach into the range are searched for every series, and so is
 * staging.  That mostly finds the neighbours too.  For the series that lack
 * one, the search goes on outward, a day at a time, until none is left.  It
 * passes over the closed days that are outside a series' extent.
 *
 * Staging comes before the runs outside the range, as that is the direction in
 * which samples move: a search under a dirty snapshot must not miss any.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "store/samples/extents.h"
#include "store/samples/page_query.h"
#include "store/samples/runs.h"
#include "store/samples/search.h"
#include "store/samples/staging.h"
#include "store/series/series_key.h"

typedef struct Search
{
	SampleSearch what;
	TableScan *pages;

	/* For each series, its neighbour is no further out than this; or NULL. */
	CrTime *before;
	CrTime *after;

	/* What is being looked through, and for which of the series. */
	PageQuery query;
	const int *places; /* of the query's keys; NULL if they are all */
	bool staged;
} Search;

static inline bool
is_number(const Search *search, CrSample sample)
{
	return !cr_value_is_nan(search->what.stream->kind, sample.value);
}

/* Return whether a fragment is needed, and note the neighbours that it has. */
static bool
consider(Search *search, int wanted, const CrFragment *fragment)
{
	const SampleSearch *what = &search->what;
	CrKind kind = what->stream->kind;
	CrTime low = search->before ? search->before[wanted] : what->since;
	CrTime high = search->after ? search->after[wanted] : what->until;
	CrTime first;
	CrTime last;

	cr_fragment_ends(fragment, &first, &last);
	if (last < low || first > high)
		return false;
	if (first < what->since && first > low &&
		is_number(search, cr_fragment_first(fragment, kind)))
		search->before[wanted] = first;
	if (first > what->until && first < high &&
		is_number(search, cr_fragment_first(fragment, kind)))
		search->after[wanted] = first;
	else if (last > what->until && last < high &&
			 is_number(search, cr_fragment_last(fragment, kind)))
		search->after[wanted] = last;
	return true;
}

static void
visit_page(void *arg, TableScan *scan, const PageRow *row)
{
	Search *search = arg;
	const SampleSearch *what = &search->what;
	bool needs_a_look = (what->earlier && row->first_time < what->since) ||
						(what->later && row->last_time > what->until);
	CrSamplePage page;
	FoundFragment found = {
		.staged = search->staged, .row = scan->tid, .page = &page};

	page_open(row, &page);
	for (int at = 0; page_query_match(&search->query, &page, &found.index, &at);
		 found.index++, at++)
	{
		found.wanted = search->places ? search->places[at] : at;
		if (needs_a_look)
		{
			CrFragment fragment = cr_sample_page_fragment(&page, found.index);

			if (!consider(search, found.wanted, &fragment))
				continue;
		}
		what->visit(what->arg, &found);
	}
}

/* Return the runs of the range's days, for those that lie outside it. */
static SortedRun *
search_range(Search *search, int *count)
{
	const SampleSearch *what = &search->what;
	SortedRun *runs =
		runs_read(what->stream, what->snapshot, day_of(what->since),
				  day_of(what->until), count);
	Table *staging =
		storage_open(&staging_table, what->stream->id, AccessShareLock);

	for (int i = 0; i < *count; i++)
		if (runs[i].last_time >= what->since &&
			runs[i].first_time <= what->until)
			page_query_run(&search->query, search->pages, runs[i].id);

	search->staged = true;
	page_query_staging(&search->query, staging, what->snapshot, false);
	search->staged = false;
	storage_close(staging);
	return runs;
}

/* The search on one side of the range. */
typedef struct Side
{
	Search *search;
	bool earlier;
	int *lacking; /* the series whose neighbour may be further out, rising */
	int lacking_count;

	/* Those of them that one run is asked for. */
	int *places;
	int64 *keys;

	/* For the days after the first: each series' extent, and the open days. */
	Extent *extents;
	int64 *open_days;
	int open_count;
} Side;

/* Whether a series' neighbour could be among samples with this inner end. */
static inline bool
may_gain(const Side *side, int wanted, CrTime near)
{
	return side->earlier ? side->search->before[wanted] <= near
						 : side->search->after[wanted] >= near;
}

/* Keep the series that may gain from this day or one further out. */
static bool
any_lack(Side *side, Day day)
{
	CrTime near = side->earlier ? day_start(day + 1) - 1 : day_start(day);
	int kept = 0;

	for (int i = 0; i < side->lacking_count; i++)
		if (may_gain(side, side->lacking[i], near))
			side->lacking[kept++] = side->lacking[i];
	side->lacking_count = kept;
	return kept > 0;
}

static void
search_run(Side *side, const SortedRun *run)
{
	Search *search = side->search;
	CrTime near = side->earlier ? run->last_time : run->first_time;
	Day day = run_day(run->id);
	bool open = side->extents == NULL ||
				series_ids_contain(side->open_days, side->open_count, day);
	int count = 0;

	if (side->earlier ? near >= search->what.since : near <= search->what.until)
		return;
	for (int i = 0; i < side->lacking_count; i++)
	{
		int wanted = side->lacking[i];

		if (may_gain(side, wanted, near) &&
			(open || (side->extents[wanted].first <= day &&
					  day <= side->extents[wanted].last)))
		{
			side->places[count] = wanted;
			side->keys[count++] = search->what.numbers[wanted];
		}
	}
	search->places = side->places;
	search->query.keys = side->keys;
	search->query.key_count = count;
	page_query_run(&search->query, search->pages, run->id);
}

static void
search_runs(Side *side, const SortedRun *runs, int count)
{
	for (int i = 0; i < count; i++)
		search_run(side, &runs[side->earlier ? count - 1 - i : i]);
}

static void
read_extents(Side *side)
{
	const SampleSearch *what = &side->search->what;
	Extent *extents = palloc(side->lacking_count * sizeof(Extent));

	for (int i = 0; i < side->lacking_count; i++)
		side->keys[i] = what->numbers[side->lacking[i]];
	extents_read(side->search->pages->table, what->snapshot, side->keys,
				 side->lacking_count, extents);
	side->extents = palloc(what->count * sizeof(Extent));
	for (int i = 0; i < side->lacking_count; i++)
		side->extents[side->lacking[i]] = extents[i];
	pfree(extents);
	side->open_days =
		extents_open_days(what->stream, what->snapshot, &side->open_count);
}

/*
 * The least distance from a day, outward, to one of an extent; if below
 * "least".
 */
static inline int
distance_to(const Side *side, Day day, Extent extent, int least)
{
	int near = side->earlier ? day - extent.last : extent.first - day;
	int far = side->earlier ? day - extent.first : extent.last - day;

	return far < 1 || far < near ? least : Min(least, Max(near, 1));
}

/* Move on to the next day that has runs, and may have what a series lacks. */
static bool
next_day(const Side *side, Day *day)
{
	const SampleSearch *what = &side->search->what;
	int distance = side->extents ? PG_INT32_MAX : 1;
	TableScan *scan;
	bool found;

	for (int i = 0; distance > 1 && i < side->lacking_count; i++)
		distance =
			distance_to(side, *day, side->extents[side->lacking[i]], distance);
	for (int i = 0; distance > 1 && i < side->open_count; i++)
		distance = distance_to(side, *day,
							   (Extent){side->open_days[i], side->open_days[i]},
							   distance);
	if (distance > (side->earlier ? *day - FIRST_DAY : LAST_DAY - *day))
		return false;
	scan = side->earlier
			   ? runs_scan(what->stream, what->snapshot, FIRST_DAY,
						   *day - distance, BackwardScanDirection)
			   : runs_scan(what->stream, what->snapshot, *day + distance,
						   LAST_DAY, ForwardScanDirection);
	found = storage_next(scan);
	if (found)
		*day = run_day(run_from_row(scan).id);
	storage_finish(scan);
	return found;
}

static void
search_side(Search *search, bool earlier, const SortedRun *runs, int count)
{
	const SampleSearch *what = &search->what;
	Day day = day_of(earlier ? what->since : what->until);
	Side side = {search,
				 earlier,
				 palloc(what->count * sizeof(int)),
				 what->count,
				 palloc(what->count * sizeof(int)),
				 palloc(what->count * sizeof(int64))};

	for (int i = 0; i < what->count; i++)
		side.lacking[i] = i;
	search_runs(&side, runs, count);
	while (next_day(&side, &day) && any_lack(&side, day))
	{
		SortedRun *further =
			runs_read(what->stream, what->snapshot, day, day, &count);

		if (side.extents == NULL)
			read_extents(&side);
		search_runs(&side, further, count);
		pfree(further);
	}
	pfree(side.lacking);
	pfree(side.places);
	pfree(side.keys);
	cr_free(side.extents);
}

static CrTime *
fill_times(int count, CrTime time)
{
	CrTime *times = palloc(count * sizeof(CrTime));

	for (int i = 0; i < count; i++)
		times[i] = time;
	return times;
}

void
samples_search(const SampleSearch *what)
{
	Search search = {*what};
	SortedRun *runs;
	int count;

	if (what->count == 0)
		return;
	search.pages =
		run_scan(storage_open(&pages_table, what->stream->id, AccessShareLock),
				 what->snapshot, 0, 0);
	search.query = (PageQuery){what->numbers,
							   what->count,
							   what->earlier ? DT_NOBEGIN : what->since,
							   what->later ? DT_NOEND : what->until,
							   visit_page,
							   &search};
	if (what->earlier)
		search.before = fill_times(what->count, DT_NOBEGIN);
	if (what->later)
		search.after = fill_times(what->count, DT_NOEND);

	runs = search_range(&search, &count);
	if (what->earlier)
		search_side(&search, true, runs, count);
	if (what->later)
		search_side(&search, false, runs, count);

	storage_finish(search.pages);
	cr_free(search.before);
	cr_free(search.after);
	pfree(runs);
}

static void
note_found(void *arg, const FoundFragment *found)
{
	((bool *) arg)[found->wanted] = true;
}

bool *
samples_search_any(SampleSearch search)
{
	search.visit = note_found;
	search.arg = palloc0(search.count * sizeof(bool));
	samples_search(&search);
	return search.arg;
}
