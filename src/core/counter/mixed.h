/*
 * mixed.h
 *	  Telling several interleaved counters from one that resets.
 *
 * The check looks at the two ends of each fall, at the sample after the first
 * fall, and at the last sample.  It needs nothing else of a stretch that does
 * not fall but its length, so such a stretch need never be decoded.
 * "position" counts a group's samples.
 */
#ifndef CORE_COUNTER_MIXED_H
#define CORE_COUNTER_MIXED_H

#include "core/counter/verdict.h"

/* Follows the highest of the counters, if there are several, lap by lap. */
typedef struct CrLaps
{
	CrSample top;	   /* the peak at which this lap began */
	uint64_t position; /* of that peak */
	CrSample low;	   /* the lowest sample since */
	double runner_up;  /* the highest peak since */
	uint64_t falls;	   /* since, and including, the one from the top */

	uint64_t previous_length; /* of the lap before; 0 if there was none */
	uint64_t previous_falls;
	double previous_low;
	int points;
	int streak;
} CrLaps;

#define CR_MOST_TURNS 4

/* A reading of the group as so many counters that are sampled in turn. */
typedef struct CrTurns
{
	CrSample latest[CR_MOST_TURNS]; /* that is known, of each counter */
	uint8_t seen;					/* a bit for each counter */
	uint8_t restarted;				/* likewise */
	bool refuted;
	bool returned; /* the evidence is set */
	uint64_t rises;
	int64_t points;
	CrSample evidence[3];
} CrTurns;

/* But for the first two, the members have no value until the first fall. */
typedef struct CrMixed
{
	uint64_t falls;
	bool watching; /* cr_mixed_after_fall is due */

	uint64_t last_position; /* of the latest fall */
	double last_peak;
	CrSample last_low;

	uint64_t spacing; /* of the latest two falls; 0 if there is only one */
	bool uneven;	  /* the spacing has varied */
	uint64_t sags;	  /* peaks below the one before, but above half of it */

	bool rebounded; /* the evidence shows a rebound, and it still stands */
	bool convicted; /* the evidence shows the lap that settled the matter */
	bool in_rounds; /* that lap has several falls, and the length of the last */
	CrSample evidence[3];
	CrLaps lasting; /* waits for its top for ever */
	CrLaps recent;	/* gives up after "patience" falls */
	uint64_t patience;
	CrTurns turns[CR_MOST_TURNS - 1]; /* of 2 counters, of 3, and so on */
} CrMixed;

static inline void
cr_mixed_init(CrMixed *mixed)
{
	mixed->falls = 0;
	mixed->watching = false;
}

/* A reset from "peak", at "position", to "low". */
extern void cr_mixed_fall(CrMixed *mixed, CrKind kind, uint64_t position,
						  CrSample peak, CrSample low);

/* The next sample known after the low, while mixed->watching. */
extern void cr_mixed_after_fall(CrMixed *mixed, CrKind kind, uint64_t position,
								CrSample sample);

/* Stop watching if the next sample, being at most "bound", cannot matter. */
static inline void
cr_mixed_next_at_most(CrMixed *mixed, CrValue bound)
{
	if (mixed->watching && bound.whole < mixed->lasting.top.value.whole)
		mixed->watching = false;
}

extern void cr_mixed_to_float(CrMixed *mixed);

/* Note the finding, if any, of a group that has had a fall. */
extern void cr_mixed_finish(const CrMixed *mixed, CrKind kind,
							uint64_t position, CrSample last,
							CrVerdict *verdict);

#endif
