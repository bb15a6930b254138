/*
 * page_format.h
 *	  The bytes of a pack that is not bare; shared by its reader and writer.
 *
 *	  byte		  PACK_VERSION
 *	  2 bytes	  the number of pieces
 *	  8 bytes	  for each piece, its series; they never fall
 *	  2 bytes	  for each piece, where it ends, from the start of the first
 *	  pieces	  each a PieceForm in a byte, and its data
 *
 * Numbers are little-endian.  A loose piece has two zigzag varints for each
 * sample: the change in the time's difference, and the difference of the
 * value's bits.  All start from 0 and wrap modulo 2^64; the first time does not
 * count as a difference.
 */
#ifndef STORE_SAMPLES_PAGE_FORMAT_H
#define STORE_SAMPLES_PAGE_FORMAT_H

#define PACK_VERSION 1
#define PACK_HEADER_BYTES 3
#define PACK_ENTRY_BYTES 10

/* With the other columns, this many bytes of data fill a page. */
#define PACK_MAX_BYTES 8040

#if BLCKSZ < 8192
#error "counter_rate needs pages of 8 kB or more"
#endif

#endif
