/*
 * sample_buffer.h
 *	  Samples of many series, gathered in memory and handed back in order.
 */
#ifndef STORE_SAMPLES_SAMPLE_BUFFER_H
#define STORE_SAMPLES_SAMPLE_BUFFER_H

#include "core/sample.h"

/* Past this many samples, of 36 bytes each, a buffer should be emptied. */
#define SAMPLE_BUFFER_FULL (1 << 20)

typedef struct SampleBuffer SampleBuffer;

/* One series in a sample buffer. */
typedef struct BufferedSeries
{
	int64 id;  /* its id or its number, as the user likes */
	void *tag; /* the user's */

	/* sample_buffer_sort sets these: in order, without exact repeats. */
	CrSample *samples;
	size_t count;
} BufferedSeries;

extern SampleBuffer *sample_buffer_create(void);
extern void sample_buffer_free(SampleBuffer *buffer);

/* Find or enter a series.  Its place is good until sample_buffer_clear. */
extern uint32 sample_buffer_series(SampleBuffer *buffer, int64 id);

/* The same for a new one, which sample_buffer_series will not find. */
extern uint32 sample_buffer_new_series(SampleBuffer *buffer, int64 id,
									   void *tag);

/* Announce a call of sample_buffer_series, to hide its cache miss. */
extern void sample_buffer_prefetch(const SampleBuffer *buffer, int64 id);

extern void sample_buffer_add(SampleBuffer *buffer, uint32 series,
							  const CrSample *samples, size_t count);
extern size_t sample_buffer_size(const SampleBuffer *buffer);

/* The series in the order of their arrival, for the user to set their ids. */
extern BufferedSeries *sample_buffer_entries(SampleBuffer *buffer, int *count);

/*
 * Return the series that have samples, by rising id.  Nothing may be added
 * until sample_buffer_clear, which ends the life of the result.
 */
extern BufferedSeries *sample_buffer_sort(SampleBuffer *buffer, int *count);
extern void sample_buffer_clear(SampleBuffer *buffer);

#endif
