/*
 * table.c
 *	  Reading and writing the rows of the tables in counter_rate_storage.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_am_d.h"
#include "catalog/pg_collation_d.h"
#include "miscadmin.h"
#include "nodes/execnodes.h"
#include "storage/bufmgr.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "glue/compat.h"
#include "store/table/table.h"

static void report_damage(const char *name, const char *problem)
	__attribute__((noreturn));

static void
report_damage(const char *name, const char *problem)
{
	ereport(ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("stream storage is incomplete or has been altered"),
			 errdetail("Relation %s.%s %s.", STORAGE_SCHEMA, name, problem),
			 errhint("If a restore is running, wait for it to finish.")));
}

static int
count_columns(const TableDef *def)
{
	int count = 0;

	while (count < STORAGE_MAX_COLUMNS && OidIsValid(def->types[count]))
		count++;
	return count;
}

static bool
has_shape(const Table *table, const TableDef *def)
{
	Relation relation = table->relation;
	TupleDesc columns = RelationGetDescr(relation);

	if (relation->rd_rel->relkind != RELKIND_RELATION ||
		relation->rd_rel->relam != HEAP_TABLE_AM_OID ||
		columns->natts < table->columns - def->added_columns)
		return false;
	for (int i = 0; i < Min(columns->natts, table->columns); i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		if (column->attisdropped || column->atttypid != def->types[i])
			return false;
	}
	return true;
}

bool
storage_has_column(const Table *table, int column)
{
	return column < RelationGetNumberOfAttributes(table->relation);
}

static bool
lacks_columns(const Table *table)
{
	return !storage_has_column(table, table->columns - 1);
}

bool
storage_exists(const TableDef *def, int32 stream_id)
{
	NameData name = storage_table_name(def->name, stream_id);

	return OidIsValid(get_relname_relid(NameStr(name), storage_namespace()));
}

Table *
storage_open(const TableDef *def, int32 stream_id, LOCKMODE mode)
{
	Table *table = palloc0(sizeof(Table));
	NameData name = storage_table_name(def->name, stream_id);
	Oid relid = get_relname_relid(NameStr(name), storage_namespace());

	table->relation = OidIsValid(relid) ? try_table_open(relid, mode) : NULL;
	if (table->relation == NULL)
		report_damage(NameStr(name), "does not exist");
	table->columns = count_columns(def);
	if (!has_shape(table, def))
		report_damage(NameStr(name), "does not have the expected columns");
	return table;
}

void
storage_close(Table *table)
{
	if (table->indexes)
		CatalogCloseIndexes(table->indexes);
	table_close(table->relation, NoLock);
	if (table->written)
		CommandCounterIncrement();
	pfree(table);
}

int64
storage_pages(Table *table)
{
	Oid toast_id = table->relation->rd_rel->reltoastrelid;
	int64 pages = RelationGetNumberOfBlocks(table->relation);

	if (OidIsValid(toast_id))
	{
		Relation toast = table_open(toast_id, AccessShareLock);

		pages += RelationGetNumberOfBlocks(toast);
		table_close(toast, AccessShareLock);
	}
	return pages;
}

Relation
storage_open_index(Table *table, const char *suffix)
{
	Relation heap = table->relation;
	char name[NAMEDATALEN];
	Relation index;
	Oid relid;

	snprintf(name, sizeof(name), "%s_%s", RelationGetRelationName(heap),
			 suffix);
	relid = get_relname_relid(name, RelationGetNamespace(heap));

	/* In this order, as it may be getting its mark just now. */
	if (!OidIsValid(relid))
	{
		char marked[NAMEDATALEN + sizeof(INDEX_MARK)];

		snprintf(marked, sizeof(marked), "%s" INDEX_MARK, name);
		relid = get_relname_relid(marked, RelationGetNamespace(heap));
	}
	if (!OidIsValid(relid))
		report_damage(name, "does not exist");
	index = index_open(relid, AccessShareLock);
	if (index->rd_index->indrelid != RelationGetRelid(heap) ||
		!index->rd_index->indisvalid)
		report_damage(name, "is not a valid index of its table");
	return index;
}

