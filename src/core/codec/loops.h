/*
 * loops.h
 *	  The codec's inner loops, in a portable form and in vector forms.
 *
 * All forms give identical results.  The processor decides at run time which
 * one is used.
 */
#ifndef CORE_CODEC_LOOPS_H
#define CORE_CODEC_LOOPS_H

#include "core/codec/scale.h"

/* What a survey has found in the steps so far. */
typedef struct CrSurvey
{
	uint32_t changes;
	CrTime longest;
	double top_rate; /* negative before the first step */
	size_t fastest;	 /* the sample that ends the first step at that rate */
} CrSurvey;

/*
 * The times or the codes of samples, modulo 2^64.  Each is "step" after the one
 * before it, or after "start", and further by its number.
 */
typedef struct CrColumn
{
	uint64_t start;
	uint64_t step;
	const uint64_t *numbers; /* NULL if all are 0 */
} CrColumn;

typedef struct CrLoops
{
	/*
	 * Read "count" numbers of 1 to 64 bits each, the lowest bit first, from
	 * just as many bytes as they need.
	 */
	void (*unpack)(const uint8_t *bytes, int width, size_t count,
				   uint64_t *numbers);

	/*
	 * Make samples of times and codes.  Return whether they are monotonic, also
	 * with samples[-1], which the caller has set.
	 */
	bool (*assemble)(CrColumn times, CrColumn codes, CrScale scale,
					 size_t count, CrSample *samples);

	/*
	 * Add the steps that end at samples "from" (at least 1) up to "count" to a
	 * survey.  Return false, and leave it undefined, unless they are monotonic.
	 */
	bool (*survey)(CrKind kind, const CrSample *samples, size_t from,
				   size_t count, CrSurvey *survey);
} CrLoops;

extern const CrLoops cr_portable_loops;

/* NULL if this processor has none. */
extern const CrLoops *cr_vector_loops(void);

static inline const CrLoops *
cr_loops(void)
{
	const CrLoops *vector = cr_vector_loops();

	return vector ? vector : &cr_portable_loops;
}

#endif
