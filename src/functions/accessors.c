/*
 * accessors.c
 *	  The functions that read a counter_summary, and the one that makes it from
 *	  a series.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/counter/reducer.h"
#include "core/host.h"
#include "glue/options.h"
#include "glue/report.h"
#include "glue/series.h"
#include "glue/summary.h"
#include "glue/value.h"

PG_FUNCTION_INFO_V1(counter_rate_summarize_series);
PG_FUNCTION_INFO_V1(counter_rate_summary_increase);
PG_FUNCTION_INFO_V1(counter_rate_summary_rate);
PG_FUNCTION_INFO_V1(counter_rate_summary_irate);
PG_FUNCTION_INFO_V1(counter_rate_summary_peak_rate);
PG_FUNCTION_INFO_V1(counter_rate_summary_time_covered);
PG_FUNCTION_INFO_V1(counter_rate_summary_num_samples);
PG_FUNCTION_INFO_V1(counter_rate_summary_num_resets);
PG_FUNCTION_INFO_V1(counter_rate_summary_num_changes);
PG_FUNCTION_INFO_V1(counter_rate_summary_num_discarded);
PG_FUNCTION_INFO_V1(counter_rate_summary_first_time);
PG_FUNCTION_INFO_V1(counter_rate_summary_last_time);
PG_FUNCTION_INFO_V1(counter_rate_summary_first_val);
PG_FUNCTION_INFO_V1(counter_rate_summary_last_val);

Datum
counter_rate_summarize_series(PG_FUNCTION_ARGS)
{
	CrOptions options = {0};
	CrKind kind;
	CrCursor *cursor;
	const CrBlock *block;
	CrReducer reducer;
	CrSummary summary;
	CrVerdict verdict;

	options_apply(&options, text_to_cstring(PG_GETARG_TEXT_PP(1)));
	cursor = series_datum_cursor(PG_GETARG_DATUM(0), DT_NOBEGIN, DT_NOEND,
								 false, &kind);
	cr_reducer_init(&reducer, kind, &options);
	while ((block = cr_cursor_next(cursor)))
	{
		cr_check_interrupts();
		cr_reducer_add_current(&reducer, cursor, block);
	}
	cr_cursor_free(cursor);

	cr_reducer_finish(&reducer, &summary, &verdict);
	if (!report_verdict(&verdict, &options, NULL) || summary.samples == 0)
		PG_RETURN_NULL();
	return summary_to_datum(&summary);
}

static CrSummary
summary_argument(FunctionCallInfo fcinfo)
{
	CrSummary summary;

	summary_from_datum(PG_GETARG_DATUM(0), &summary);
	return summary;
}

/* The second argument is "per". */
static Datum
rate_result(FunctionCallInfo fcinfo, CrPace pace)
{
	int64 per = per_from_interval(PG_GETARG_INTERVAL_P(1));

	if (pace.duration == 0)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(checked_figure(cr_rate(pace.amount, pace.duration, per)));
}

Datum
counter_rate_summary_increase(PG_FUNCTION_ARGS)
{
	CrSummary summary = summary_argument(fcinfo);

	if (summary.covered == 0)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(cr_summary_increase(&summary));
}

Datum
counter_rate_summary_rate(PG_FUNCTION_ARGS)
{
	CrSummary summary = summary_argument(fcinfo);

	return rate_result(
		fcinfo, (CrPace){cr_summary_increase(&summary), summary.covered});
}

Datum
counter_rate_summary_irate(PG_FUNCTION_ARGS)
{
	return rate_result(fcinfo, summary_argument(fcinfo).latest);
}

Datum
counter_rate_summary_peak_rate(PG_FUNCTION_ARGS)
{
	return rate_result(fcinfo, summary_argument(fcinfo).fastest);
}

Datum
counter_rate_summary_time_covered(PG_FUNCTION_ARGS)
{
	PG_RETURN_INTERVAL_P(covered_to_interval(summary_argument(fcinfo).covered));
}

Datum
counter_rate_summary_num_samples(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(summary_argument(fcinfo).samples);
}

Datum
counter_rate_summary_num_resets(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(summary_argument(fcinfo).resets);
}

Datum
counter_rate_summary_num_changes(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(summary_argument(fcinfo).changes);
}

Datum
counter_rate_summary_num_discarded(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(summary_argument(fcinfo).discarded);
}

Datum
counter_rate_summary_first_time(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMPTZ(summary_argument(fcinfo).first.time);
}

Datum
counter_rate_summary_last_time(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMPTZ(summary_argument(fcinfo).last.time);
}

Datum
counter_rate_summary_first_val(PG_FUNCTION_ARGS)
{
	CrSummary summary = summary_argument(fcinfo);

	return value_to_datum(summary.kind, summary.first.value, NUMERICOID);
}

Datum
counter_rate_summary_last_val(PG_FUNCTION_ARGS)
{
	CrSummary summary = summary_argument(fcinfo);

	return value_to_datum(summary.kind, summary.last.value, NUMERICOID);
}
