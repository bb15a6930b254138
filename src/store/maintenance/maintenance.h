/*
 * maintenance.h
 *	  What the parts of samples_upkeep share.
 *
 * Upkeep goes in steps, each a short transaction that leaves the storage whole.
 * So it can stop or fail after any of them, and another process can go on.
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

typedef struct Upkeep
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
	Ledger ledger; /* changes are stored by upkeep_commit */
	Ledger stored;
} Upkeep;

/* Start a step, with LOCK_CHUNKS; or return false if upkeep must stop. */
extern bool upkeep_begin(Upkeep *upkeep);
extern void upkeep_commit(Upkeep *upkeep);

/* The main table, for one step.  Closing it keeps the ledger right. */
extern Chunks *upkeep_open_chunks(Upkeep *upkeep);
extern void upkeep_close_chunks(Upkeep *upkeep, Chunks *chunks);

/* Whether a step that has moved so many samples should end. */
extern bool upkeep_step_is_full(const Upkeep *upkeep, const Chunks *chunks,
								int64 samples);

/* Sleep a moment between tries. */
extern void upkeep_pause(void);

/* merge_plan.c: merge layers, and move their samples on to chunks. */
extern bool merges_are_due(const Stream *stream, Expiry expiry);
extern void merge_layers(Upkeep *upkeep);

/* expire.c */
extern Expiry expiry_now(const Stream *stream, bool exact);
extern void expire_chunks(Upkeep *upkeep);
extern void forget_series(Upkeep *upkeep);

/* space.c */
extern bool shrink_is_due(const Stream *stream, const Ledger *ledger);
extern void vacuum_passing_rows(Upkeep *upkeep);
extern void vacuum_chunks(Upkeep *upkeep);
extern void give_space_back(Upkeep *upkeep);

/* How long work that others were in the way of is put off. */
#define RETRY_DELAY (3 * USECS_PER_SEC)

#endif
