/*
 * page_format.h
 *	  The bytes of a sample page that is not bare; shared by its reader and
 *	  writer.
 *
 *	  byte		  SAMPLE_PAGE_VERSION
 *	  2 bytes	  the number of fragments
 *	  8 bytes	  for each fragment, its series; they never fall
 *	  2 bytes	  for each fragment, where it ends, from the start of the first
 *	  fragments	  each a FragmentForm in a byte, and its data
 *
 * Numbers are little-endian.  A loose fragment has two zigzag varints for each
 * sample: the change in the time's difference, and the difference of the
 * value's bits.  All start from 0 and wrap modulo 2^64; the first time does not
 * count as a difference.
 */
#ifndef STORE_SAMPLES_PAGE_FORMAT_H
#define STORE_SAMPLES_PAGE_FORMAT_H

#define SAMPLE_PAGE_VERSION 1
#define SAMPLE_PAGE_HEADER_BYTES 3
#define SAMPLE_PAGE_ENTRY_BYTES 10

/* With the other columns, this many bytes of data fill a heap page. */
#define SAMPLE_PAGE_MAX_BYTES 8040

#if BLCKSZ < 8192
#error "counter_rate needs pages of 8 kB or more"
#endif

#endif
