/*
 * downsampled_scan.c
 *	  The warning for an aggregate or a DELETE that downsampling has changed.
 *
 * The rows of downsampled time are the samples that were kept.  Those give the
 * least and the greatest value of whole buckets.  A counter's figures also need
 * the omissions, which only the scan's own aggregates have.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "executor/executor.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "fdw/downsampled_scan.h"
#include "fdw/group_plan.h"
#include "fdw/value_calls.h"
#include "glue/aggregate_call.h"
#include "query/downsampled.h"
#include "query/relation_sql.h"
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

static bool
is_of_known_stream(const EState *estate)
{
	return estate->es_sourceText != NULL &&
		   strncmp(estate->es_sourceText, KNOWN_STREAM_MARK,
				   strlen(KNOWN_STREAM_MARK)) == 0;
}

/* Warn of an aggregate that whole buckets would not set right, if any. */
static bool
warn_of_aggregate(ForeignScanState *node, const Downsampled *downsampled)
{
	bool pushed = group_plan_is((ForeignScan *) node->ss.ps.plan);
	const char *problem = "sees only the samples that downsampling has kept";
	const char *hint;
	Oid function;

	if (OidIsValid(function = find_value_call(node, needs_every_sample)))
		hint = "counter_rate.levels gives a gauge's true mean.";
	else if (!is_of_known_stream(node->ss.ps.state) &&
			 OidIsValid(function = find_value_call(node, is_series)))
		hint =
			"Give the stream itself to counter_rate.rates or levels. Otherwise max_gap takes downsampled steps for gaps, and a mean or a narrower bucket is not exact.";
	else if (!pushed &&
			 OidIsValid(function = find_value_call(node, is_counter)))
	{
		problem =
			"is not pushed down, so it cannot tell downsampled steps from gaps";
		hint =
			"Use counter_rate.rates. The figures are right if there is no max_gap, and buckets are multiples of that width.";
	}
	else if (!pushed &&
			 OidIsValid(function = find_value_call(node, is_extreme)))
		hint =
			"Use counter_rate.levels. The figures are right if there is no condition on value, and buckets are multiples of that width.";
	else
		return false;
	warn_of_downsampling(downsampled, downsampled->runs,
						 psprintf("%s %s", get_func_name(function), problem),
						 hint);
	return true;
}

/* Conditions that are left to the rows are those on values, or odd times. */
static bool
warn_of_delete(const Selection *selection, const Downsampled *downsampled)
{
	const SortedRun *run = selection->node->plan->qual != NIL
							   ? downsampled->runs
							   : find_cut(downsampled, &selection->query, NULL);

	if (run != NULL)
		warn_of_downsampling(
			downsampled, run,
			"DELETE finds only the samples that downsampling has kept",
			"Dropped samples that meet its condition may still count. Whole buckets of that width go cleanly.");
	return run != NULL;
}

static bool
warn_of_result(Selection *selection, const Downsampled *downsampled,
			   Calendar *calendar)
{
	ForeignScanState *node = (ForeignScanState *) selection->node;
	const SortedRun *cut;

	if (warn_of_aggregate(node, downsampled))
		return true;
	cut = find_cut(downsampled, &selection->query, calendar);
	if (cut == NULL || !OidIsValid(find_value_call(node, needs_whole_buckets)))
		return false;
	warn_of_cut(downsampled, cut);
	return true;
}

void
warn_of_downsampled_rows(Selection *selection, Calendar *calendar)
{
	ForeignScanState *node = (ForeignScanState *) selection->node;
	const SeriesQuery *query = &selection->query;
	Downsampled downsampled;
	bool deletes;

	if (selection->is_checked || selection->series == NIL || IsParallelWorker())
		return;
	deletes = ExecRelationIsTargetRelation(
		node->ss.ps.state, ((Scan *) node->ss.ps.plan)->scanrelid);
	selection->is_checked =
		!deletes && !OidIsValid(find_value_call(node, is_any));
	if (selection->is_checked)
		return;
	downsampled =
		downsampled_find(query->stream, query->snapshot, query->stream->name,
						 query->since, query->until);
	if (downsampled.count > 0)
		selection->is_checked =
			deletes ? warn_of_delete(selection, &downsampled)
					: warn_of_result(selection, &downsampled, calendar);
}
