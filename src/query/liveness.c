/*
 * liveness.c
 *	  When the series of one group are alive, for the rate of their sum.
 *
 * Whether a series is overdue can depend on samples outside the range: its last
 * step may lie before it, and the stream's newest sample after it.  Those are
 * read only when what is at hand leaves the question open.
 */
#include "postgres.h"

#include "common/int.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "query/liveness.h"
#include "query/span_union.h"

/* A series that has been silent this long when the range begins has ended. */
#define LONGEST_SILENCE (32 * USECS_PER_DAY)

/* A series without a sample after "time", or a change in the assumed speed. */
typedef struct Tail
{
	CrTime time;
	double speed; /* a second */
	CrTime due;	  /* the last time at which its next sample is not overdue */
} Tail;

struct Liveness
{
	SeriesSource *source;
	GroupReader *groups;
	SampleRequest request;
	const MetricSpecs *specs;
	CrTime now;
	SourceReader *before; /* these two are begun when they are needed */
	SourceReader *after;
	CrGrid *grid;
	bool knows_stream_newest;
	CrTime stream_newest;

	/* The current group. */
	SpanUnion *spans;
	CrTime alive_until;
	CrTime
		newest;	 /* of its samples that were seen, and are not in the future */
	List *ended; /* of Series, whose last step is before the range */
	List *going_on; /* of Series, which have samples after it */
	Tail *tails;
	int tail_count;
	int tail_capacity;

	bool measuring;
	int next_tail;
	CrSum speed; /* of the tails before that */
};

Liveness *
liveness_begin(SeriesSource *source, GroupReader *groups,
			   const SampleRequest *request, const MetricSpecs *specs)
{
	Liveness *liveness = palloc(sizeof(Liveness));

	*liveness = (Liveness){source,
						   groups,
						   *request,
						   specs,
						   GetCurrentTimestamp(),
						   .grid = cr_grid_create(),
						   .spans = span_union_create(),
						   .tail_capacity = 64};
	liveness->tails = palloc(liveness->tail_capacity * sizeof(Tail));
	liveness_clear(liveness);
	return liveness;
}

void
liveness_end(Liveness *liveness)
{
	liveness_clear(liveness);
	if (liveness->before != NULL)
		liveness->before->end(liveness->before);
	if (liveness->after != NULL)
		liveness->after->end(liveness->after);
}

void
liveness_clear(Liveness *liveness)
{
	span_union_clear(liveness->spans);
	list_free(liveness->ended);
	list_free(liveness->going_on);
	liveness->ended = liveness->going_on = NIL;
	liveness->alive_until = liveness->newest = DT_NOBEGIN;
	liveness->tail_count = liveness->next_tail = 0;
	liveness->speed = (CrSum){0};
	liveness->measuring = false;
}

void
liveness_add_span(Liveness *liveness, CrTime from, CrTime to)
{
	span_union_add(liveness->spans, (Span){0, from, to});
	liveness->alive_until = Max(liveness->alive_until, to);
}

static void
note_sample(Liveness *liveness, CrTime time)
{
	if (time <= liveness->now)
		liveness->newest = Max(liveness->newest, time);
}

static void
append_tail(Liveness *liveness, Tail tail)
{
	if (liveness->tail_count == liveness->tail_capacity)
	{
		liveness->tail_capacity *= 2;
		liveness->tails = repalloc_huge(liveness->tails,
										liveness->tail_capacity * sizeof(Tail));
	}
	liveness->tails[liveness->tail_count++] = tail;
}

static void
add_tail(Liveness *liveness, const CrGridEnds *ends)
{
	uint64 step = ends->last_step;
	Tail tail = {ends->last_time, ends->last_speed};

	if (step == 0 || tail.speed == 0)
		return;
	if (step > PG_INT64_MAX / 2 ||
		pg_add_s64_overflow(tail.time, step + step / 2, &tail.due))
		tail.due = DT_NOEND;
	if (tail.due >= liveness->newest)
		append_tail(liveness, tail);
}

void
liveness_add_ends(Liveness *liveness, const Series *series,
				  const CrGridEnds *ends)
{
	CrTime since = liveness->request.since;

	note_sample(liveness, ends->last_time);
	note_sample(liveness, ends->next_time);
	if (ends->next_time != CR_NO_UNTIL)
		liveness->going_on = lappend(liveness->going_on, (Series *) series);
	else if (!ends->ended_early)
		add_tail(liveness, ends);
	else if (since <= ends->last_time ||
			 cr_elapsed(ends->last_time, since) <= LONGEST_SILENCE)
		liveness->ended = lappend(liveness->ended, (Series *) series);
}

