/*
 * window.c
 *	  bucket_increase and bucket_rate: a summary's figure with the step that
 *	  leads to it.
 *
 * Like lag(), they ignore the frame.  The first row reads the whole partition
 * for the verdict, so that no figure is given out of samples that are then
 * refused.  A row whose summary is NULL gets NULL, and is passed over.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "windowapi.h"

#include "core/counter/chain.h"
#include "glue/options.h"
#include "glue/report.h"
#include "glue/summary.h"

PG_FUNCTION_INFO_V1(counter_rate_bucket_increase);
PG_FUNCTION_INFO_V1(counter_rate_bucket_rate);

typedef struct Partition
{
	bool validated;
	bool nullified;
	CrChain chain;
} Partition;

static void
add_to_chain(CrChain *chain, Datum datum, CrSummary *carried)
{
	CrSummary summary;

	summary_from_datum(datum, &summary);
	if (chain->samples > 0)
		summary_check_options(&chain->options, &summary.options);
	cr_chain_add(chain, &summary, carried);
}

/* Raise what the partition's verdict calls for; false means NULL figures. */
static bool
validate_partition(WindowObject window)
{
	/* The argument may be an expression that allocates, for every row. */
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "bucket window", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	CrChain chain = {0};
	CrSummary carried;
	CrVerdict verdict;

	for (int row = 0; row < PG_INT32_MAX; row++)
	{
		bool is_null;
		bool is_out;
		Datum datum = WinGetFuncArgInPartition(window, 0, row, WINDOW_SEEK_HEAD,
											   false, &is_null, &is_out);

		if (is_out)
			break;
		if (!is_null)
			add_to_chain(&chain, datum, &carried);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	cr_chain_finish(&chain, &verdict);
	return report_verdict(&verdict, &chain.options, NULL);
}

static Partition *
get_partition(WindowObject window)
{
	Partition *partition =
		WinGetPartitionLocalMemory(window, sizeof(Partition));

	if (!partition->validated)
		partition->nullified = !validate_partition(window);
	partition->validated = true;
	return partition;
}

/* The current row's increase and covered time, which is 0 for NULL. */
static CrPace
carry(WindowObject window, Partition *partition)
{
	bool is_null;
	Datum datum = WinGetFuncArgCurrent(window, 0, &is_null);
	CrSummary carried;

	if (is_null || partition->nullified)
		return (CrPace){0};
	add_to_chain(&partition->chain, datum, &carried);
	return (CrPace){checked_figure(cr_summary_increase(&carried)),
					carried.covered};
}

Datum
counter_rate_bucket_increase(PG_FUNCTION_ARGS)
{
	WindowObject window = PG_WINDOW_OBJECT();
	CrPace pace = carry(window, get_partition(window));

	if (pace.duration == 0)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(pace.amount);
}

Datum
counter_rate_bucket_rate(PG_FUNCTION_ARGS)
{
	WindowObject window = PG_WINDOW_OBJECT();
	Partition *partition = get_partition(window);
	CrPace pace = carry(window, partition);
	bool is_null;
	Datum interval = WinGetFuncArgCurrent(window, 1, &is_null);
	int64 per;

	if (is_null)
		PG_RETURN_NULL();
	per = per_from_interval(DatumGetIntervalP(interval));
	if (pace.duration == 0)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(checked_figure(cr_rate(pace.amount, pace.duration, per)));
}
