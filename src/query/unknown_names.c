/*
 * unknown_names.c
 *	  The warning for a metric or a label that a stream does not have.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/value.h"
#include "utils/memutils.h"
#include "utils/varlena.h"

#include "glue/compat.h"
#include "query/unknown_names.h"

/* No name is suggested for a longer one, as that takes quadratic time. */
#define MAX_COMPARED_BYTES SERIES_MAX_METRIC_BYTES

typedef struct NameSearch
{
	const char *name;
	bool is_label;
	Slice nearest; /* NULL data if there is none */
	int distance;
} NameSearch;

static bool
is_among(const NameSearch *search, List *series)
{
	Slice name = {search->name, strlen(search->name)};
	ListCell *cell;

	foreach (cell, series)
	{
		Slice value;

		CHECK_FOR_INTERRUPTS();
		if (search->is_label
				? series_label(lfirst(cell), search->name, &value)
				: slice_compare(series_metric(lfirst(cell)), name) == 0)
			return true;
	}
	return false;
}

/* Of equally near names the first in byte order is kept. */
static void
consider(NameSearch *search, Slice other)
{
	size_t size = strlen(search->name);
	bool first = search->nearest.data == NULL;
	int order = first ? -1 : slice_compare(other, search->nearest);
	int distance;

	if (order == 0 || size > MAX_COMPARED_BYTES)
		return;
	distance = varstr_levenshtein_less_equal(
		search->name, (int) size, other.data, other.size, 1, 1, 1,
		first ? -1 : search->distance, true);
	if (first || distance < search->distance ||
		(distance == search->distance && order < 0))
	{
		search->nearest = other;
		search->distance = distance;
	}
}

static void
consider_series(NameSearch *search, const Series *series)
{
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue item;

	CHECK_FOR_INTERRUPTS();
	if (!search->is_label)
	{
		consider(search, series_metric(series));
		return;
	}
	iterator = JsonbIteratorInit(&series->labels->root);
	while ((token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE)
		if (token == WJB_KEY)
			consider(search, (Slice){item.val.string.val, item.val.string.len});
}

static void
warn(const NameSearch *search, const Stream *stream)
{
	ereport(WARNING,
			(search->is_label ? errmsg("stream \"%s\" has no label \"%s\"",
									   stream->name, search->name)
							  : errmsg("stream \"%s\" has no metric \"%s\"",
									   stream->name, search->name),
			 search->nearest.data
				 ? errhint("The nearest name is \"%.*s\".",
						   search->nearest.size, search->nearest.data)
				 : 0));
}

/* The metric's series are likely to have a name, and are fewer than all. */
static void
check_name(const SeriesQuery *query, const char *name, bool is_label)
{
	const Stream *stream = query->stream;
	NameSearch search = {name, is_label};
	SeriesFilter of_metric = {.metrics = query->filter.metrics};
	List *all;
	ListCell *cell;

	foreach (cell, is_label ? stream->labels : stream->counters)
	{
		const char *defined = ((Mapping *) lfirst(cell))->name;

		if (strcmp(defined, name) == 0)
			return;
		consider(&search, (Slice){defined, strlen(defined)});
	}
	if (of_metric.metrics != NIL &&
		is_among(&search, series_find(stream, query->snapshot, &of_metric)))
		return;
	all = series_find(stream, query->snapshot, &(SeriesFilter){0});
	if (is_among(&search, all))
		return;
	foreach (cell, all)
		consider_series(&search, lfirst(cell));
	warn(&search, stream);
}

static void
warn_if_unknown(const SeriesQuery *query, List *selected, const char *name,
				bool is_label)
{
	MemoryContext context;
	MemoryContext caller;

	if (is_among(&(NameSearch){name, is_label}, selected))
		return;
	context = AllocSetContextCreate(CurrentMemoryContext, "counter_rate names",
									ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	check_name(query, name, is_label);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

void
warn_of_unknown_names(const SeriesQuery *query, List *selected,
					  const char *metric, List *labels)
{
	List *seen = NIL;
	ListCell *cell;

	if (metric != NULL)
		warn_if_unknown(query, selected, metric, false);
	foreach (cell, labels)
	{
		String *name = makeString(lfirst(cell));

		if (list_member(seen, name))
			continue;
		seen = lappend(seen, name);
		warn_if_unknown(query, selected, lfirst(cell), true);
	}
}
