/*
 * gauge_check.c
 *	  The error for asking how much a gauge has counted.
 *
 * Only the metrics of selected series are looked up, so the error tells the
 * user of a view nothing about rows that the view hides.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "glue/compat.h"
#include "query/gauge_check.h"
#include "store/catalog/metrics.h"

static int
compare_metrics(const ListCell *a, const ListCell *b)
{
	return slice_compare(series_metric(lfirst(a)), series_metric(lfirst(b)));
}

void
refuse_gauges(const SeriesSource *source, List *series)
{
	List *sorted;

	if (source->base_stream == NULL)
		return;
	sorted = list_copy(series);
	list_sort(sorted, compare_metrics);
	for (int i = 0; i < list_length(sorted); i++)
	{
		char *metric;

		CHECK_FOR_INTERRUPTS();
		if (i > 0 && compare_metrics(list_nth_cell(sorted, i - 1),
									 list_nth_cell(sorted, i)) == 0)
			continue;
		metric = text_to_cstring(((Series *) list_nth(sorted, i))->metric);
		if (metric_type(source->base_stream, metric) == METRIC_GAUGE)
			ereport(ERROR,
					(errcode(ERRCODE_WRONG_OBJECT_TYPE),
					 errmsg("metric \"%s\" is a gauge, not a counter", metric),
					 errhint("Read it with counter_rate.levels.")));
	}
	list_free(sorted);
}
