/*
 * dictionary.h
 *	  The table of a stream's series: each one's id and key.
 *
 * Writers never wait for each other, so two may enter the same series.  Readers
 * drop the second row.
 */
#ifndef STORE_SERIES_DICTIONARY_H
#define STORE_SERIES_DICTIONARY_H

#include "store/catalog/stream.h"
#include "store/series/series_key.h"
#include "store/table/table.h"

extern const TableDef dictionary_table;

enum
{
	DICTIONARY_ID,
	DICTIONARY_KEY,
	DICTIONARY_COLUMNS
};

/* A scan for dictionary_seek, to be ended with storage_finish. */
extern TableScan *dictionary_open(const Stream *stream, LOCKMODE mode,
								  Snapshot snapshot);

/* Go to the first row of a series; storage_next gives any others. */
extern bool dictionary_seek(TableScan *scan, int64 id);

/* The key in the current row, in the database's encoding, as a copy. */
extern Slice dictionary_key(const TableScan *scan);

extern void dictionary_insert(Table *table, int64 id, Slice key);

/* The number of series, counted; and the most that there can be, at once. */
extern int64 dictionary_count(TableScan *scan);
extern int64 dictionary_bound(Table *table);

/*
 * The entry in the index "terms" for a label's value or, if the name is empty,
 * for a metric.  Entries are hashes, so matches need checking.
 */
extern int32 dictionary_term(const char *name, const char *value);

#endif
