/*
 * series_groups.c
 *	  Series divided into groups by their keys, in the order of those keys.
 *
 * Each series becomes a row of its columns and its place in the list, for the
 * server to sort.
 */
#include "postgres.h"

#include "catalog/pg_operator_d.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/tuplesort.h"

#include "query/memory.h"
#include "query/series_groups.h"

struct SeriesGroups
{
	Tuplesortstate *sort;
	SortSupport keys;
	int key_count;
	const GroupColumn *columns;
	int place_column;

	TupleTableSlot *first; /* of the current group */
	TupleTableSlot *next;  /* of the next group; empty after the last */
	Series **sorted;
	SeriesGroup group;
};

static TupleDesc
describe_rows(const SeriesGrouping *grouping)
{
	int count = grouping->column_count;
	TupleDesc desc = CreateTemplateTupleDesc(count + 1);

	for (int i = 0; i < count; i++)
		TupleDescInitEntry(desc, i + 1, NULL, grouping->columns[i].type, -1, 0);
	TupleDescInitEntry(desc, count + 1, NULL, INT4OID, -1, 0);
	return desc;
}

/* Sort by the keys, and then by place. */
static void
begin_sort(SeriesGroups *groups, const SeriesGrouping *grouping, TupleDesc desc)
{
	int room = desc->natts;
	AttrNumber *numbers = palloc(room * sizeof(AttrNumber));
	Oid *operators = palloc(room * sizeof(Oid));
	Oid *collations = palloc0(room * sizeof(Oid));
	bool *nulls_first = palloc0(room * sizeof(bool));
	int count = 0;

	groups->keys = palloc0(room * sizeof(SortSupportData));
	for (; count < grouping->column_count &&
		   OidIsValid(grouping->columns[count].sort_operator);
		 count++)
	{
		const GroupColumn *column = &grouping->columns[count];
		SortSupport key = &groups->keys[count];

		numbers[count] = count + 1;
		operators[count] = column->sort_operator;
		key->ssup_cxt = CurrentMemoryContext;
		key->ssup_collation = collations[count] = column->collation;
		key->ssup_nulls_first = nulls_first[count] = column->nulls_first;
		PrepareSortSupportFromOrderingOp(column->sort_operator, key);
	}
	numbers[count] = desc->natts;
	operators[count] = Int4LessOperator;
	groups->key_count = count;
	groups->sort = tuplesort_begin_heap(
		desc, count + 1, numbers, operators, collations, nulls_first,
		query_sort_kilobytes(), NULL, TUPLESORT_RANDOMACCESS);
}

static void
read_row(SeriesGroups *groups)
{
	CHECK_FOR_INTERRUPTS();
	if (tuplesort_gettupleslot(groups->sort, true, false, groups->next, NULL))
		slot_getallattrs(groups->next);
}

static void
reorder(SeriesGroups *groups, List *series)
{
	ListCell *cell;

	groups->sorted = palloc(list_length(series) * sizeof(Series *));
	for (int i = 0; i < list_length(series); i++)
	{
		read_row(groups);
		groups->sorted[i] = list_nth(
			series,
			DatumGetInt32(groups->next->tts_values[groups->place_column]));
	}
	foreach (cell, series)
		lfirst(cell) = groups->sorted[foreach_current_index(cell)];
	tuplesort_rescan(groups->sort);
	groups->group.series = groups->sorted;
}

SeriesGroups *
series_groups_begin(List *series, const SeriesGrouping *grouping)
{
	SeriesGroups *groups = palloc0(sizeof(SeriesGroups));
	TupleDesc desc = describe_rows(grouping);
	TupleTableSlot *row = MakeSingleTupleTableSlot(desc, &TTSOpsVirtual);
	size_t columns_size = grouping->column_count * sizeof(GroupColumn);
	ListCell *cell;

	groups->columns =
		memcpy(palloc(columns_size), grouping->columns, columns_size);
	groups->place_column = grouping->column_count;
	groups->first = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);
	groups->next = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);
	begin_sort(groups, grouping, desc);
	foreach (cell, series)
	{
		CHECK_FOR_INTERRUPTS();
		ExecClearTuple(row);
		grouping->evaluate(grouping->arg, lfirst(cell), row->tts_values,
						   row->tts_isnull);
		row->tts_values[groups->place_column] =
			Int32GetDatum(foreach_current_index(cell));
		row->tts_isnull[groups->place_column] = false;
		tuplesort_puttupleslot(groups->sort, ExecStoreVirtualTuple(row));
	}
	tuplesort_performsort(groups->sort);
	reorder(groups, series);
	read_row(groups);
	return groups;
}

static bool
next_is_in_group(const SeriesGroups *groups)
{
	const TupleTableSlot *a = groups->first;
	const TupleTableSlot *b = groups->next;

	if (TTS_EMPTY(b))
		return false;
	for (int i = 0; i < groups->key_count; i++)
		if (ApplySortComparator(a->tts_values[i], a->tts_isnull[i],
								b->tts_values[i], b->tts_isnull[i],
								&groups->keys[i]) != 0)
			return false;
	return true;
}

const SeriesGroup *
series_groups_next(SeriesGroups *groups)
{
	int count = 0;

	if (TTS_EMPTY(groups->next))
		return NULL;
	slot_getallattrs(ExecCopySlot(groups->first, groups->next));
	do
	{
		for (int i = groups->key_count; count > 0 && i < groups->place_column;
			 i++)
			if (groups->columns[i].check_same != NULL)
				groups->columns[i].check_same(groups->first->tts_values[i],
											  groups->next->tts_values[i]);
		count++;
		read_row(groups);
	} while (next_is_in_group(groups));

	groups->group =
		(SeriesGroup){groups->group.series + groups->group.count, count,
					  groups->first->tts_values, groups->first->tts_isnull};
	return &groups->group;
}

void
series_groups_end(SeriesGroups *groups)
{
	tuplesort_end(groups->sort);
}
