/*
 * source.h
 *	  Which source a stream reads, and whether it may.
 */
#ifndef INGEST_SOURCE_SOURCE_H
#define INGEST_SOURCE_SOURCE_H

#include "ingest/source/inbox.h"
#include "ingest/source/source_type.h"

/*
 * The type of a stream's source.  An error if this build lacks it, or if its
 * foreign server is gone.
 */
extern const SourceType *source_type(const Stream *stream);

/*
 * Check a definition's source, and the settings that concern it, as given by
 * the current user.  "before" is the definition that it replaces, or NULL.
 */
extern void source_check(const Stream *stream, const Stream *before);

/* Raise an error unless a source has this scheme, built in or not. */
extern void source_check_scheme(const char *scheme);

/*
 * Whether positions in one source mean something in the other: both are of the
 * same type and name the same topic or key.
 */
extern bool source_keeps_positions(const Stream *before, const Stream *after);

#endif
