/*
 * sampled_answer.h
 *	  A remote read answer of the type SAMPLES.
 */
#ifndef HTTP_REMOTE_READ_SAMPLED_ANSWER_H
#define HTTP_REMOTE_READ_SAMPLED_ANSWER_H

#include "http/remote_read/selection.h"
#include "http/remote_read/writer.h"

typedef struct SampledAnswer SampledAnswer;

/* Take a list of ReadSelection.  An answer that is too large is an error. */
extern SampledAnswer *sampled_answer_measure(List *selections);

extern void sampled_answer_write(const SampledAnswer *answer,
								 RemoteReadWriter writer, void *arg);

#endif
