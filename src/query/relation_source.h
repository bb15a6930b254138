/*
 * relation_source.h
 *	  The series of any table, view or foreign table, read by queries.
 */
#ifndef QUERY_RELATION_SOURCE_H
#define QUERY_RELATION_SOURCE_H

#include "query/source.h"

/* The caller has locked it.  Each query checks the user's privileges. */
extern SeriesSource *relation_source_open(Oid relid);

#endif
