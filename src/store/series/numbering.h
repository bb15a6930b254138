/*
 * numbering.h
 *	  A writer's view of the dictionary: finding and giving series' numbers.
 *
 * A writer goes in rounds.  It looks up the keys that are new to it, and ends
 * the round by having all its series entered, just before it writes their
 * samples.
 */
#ifndef STORE_SERIES_NUMBERING_H
#define STORE_SERIES_NUMBERING_H

#include "store/samples/sample_buffer.h"
#include "store/series/dictionary.h"
#include "store/series/series_cache.h"

typedef struct Numbering Numbering;

/* The stream must outlast it. */
extern Numbering *numbering_create(const Stream *stream);

/*
 * Set the id, number and generation of a key that has not been looked up
 * before. Return NULL, or why it is refused; "limited" says whether
 * series.limit counts.
 */
extern const char *numbering_look_up(Numbering *numbering, Slice key,
									 bool limited, CachedSeries *series);

/*
 * See that the dictionary has these series, whose tags are their CachedSeries,
 * and set their ids to their numbers.  The caller holds LOCK_SERIES.
 */
extern void numbering_enter(Numbering *numbering, BufferedSeries *series,
							int count);

extern void numbering_end_round(Numbering *numbering);

#endif
