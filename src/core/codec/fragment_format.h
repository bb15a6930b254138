/*
 * fragment_format.h
 *	  The flags that begin a block of a fragment; shared by reader and writer.
 *
 * storage-format.md lists the fields that follow them.
 */
#ifndef CORE_CODEC_FRAGMENT_FORMAT_H
#define CORE_CODEC_FRAGMENT_FORMAT_H

#include "core/codec/scale.h"

#define BLOCK_MONOTONIC 0x01 /* it has the statistics of a counter */
#define BLOCK_LEVELS 0x02	 /* it has those of a gauge */
#define BLOCK_IDLE 0x04		 /* all codes are the same */
#define BLOCK_NEW_CLOCK 0x08 /* its clock does not follow the one before */
#define BLOCK_NEW_SCALE 0x10
#define BLOCK_NEW_CODE 0x20 /* it does not begin where the one before ended */
#define BLOCK_SIGNS 0x40	/* some values are negative */
#define BLOCK_SEVERAL 0x80	/* the first of several */

#define BLOCK_STATISTICS (BLOCK_MONOTONIC | BLOCK_LEVELS)

/* The byte after BLOCK_SIGNS. */
#define SIGNS_ALL 0
#define SIGNS_BITMAP 1

/* What a block takes over from the one before it. */
typedef struct CrBlockLink
{
	uint64_t clock; /* the one that follows that block's */
	CrScale scale;
	uint64_t code;
} CrBlockLink;

static inline CrBlockLink
cr_first_link(CrKind kind)
{
	return (CrBlockLink){0, kind == CR_FLOAT ? CR_INTEGER_SCALE : CR_BITS_SCALE,
						 0};
}

#endif
