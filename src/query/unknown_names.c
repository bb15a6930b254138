/*
 * unknown_names.c
 *	  The warning for a metric or a label that a source does not have.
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
	Slice name = slice_of(search->name);
	ListCell *cell;

	foreach (cell, series)
	{
		Slice value;

		CHECK_FOR_INTERRUPTS();
		if (search->is_label ? series_label(lfirst(cell), search->name, &value)
							 : slice_is(series_metric(lfirst(cell)), name))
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
	CHECK_FOR_INTERRUPTS();
	if (!search->is_label)
		consider(search, series_metric(series));
	else
		for (int i = 0; i < series_label_count(series); i++)
			consider(search, series_label_at(series, i).name);
}

static void
warn(const NameSearch *search, const SeriesSource *source)
{
	ereport(WARNING,
			(errmsg("%s \"%s\" has no %s \"%s\"",
					source->stream ? "stream" : "relation", source->name,
					search->is_label ? "label" : "metric", search->name),
			 search->nearest.data
				 ? errhint("The nearest name is \"%.*s\".",
						   search->nearest.size, search->nearest.data)
				 : 0));
}

static List *
only_metric(const char *metric)
{
	return list_make1(matcher_create(METRIC_LABEL, MATCH_EQUAL, metric));
}

static bool
is_in_index(SeriesSource *source, const char *metric, const NameSearch *search)
{
	if (!search->is_label)
		return source->values(source, only_metric(search->name),
							  METRIC_LABEL) != NIL;
	return (metric != NULL &&
			source->values(source, only_metric(metric), search->name) != NIL) ||
		   source->values(source, NIL, search->name) != NIL;
}

/*
 * Series of the metric are likely to have a name, and are far fewer than all.
 */
static void
check_name(SeriesSource *source, const char *metric, NameSearch *search)
{
	List *all;
	ListCell *cell;

	foreach (cell, search->is_label ? source->declared_labels
									: source->declared_metrics)
	{
		const char *declared = lfirst(cell);

		if (strcmp(declared, search->name) == 0)
			return;
		consider(search, slice_of(declared));
	}
	if (source->values != NULL && is_in_index(source, metric, search))
		return;
	if (source->values == NULL && metric != NULL &&
		is_among(search, source->find(source, only_metric(metric))))
		return;
	all = source->find(source, NIL);
	if (is_among(search, all))
		return;
	foreach (cell, all)
		consider_series(search, lfirst(cell));
	warn(search, source);
}

static void
warn_if_unknown(SeriesSource *source, List *selected, const char *metric,
				NameSearch search)
{
	MemoryContext context;
	MemoryContext caller;

	if (is_among(&search, selected))
		return;
	context = AllocSetContextCreate(CurrentMemoryContext, "counter_rate names",
									ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	check_name(source, metric, &search);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

void
warn_of_unknown_names(SeriesSource *source, List *selected, List *matchers,
					  List *labels)
{
	const char *sole_metric = matchers_sole_metric(matchers);
	List *metrics = NIL;
	List *names = NIL;
	ListCell *cell;
	ListCell *value;

	foreach (cell, matchers)
	{
		const Matcher *matcher = lfirst(cell);

		if (matcher->label != NULL)
			names = list_append_unique(names, makeString(matcher->label));
		else if (!matcher->negated)
			foreach (value, matcher->values)
				metrics =
					list_append_unique(metrics, makeString(lfirst(value)));
	}
	foreach (cell, labels)
		names = list_append_unique(names, makeString(lfirst(cell)));

	foreach (cell, metrics)
		warn_if_unknown(source, selected, strVal(lfirst(cell)),
						(NameSearch){strVal(lfirst(cell)), false});
	foreach (cell, names)
		warn_if_unknown(source, selected, sole_metric,
						(NameSearch){strVal(lfirst(cell)), true});
}
