/*
 * call_site.c
 *	  What a support function learns once about the call that it serves.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "functions/aggregates/call_site.h"
#include "glue/compat.h"

const AggregateArguments default_arguments = {.per = CR_SECOND};

/* Is the call's first sort key its first argument, a time, and ascending? */
static bool
is_ordered_by_time(const Aggref *call)
{
	List *order = call->aggdistinct ? call->aggdistinct : call->aggorder;

	if (order == NIL)
		return false;

	SortGroupClause *key = linitial_node(SortGroupClause, order);
	TargetEntry *first = linitial_node(TargetEntry, call->args);
	Oid type = getBaseType(exprType((Node *) first->expr));

	return (type == TIMESTAMPTZOID || type == TIMESTAMPOID) &&
		   key->tleSortGroupRef == first->ressortgroupref &&
		   key->sortop == lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr;
}

CallSite *
call_site_create(FunctionCallInfo fcinfo)
{
	SpillPool *pool = spill_pool_for_call(fcinfo);
	Aggref *call = AggGetAggref(fcinfo);
	CallSite *site =
		MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(CallSite));

	site->pool = pool;
	if (AggCheckCallContext(fcinfo, NULL) == AGG_CONTEXT_WINDOW)
		site->mode = CALL_WINDOW;
	else if (call && is_ordered_by_time(call))
		site->mode = CALL_ORDERED;
	fcinfo->flinfo->fn_extra = site;
	return site;
}

void
call_site_resolve(CallSite *site, FunctionCallInfo fcinfo)
{
	Oid type = getBaseType(get_fn_expr_argtype(fcinfo->flinfo, ARG_VALUE));
	Aggref *call = AggGetAggref(fcinfo);

	/* The server gives an untyped NULL the type text if it has to sort it. */
	if (!value_type_is_supported(type) && type != UNKNOWNOID &&
		!PG_ARGISNULL(ARG_VALUE))
		ereport(
			ERROR,
			(errcode(ERRCODE_DATATYPE_MISMATCH),
			 errmsg("counter value cannot be of type %s", format_type_be(type)),
			 errhint("Cast it to bigint, double precision or numeric.")));
	if (!PG_ARGISNULL(ARG_VALUE))
		site->value_type = type;

	site->extra_is_constant = call != NULL;
	for (int i = ARG_EXTRA; i < PG_NARGS(); i++)
	{
		site->extra_types[i - ARG_EXTRA] =
			getBaseType(get_fn_expr_argtype(fcinfo->flinfo, i));
		if (call &&
			!IsA(list_nth_node(TargetEntry, call->args, i - 1)->expr, Const))
			site->extra_is_constant = false;
	}
	site->only_gathers =
		site->mode == CALL_UNORDERED && site->extra_is_constant;
}

static int16
extra_length(const CallSite *site, int i)
{
	return site->extra_types[i] == INTERVALOID ? (int16) sizeof(Interval) : -1;
}

static bool
extra_is_unchanged(const CallSite *site, const NullableDatum *values, int count)
{
	for (int i = 0; i < count; i++)
	{
		NullableDatum last = site->last_extra->values[i];

		if (last.isnull != values[i].isnull ||
			(!last.isnull && !datum_image_eq(last.value, values[i].value, false,
											 extra_length(site, i))))
			return false;
	}
	return true;
}

const AggregateArguments *
call_arguments(CallSite *site, FunctionCallInfo fcinfo,
			   CounterAggregate aggregate)
{
	const NullableDatum *values = &fcinfo->args[ARG_EXTRA];
	int count = PG_NARGS() - ARG_EXTRA;
	ExtraArgs *last = site->last_extra;

	if (last &&
		(site->extra_is_constant || extra_is_unchanged(site, values, count)))
		return &last->meaning;

	AggregateArguments meaning =
		aggregate_arguments_read(aggregate, count, site->extra_types, values);
	MemoryContext old = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

	if (!last)
		site->last_extra = last = palloc0(sizeof(ExtraArgs));
	last->meaning = meaning;
	for (int i = 0; i < count; i++)
	{
		if (last->values[i].value)
			pfree(DatumGetPointer(last->values[i].value));
		last->values[i] = (NullableDatum){.isnull = values[i].isnull};
		if (!values[i].isnull)
			last->values[i].value =
				extra_length(site, i) < 0
					? PointerGetDatum(PG_DETOAST_DATUM_COPY(values[i].value))
					: datumCopy(values[i].value, false, sizeof(Interval));
	}
	MemoryContextSwitchTo(old);
	return &last->meaning;
}

static bool
arguments_equal(const AggregateArguments *a, const AggregateArguments *b)
{
	return a->per == b->per && cr_options_equal(&a->options, &b->options);
}

const AggregateArguments *
call_keep_arguments(CallSite *site, FunctionCallInfo fcinfo,
					const AggregateArguments *arguments)
{
	if (arguments_equal(arguments, &default_arguments))
		return &default_arguments;
	if (site->common && arguments_equal(site->common, arguments))
		return site->common;

	AggregateArguments *copy =
		MemoryContextAlloc(site->common ? call_state_context(site, fcinfo)
										: fcinfo->flinfo->fn_mcxt,
						   sizeof(AggregateArguments));

	*copy = *arguments;
	if (!site->common)
		site->common = copy;
	return copy;
}
