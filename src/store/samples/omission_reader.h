/*
 * omission_reader.h
 *	  Reading the omissions of some series, in one snapshot.
 */
#ifndef STORE_SAMPLES_OMISSION_READER_H
#define STORE_SAMPLES_OMISSION_READER_H

#include "core/downsample/omission.h"
#include "store/samples/runs.h"

/* The downsampled runs of the days from that of "since" to that of "until". */
extern SortedRun *downsampled_runs(const Stream *stream, Snapshot snapshot,
								   CrTime since, CrTime until, int *count);

typedef struct OmissionReader OmissionReader;

/*
 * For series with these rising numbers, in those days.  Return NULL if they
 * have no omissions there.  It allocates in the memory context of its
 * beginning.
 */
extern OmissionReader *omission_reader_begin(const Stream *stream,
											 Snapshot snapshot,
											 const int64 *numbers, int count,
											 CrTime since, CrTime until);
extern void omission_reader_end(OmissionReader *reader);

/* Add a series' to a buffer of CrOmission, which stays in time order. */
extern void omission_reader_add(OmissionReader *reader, int64 number,
								CrBuffer *omissions);

#endif
