/*
 * spill_pool.h
 *	  Growing aggregate states that share one budget and one spill file.
 *
 * A hash aggregate stops admitting groups when it is full, but never evicts a
 * state that keeps growing.  So a state holds only a Tape, which is of fixed
 * size, and the bytes on the tape live in the Spool of its plan node.  When
 * those exceed work_mem, all tapes move to the spool's file.
 *
 * A tape lasts until its aggregate context is reset, and needs no closing.
 */
#ifndef FUNCTIONS_AGGREGATES_SPILL_POOL_H
#define FUNCTIONS_AGGREGATES_SPILL_POOL_H

#include "fmgr.h"

typedef struct Spool Spool;
typedef struct TapeReader TapeReader;

/* The most that tape_reserve can be asked for. */
#define TAPE_MAX_RESERVE 48

/* Where a tape is being written.  Writing to any tape may take it away. */
typedef struct TapeHead
{
	uint8 *write;
	uint8 *end;

	/* For the writer's use; zero in a new head. */
	uint64 notes[3];
} TapeHead;

/* A string of bytes.  All zeros is an empty one.  It must not be moved. */
typedef struct Tape
{
	TapeHead *head; /* NULL if no bytes are in memory */
	uint64 spilled; /* locates the bytes before those; 0 if none */
} Tape;

/* The spool of the plan node that made this call of a support function. */
extern Spool *spool_for_call(FunctionCallInfo fcinfo);

/* For tape_reserve. */
extern void tape_add_page(Spool *spool, MemoryContext owner, Tape *tape,
						  size_t wanted);

/*
 * Return the head, with room for "size" bytes at "write", which the caller
 * advances.  "owner" is the aggregate context that the tape is in.
 */
static inline TapeHead *
tape_reserve(Spool *spool, MemoryContext owner, Tape *tape, size_t size)
{
	Assert(size <= TAPE_MAX_RESERVE);
	if (!tape->head || (size_t) (tape->head->end - tape->head->write) < size)
		tape_add_page(spool, owner, tape, size);
	return tape->head;
}

extern void tape_append(Spool *spool, MemoryContext owner, Tape *tape,
						const void *data, size_t size);

/*
 * Read from the start, any number of times, but not across a write to any
 * tape of the spool.  A reader goes with the current memory context.
 */
extern TapeReader *tape_open(Spool *spool, const Tape *tape);
extern uint64 tape_remaining(const TapeReader *reader);

/* Return how many bytes were read: fewer than "size" only at the end. */
extern size_t tape_read(TapeReader *reader, void *into, size_t size);

/* A partial state for another process: "header", then the tape's bytes. */
extern bytea *tape_serialize(Spool *spool, const Tape *tape, const void *header,
							 size_t header_size);

#endif
