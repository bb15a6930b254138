/*
 * maintenance_state.h
 *	  What maintenance remembers about a stream, and the tasks left for it.
 */
#ifndef STORE_SAMPLES_MAINTENANCE_STATE_H
#define STORE_SAMPLES_MAINTENANCE_STATE_H

#include "core/sample.h"
#include "store/catalog/stream.h"
#include "store/table/table.h"

extern const TableDef maintenance_state_table;
extern const TableDef maintenance_queue_table;

#define NO_SWEEP (-1)

typedef struct MaintenanceState
{
	int64 generation; /* grows whenever series are forgotten */
	int64 samples;	  /* in chunks */
	CrTime oldest;	  /* no chunk has an earlier sample, but see below */

	/* Unless NO_SWEEP, retention has yet to look at the series from this on. */
	int64 sweep_from;

	/* If not 0, give space back once no snapshot is older than this xid8. */
	int64 shrink_after;
	TimestampTz retry_at; /* what others were in the way of waits until then */
} MaintenanceState;

extern MaintenanceState maintenance_state_read(const Stream *stream,
											   Snapshot snapshot);

/* The caller holds LOCK_CHUNKS, and did so when it read the state. */
extern void maintenance_state_write(const Stream *stream,
									const MaintenanceState *state);

/* The letters are stored. */
typedef enum TaskKind
{
	TASK_SEGMENT = 'g', /* a sealed segment may have left rows in staging */
	TASK_SERIES = 's',	/* a series has lost samples, and may have none left */

	/* A transaction that deletes has added to a series.  See recheck.c. */
	TASK_CORRECTED = 'c'
} TaskKind;

/* Tasks of one kind, each with its row.  A subject may come more than once. */
typedef struct MaintenanceTasks
{
	int count;
	int64 *subjects;
	ItemPointerData *rows;
} MaintenanceTasks;

extern void maintenance_queue_add(const Stream *stream, TaskKind kind,
								  const int64 *subjects, int count);

/* Read up to "limit" tasks, after passing over the first "skip". */
extern MaintenanceTasks maintenance_queue_read(const Stream *stream,
											   TaskKind kind, int skip,
											   int limit);
extern void maintenance_queue_delete(const Stream *stream,
									 const MaintenanceTasks *tasks);

/*
 * The subjects, rising and each once, of the tasks that were added after a
 * snapshot, even if they are done by now.  The flags say whose tasks count.
 */
extern int64 *maintenance_queue_since(const Stream *stream, TaskKind kind,
									  Snapshot snapshot, bool own, bool others,
									  int *count);

#endif
