/*
 * properties.h
 *	  The librdkafka properties that users may set.
 */
#ifndef INGEST_SOURCE_PROPERTIES_H
#define INGEST_SOURCE_PROPERTIES_H

#include "nodes/pg_list.h"

/*
 * Raise an error unless each DefElem, named without the prefix, is on the
 * allow-list.  Those that name a file need the role to have the rights of
 * pg_read_server_files.
 */
extern void properties_check(List *properties, Oid role);

#endif
