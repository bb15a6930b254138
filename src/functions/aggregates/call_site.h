/*
 * call_site.h
 *	  What a support function learns once about the call that it serves.
 */
#ifndef FUNCTIONS_AGGREGATES_CALL_SITE_H
#define FUNCTIONS_AGGREGATES_CALL_SITE_H

#include "nodes/execnodes.h"

#include "functions/aggregates/spill_pool.h"
#include "glue/aggregate_call.h"
#include "glue/value.h"

/* A transition function's arguments: state, time, value, and the extra ones. */
#define ARG_TIME 1
#define ARG_VALUE 2
#define ARG_EXTRA 3
#define MAX_EXTRA_ARGS 2

/* All the support functions of one call agree on this. */
typedef enum CallMode
{
	CALL_UNORDERED, /* rows come in any order */
	CALL_ORDERED,	/* by time, as the call has ORDER BY or DISTINCT */
	CALL_WINDOW		/* in any order, and the result is asked for in between */
} CallMode;

/* A copy of the extra arguments of one row, and what they say. */
typedef struct ExtraArgs
{
	NullableDatum values[MAX_EXTRA_ARGS];
	AggregateArguments meaning;
} ExtraArgs;

typedef struct CallSite
{
	CallMode mode;
	SpillPool *pool;

	/* Set by the first row of a transition function. */
	Oid value_type;
	Oid extra_types[MAX_EXTRA_ARGS];
	bool extra_is_constant;
	bool only_gathers; /* unordered, with no extra arguments to compare */
	ExtraArgs *last_extra;

	/* The first that were not the defaults; usually all groups share them. */
	AggregateArguments *common;
} CallSite;

extern CallSite *call_site_create(FunctionCallInfo fcinfo);

static inline CallSite *
call_site(FunctionCallInfo fcinfo)
{
	CallSite *site = fcinfo->flinfo->fn_extra;

	return likely(site != NULL) ? site : call_site_create(fcinfo);
}

/* AggCheckCallContext, for once a row: call_site has made its check. */
static inline MemoryContext
call_state_context(const CallSite *site, FunctionCallInfo fcinfo)
{
	if (unlikely(site->mode == CALL_WINDOW))
		return ((WindowAggState *) fcinfo->context)->curaggcontext;
	return ((AggState *) fcinfo->context)->curaggcontext->ecxt_per_tuple_memory;
}

/* Learn the types of a transition function's arguments. */
extern void call_site_resolve(CallSite *site, FunctionCallInfo fcinfo);

/* The row's sample, if it has one. */
static pg_attribute_always_inline bool
call_sample(CallSite *site, FunctionCallInfo fcinfo, CrKind *kind,
			CrSample *sample)
{
	if (unlikely(!OidIsValid(site->value_type)))
		call_site_resolve(site, fcinfo);
	if (PG_ARGISNULL(ARG_TIME) || PG_ARGISNULL(ARG_VALUE))
		return false;
	sample->time = PG_GETARG_INT64(ARG_TIME);
	return value_read(sample->time, PG_GETARG_DATUM(ARG_VALUE),
					  site->value_type, kind, &sample->value);
}

/* What the row's extra arguments say.  It lasts until the next row. */
extern const AggregateArguments *call_arguments(CallSite *site,
												FunctionCallInfo fcinfo,
												CounterAggregate aggregate);

/* The same arguments, lasting as long as a state of this call. */
extern const AggregateArguments *
call_keep_arguments(CallSite *site, FunctionCallInfo fcinfo,
					const AggregateArguments *arguments);

/* What call_keep_arguments gives for a call with no extra arguments. */
extern const AggregateArguments default_arguments;

/* Return a final function's result. */
static inline Datum
call_return(FunctionCallInfo fcinfo, NullableDatum result)
{
	fcinfo->isnull = result.isnull;
	return result.value;
}

#endif
