/*
 * series_set.c
 *	  The series that a query selects, and a reader of their samples.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "query/series_set.h"

static bool
has_rows(Reader *reader, const Series *series)
{
	CrCursor *cursor = series_open_rows(reader, series);
	bool found = cr_cursor_next(cursor) != NULL;

	reader_release(reader, cursor);
	return found;
}

char *
series_name(const Series *series)
{
	return psprintf("%s %s", series_metric(series).data,
					JsonbToCString(NULL, &series_labels(series)->root, 0));
}

/* Keep the series that have samples in "probe", and that pass "test". */
static List *
narrow(List *all, Reader *probe, SeriesTest test, void *arg)
{
	int kept = 0;
	ListCell *cell;

	foreach (cell, all)
	{
		Series *series = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if ((probe == NULL || has_rows(probe, series)) &&
			(test == NULL || test(arg, series)))
			lfirst(list_nth_cell(all, kept++)) = series;
	}
	return list_truncate(all, kept);
}

Reader *
series_read(const SeriesQuery *query, List *series)
{
	if (series == NIL)
		return NULL;
	return reader_begin(query->stream, query->snapshot, series, query->since,
						query->until, query->neighbours);
}

List *
series_select(const SeriesQuery *query)
{
	List *series = series_find(query->stream, query->snapshot, &query->filter);

	if (query->test != NULL)
		series = narrow(series, NULL, query->test, query->arg);

	/* The probe's reader is not kept, so that no block counts twice. */
	if (series != NIL && query->omit_empty)
	{
		Reader *probe =
			query->reader ? query->reader : series_read(query, series);

		series = narrow(series, probe, query->late_test, query->arg);
		if (probe != query->reader)
			reader_end(probe);
	}
	return series;
}
