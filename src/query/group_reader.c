/*
 * group_reader.c
 *	  The series of a BucketQuery and their samples, a group at a time.
 */
#include "postgres.h"

#include "query/group_reader.h"
#include "query/label_groups.h"
#include "query/replicas.h"
#include "query/unknown_names.h"

struct GroupReader
{
	const BucketQuery *query;
	bool gauges;
	LabelGrouping grouping;
	List *series; /* in the order of the groups */
	SeriesGroups *groups;
	const SeriesGroup *group;
};

GroupReader *
group_reader_begin(const BucketQuery *query, const SampleRequest *request)
{
	GroupReader *groups = palloc(sizeof(GroupReader));
	LabelGrouping grouping = label_grouping_make(
		query->group_by, matchers_sole_metric(query->matchers) == NULL,
		query->replica);
	List *series =
		query->source->select(query->source, query->matchers, request);
	List *labels = label_grouping_labels(&grouping);

	if (query->replica != NULL)
		labels = lappend(labels, query->replica);
	warn_of_unknown_names(query->source, series, query->matchers, labels);
	if (series == NIL)
		return NULL;
	if (query->replica != NULL)
		series = replicas_join(series, query->replica);
	*groups = (GroupReader){query, request->gauges, grouping, series,
							label_groups_begin(series, &grouping)};
	return groups;
}

void
group_reader_end(GroupReader *groups)
{
	series_groups_end(groups->groups);
}

List *
group_reader_series(const GroupReader *groups)
{
	return groups->series;
}

const SeriesGroup *
group_reader_next(GroupReader *groups)
{
	groups->group = series_groups_next(groups->groups);
	return groups->group;
}

Jsonb *
group_reader_labels(const GroupReader *groups)
{
	return label_groups_labels(groups->group, &groups->grouping);
}

SourceReader *
group_reader_read(GroupReader *groups, CrTime since, CrTime until,
				  bool neighbours)
{
	SeriesSource *source = groups->query->source;

	if (groups->query->replica != NULL)
		return replicas_read(source, groups->series,
							 &(SampleRequest){since, until, groups->gauges},
							 neighbours);
	return source->read(source, groups->series, since, until, neighbours);
}
