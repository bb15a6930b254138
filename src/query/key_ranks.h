/*
 * key_ranks.h
 *	  Each of many keys' place among the distinct ones, in the order of bytes.
 */
#ifndef QUERY_KEY_RANKS_H
#define QUERY_KEY_RANKS_H

#include "store/series/series_key.h"

typedef struct KeyRanks KeyRanks;

/* For "count" keys.  It takes half of work_mem, and 8 bytes for each. */
extern KeyRanks *key_ranks_begin(int count);
extern void key_ranks_add(KeyRanks *ranks, Slice key);

/* Return the ranks, from 0, as the keys came, and set how many are distinct. */
extern int *key_ranks_end(KeyRanks *ranks, int *distinct);

#endif
