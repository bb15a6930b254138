/*
 * group_reader.c
 *	  The series of a BucketQuery and their samples, a group at a time.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "query/group_reader.h"
#include "query/label_groups.h"
#include "query/parallel_call.h"
#include "query/replicas.h"
#include "query/unknown_names.h"

struct GroupReader
{
	const BucketQuery *query;
	bool gauges;
	LabelGrouping grouping;
	LabelGroups all;
	ParallelCall *call;
	Downsampled downsampled;
	bool has_replicas;

	/* The groups from "next" on that begin before "end" are of this part. */
	int next;
	int end;
	SeriesGroup group;
};

/* The first downsampled run in which the query has an edge within a bucket. */
static const SortedRun *
find_cut(const BucketQuery *query, const Downsampled *downsampled)
{
	const SortedRun *run = downsampled_cut_at(downsampled, query->until);

	if (run == NULL)
		run = downsampled_cut_by(downsampled, query->calendar, query->since,
								 query->until, 0);
	if (run != NULL)
		return run;
	if (query->lookback == 0)
		return downsampled_cut_at(downsampled, query->since);
	return downsampled_cut_by(downsampled, query->calendar, query->since,
							  query->until, query->lookback);
}

GroupReader *
group_reader_begin(const BucketQuery *query, const SampleRequest *request)
{
	GroupReader *groups = palloc(sizeof(GroupReader));
	ParallelCall *call =
		parallel_call_begin(query->source->stream ? query->call : NULL);
	LabelGrouping grouping = label_grouping_make(
		query->group_by, matchers_sole_metric(query->matchers) == NULL,
		query->replica);
	SampleRequest wanted =
		query->replica ? replicas_request(request) : *request;
	List *series =
		query->source->select(query->source, query->matchers, &wanted);
	List *labels = label_grouping_labels(&grouping);
	int selected = list_length(series);

	if (query->replica != NULL)
		labels = lappend(labels, query->replica);
	if (!parallel_call_is_copy(call))
		warn_of_unknown_names(query->source, series, query->matchers, labels);
	if (series == NIL)
		return NULL;
	if (query->replica != NULL)
		series = replicas_join(series, query->replica);
	*groups = (GroupReader){query, request->gauges, grouping,
							label_groups_make(series, &grouping), call};
	if (parallel_call_is_copy(call))
		return groups;
	groups->has_replicas = list_length(series) < selected;
	groups->downsampled =
		downsampled_find(query->source->base_stream, GetActiveSnapshot(),
						 query->source->name, request->since, request->until);
	warn_of_cut(&groups->downsampled, find_cut(query, &groups->downsampled));
	return groups;
}

const Downsampled *
group_reader_downsampled(const GroupReader *groups)
{
	return &groups->downsampled;
}

bool
group_reader_has_replicas(const GroupReader *groups)
{
	return groups->has_replicas;
}

List *
group_reader_series(const GroupReader *groups)
{
	return groups->all.series;
}

/* Parts have equally many series, and the groups that begin among those. */
static bool
take_part(GroupReader *groups)
{
	const int *starts = groups->all.starts;
	int64 count = list_length(groups->all.series);
	int part =
		parallel_call_next(groups->call, starts[groups->next], (int) count);
	int64 start = count * part / PARALLEL_PARTS;

	if (part < 0)
		return false;
	groups->end = (int) (count * (part + 1) / PARALLEL_PARTS);
	while (starts[groups->next] < start)
		groups->next++;
	while (groups->next > 0 && starts[groups->next - 1] >= start)
		groups->next--;
	return true;
}

const SeriesGroup *
group_reader_next(GroupReader *groups)
{
	while (groups->all.starts[groups->next] >= groups->end)
		if (!take_part(groups))
			return NULL;
	groups->group = label_groups_get(&groups->all, groups->next++);
	return &groups->group;
}

Jsonb *
group_reader_labels(const GroupReader *groups)
{
	return label_groups_labels(&groups->group, &groups->grouping);
}

SourceReader *
group_reader_read(GroupReader *groups, CrTime since, CrTime until,
				  bool neighbours)
{
	SeriesSource *source = groups->query->source;

	if (groups->query->replica != NULL)
		return replicas_read(source, groups->all.series,
							 &(SampleRequest){since, until, groups->gauges},
							 neighbours);
	return source->read(source, groups->all.series, since, until, neighbours);
}
