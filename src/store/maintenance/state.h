/*
 * state.h
 *	  What upkeep remembers about a stream, and the chores left for it.
 */
#ifndef STORE_MAINTENANCE_STATE_H
#define STORE_MAINTENANCE_STATE_H

#include "core/sample.h"
#include "store/catalog/stream.h"
#include "store/table/table.h"

extern const TableDef ledger_table;
extern const TableDef chores_table;

#define NO_SWEEP (-1)

typedef struct Ledger
{
	int64 generation; /* grows whenever series are forgotten */
	int64 samples;	  /* in chunks */
	CrTime oldest;	  /* no chunk has an earlier sample, but see below */

	/* Unless NO_SWEEP, retention has yet to look at the series from this on. */
	int64 sweep_from;

	/* If not 0, give space back once no snapshot is older than this xid8. */
	int64 shrink_after;
	TimestampTz retry_at; /* what others were in the way of waits until then */
} Ledger;

extern Ledger ledger_read(const Stream *stream, Snapshot snapshot);

/* The caller holds LOCK_CHUNKS, and did so when it read the ledger. */
extern void ledger_write(const Stream *stream, const Ledger *ledger);

/* The letters are stored. */
typedef enum ChoreKind
{
	CHORE_SEGMENT = 'g', /* a sealed segment may have left rows in staging */
	CHORE_SERIES = 's'	 /* a series may have no samples left */
} ChoreKind;

/* Chores of one kind, each with its row.  A subject may come more than once. */
typedef struct Chores
{
	int count;
	int64 *subjects;
	ItemPointerData *rows;
} Chores;

extern void chores_add(const Stream *stream, ChoreKind kind,
					   const int64 *subjects, int count);
extern Chores chores_read(const Stream *stream, ChoreKind kind, int limit);
extern void chores_delete(const Stream *stream, const Chores *chores);

#endif
