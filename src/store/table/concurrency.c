/*
 * concurrency.c
 *	  Locking a table early, and what other transactions have written.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/table/concurrency.h"

void
storage_lock(const TableDef *def, int32 stream_id)
{
	storage_close(storage_open(def, stream_id, RowExclusiveLock));
}

void
storage_visit_new_rows(Table *table, Snapshot snapshot, NewRowVisitor visit,
					   void *arg)
{
	TableScanDesc scan = table_beginscan_strat(table->relation, SnapshotAny, 0,
											   NULL, true, false);
	HeapTuple row;

	while ((row = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		TransactionId writer = HeapTupleHeaderGetXmin(row->t_data);
		bool own = TransactionIdIsCurrentTransactionId(writer);
		Datum values[STORAGE_MAX_COLUMNS];
		bool nulls[STORAGE_MAX_COLUMNS];

		CHECK_FOR_INTERRUPTS();
		if (own ? HeapTupleHeaderGetCmin(row->t_data) < snapshot->curcid
				: !XidInMVCCSnapshot(writer, snapshot) ||
					  !TransactionIdDidCommit(writer))
			continue;
		heap_deform_tuple(row, RelationGetDescr(table->relation), values,
						  nulls);
		visit(arg, values, own);
	}
	table_endscan(scan);
}
