/*
 * columns.h
 *	  What each column of a stream's relation holds.
 */
#ifndef FDW_COLUMNS_H
#define FDW_COLUMNS_H

#include "access/tupdesc.h"
#include "executor/tuptable.h"

#include "store/samples/reader.h"

typedef enum ColumnRole
{
	COLUMN_TS,
	COLUMN_METRIC,
	COLUMN_LABELS,
	COLUMN_SERIES_ID,
	COLUMN_VALUE,
	COLUMN_LABEL, /* any number of these; the roles above have one column */
	COLUMN_OTHER  /* a system column, a dropped one, or the whole row */
} ColumnRole;

typedef struct Columns
{
	Stream *stream;
	TupleDesc desc;
	ColumnRole *roles;		 /* by index in "desc" */
	int index[COLUMN_LABEL]; /* in "desc", by role */
} Columns;

/* Lock a stream's relation, or raise an error if it is not a stream's. */
extern Columns *columns_open(Oid relid, LOCKMODE mode);

static inline ColumnRole
columns_role(const Columns *columns, AttrNumber number)
{
	return number > 0 ? columns->roles[number - 1] : COLUMN_OTHER;
}

static inline char *
columns_name(const Columns *columns, int index)
{
	return NameStr(TupleDescAttr(columns->desc, index)->attname);
}

/* Make a slot of the relation hold a series, with NULL for ts and value. */
extern void columns_store_series(const Columns *columns, const Series *series,
								 TupleTableSlot *slot);

#endif
