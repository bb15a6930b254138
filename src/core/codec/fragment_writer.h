/*
 * fragment_writer.h
 *	  Encoding the values of one block of a fragment.
 */
#ifndef CORE_CODEC_FRAGMENT_WRITER_H
#define CORE_CODEC_FRAGMENT_WRITER_H

#include "core/codec/clock.h"
#include "core/codec/fragment_format.h"

typedef struct CrBlockDraft
{
	CrKind kind;
	const CrSample *samples; /* in order, without exact repeats */
	size_t count;			 /* from 1 to CR_BLOCK_MAX_SAMPLES */

	/* They are of one hour, and worth statistics if they can have any. */
	bool statistics;

	const CrClocks *clocks; /* needed only for statistics */
	size_t clock;			/* the one that has their times */
} CrBlockDraft;

/* Append a block, and move the link on to its end. */
extern void cr_block_write(const CrBlockDraft *draft, CrBlockLink *link,
						   CrBuffer *out);

#endif
