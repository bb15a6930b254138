/*
 * aggregate_call.c
 *	  What a call of one of our aggregates over (ts, value) asks for.
 */
#include "postgres.h"

#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type_d.h"
#include "commands/extension.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "glue/aggregate_call.h"
#include "glue/compat.h"
#include "glue/options.h"
#include "glue/report.h"
#include "glue/summary.h"

static const char *const aggregate_names[] = {
	[COUNTER_AGGREGATE_INCREASE] = "counter_increase",
	[COUNTER_AGGREGATE_RATE] = "counter_rate",
	[COUNTER_AGGREGATE_AGG] = "counter_agg",
	[COUNTER_AGGREGATE_SERIES] = "counter_series",
	[COUNTER_AGGREGATE_GAUGE_SERIES] = "gauge_series",
};

static bool
is_our_function(Oid function)
{
	Oid extension = getExtensionOfObject(ProcedureRelationId, function);

	return OidIsValid(extension) &&
		   extension == get_extension_oid("counter_rate", true);
}

CounterAggregate
aggregate_identify(Oid aggfnoid)
{
	const char *name = get_func_name(aggfnoid);

	for (size_t i = COUNTER_AGGREGATE_INCREASE; i < lengthof(aggregate_names);
		 i++)
		if (name && strcmp(name, aggregate_names[i]) == 0 &&
			get_func_nargs(aggfnoid) >= 2 && is_our_function(aggfnoid))
			return (CounterAggregate) i;
	return COUNTER_AGGREGATE_NONE;
}

bool
function_is_options_of(Oid function)
{
	const char *name = get_func_name(function);

	return name && strcmp(name, "options_of") == 0 && is_our_function(function);
}

AggregateArguments
aggregate_arguments_read(CounterAggregate aggregate, int count,
						 const Oid *types, const NullableDatum *values)
{
	AggregateArguments arguments = {.per = CR_SECOND};

	for (int i = 0; i < count; i++)
	{
		Datum datum = values[i].value;

		if (values[i].isnull)
		{
			if (types[i] == INTERVALOID)
				ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
								errmsg("\"per\" must not be null")));
		}
		else if (types[i] == INTERVALOID)
			arguments.per = per_from_interval(DatumGetIntervalP(datum));
		else if (aggregate == COUNTER_AGGREGATE_RATE && count == 1)
			options_or_per_apply(&arguments.options, &arguments.per,
								 TextDatumGetCString(datum));
		else
			options_apply(&arguments.options, TextDatumGetCString(datum));
	}
	return arguments;
}

Datum
aggregate_arguments_to_datum(AggregateArguments arguments)
{
	return PointerGetDatum(
		cstring_to_text_with_len((char *) &arguments, sizeof(arguments)));
}

AggregateArguments
aggregate_arguments_from_datum(Datum datum)
{
	AggregateArguments arguments;

	memcpy(&arguments, VARDATA_ANY(DatumGetPointer(datum)), sizeof(arguments));
	return arguments;
}

void
aggregate_arguments_check_same(const AggregateArguments *a,
							   const AggregateArguments *b)
{
	if (!cr_options_equal(&a->options, &b->options))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("options must not vary within a group"),
						errdetail("One row has \"%s\", and another \"%s\".",
								  options_to_text(&a->options),
								  options_to_text(&b->options)),
						errhint("Add what they depend on to GROUP BY.")));
	if (a->per != b->per)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("\"per\" must not vary within a group"),
				 errdetail("One row has \"%s\", and another \"%s\".",
						   duration_to_text(a->per), duration_to_text(b->per)),
				 errhint("Add what it depends on to GROUP BY.")));
}

NullableDatum
aggregate_result(CounterAggregate aggregate, const CrSummary *summary,
				 const CrVerdict *verdict, int64 per)
{
	if (!report_verdict(verdict, &summary->options, NULL) ||
		summary->samples == 0)
		return (NullableDatum){.isnull = true};
	if (aggregate == COUNTER_AGGREGATE_AGG)
		return (NullableDatum){.value = summary_to_datum(summary)};
	if (summary->covered == 0)
		return (NullableDatum){.isnull = true};

	double figure = cr_summary_increase(summary);

	if (aggregate == COUNTER_AGGREGATE_RATE)
		figure = cr_rate(figure, summary->covered, per);
	return (NullableDatum){.value = Float8GetDatum(checked_figure(figure))};
}
