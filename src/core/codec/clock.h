/*
 * clock.h
 *	  The times of a block, which the series of one scrape have in common.
 *
 * A sample page stores each distinct clock once, and blocks refer to it by its
 * place in the page.  storage-format.md lists the fields.
 */
#ifndef CORE_CODEC_CLOCK_H
#define CORE_CODEC_CLOCK_H

#include "core/bytes.h"
#include "core/codec/loops.h"

/* Up to this many times or values are plain varints, which start quickest. */
#define CR_SHORT_BLOCK 16

/* The clocks of a page. */
typedef struct CrClocks
{
	CrTime base; /* their first times count from this */
	size_t count;
	CrSlices slices;
} CrClocks;

typedef struct CrClock
{
	CrTime first;
	CrTime last;
	uint32_t count;
	uint8_t flags;
	uint64_t unit;	 /* in microseconds */
	uint64_t period; /* in units: the mean step, rounded */
	CrReader rest;
} CrClock;

/* What the statistics of a block need of its clock, in microseconds. */
typedef struct CrClockSteps
{
	uint64_t first;
	uint64_t last;
	uint64_t longest;
} CrClockSteps;

/* Append the clock of 1 to CR_BLOCK_MAX_SAMPLES samples. */
extern void cr_clock_write(const CrSample *samples, size_t count, CrTime base,
						   CrBuffer *out);

/* Read a clock's ends, which are checked to be finite and in order. */
extern void cr_clock_read(const CrClocks *clocks, uint64_t index,
						  CrClock *clock);

/* These two are for clocks of two or more times, and check nothing. */
extern CrClockSteps cr_clock_steps(const CrClock *clock);

/* The times after the first.  "numbers" has room for as many. */
extern CrColumn cr_clock_times(const CrClock *clock, uint64_t *numbers);

#endif