/* Read a series that ended before the range again, for its last step. */
static void
add_earlier_tail(Liveness *liveness, const Series *series)
{
	const SampleRequest *request = &liveness->request;
	CrGridSpec spec = *metric_specs_find(liveness->specs, series);
	CrCursor *cursor;
	CrVerdict verdict;
	CrGridEnds ends;

	if (liveness->before == NULL)
		liveness->before = group_reader_read(liveness->groups,
											 Max(request->since, CR_TIME_MIN) -
												 LONGEST_SILENCE,
											 request->until, true);
	cursor = liveness->before->open(liveness->before, series);
	spec.since = CR_NO_SINCE;
	cr_grid_start(liveness->grid, &spec, cursor);
	cr_grid_finish(liveness->grid, &verdict);
	ends = cr_grid_ends(liveness->grid);
	liveness->before->release(liveness->before, cursor);
	add_tail(liveness, &ends);
}

/* Look at a series' samples after the range, until one is later than "time". */
static void
note_later_samples(Liveness *liveness, const Series *series, CrTime time)
{
	CrCursor *cursor;
	const CrBlock *block;

	if (liveness->after == NULL)
		liveness->after = group_reader_read(
			liveness->groups, Min(liveness->specs->specs->until, liveness->now),
			liveness->now, false);
	cursor = liveness->after->open(liveness->after, series);
	while (liveness->newest <= time && (block = cr_cursor_next(cursor)) != NULL)
		note_sample(liveness, block->last.time);
	liveness->after->release(liveness->after, cursor);
}

/*
 * Drop the tails that are overdue, or in which no series is alive.  Return the
 * latest time at which one that may yet prove overdue was due, or DT_NOBEGIN.
 */
static CrTime
drop_overdue(Liveness *liveness)
{
	CrTime undecided = DT_NOBEGIN;
	int kept = 0;

	for (int i = 0; i < liveness->tail_count; i++)
	{
		Tail tail = liveness->tails[i];

		if (tail.due < liveness->newest || tail.time >= liveness->alive_until)
			continue;
		liveness->tails[kept++] = tail;
		if (tail.due < liveness->now)
			undecided = Max(undecided, tail.due);
	}
	liveness->tail_count = kept;
	return undecided;
}

static void
decide_tails(Liveness *liveness)
{
	CrTime undecided;
	ListCell *cell;

	foreach (cell, liveness->ended)
		add_earlier_tail(liveness, lfirst(cell));
	if (drop_overdue(liveness) == DT_NOBEGIN)
		return;

	if (!liveness->knows_stream_newest)
		liveness->stream_newest =
			liveness->source->newest(liveness->source, liveness->now);
	liveness->knows_stream_newest = true;
	note_sample(liveness, liveness->stream_newest);
	undecided = drop_overdue(liveness);

	foreach (cell, liveness->going_on)
	{
		CHECK_FOR_INTERRUPTS();
		if (liveness->newest <= undecided)
			note_later_samples(liveness, lfirst(cell), undecided);
	}
	drop_overdue(liveness);
}

static int
compare_tails(const void *left, const void *right, void *arg)
{
	CrTime a = ((const Tail *) left)->time;
	CrTime b = ((const Tail *) right)->time;

	return (a > b) - (a < b);
}

static void
begin_measuring(Liveness *liveness)
{
	liveness->measuring = true;
	decide_tails(liveness);

	/* A sample that is dated in the future keeps no other series going. */
	for (int i = liveness->tail_count - 1; i >= 0; i--)
	{
		Tail tail = liveness->tails[i];

		if (tail.due < liveness->alive_until)
			append_tail(liveness, (Tail){tail.due, -tail.speed});
	}
	qsort_interruptible(liveness->tails, liveness->tail_count, sizeof(Tail),
						compare_tails, NULL);
}

double
liveness_assumed_speed(Liveness *liveness, CrTime time)
{
	while (liveness->next_tail < liveness->tail_count &&
		   liveness->tails[liveness->next_tail].time < time)
		cr_sum_add_real(&liveness->speed,
						liveness->tails[liveness->next_tail++].speed);
	return cr_sum_round(CR_FLOAT, liveness->speed);
}

static double
seconds_between(CrTime from, CrTime to)
{
	return (double) cr_elapsed(from, to) / USECS_PER_SEC;
}

static double
assumed_amount(Liveness *liveness, CrTime from, CrTime to)
{
	double amount =
		liveness_assumed_speed(liveness, from) * seconds_between(from, to);

	for (int i = liveness->next_tail;
		 i < liveness->tail_count && liveness->tails[i].time < to; i++)
		amount += liveness->tails[i].speed *
				  seconds_between(liveness->tails[i].time, to);
	return amount;
}

uint64
liveness_measure(Liveness *liveness, CrTime from, CrTime to, double *assumed)
{
	uint64 alive = 0;
	const Span *span;

	if (!liveness->measuring)
		begin_measuring(liveness);
	*assumed = 0;
	while ((span = span_union_first(liveness->spans)) != NULL &&
		   span->from < to)
	{
		CrTime start = Max(span->from, from);
		CrTime end = Min(span->to, to);

		if (start < end)
		{
			alive += cr_elapsed(start, end);
			*assumed += assumed_amount(liveness, start, end);
		}
		if (span->to > to)
			break;
		span_union_pop(liveness->spans);
	}
	return alive;
}
