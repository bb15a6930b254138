/*
 * series_page_format.h
 *	  The header of a series page; shared by its reader and writer.
 */
#ifndef CORE_CODEC_SERIES_PAGE_FORMAT_H
#define CORE_CODEC_SERIES_PAGE_FORMAT_H

/* It follows a byte of 0, with which no key of version 1 begins. */
#define CR_SERIES_PAGE_VERSION 2
#define CR_SERIES_PAGE_HEADER 14

#endif
