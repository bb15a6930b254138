/*
 * spill_pool.h
 *	  Growing aggregate states that share one budget and one spill file.
 *
 * A hash aggregate stops admitting groups when it is full, but never evicts a
 * state that keeps growing.  So a state holds only a SpillBuffer, which is of
 * fixed size, and the buffer's bytes live in the SpillPool of its plan node.
 * When those exceed work_mem, all buffers move to the pool's file.
 *
 * The server has no such thing: a tuplestore for each group would need a file
 * each, and an array in each state ignores work_mem.  Its only bounded way is
 * to sort the rows, by ORDER BY in the call, and that takes 4.4 times the CPU
 * time (the serial hourly counter_increase over a million rows).
 *
 * A buffer lasts until its aggregate context is reset, and needs no closing.
 */
#ifndef FUNCTIONS_AGGREGATES_SPILL_POOL_H
#define FUNCTIONS_AGGREGATES_SPILL_POOL_H

#include "fmgr.h"

typedef struct SpillPool SpillPool;
typedef struct SpillBufferReader SpillBufferReader;

/* The most that spill_buffer_reserve can be asked for. */
#define SPILL_BUFFER_MAX_RESERVE 48

/* Where a buffer is being written.  A write to any buffer may take it away. */
typedef struct SpillBufferHead
{
	uint8 *write;
	uint8 *end;

	/* For the writer's use; zero in a new head. */
	uint64 notes[3];
} SpillBufferHead;

/* A string of bytes.  All zeros is an empty one.  It must not be moved. */
typedef struct SpillBuffer
{
	SpillBufferHead *head; /* NULL if no bytes are in memory */
	uint64 spilled;		   /* locates the bytes before those; 0 if none */
} SpillBuffer;

/* The pool of the plan node that made this call of a support function. */
extern SpillPool *spill_pool_for_call(FunctionCallInfo fcinfo);

/*
 * Zeroed memory for a group's state, in the aggregate context "owner".  It has
 * no header, which would add up to half to a state, so more groups fit in a
 * hash table before that spills rows.  It cannot be freed on its own.
 */
extern void *spill_pool_allocate_state(SpillPool *pool, MemoryContext owner,
									   size_t size);

/* For spill_buffer_reserve. */
extern void spill_buffer_add_page(SpillPool *pool, MemoryContext owner,
								  SpillBuffer *buffer, size_t wanted);

/*
 * Return the head, with room for "size" bytes at "write", which the caller
 * advances.  "owner" is the aggregate context that holds the buffer.
 */
static inline SpillBufferHead *
spill_buffer_reserve(SpillPool *pool, MemoryContext owner, SpillBuffer *buffer,
					 size_t size)
{
	Assert(size <= SPILL_BUFFER_MAX_RESERVE);
	if (!buffer->head ||
		(size_t) (buffer->head->end - buffer->head->write) < size)
		spill_buffer_add_page(pool, owner, buffer, size);
	return buffer->head;
}

extern void spill_buffer_append(SpillPool *pool, MemoryContext owner,
								SpillBuffer *buffer, const void *data,
								size_t size);

/*
 * Read from the start, any number of times, but not across a write to any
 * buffer of the pool.  A reader goes with the current memory context.
 */
extern SpillBufferReader *spill_buffer_open(SpillPool *pool,
											const SpillBuffer *buffer);
extern uint64 spill_buffer_remaining(const SpillBufferReader *reader);

/* Return how many bytes were read: fewer than "size" only at the end. */
extern size_t spill_buffer_read(SpillBufferReader *reader, void *into,
								size_t size);

/* A partial state for another process: "header", then the buffer's bytes. */
extern bytea *spill_buffer_serialize(SpillPool *pool, const SpillBuffer *buffer,
									 const void *header, size_t header_size);

#endif
