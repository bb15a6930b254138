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

#define STORAGE_VERSION_FIRST 1

/* The newest that this library reads and writes. */
#define STORAGE_VERSION_LATEST 2

/*
 * A stream's version as it is now.  One above STORAGE_VERSION_LATEST is an
 * error.  The stream's name is for messages.
 */
extern int storage_version_read(int32 stream_id, const char *name);
extern void storage_version_write(int32 stream_id, const char *name,
								  int version);

#endif
