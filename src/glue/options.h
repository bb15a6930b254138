/*
 * options.h
 *	  The arithmetic's options, "per" and "method" as users write them.
 *
 * Whatever is wrong with one is SQLSTATE 22023.
 */
#ifndef GLUE_OPTIONS_H
#define GLUE_OPTIONS_H

#include "datatype/timestamp.h"

#include "core/counter/grid.h"

/*
 * Lay the keys that a text names over "options", which start as {0} or as any
 * other defaults.  Call it again to lay a further text over those.
 */
extern void options_apply(CrOptions *options, const char *text);

/* The same for buckets, which alone take the option max_birth. */
extern void options_apply_to_grid(CrGridSpec *spec, const char *text);

/* A text of options for buckets, less what options_apply would refuse. */
extern const char *options_for_aggregate(const char *text);

/* The text that gives these options from the defaults, whatever the GUCs. */
extern char *options_to_text(const CrOptions *options);

/* The microseconds of an argument that must be positive and hold no months. */
extern int64 length_from_interval(const char *name, const Interval *interval);

static inline int64
per_from_interval(const Interval *per)
{
	return length_from_interval("per", per);
}

/* counter_rate's lone third text is either options or an interval. */
extern bool text_is_per(const char *text);

/* Set the one that it is and leave the other alone. */
extern void options_or_per_apply(CrOptions *options, int64 *per,
								 const char *text);

extern CrMethod method_from_text(const char *text);

#endif
