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
#include "store/samples/chunks.h"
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

/* The main table, for one step.  Closing it keeps the state right. */
extern Chunks *maintenance_open_chunks(Maintenance *maintenance);
extern void maintenance_close_chunks(Maintenance *maintenance, Chunks *chunks);

/* Whether a step that has moved so many samples should end. */
extern bool maintenance_step_is_full(const Maintenance *maintenance,
									 const Chunks *chunks, int64 samples);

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