/* The position, from 1, of a table's column in an index. */
static AttrNumber
index_position(Relation index, int column)
{
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
		if (index->rd_index->indkey.values[i] == column + 1)
			return i + 1;
	report_damage(RelationGetRelationName(index),
				  "does not have the expected columns");
}

static void
prepare_key(TableScan *scan, const TableKey *key, ScanKey result)
{
	Form_pg_attribute column =
		TupleDescAttr(RelationGetDescr(scan->table->relation), key->column);
	TypeCacheEntry *type =
		lookup_type_cache(column->atttypid, TYPECACHE_BTREE_OPFAMILY);
	Oid comparison = get_opfamily_member(type->btree_opf, type->btree_opintype,
										 type->btree_opintype, key->strategy);

	ScanKeyEntryInitialize(result, 0,
						   scan->index
							   ? index_position(scan->index, key->column)
							   : key->column + 1,
						   key->strategy, InvalidOid, column->attcollation,
						   get_opcode(comparison), key->value);
}

TableScan *
storage_scan(Table *table, const char *index, Snapshot snapshot,
			 const TableKey *keys, int key_count)
{
	TableScan *scan = palloc0(sizeof(TableScan));

	Assert(key_count <= STORAGE_MAX_KEYS);
	scan->memory = CurrentMemoryContext;
	scan->table = table;
	scan->snapshot = snapshot ? snapshot : GetLatestSnapshot();
	if (IsMVCCSnapshot(scan->snapshot))
		scan->snapshot = RegisterSnapshot(scan->snapshot);
	scan->slot = table_slot_create(table->relation, NULL);
	scan->values = scan->slot->tts_values;
	scan->nulls = scan->slot->tts_isnull;
	if (lacks_columns(table))
	{
		scan->values = palloc0(table->columns * sizeof(Datum));
		scan->nulls = palloc(table->columns * sizeof(bool));
		memset(scan->nulls, true, table->columns * sizeof(bool));
	}
	scan->index = index ? storage_open_index(table, index) : NULL;
	scan->direction = ForwardScanDirection;
	scan->key_count = key_count;
	for (int i = 0; i < key_count; i++)
		prepare_key(scan, &keys[i], &scan->keys[i]);

	if (scan->index)
	{
		scan->index_scan = compat_index_beginscan(table->relation, scan->index,
												  scan->snapshot, key_count);
		index_rescan(scan->index_scan, scan->keys, key_count, NULL, 0);
	}
	else
		scan->heap_scan =
			table_beginscan_strat(table->relation, scan->snapshot, key_count,
								  scan->keys, true, false);
	return scan;
}

void
storage_rescan(TableScan *scan, const Datum *values, ScanDirection direction)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->memory);

	for (int i = 0; i < scan->key_count; i++)
		scan->keys[i].sk_argument = values[i];
	scan->direction = direction;
	if (scan->index)
		index_rescan(scan->index_scan, scan->keys, scan->key_count, NULL, 0);
	else
		table_rescan(scan->heap_scan, scan->keys);
	MemoryContextSwitchTo(caller);
}

void
storage_limit_scan(TableScan *scan, BlockNumber first, BlockNumber count)
{
	heap_setscanlimits(scan->heap_scan, first, count);
}

static bool
expose_row(TableScan *scan, bool found)
{
	TupleTableSlot *slot = scan->slot;

	if (!found)
		return false;
	slot_getallattrs(slot);
	scan->tid = slot->tts_tid;
	if (scan->values != slot->tts_values)
	{
		memcpy(scan->values, slot->tts_values,
			   slot->tts_nvalid * sizeof(Datum));
		memcpy(scan->nulls, slot->tts_isnull, slot->tts_nvalid * sizeof(bool));
	}
	return true;
}

bool
storage_next(TableScan *scan)
{
	MemoryContext caller;
	bool found;

	CHECK_FOR_INTERRUPTS();
	caller = MemoryContextSwitchTo(scan->memory);
	if (scan->index)
		found =
			index_getnext_slot(scan->index_scan, scan->direction, scan->slot);
	else
		found = table_scan_getnextslot(scan->heap_scan, ForwardScanDirection,
									   scan->slot);
	MemoryContextSwitchTo(caller);
	return expose_row(scan, found);
}

bool
storage_fetch(TableScan *scan, ItemPointer tid)
{
	return expose_row(scan, table_tuple_fetch_row_version(scan->table->relation,
														  tid, scan->snapshot,
														  scan->slot));
}

