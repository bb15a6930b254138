/*
 * memory.h
 *	  How the parts of one query share work_mem.
 */
#ifndef QUERY_MEMORY_H
#define QUERY_MEMORY_H

#include "miscadmin.h"
#include "utils/memutils.h"

/* For the sums of a group's buckets, where spilling costs the most. */
static inline size_t
query_array_bytes(void)
{
	return Min((size_t) work_mem * 1024 / 2, MaxAllocSize);
}

/* For each sort: of the series, of spilled sums, and of spans of time. */
static inline int
query_sort_kilobytes(void)
{
	return Max(work_mem / 4, 64);
}

#endif
