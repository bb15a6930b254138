/*
 * summary.h
 *	  counter_summary to and from a Datum.
 */
#ifndef GLUE_SUMMARY_H
#define GLUE_SUMMARY_H

#include "core/counter/summary.h"

/* Of the stored, text and binary forms alike. */
#define SUMMARY_VERSION 1

/* The summary has at least one sample; SQL's NULL stands for none. */
extern Datum summary_to_datum(const CrSummary *summary);
extern void summary_from_datum(Datum datum, CrSummary *summary);

/* Raise an error unless two summaries' options agree. */
extern void summary_check_options(const CrOptions *a, const CrOptions *b);

/* cr_summary_merge, after that check. */
extern void summary_merge(CrSummary *summary, const CrSummary *later,
						  CrVerdict *verdict);

#endif
