/*
 * report.h
 *	  Verdicts and figures as the user gets them: errors, warnings and NULLs.
 */
#ifndef GLUE_REPORT_H
#define GLUE_REPORT_H

#include "datatype/timestamp.h"

#include "core/counter/summary.h"

/*
 * Raise the error that a verdict calls for, or its warning unless this query
 * has had one.  Return false if the result is to be NULL.  "source" names the
 * series in the detail; it is NULL for a group of the user's own making.
 */
extern bool report_verdict(const CrVerdict *verdict, const CrOptions *options,
						   const char *source);

/* Return an increase or a rate, or raise an error if it has overflowed. */
extern double checked_figure(double figure);

/* Covered microseconds as an interval of hours, minutes and seconds. */
extern Interval *covered_to_interval(uint64 covered);

/* For messages: microseconds, as an interval. */
extern char *duration_to_text(uint64 duration);

#endif
