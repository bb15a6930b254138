/*
 * series_reader.h
 *	  The entries of one series by number or by time, fetched as needed.
 */
#ifndef CORE_CODEC_SERIES_READER_H
#define CORE_CODEC_SERIES_READER_H

#include "core/codec/entry.h"
#include "core/codec/series.h"

/* This needs only the first CR_SERIES_HEADER_MAX of the "size" bytes. */
extern void cr_series_info(const uint8_t *data, size_t size,
						   CrSeriesInfo *info);

/* Decode everything, and check that the directory tells the truth. */
extern void cr_series_verify(const uint8_t *data, size_t size);

typedef struct CrSeriesReader CrSeriesReader;

/* Nothing will be fetched ahead for the sake of samples after "until". */
extern CrSeriesReader *cr_series_open(const CrSeriesRef *ref, CrTime until,
									  CrSeriesInfo *info, size_t *entries);
extern void cr_series_close(CrSeriesReader *reader);

/* The number of the last entry that starts before "time", or else 0. */
extern size_t cr_series_find(CrSeriesReader *reader, CrTime time);

/*
 * An entry, which lasts until another is asked for or found.  Entries are in
 * time order, and a monotonic one shares no time with the next.
 */
extern const CrEntry *cr_series_entry(CrSeriesReader *reader, size_t number);

/* Decode such an entry, as cr_entry_decode does. */
extern void cr_series_decode(CrSeriesReader *reader, const CrEntry *entry,
							 CrSample *samples);

#endif
