/*
 * report.c
 *	  Verdicts and figures as the user gets them: errors, warnings and NULLs.
 */
#include "postgres.h"

#include "tcop/pquery.h"
#include "utils/fmgrprotos.h"

#include "glue/report.h"
#include "glue/value.h"

/* Whether a warning was given, and while which portal was running. */
static bool warned;
static Portal warned_portal;

static void
forget_warning(void *portal)
{
	if (warned_portal == portal)
		warned = false;
}

/*
 * Whether the running statement has yet to warn.  Each has a portal of its
 * own.  A parallel worker has none, but lives for only one statement.
 */
static bool
claim_warning(void)
{
	if (warned && warned_portal == ActivePortal)
		return false;
	if (ActivePortal)
	{
		MemoryContextCallback *callback = MemoryContextAllocZero(
			ActivePortal->portalContext, sizeof(MemoryContextCallback));

		callback->func = forget_warning;
		callback->arg = ActivePortal;
		MemoryContextRegisterResetCallback(ActivePortal->portalContext,
										   callback);
	}
	warned = true;
	warned_portal = ActivePortal;
	return true;
}

static char *
evidence(const CrVerdict *verdict, int index)
{
	CrSample sample = verdict->samples[index];

	return psprintf("%s at %s", value_to_text(verdict->kind, sample.value),
					time_to_text(sample.time));
}

static char *
describe(const CrVerdict *verdict, const CrOptions *options)
{
	switch (verdict->finding)
	{
		case CR_FOUND_RETURN:
			return psprintf(
				"The values return to where they left off: %s, %s, then %s.",
				evidence(verdict, 0), evidence(verdict, 1),
				evidence(verdict, 2));
		case CR_FOUND_TIE:
			return psprintf(
				"There are two values at one time: %s and %s.",
				value_to_text(verdict->kind, verdict->samples[0].value),
				evidence(verdict, 1));
		case CR_FOUND_OVERLAP:
			return psprintf(
				"Two summaries overlap: one ends with %s, and the next begins with %s.",
				evidence(verdict, 0), evidence(verdict, 1));
		case CR_FOUND_RESET:
			return psprintf("The value fell from %s to %s.",
							evidence(verdict, 0), evidence(verdict, 1));
		default:
			return psprintf(
				"The sample is %s, but the counter wraps after " UINT64_FORMAT
				".",
				evidence(verdict, 0), (uint64) options->max_value);
	}
}

/* What to do if the samples are of one counter after all. */
static const char *
remedy_for_one_counter(const CrVerdict *verdict)
{
	double value = cr_value_as_double(verdict->kind, verdict->samples[0].value);

	if (verdict->finding == CR_FOUND_OVERLAP)
		return "If this is one counter, summarize its samples together. A window's rows must be in time order.";
	if (verdict->finding == CR_FOUND_TIE)
		return value == 0
				   ? "If this is one counter and 0 is a failed read, use the option zeros=skip."
				   : "If this is one counter, keep one reading for each time, or use the option mixed=warn or mixed=ignore, under which the larger value wins.";

	/* The peaks of a counter that wraps often come back to the same height. */
	if (value >= 0x1p31 && value < 0x1p32)
		return "If this is one 32-bit counter that wraps, use the option reset=wrap32; counter_rate.options_of gives a stream's options to an aggregate.";
	return "If this is one counter, use the option reset (if it wraps), tolerance (for jitter), zeros=skip (for failed reads) or mixed (warn, null or ignore).";
}

static void
report_mixed(int level, const CrVerdict *verdict, const char *detail,
			 bool known_series)
{
	const char *remedy_for_several =
		known_series
			? "If there are several, give the stream a label that identifies the source, such as host."
			: "If there are several, add the column that identifies the source, such as host, to GROUP BY (or PARTITION BY).";

	ereport(level,
			(errcode(level == ERROR ? ERRCODE_DATA_EXCEPTION : ERRCODE_WARNING),
			 verdict->finding == CR_FOUND_RETURN
				 ? errmsg("samples appear to come from more than one counter")
				 : errmsg("samples come from more than one counter"),
			 errdetail("%s", detail),
			 errhint("%s %s", remedy_for_one_counter(verdict),
					 remedy_for_several)));
}

bool
report_verdict(const CrVerdict *verdict, const CrOptions *options,
			   const char *source)
{
	CrOutcome outcome = cr_verdict_outcome(verdict, options);
	char *detail;

	if (outcome == CR_NULLIFY)
		return false;
	if (outcome == CR_ACCEPT || (outcome == CR_WARN && !claim_warning()))
		return true;
	if (verdict->finding == CR_FOUND_INVALID)
		value_refuse(verdict->kind, verdict->samples[0]);

	detail = describe(verdict, options);
	if (source)
		detail = psprintf("%s The series is %s.", detail, source);

	if (verdict->finding == CR_FOUND_RESET)
		ereport(
			ERROR,
			(errcode(ERRCODE_DATA_EXCEPTION),
			 errmsg("counter was reset, which reset=error forbids"),
			 errdetail("%s", detail),
			 errhint(
				 "Choose another reset policy, or allow small falls with the option tolerance.")));
	if (verdict->finding == CR_FOUND_TOO_BIG)
		ereport(
			ERROR,
			(errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			 errmsg("counter value is at or above the modulus"),
			 errdetail("%s", detail),
			 errhint(
				 "Choose the reset policy that fits the counter: wrap32, wrap64, or wrap with a modulus.")));
	report_mixed(outcome == CR_WARN ? WARNING : ERROR, verdict, detail,
				 source != NULL);
	return true;
}

double
checked_figure(double figure)
{
	if (unlikely(!isfinite(figure)))
		ereport(
			ERROR,
			(errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			 errmsg(
				 "increase or rate is out of range for type double precision")));
	return figure;
}

Interval *
covered_to_interval(uint64 covered)
{
	Interval *interval = palloc0(sizeof(Interval));

	/* Timestamps span a little more than the time field can hold. */
	if (covered > PG_INT64_MAX)
	{
		interval->day = covered / USECS_PER_DAY;
		covered %= USECS_PER_DAY;
	}
	interval->time = covered;
	return interval;
}

char *
duration_to_text(uint64 duration)
{
	return DatumGetCString(DirectFunctionCall1(
		interval_out, PointerGetDatum(covered_to_interval(duration))));
}
