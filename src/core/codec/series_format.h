/*
 * series_format.h
 *	  What the writer and the reader of a series agree on.
 *
 * A series is a header, an index of pages, the directory, and the bodies of
 * the directory's entries.  The directory is cut into pages that can be read
 * alone, so that finding a time costs the same in a series of any length.
 */
#ifndef CORE_CODEC_SERIES_FORMAT_H
#define CORE_CODEC_SERIES_FORMAT_H

/* The first byte is 8 * this + 2 * the unit of the times + the CrKind. */
#define CR_SERIES_VERSION 1

#define CR_PAGE_ENTRIES 32

/*
 * For each page but the first, the index has three words: its first time, its
 * offset in the directory, and the offset of its first body among the bodies.
 */
#define CR_INDEX_RECORD_SIZE 24

#endif
