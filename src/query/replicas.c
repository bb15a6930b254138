/*
 * replicas.c
 *	  Series that are one counter or gauge, seen by several scrapers.
 *
 * The replicas are taken in the order of their labels, and each fills the gaps
 * that those before it have left.  Whether a sample counts depends on a few
 * steps around it, so a margin is read on both sides of a query's range.
 */
#include "postgres.h"

#include "datatype/timestamp.h"
#include "miscadmin.h"

#include "core/counter/gap_fill.h"
#include "core/downsample/fill.h"
#include "glue/value.h"
#include "query/label_groups.h"
#include "query/own_cursor.h"
#include "query/replicas.h"

/* Three steps of a scraper that comes every five minutes. */
#define MARGIN (15 * USECS_PER_MINUTE)

typedef struct ReplicaSet
{
	Series series; /* a copy of the first replica */
	List *replicas;
} ReplicaSet;

typedef struct ReplicaReader
{
	SourceReader methods;
	SourceReader *replicas;
	SampleRequest request;
	bool neighbours;
	CrKind kind;
	bool is_signed;
	bool has_warned;
	List *scrapes;
} ReplicaReader;

static Slice
label_or_empty(const Series *series, const char *label)
{
	Slice value = LITERAL("");

	series_label(series, label, &value);
	return value;
}

static int
compare_replicas(const void *a, const void *b, void *label)
{
	return slice_compare(label_or_empty(lfirst((const ListCell *) a), label),
						 label_or_empty(lfirst((const ListCell *) b), label));
}

List *
replicas_join(List *series, const char *label)
{
	LabelGrouping grouping =
		label_grouping_make(list_make1(pstrdup(ALL_LABELS)), true, label);
	LabelGroups groups = label_groups_make(series, &grouping);
	List *joined = NIL;

	for (int number = 0; number < groups.count; number++)
	{
		SeriesGroup group = label_groups_get(&groups, number);
		ReplicaSet *set = palloc0(sizeof(ReplicaSet));

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < group.count; i++)
			set->replicas = lappend(set->replicas, group.series[i]);
		qsort_arg(set->replicas->elements, group.count, sizeof(ListCell),
				  compare_replicas, (void *) label);
		set->series = *(Series *) linitial(set->replicas);
		joined = lappend(joined, set);
	}
	return joined;
}

SampleRequest
replicas_request(const SampleRequest *request)
{
	SampleRequest wider = *request;

	if (wider.since > CR_TIME_MIN)
		wider.since = Max(wider.since - MARGIN, CR_TIME_MIN);
	if (wider.until < CR_TIME_MAX)
		wider.until = Min(wider.until + MARGIN, CR_TIME_MAX);
	return wider;
}

static CrSample *
allocate_samples(size_t count)
{
	return palloc_extended(count * sizeof(CrSample), MCXT_ALLOC_HUGE);
}

/* Of a counter, give only the readings, and set what else it has. */
static Samples
read_replica(const ReplicaReader *reader, const Series *replica,
			 CrBuffer *omissions, CrHidden *hidden)
{
	CrCursor *cursor = reader->replicas->open(reader->replicas, replica);
	CrOmissions stored = cr_cursor_omissions(cursor);
	Samples samples;

	if (!reader->request.gauges)
		cr_cursor_set_view(cursor, CR_VIEW_COUNTER, reader->is_signed);
	samples = cursor_read_all(cursor);
	*hidden = *cr_cursor_hidden(cursor);
	if (hidden->has_invalid)
		value_refuse(reader->kind, hidden->invalid);
	if (stored.count > 0)
		cr_write_bytes(omissions, stored.items,
					   stored.count * sizeof(CrOmission));
	reader->replicas->release(reader->replicas, cursor);
	return samples;
}

/* Replace the omissions of "kept" with those of "both". */
static void
join_omissions(ReplicaReader *reader, Samples kept, CrBuffer *omissions,
			   CrOmissions other, Samples *both)
{
	CrThinned before = {kept.data, kept.count, cr_omissions_in(omissions)};
	CrThinned after = {both->data, both->count};

	*omissions = (CrBuffer){0};
	if (!cr_fill_thinned(&before, other, &after, omissions,
						 reader->request.since, reader->request.until) &&
		!reader->has_warned)
	{
		reader->has_warned = true;
		ereport(
			WARNING,
			(errmsg(
				 "a gap in downsampled time cannot be filled from another replica"),
			 errdetail(
				 "The other's samples there are gone, so a gauge's figures leave that time out, and max_gap may discard it.")));
	}
	both->count = after.count;
}

