/*
 * gauge_check.c
 *	  The error for asking how much a gauge has counted.
 *
 * Only the metrics of selected series are looked up, so the error tells the
 * user of a view nothing about rows that the view hides.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "query/gauge_check.h"
#include "store/catalog/metrics.h"
#include "store/series/text_set.h"

void
refuse_gauges(const SeriesSource *source, List *series)
{
	const char *previous = "";
	TextSet *seen;
	ListCell *cell;

	if (source->base_stream == NULL)
		return;
	seen = text_set_create();
	foreach (cell, series)
	{
		const char *metric = series_metric(lfirst(cell)).data;
		bool found = strcmp(metric, previous) == 0;

		CHECK_FOR_INTERRUPTS();
		if (!found)
			text_set_enter(seen, metric, &found);
		previous = metric;
		if (!found && metric_type(source->base_stream, metric) == METRIC_GAUGE)
			ereport(ERROR,
					(errcode(ERRCODE_WRONG_OBJECT_TYPE),
					 errmsg("metric \"%s\" is a gauge, not a counter", metric),
					 errhint("Read it with counter_rate.levels.")));
	}
	text_set_free(seen);
}
