/*
 * entry.h
 *	  An entry of a series' directory, and the samples that it stands for.
 *
 * An entry holds either a monotonic block with its statistics, or "bare"
 * samples, of which it tells only the count and the ends.  Those may span many
 * hours, so that a sparse series does not pay for an entry an hour.
 *
 * An entry is written relative to the one before it.  The samples between its
 * ends are in its body, which is stored apart.
 */
#ifndef CORE_CODEC_ENTRY_H
#define CORE_CODEC_ENTRY_H

#include "core/bytes.h"
#include "core/codec/block.h"
#include "core/codec/scale.h"

typedef struct CrEntry
{
	CrBlock block; /* if not monotonic, the samples are bare */
	uint8_t flags;
	CrScale scale;
	uint64_t period; /* as in CrEntryClock */
	uint64_t first_code;
	size_t body_offset; /* within the series */
	size_t body_size;
} CrEntry;

/* An entry's times, in the unit that its flags name. */
typedef struct CrEntryClock
{
	uint64_t steps;
	uint64_t gap;	 /* from the end of the entry before */
	uint64_t period; /* the mean step, rounded */
} CrEntryClock;

/* Where the entry before ended.  At a page's start, only the time is set. */
typedef struct CrEntryLink
{
	CrTime time;
	CrEntryClock clock;
	CrScale scale;
	uint64_t code;
} CrEntryLink;

/*
 * Append an entry for 1 to CR_BLOCK_MAX_SAMPLES samples.  With "is_block",
 * they are a block, whose statistics are kept if it is monotonic.
 */
extern void cr_entry_write(CrKind kind, const CrSample *samples, size_t count,
						   bool is_block, CrEntryLink *link,
						   CrBuffer *directory, CrBuffer *bodies);

/*
 * Read the entries that fill "in", all but their body_offset.  The first
 * counts from "time", which is finite.  Statistics are checked to be possible.
 */
extern void cr_entries_read(CrKind kind, CrReader in, CrTime time, size_t count,
							CrEntry *entries);

/*
 * Decode an entry's samples.  They are checked to be valid and in order, and
 * monotonic if the entry says so, but not against its other statistics.
 */
extern void cr_entry_decode(CrKind kind, const CrEntry *entry,
							const uint8_t *body, CrSample *samples);

#endif