bool
storage_written_since(TableScan *scan, CommandId command)
{
	HeapTupleHeader row =
		ExecFetchSlotHeapTuple(scan->slot, false, NULL)->t_data;

	return TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row)) &&
		   HeapTupleHeaderGetCmin(row) >= command;
}

void
storage_end_scan(TableScan *scan)
{
	if (scan->values != scan->slot->tts_values)
	{
		pfree(scan->values);
		pfree(scan->nulls);
	}
	ExecDropSingleTupleTableSlot(scan->slot);
	if (scan->index)
	{
		index_endscan(scan->index_scan);
		index_close(scan->index, AccessShareLock);
	}
	else
		table_endscan(scan->heap_scan);
	if (IsMVCCSnapshot(scan->snapshot))
		UnregisterSnapshot(scan->snapshot);
	pfree(scan);
}

void
storage_finish(TableScan *scan)
{
	Table *table = scan->table;

	storage_end_scan(scan);
	storage_close(table);
}

static void
prepare_to_write(Table *table)
{
	PreventCommandIfReadOnly("a change to a stream");
	table->written = true;
}

/*
 * Refuse to lose a value: one of ours, or one in a column that we don't know.
 */
static void
check_row_fits(const Table *table, const bool *nulls)
{
	const char *name = RelationGetRelationName(table->relation);

	if (storage_has_column(table, table->columns))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("stream storage is newer than the counter_rate library"),
				errdetail("Relation %s.%s has columns that it cannot write.",
						  STORAGE_SCHEMA, name),
				errhint(HINT_NEWER_LIBRARY));
	for (int i = RelationGetNumberOfAttributes(table->relation);
		 i < table->columns; i++)
		if (!nulls[i])
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("stream storage is too old for this change"),
					errdetail("Relation %s.%s lacks a column.", STORAGE_SCHEMA,
							  name),
					errhint("Run ALTER EXTENSION counter_rate UPDATE, and then "
							"counter_rate.seal_stream."));
}

/* Form a row, and get ready to index it. */
static HeapTuple
prepare_row(Table *table, const Datum *values, const bool *nulls)
{
	static const bool no_nulls[STORAGE_MAX_COLUMNS];

	prepare_to_write(table);
	check_row_fits(table, nulls ? nulls : no_nulls);
	if (table->indexes == NULL)
	{
		MemoryContext caller =
			MemoryContextSwitchTo(GetMemoryChunkContext(table));

		table->indexes = CatalogOpenIndexes(table->relation);
		MemoryContextSwitchTo(caller);

		/* The catalogs' index maintenance would fill any others wrongly. */
		for (int i = 0; i < table->indexes->ri_NumIndices; i++)
		{
			IndexInfo *index = table->indexes->ri_IndexRelationInfo[i];

			if (index->ii_Expressions != NIL || index->ii_Predicate != NIL)
				report_damage(RelationGetRelationName(table->relation),
							  "has an index with an expression or a predicate");
		}
	}
	return heap_form_tuple(RelationGetDescr(table->relation), (Datum *) values,
						   (bool *) (nulls ? nulls : no_nulls));
}

void
storage_insert(Table *table, const Datum *values, const bool *nulls)
{
	HeapTuple row = prepare_row(table, values, nulls);

	CatalogTupleInsertWithInfo(table->relation, row, table->indexes);
	table->inserted = row->t_self;
	heap_freetuple(row);
}

void
storage_update(Table *table, ItemPointer tid, const Datum *values,
			   const bool *nulls)
{
	HeapTuple row = prepare_row(table, values, nulls);

	CatalogTupleUpdateWithInfo(table->relation, tid, row, table->indexes);
	heap_freetuple(row);
}

void
storage_delete(Table *table, ItemPointer tid)
{
	prepare_to_write(table);
	simple_heap_delete(table->relation, tid);
}

bool
storage_try_delete(Table *table, ItemPointer tid, bool wait)
{
	TM_FailureData failure;

	prepare_to_write(table);
	return table_tuple_delete(table->relation, tid, GetCurrentCommandId(true),
							  InvalidSnapshot, InvalidSnapshot, wait, &failure,
							  false) == TM_Ok;
}
