/*
 * storage_version.h
 *	  The number that says how a stream's tables are laid out.
 *
 * It is a row in a table of the stream's own, not in the extension's catalog.
 * So it needs no update script, and goes with the samples into dumps and to
 * standbys.  Release 1.0.0 made no such table: without a row, the version is 1.
 *
 * The library writes only the latest version, whatever the number.  So a lower
 * one means that rows of that version may be left.
 */
#ifndef STORE_CATALOG_STORAGE_VERSION_H
#define STORE_CATALOG_STORAGE_VERSION_H

#include "utils/snapshot.h"

#include "store/catalog/stream.h"

#define STORAGE_VERSION_FIRST 1

/* The newest that this library reads and writes. */
#define STORAGE_VERSION_LATEST 2

/*
 * A stream's version as a snapshot sees it, or without one as it is now, which
 * is what stream_open puts in stream->storage_version.  A reader whose snapshot
 * may be older than a migration must ask with that.  A version above
 * STORAGE_VERSION_LATEST is an error.
 */
extern int storage_version_read(const Stream *stream, Snapshot snapshot);

extern bool storage_version_is_recorded(const Stream *stream);

/*
 * Record a version, also in *stream, in the transaction that makes it true.
 * The caller has just made the stream, or holds LOCK_RUNS.
 */
extern void storage_version_write(Stream *stream, int version);

#endif
