/*
 * oracle.h
 *	  Random cases for the arithmetic, and their steps worked out naively.
 */
#ifndef TEST_ORACLE_H
#define TEST_ORACLE_H

#include "core/codec/cursor.h"
#include "core/counter/summary.h"

#define CASE_MAX_SAMPLES 1500

typedef struct NaiveStep
{
	CrSample from;
	CrSample to;
	long double amount;
	bool reset;
	bool discarded;
} NaiveStep;

typedef struct Case
{
	CrKind kind;
	CrOptions options;

	/* In order and without exact repeats, but with ties and zeros. */
	CrSample samples[CASE_MAX_SAMPLES];
	size_t count;

	/* Those that count, and steps[i] from clean[i] to clean[i + 1]. */
	CrSample clean[CASE_MAX_SAMPLES];
	size_t clean_count;
	NaiveStep steps[CASE_MAX_SAMPLES];
	bool has_tie;
} Case;

/* The case lasts until the next call.  Its resets are never errors. */
extern const Case *random_case(void);

extern long double naive_value(CrKind kind, CrValue value);

/* Whether two figures agree to a relative 1e-12 of "scale". */
extern bool is_close(long double a, long double b, long double scale);

extern bool summaries_equal(const CrSummary *a, const CrSummary *b);
extern bool verdicts_equal(const CrVerdict *a, const CrVerdict *b);

/* The samples as a series, in memory from cr_alloc. */
extern CrBytes encode_samples(CrKind kind, const CrSample *samples,
							  size_t count);

#endif
