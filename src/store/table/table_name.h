/*
 * table_name.h
 *	  The schema and the names of our tables.
 */
#ifndef STORE_TABLE_TABLE_NAME_H
#define STORE_TABLE_TABLE_NAME_H

#include "catalog/namespace.h"

#define STORAGE_SCHEMA "counter_rate_storage"

/* As a stream's id: the table is one that all streams share. */
#define STORAGE_SHARED (-1)

static inline Oid
storage_namespace(void)
{
	return get_namespace_oid(STORAGE_SCHEMA, false);
}

static inline NameData
storage_table_name(const char *role, int32 stream_id)
{
	NameData name = {0};

	if (stream_id == STORAGE_SHARED)
		strlcpy(NameStr(name), role, NAMEDATALEN);
	else
		snprintf(NameStr(name), NAMEDATALEN, "s%d_%s", stream_id, role);
	return name;
}

#endif
