/*
 * omission_delete.h
 *	  Which omissions go when samples are deleted.
 *
 * An omission goes with either of its ends, as nobody can tell any more which
 * of its samples a condition was meant for.  It stays when a sample between its
 * ends goes, as it never counted that one.
 */
#ifndef STORE_SAMPLES_OMISSION_DELETE_H
#define STORE_SAMPLES_OMISSION_DELETE_H

#include "store/samples/page_query.h"
#include "store/samples/runs.h"

/* The stored samples of those omissions, in the form of the doomed samples. */
typedef struct DoomedOmissions
{
	int64 *keys; /* rising */
	const BufferedSeries **doomed;
	int count;
	int64 samples; /* that the omissions stood for */
} DoomedOmissions;

/*
 * "doomed" has the samples for each of the query's keys, as "snapshot" showed
 * them.  It is an error if one of them has since been thinned away.
 */
extern DoomedOmissions
find_doomed_omissions(const Stream *stream, Snapshot snapshot,
					  const PageQuery *query,
					  const BufferedSeries *const *doomed);

#endif
