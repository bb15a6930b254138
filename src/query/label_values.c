/*
 * label_values.c
 *	  The values that a label has among a stream's series.
 */
#include "postgres.h"

#include "datatype/timestamp.h"
#include "miscadmin.h"

#include "query/label_filter.h"
#include "query/label_groups.h"
#include "query/label_values.h"
#include "query/unknown_names.h"

static bool
group_has_samples(Reader *reader, const SeriesGroup *group)
{
	for (int i = 0; i < group->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (series_has_samples(reader, group->series[i]->id))
			return true;
	}
	return false;
}

void
label_values_run(const LabelValuesQuery *query, ValueReceiver receive,
				 void *arg)
{
	SeriesQuery selection = {query->stream, query->snapshot, query->since};
	List *names = list_make1(query->label);
	Reader *reader = NULL;
	List *series;
	SeriesGroups *groups;
	const SeriesGroup *group;

	if (query->since >= query->until)
		return;
	selection.until = query->until - (query->until != DT_NOEND);
	label_filter_apply(&selection, query->metric, NIL);
	series = series_select(&selection);
	warn_of_unknown_names(&selection, series, query->metric, names);

	groups = label_groups_begin(series, names);
	if (query->since != DT_NOBEGIN || query->until != DT_NOEND)
		reader = series_read(&selection, series);
	while ((group = series_groups_next(groups)) != NULL)
	{
		const char *value = label_groups_first_value(group);

		if (value[0] != '\0' &&
			(reader == NULL || group_has_samples(reader, group)))
			receive(arg, value);
	}
	series_groups_end(groups);
	if (reader != NULL)
		reader_end(reader);
}
