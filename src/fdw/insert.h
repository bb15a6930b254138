/*
 * insert.h
 *	  INSERT and COPY FROM on a stream's relation.
 */
#ifndef FDW_INSERT_H
#define FDW_INSERT_H

#include "foreign/fdwapi.h"

extern void insert_begin(ModifyTableState *node, ResultRelInfo *target);
extern TupleTableSlot *insert_row(EState *estate, ResultRelInfo *target,
								  TupleTableSlot *slot, TupleTableSlot *row);
extern void insert_finish(EState *estate, ResultRelInfo *target);

#endif
