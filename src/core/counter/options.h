/*
 * options.h
 *	  How falls, gaps and suspect samples are read.
 */
#ifndef CORE_COUNTER_OPTIONS_H
#define CORE_COUNTER_OPTIONS_H

#include "core/sample.h"

/* The numbers of both enums are stored in summaries. */
typedef enum CrResetPolicy
{
	CR_RESET_RESTART = 0,
	CR_RESET_WRAP32 = 1,
	CR_RESET_WRAP64 = 2,
	CR_RESET_WRAP = 3,
	CR_RESET_ZERO = 4,
	CR_RESET_SKIP = 5,
	CR_RESET_ERROR = 6
} CrResetPolicy;

typedef enum CrMixedPolicy
{
	CR_MIXED_ERROR = 0,
	CR_MIXED_TIES = 1,
	CR_MIXED_NULL = 2,
	CR_MIXED_WARN = 3,
	CR_MIXED_IGNORE = 4
} CrMixedPolicy;

/* All zeros are the defaults.  There are no pointers and no padding. */
typedef struct CrOptions
{
	uint64_t max_value; /* the modulus less 1 if the counter wraps, else 0 */
	double tolerance;
	double max_rate;  /* per second; 0 for no limit */
	uint64_t max_gap; /* microseconds; 0 for no limit */
	uint8_t reset;	  /* CrResetPolicy */
	uint8_t mixed;	  /* CrMixedPolicy */
	bool tolerance_is_percent;
	bool skip_zeros;
	bool zeros_restart; /* never with skip_zeros */
	uint8_t unused[3];
} CrOptions;

static inline bool
cr_options_equal(const CrOptions *a, const CrOptions *b)
{
	return a->max_value == b->max_value && a->tolerance == b->tolerance &&
		   a->max_rate == b->max_rate && a->max_gap == b->max_gap &&
		   a->reset == b->reset && a->mixed == b->mixed &&
		   a->tolerance_is_percent == b->tolerance_is_percent &&
		   a->skip_zeros == b->skip_zeros &&
		   a->zeros_restart == b->zeros_restart;
}

static inline bool
cr_options_wrap(const CrOptions *options)
{
	return options->max_value != 0;
}

/* The policy for a fall to this value. */
static inline CrResetPolicy
cr_options_policy(const CrOptions *options, CrValue low)
{
	return options->zeros_restart && low.whole == 0
			   ? CR_RESET_RESTART
			   : (CrResetPolicy) options->reset;
}

#endif
