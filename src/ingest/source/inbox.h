/*
 * inbox.h
 *	  The source that publish feeds.
 */
#ifndef INGEST_SOURCE_INBOX_H
#define INGEST_SOURCE_INBOX_H

#include "ingest/source/source_type.h"

extern const SourceType inbox_source;

#endif
