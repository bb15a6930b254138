/*
 * horizon.c
 *	  Whether old snapshots still keep vacuum from its work.
 */
#include "postgres.h"

#include "access/transam.h"
#include "storage/procarray.h"

#include "store/maintenance/horizon.h"
#include "store/samples/maintenance_state.h"

int64
horizon_next_xid(void)
{
	return (int64) U64FromFullTransactionId(ReadNextFullTransactionId());
}

bool
horizon_has_passed(const Stream *stream, int64 xid)
{
	Table *table =
		storage_open(&maintenance_state_table, stream->id, AccessShareLock);
	TransactionId oldest = GetOldestNonRemovableTransactionId(table->relation);
	int64 next = horizon_next_xid();

	storage_close(table);

	/* One from the future came from another cluster, in a dump. */
	return xid > next || next - (uint32) ((uint32) next - oldest) >= xid;
}
