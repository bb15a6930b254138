/*
 * merger.h
 *	  An external merge of sorted runs of records.
 *
 * The records are all of one size, and each begins with the CrSample that
 * orders it.
 *
 * The server's tuplesort makes a tuple of each record.  With it,
 * counter_increase over one group of a million shuffled rows takes 2.9 times
 * the CPU time.  For rollup's larger records it would save a tenth, which is
 * too little for a second mechanism.
 */
#ifndef FUNCTIONS_AGGREGATES_MERGER_H
#define FUNCTIONS_AGGREGATES_MERGER_H

typedef struct Merger Merger;

/* Takes the next records in order, and may overwrite them. */
typedef void (*MergerSink)(void *arg, void *records, size_t count);

/* How many records to sort in memory at once. */
extern size_t merger_run_length(size_t record_size);

extern Merger *merger_create(size_t record_size);
extern void merger_add_run(Merger *merger, const void *records, size_t count);

/* Merge within work_mem, in as many passes as that takes; free the merger. */
extern void merger_finish(Merger *merger, MergerSink sink, void *arg);

#endif
