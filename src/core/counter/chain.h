/*
 * chain.h
 *	  Successive summaries of one counter, and the steps between them.
 */
#ifndef CORE_COUNTER_CHAIN_H
#define CORE_COUNTER_CHAIN_H

#include "core/counter/summary.h"
#include "core/counter/validator.h"

/* All zeros are a chain of no summaries. */
typedef struct CrChain
{
	uint64_t samples;
	CrOptions options; /* of every summary */
	CrKind kind;	   /* of "last" */
	CrSample last;
	CrValidator validator; /* of the end samples */
} CrChain;

/*
 * Append a summary that has samples.  "carried" is the same summary begun at
 * the last sample before it, and means nothing if the two overlap.
 */
extern void cr_chain_add(CrChain *chain, const CrSummary *summary,
						 CrSummary *carried);

extern void cr_chain_finish(const CrChain *chain, CrVerdict *verdict);

#endif
