/*
 * maintenance.c
 *	  The order of maintenance's parts.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "store/maintenance/downsample.h"
#include "store/maintenance/forget.h"
#include "store/maintenance/maintenance.h"
#include "store/maintenance/merge_plan.h"
#include "store/maintenance/migrate.h"
#include "store/maintenance/pack_dictionary.h"
#include "store/maintenance/retention.h"
#include "store/maintenance/vacuum.h"
#include "store/samples/sample_locks.h"
#include "store/samples/staging.h"

/* Looking is put off while an old snapshot keeps staging blown up. */
static bool
find_small_pages(const Stream *stream, const MaintenanceState *state,
				 int64 *segment)
{
	return (state->shrink_after == 0 || shrink_is_due(stream, state)) &&
		   staging_has_small_pages(stream, segment);
}

/* Seal the rows that a seal had to leave to a DELETE, and small pages. */
static void
tidy_staging(Maintenance *maintenance)
{
	bool found = true;

	while (found && maintenance_begin(maintenance))
	{
		MaintenanceTasks tasks =
			maintenance_queue_read(maintenance->stream, TASK_SEGMENT, 0, 1);
		int64 segment = tasks.count > 0 ? tasks.subjects[0] : 0;

		found =
			tasks.count > 0 || find_small_pages(maintenance->stream,
												&maintenance->state, &segment);
		if (found)
		{
			maintenance_queue_delete(maintenance->stream, &tasks);
			samples_seal(maintenance->stream, segment, NULL);
			maintenance->worked = true;
		}
		maintenance_commit(maintenance);
	}
}

bool
maintenance_is_due(const Stream *stream)
{
	LOCKTAG lock = sample_lock_tag(stream->relid, LOCK_RUNS);
	Expiry expiry = expiry_now(stream, false);
	MaintenanceState state;
	int64 segment;
	int holders;

	/* An open DELETE would only send us away again. */
	pfree(GetLockConflicts(&lock, ExclusiveLock, &holders));
	if (holders > 0)
		return false;

	if (migration_is_due(stream))
		return true;
	state = maintenance_state_read(stream, NULL);
	if (expiry_is_due(stream, expiry) || garbage_is_due(stream, &state) ||
		packing_is_due(stream) || downsample_is_due(stream) ||
		merges_are_due(stream, expiry) ||
		maintenance_queue_read(stream, TASK_SEGMENT, 0, 1).count > 0 ||
		find_small_pages(stream, &state, &segment))
		return true;
	return state.retry_at <= GetCurrentTimestamp() &&
		   (shrink_is_due(stream, &state) || forgetting_is_due(stream));
}

/* After an error, the abort releases LOCK_MAINTENANCE. */
bool
maintenance_run(Oid relid, bool thorough, bool (*yield)(void))
{
	MemoryContext caller = CurrentMemoryContext;
	Maintenance maintenance = {
		.relid = relid, .thorough = thorough, .yield = yield};

	while (!sample_lock(relid, LOCK_MAINTENANCE, ExclusiveLock, false))
		if (!maintenance_wait_for_turn(&maintenance))
			return !maintenance.yielded;
	maintenance.memory = AllocSetContextCreate(
		caller, "counter_rate maintenance", ALLOCSET_DEFAULT_SIZES);

	migrate(&maintenance);
	if (!thorough)
		vacuum_passing_rows(&maintenance);
	tidy_staging(&maintenance);
	expire_days(&maintenance);
	downsample_open_days(&maintenance);
	merge_runs(&maintenance);
	forget_series(&maintenance);
	pack_dictionary(&maintenance);
	if ((!thorough || maintenance.stopped) && maintenance.worked)
		vacuum_passing_rows(&maintenance);
	give_space_back(&maintenance);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(maintenance.memory);
	sample_unlock(relid, LOCK_MAINTENANCE, ExclusiveLock);
	return !maintenance.yielded;
}