/* A counter is stale once every scraper has marked it so. */
static Samples
read_set(ReplicaReader *reader, const ReplicaSet *set, CrBuffer *omissions)
{
	CrGapFill fill = {reader->kind, !reader->request.gauges,
					  replicas_request(&reader->request).until};
	Samples kept = {allocate_samples(0)};
	bool is_stale = true;
	CrSample mark = {DT_NOBEGIN, {CR_STALE_BITS}};
	ListCell *cell;

	reader->scrapes = NIL;
	foreach (cell, set->replicas)
	{
		CrBuffer omitted = {0};
		CrHidden hidden;
		Samples other = read_replica(reader, lfirst(cell), &omitted, &hidden);
		Samples both = {allocate_samples(kept.count + other.count + 1)};

		is_stale &=
			hidden.stale_time >
			(other.count > 0 ? other.data[other.count - 1].time : DT_NOBEGIN);
		mark.time = Max(mark.time, hidden.stale_time);
		both.count = cr_gap_fill(&fill, kept.data, kept.count, other.data,
								 other.count, both.data);
		if (omissions->size > 0 || omitted.size > 0)
			join_omissions(reader, kept, omissions, cr_omissions_in(&omitted),
						   &both);
		pfree(kept.data);
		if (fill.is_counter)
			pfree(other.data);
		else
			reader->scrapes =
				lappend(reader->scrapes,
						memcpy(palloc(sizeof(other)), &other, sizeof(other)));
		kept = both;
	}
	if (is_stale)
		kept.data[kept.count++] = mark;
	return kept;
}

static CrOmissions
joined_omissions(void *buffer)
{
	return cr_omissions_in(buffer);
}

static CrCursor *
open_set(SourceReader *methods, const Series *series)
{
	ReplicaReader *reader = (ReplicaReader *) methods;
	MemoryContext caller;
	CrCursor *cursor = own_cursor_begin(reader->kind, &caller);
	CrBuffer *omissions = palloc0(sizeof(CrBuffer));
	Samples samples = read_set(reader, (const ReplicaSet *) series, omissions);

	cr_cursor_reset(cursor, reader->request.since, reader->request.until,
					reader->neighbours);
	cr_cursor_add_samples(cursor, samples.data, samples.count);
	cr_cursor_set_omissions(cursor, joined_omissions, omissions);
	MemoryContextSwitchTo(caller);
	return cursor;
}

static void
end_reader(SourceReader *methods)
{
	SourceReader *replicas = ((ReplicaReader *) methods)->replicas;

	replicas->end(replicas);
}

SourceReader *
replicas_read(SeriesSource *source, List *joined, const SampleRequest *request,
			  bool neighbours)
{
	ReplicaReader *reader = palloc(sizeof(ReplicaReader));
	SampleRequest wider = replicas_request(request);
	List *replicas = NIL;
	ListCell *cell;

	foreach (cell, joined)
		replicas =
			list_concat(replicas, ((ReplicaSet *) lfirst(cell))->replicas);
	*reader = (ReplicaReader){
		{open_set, own_cursor_release, end_reader},
		source->read(source, replicas, wider.since, wider.until, true),
		*request,
		neighbours,
		cr_kind_of(source->value_type),
		source->value_type == CR_SIGNED};
	return &reader->methods;
}

List *
replicas_scrapes(const SourceReader *reader)
{
	return ((const ReplicaReader *) reader)->scrapes;
}

uint64
scrapes_interval(List *scrapes, CrTime time)
{
	uint64 shortest = 0;
	ListCell *cell;

	foreach (cell, scrapes)
	{
		const Samples *own = lfirst(cell);
		size_t count = cr_samples_earlier(own->data, own->count, time + 1);
		uint64 step = count < 2 ? 0
								: cr_elapsed(own->data[count - 2].time,
											 own->data[count - 1].time);

		if (step > 0 && (shortest == 0 || step < shortest))
			shortest = step;
	}
	return shortest;
}
