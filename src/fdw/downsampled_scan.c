/*
 * downsampled_scan.c
 *	  The warning for an aggregate whose result downsampling has changed.
 *
 * The rows of downsampled time are the samples that were kept.  Those give the
 * least and the greatest value of whole buckets.  A counter's figures also need
 * the omissions, which only the scan's own aggregates have.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "fdw/downsampled_scan.h"
#include "fdw/group_plan.h"
#include "fdw/value_calls.h"
#include "glue/aggregate_call.h"
#include "query/downsampled.h"
#include "query/value_aggregates.h"

static bool
is_any(const ValueCall *call)
{
	return true;
}

static bool
is_extreme(const ValueCall *call)
{
	ValueAggregate aggregate = value_aggregate_identify(call->function);

	return aggregate == VALUE_AGGREGATE_MIN || aggregate == VALUE_AGGREGATE_MAX;
}

/* These give the rows themselves, and so say nothing of any others. */
static bool
is_series(const ValueCall *call)
{
	CounterAggregate aggregate = aggregate_identify(call->function);

	return aggregate == COUNTER_AGGREGATE_SERIES ||
		   aggregate == COUNTER_AGGREGATE_GAUGE_SERIES;
}

static bool
is_counter(const ValueCall *call)
{
	return aggregate_identify(call->function) != COUNTER_AGGREGATE_NONE &&
		   !is_series(call);
}

static bool
needs_every_sample(const ValueCall *call)
{
	return aggregate_identify(call->function) == COUNTER_AGGREGATE_NONE &&
		   !is_extreme(call) && call->function != F_COUNT_ANY;
}

static bool
needs_whole_buckets(const ValueCall *call)
{
	return is_counter(call) || is_extreme(call);
}

/* A bucket's first sample is kept, so a range may also end just after it. */
static const SortedRun *
find_cut(const Downsampled *downsampled, const SeriesQuery *query,
		 Calendar *calendar)
{
	const SortedRun *run = downsampled_cut_at(downsampled, query->since);

	if (run == NULL && downsampled_cut_at(downsampled, query->until))
		run = downsampled_cut_at(downsampled, query->until + 1);
	if (run == NULL && calendar != NULL)
		run = downsampled_cut_by(downsampled, calendar, query->since,
								 query->until, 0);
	return run;
}

void
warn_of_downsampled_rows(Selection *selection, Calendar *calendar)
{
	ForeignScanState *node = (ForeignScanState *) selection->node;
	const SeriesQuery *query = &selection->query;
	const SortedRun *cut;
	Downsampled downsampled;
	Oid function;

	if (selection->is_checked || selection->series == NIL || IsParallelWorker())
		return;
	selection->is_checked = !OidIsValid(find_value_call(node, is_any));
	if (selection->is_checked)
		return;
	downsampled =
		downsampled_find(query->stream, query->snapshot, query->stream->name,
						 query->since, query->until);
	if (downsampled.count == 0)
		return;
	selection->is_checked = true;

	if (OidIsValid(function = find_value_call(node, needs_every_sample)))
		warn_of_downsampling(
			&downsampled, downsampled.runs,
			psprintf("%s sees only the samples that downsampling has kept",
					 get_func_name(function)),
			"counter_rate.levels gives a gauge's true mean.");
	else if (!group_plan_is((ForeignScan *) node->ss.ps.plan) &&
			 OidIsValid(function = find_value_call(node, is_counter)))
		warn_of_downsampling(
			&downsampled, downsampled.runs,
			psprintf(
				"%s is not pushed down, so it cannot tell downsampled steps from gaps",
				get_func_name(function)),
			"Use counter_rate.rates. The figures are right if there is no max_gap, and buckets are multiples of that width.");
	else if ((cut = find_cut(&downsampled, query, calendar)) != NULL &&
			 OidIsValid(find_value_call(node, needs_whole_buckets)))
		warn_of_cut(&downsampled, cut);
	else
		selection->is_checked = false;
}
