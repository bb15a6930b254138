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

typedef struct MaintenanceState
{
	int64 generation;	 /* grows whenever series are forgotten */
	int64 chunk_samples; /* in the chunks of version 1 */
	int64 garbage;		 /* bytes deleted from runs since their last vacuum */

	/* If not 0, give space back once no snapshot is older than this xid8. */
	int64 shrink_after;
	TimestampTz retry_at; /* what others were in the way of waits until then */
} MaintenanceState;

extern MaintenanceState maintenance_state_read(const Stream *stream,
											   Snapshot snapshot);

/* The caller holds LOCK_RUNS, and did so when it read the state. */
extern void maintenance_state_write(const Stream *stream,
									const MaintenanceState *state);

/* The letters are stored. */
typedef enum MaintenanceTaskKind
{
	TASK_SEGMENT = 'g', /* a sealed segment may have left rows in staging */
	TASK_SERIES = 's',	/* a series has lost samples, and may have none left */
	TASK_DAY = 'd',		/* a day has a new run, and may need merging */
	TASK_RUN = 'r', /* a run has lost samples, and its row overstates them */

	/* A day is in the extents up to some number.  See extents.c. */
	TASK_EXTENTS = 'e',

	/*
	 * The series of version 1 have numbers, up to this hash.  See renumber.c.
	 */
	TASK_RENUMBER = 'n',

	/* Any series from this number on may have no samples left. */
	TASK_SWEEP = 'w',

	/* Not a task, but how far downsampling has come.  See downsample.c. */
	TASK_TIER = 't',

	/* The dictionary has a small page that ends with this number. */
	TASK_SMALL_PAGE = 'p',

	/* A transaction that deletes has added to a series.  See recheck.c. */
	TASK_CORRECTED = 'c'
} MaintenanceTaskKind;

/* Tasks of one kind, each with its row.  A subject may come more than once. */
typedef struct MaintenanceTasks
{
	int count;
	int64 *subjects;
	ItemPointerData *rows;
} MaintenanceTasks;

extern void maintenance_queue_add(const Stream *stream,
								  MaintenanceTaskKind kind,
								  const int64 *subjects, int count);

#define ALL_TASKS PG_INT32_MAX

/* Read up to "limit" tasks, after passing over the first "skip". */
extern MaintenanceTasks maintenance_queue_read(const Stream *stream,
											   MaintenanceTaskKind kind,
											   int skip, int limit);

/* All that a snapshot sees. */
extern MaintenanceTasks maintenance_queue_seen(const Stream *stream,
											   Snapshot snapshot,
											   MaintenanceTaskKind kind);

/* Of tasks that were read, keep those with this subject. */
extern void maintenance_queue_keep(MaintenanceTasks *tasks, int64 subject);
extern void maintenance_queue_delete(const Stream *stream,
									 const MaintenanceTasks *tasks);

/*
 * The subjects, rising and each once, of the tasks that were added after a
 * snapshot, even if they are done by now.  The flags say whose tasks count.
 */
extern int64 *maintenance_queue_since(const Stream *stream,
									  MaintenanceTaskKind kind,
									  Snapshot snapshot, bool own, bool others,
									  int *count);

#endif
