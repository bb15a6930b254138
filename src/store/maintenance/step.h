/*
 * step.h
 *	  The transactions that maintenance runs in.
 *
 * Maintenance goes in steps, each a short transaction that leaves the storage
 * whole. So it can stop or fail after any of them, and another process can go
 * on.
 */
#ifndef STORE_MAINTENANCE_STEP_H
#define STORE_MAINTENANCE_STEP_H

#include "store/maintenance/expiry.h"
#include "store/samples/maintenance_state.h"

/* About how many samples one step moves. */
#define STEP_SAMPLES (1 << 20)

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
	bool worked;	/* some step has moved or deleted rows */
	bool vacuumed;	/* the runs have been, so they may have much free space */
	bool forgot;	/* so may the dictionary */
	bool impatient; /* an old snapshot has outlasted our wait */
	struct Batch *batch; /* the migration's; NULL until it needs one */

	/* During a step. */
	Stream *stream;
	MaintenanceState state; /* changes are stored by maintenance_commit */
	MaintenanceState stored;
} Maintenance;

/* Start a step, with LOCK_RUNS; or return false if maintenance must stop. */
extern bool maintenance_begin(Maintenance *maintenance);

/* This also vacuums the runs if that is due, for the next step to use. */
extern void maintenance_commit(Maintenance *maintenance);

/* Whether enough has been deleted from the runs to pay for their vacuum. */
extern bool garbage_is_due(const Stream *stream, const MaintenanceState *state);

/* Sleep a moment between tries. */
extern void maintenance_pause(void);

/* Pause because another holds a lock, or return false if it is time to stop. */
extern bool maintenance_wait_for_turn(Maintenance *maintenance);

/*
 * Start a transaction for vacuum, which needs none of our locks.  The result is
 * NULL if the stream is gone; the caller commits either way.
 */
extern const Stream *maintenance_begin_vacuum(const Maintenance *maintenance);

/* If thorough, give the transactions that run now a moment to end. */
extern void maintenance_await_horizon(Maintenance *maintenance);

/* How long work that others were in the way of is put off. */
#define RETRY_DELAY (3 * USECS_PER_SEC)

#endif
