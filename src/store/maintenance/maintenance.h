/*
 * maintenance.h
 *	  What the parts of maintenance_run share.
 *
 * Maintenance goes in steps, each a short transaction that leaves the storage
 * whole. So it can stop or fail after any of them, and another process can go
 * on.
 */
#ifndef STORE_MAINTENANCE_MAINTENANCE_H
#define STORE_MAINTENANCE_MAINTENANCE_H

#include "store/maintenance/state.h"
#include "store/samples/chunks.h"

/* About how many samples one step moves. */
#define STEP_SAMPLES (1 << 20)

/* What a stream's retention means now.  Without one, all are CR_TIME_MIN. */
typedef struct Expiry
{
	CrTime cutoff; /* earlier samples are dropped */

	/*
	 * Rewriting a row to drop a few samples costs as much as to drop many.  So
	 * work starts when some sample is before "due", and then takes in the rows
	 * with one before "worthwhile".
	 */
	CrTime worthwhile;
	CrTime due;
} Expiry;

typedef struct Maintenance
{
	Oid relid;
	bool thorough;
	bool (*yield)(void);
	MemoryContext memory; /* lasts from step to step */
	Expiry expiry;

	bool stopped; /* no more steps can be taken */
	bool yielded; /* and the caller is to come back */
	int waits;
	bool worked;		 /* some step has moved or deleted rows */
	bool impatient;		 /* an old snapshot has outlasted our wait */
	int64 garbage;		 /* bytes of chunks deleted since their last vacuum */
	int64 garbage_limit; /* when to vacuum them again */

	/* During a step. */
	Stream *stream;
	MaintenanceState state; /* changes are stored by maintenance_commit */
	MaintenanceState stored;
} Maintenance;

/* Start a step, with LOCK_CHUNKS; or return false if maintenance must stop. */
extern bool maintenance_begin(Maintenance *maintenance);
extern void maintenance_commit(Maintenance *maintenance);

/* The main table, for one step.  Closing it keeps the maintenance state right.
 */
extern Chunks *maintenance_open_chunks(Maintenance *maintenance);
extern void maintenance_close_chunks(Maintenance *maintenance, Chunks *chunks);

/* Whether a step that has moved so many samples should end. */
extern bool maintenance_step_is_full(const Maintenance *maintenance,
									 const Chunks *chunks, int64 samples);

/* Sleep a moment between tries. */
extern void maintenance_pause(void);

/* merge_plan.c: merge runs, and move their samples on to chunks. */
extern bool merges_are_due(const Stream *stream, Expiry expiry);
extern void merge_runs(Maintenance *maintenance);

/* expire.c */
extern Expiry expiry_now(const Stream *stream, bool exact);
extern void expire_chunks(Maintenance *maintenance);
extern void forget_series(Maintenance *maintenance);

/* space.c */
extern bool shrink_is_due(const Stream *stream, const MaintenanceState *state);
extern void vacuum_passing_rows(Maintenance *maintenance);
extern void vacuum_chunks(Maintenance *maintenance);
extern void give_space_back(Maintenance *maintenance);

/* How long work that others were in the way of is put off. */
#define RETRY_DELAY (3 * USECS_PER_SEC)

#endif
