/*
 * sample_buffer.h
 *	  Samples of many series, gathered in memory and handed back in order.
 */
#ifndef STORE_SAMPLES_SAMPLE_BUFFER_H
#define STORE_SAMPLES_SAMPLE_BUFFER_H

#include "core/sample.h"

/* Past this many samples, a pile should be emptied.  Each takes 36 bytes. */
#define PILE_FULL (1 << 20)

typedef struct Pile Pile;

/* One series in a pile. */
typedef struct PileSeries
{
	int64 id;
	void *tag;		   /* the user's */
	CrSample *samples; /* set by pile_sort: in order, without exact repeats */
	size_t count;
} PileSeries;

extern Pile *pile_create(void);
extern void pile_free(Pile *pile);

/* Find or enter a series, and return its number, good until pile_clear. */
extern uint32 pile_series(Pile *pile, int64 id);

/* The same for one that is not there yet; pile_series will not find it. */
extern uint32 pile_new_series(Pile *pile, int64 id, void *tag);

/* Announce a call of pile_series, to hide its cache miss. */
extern void pile_prefetch(const Pile *pile, int64 id);

extern void pile_add(Pile *pile, uint32 series, const CrSample *samples,
					 size_t count);
extern size_t pile_size(const Pile *pile);

/*
 * Return the series that have samples, by rising id.  Nothing may be added
 * until pile_clear, which ends the life of the result.
 */
extern PileSeries *pile_sort(Pile *pile, int *count);
extern void pile_clear(Pile *pile);

#endif
