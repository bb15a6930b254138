/*
 * spill_pool.h
 *	  Growing aggregate states that share one budget and one spill file.
 *
 * A hash aggregate stops admitting groups when it is full, but never evicts a
 * state that keeps growing.  So a state holds only a SpillBuffer, which is of
 * fixed size, and the bytes on the spill buffer live in the SpillPool of its
 * plan node.  When those exceed work_mem, all spill buffers move to the spill
 * pool's file.
 *
 * A spill buffer lasts until its aggregate context is reset, and needs no
 * closing.
 */
#ifndef FUNCTIONS_AGGREGATES_SPILL_POOL_H
#define FUNCTIONS_AGGREGATES_SPILL_POOL_H

#include "fmgr.h"

typedef struct SpillPool SpillPool;
typedef struct SpillBufferReader SpillBufferReader;

/* The most that spill_buffer_reserve can be asked for. */
#define SPILL_BUFFER_MAX_RESERVE 48

/* Where a spill buffer is being written.  Writing to any spill buffer may take
 * it away. */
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

/* The spill pool of the plan node that made this call of a support function. */
extern SpillPool *spill_pool_for_call(FunctionCallInfo fcinfo);

/* For spill_buffer_reserve. */
extern void spill_buffer_add_page(SpillPool *pool, MemoryContext owner,
								  SpillBuffer *buffer, size_t wanted);

/*
 * Return the head, with room for "size" bytes at "write", which the caller
 * advances.  "owner" is the aggregate context that the spill buffer is in.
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
 * spill buffer of the spill pool.  A reader goes with the current memory
 * context.
 */
extern SpillBufferReader *spill_buffer_open(SpillPool *pool,
											const SpillBuffer *buffer);
extern uint64 spill_buffer_remaining(const SpillBufferReader *reader);

/* Return how many bytes were read: fewer than "size" only at the end. */
extern size_t spill_buffer_read(SpillBufferReader *reader, void *into,
								size_t size);

/* A partial state for another process: "header", then the spill buffer's bytes.
 */
extern bytea *spill_buffer_serialize(SpillPool *pool, const SpillBuffer *buffer,
									 const void *header, size_t header_size);

#endif
