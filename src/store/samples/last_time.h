/*
 * last_time.h
 *	  Taking back a stream's last_sample_time when that sample is deleted.
 */
#ifndef STORE_SAMPLES_LAST_TIME_H
#define STORE_SAMPLES_LAST_TIME_H

#include "core/sample.h"
#include "store/catalog/stream.h"

/* This transaction has deleted samples, of which the latest was at "until". */
extern void last_time_note_deletion(const Stream *stream, CrTime until);

#endif
