/*
 * label_values.c
 *	  The values that a label has among a source's series.
 */
#include "postgres.h"

#include "datatype/timestamp.h"
#include "miscadmin.h"

#include "query/label_groups.h"
#include "query/label_values.h"
#include "query/unknown_names.h"

static bool
group_has_samples(SourceReader *reader, const SeriesGroup *group)
{
	bool found = false;

	for (int i = 0; !found && i < group->count; i++)
	{
		CrCursor *cursor = reader->open(reader, group->series[i]);

		CHECK_FOR_INTERRUPTS();
		cr_cursor_set_view(cursor, CR_VIEW_ROWS, false);
		found = cr_cursor_next(cursor) != NULL;
		reader->release(reader, cursor);
	}
	return found;
}

/* Return false if the source has no index, or that has no value. */
static bool
list_from_index(const LabelValuesQuery *query, ValueReceiver receive, void *arg)
{
	SeriesSource *source = query->source;
	List *values;
	ListCell *cell;

	if (source->values == NULL)
		return false;
	values = source->values(source, query->matchers, query->label);
	if (values == NIL)
		return false;
	warn_of_unknown_names(source, NIL, query->matchers, NIL);
	foreach (cell, values)
		receive(arg, slice_of(lfirst(cell)));
	return true;
}

void
label_values_run(const LabelValuesQuery *query, ValueReceiver receive,
				 void *arg)
{
	SeriesSource *source = query->source;
	LabelGrouping grouping = {list_make1(query->label)};
	bool has_range = query->since != DT_NOBEGIN || query->until != DT_NOEND;
	SampleRequest request = {query->since, query->until, .gauges = true,
							 .max_gap = 1};
	SourceReader *reader = NULL;
	List *series;
	LabelGroups groups;

	if (query->since >= query->until ||
		(!has_range && list_from_index(query, receive, arg)))
		return;
	request.until -= query->until != DT_NOEND;
	series = has_range ? source->select(source, query->matchers, &request)
					   : source->find(source, query->matchers);
	warn_of_unknown_names(source, series, query->matchers,
						  label_grouping_labels(&grouping));

	groups = label_groups_make(series, &grouping);
	if (has_range && series != NIL)
		reader =
			source->read(source, series, request.since, request.until, false);
	for (int i = 0; i < groups.count; i++)
	{
		SeriesGroup group = label_groups_get(&groups, i);
		Slice value = label_groups_value(group.series[0], query->label);

		CHECK_FOR_INTERRUPTS();
		if (value.size > 0 &&
			(reader == NULL || group_has_samples(reader, &group)))
			receive(arg, value);
	}
	if (reader != NULL)
		reader->end(reader);
}
