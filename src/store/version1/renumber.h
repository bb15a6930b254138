/*
 * renumber.h
 *	  Giving numbers to the series of version 1.
 */
#ifndef STORE_VERSION1_RENUMBER_H
#define STORE_VERSION1_RENUMBER_H

#include "store/samples/batch.h"

/* Number some more, or return false if all are.  The caller holds LOCK_RUNS. */
extern bool renumber_some(const Stream *stream, Batch *batch);

/* Remove the note of how far that has come, once no old series is left. */
extern void renumber_finish(const Stream *stream);

#endif
