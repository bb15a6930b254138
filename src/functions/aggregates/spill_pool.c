/*
 * spill_pool.c
 *	  Growing aggregate states that share one budget and one spill file.
 *
 * In memory a buffer is a list of pages, which grow with it and are cut from
 * blocks.  Pages are never freed singly: the blocks of an aggregate context are
 * given back together, when the context is reset or the pool spills.
 *
 * In the file a buffer is a list of extents, each of which begins with the link
 * to the one before it, so that nothing written is ever changed.
 */
#include "postgres.h"

#include <math.h>

#include "executor/executor.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "functions/aggregates/spill_file.h"
#include "functions/aggregates/spill_pool.h"
#include "glue/compat.h"

#define BLOCK_SIZE 16384

/* States are cut from slabs of this size, in their aggregate context. */
#define SLAB_SIZE 1024

/* Many groups have a handful of samples, so the first page is small. */
#define FIRST_PAGE_SIZE SPILL_BUFFER_MAX_RESERVE
#define MIN_PAGE_SIZE 176
#define MAX_PAGE_SIZE 2048

/* A link is an extent's offset, then its size without the leading link. */
#define LINK_SIZE_BITS 18
#define MAX_EXTENT_SIZE ((1 << LINK_SIZE_BITS) - 1)
#define LINK_OFFSET(link) ((link) >> LINK_SIZE_BITS)
#define LINK_SIZE(link) ((link) &MAX_EXTENT_SIZE)

/* So many bytes of a buffer are kept from the walk that finds its start. */
#define READ_AHEAD_SIZE 65536

typedef struct SpillBufferPage
{
	struct SpillBufferPage *next;
	size_t size; /* not set in the last page, which ends at head.write */
} SpillBufferPage;

#define PAGE_DATA(page) ((uint8 *) ((page) + 1))

/* The part of a buffer that is in memory. */
typedef struct Resident
{
	SpillBufferHead head;
	SpillBuffer *buffer;
	struct Resident *next; /* in its arena */
	SpillBufferPage *last;
	size_t size;		   /* of the pages before the last */
	SpillBufferPage first; /* its data follows */
} Resident;

/* The memory of the buffers of one aggregate context. */
typedef struct Arena
{
	MemoryContext owner;
	MemoryContextCallback on_reset;
	bool live;	  /* the owner has not been reset since it made a buffer */
	bool spilled; /* some of its buffers have extents */
	Resident *residents;
	List *blocks;
	uint8 *free; /* the rest of the last block */
	size_t free_size;
	uint8 *slab; /* the rest of the last slab */
	size_t slab_size;
} Arena;

struct SpillPool
{
	dlist_node link; /* in all_pools */
	Node *node;
	MemoryContext query_context;
	MemoryContextCallback on_query_end;
	MemoryContext block_context;
	int block_count;
	List *spare_blocks;
	List *arenas;
	SpillFile *file; /* or NULL */
};

/* Bytes of a buffer: in memory, or else at "offset" in the file. */
typedef struct Span
{
	const uint8 *data;
	uint64 offset;
	size_t size;
} Span;

struct SpillBufferReader
{
	SpillFile *file;
	uint64 remaining;
	Span *extents; /* those not begun, the next one last */
	size_t extent_count;
	const Resident *resident;
	const SpillBufferPage *page; /* the next after the extents */
	Span current;
};

static dlist_head all_pools = DLIST_STATIC_INIT(all_pools);

PG_FUNCTION_INFO_V1(counter_rate_deserialize);

static void
forget_pool(void *arg)
{
	dlist_delete(&((SpillPool *) arg)->link);
}

/* Not called after an error, when the resource owner closes the file. */
static void
close_file(Datum arg)
{
	SpillPool *pool = (SpillPool *) DatumGetPointer(arg);

	spill_file_close(pool->file);
	pool->file = NULL;
}

SpillPool *
spill_pool_for_call(FunctionCallInfo fcinfo)
{
	dlist_iter iter;

	if (!AggCheckCallContext(fcinfo, NULL))
		elog(ERROR, "aggregate function called in non-aggregate context");
	dlist_foreach (iter, &all_pools)
	{
		SpillPool *pool = dlist_container(SpillPool, link, iter.cur);

		if (pool->node == fcinfo->context)
			return pool;
	}

	MemoryContext context =
		((PlanState *) fcinfo->context)->state->es_query_cxt;
	SpillPool *pool = MemoryContextAllocZero(context, sizeof(SpillPool));

	pool->node = fcinfo->context;
	pool->query_context = context;
	pool->block_context = AllocSetContextCreate(
		context, "counter_rate spill pool", ALLOCSET_SMALL_SIZES);
	pool->on_query_end.func = forget_pool;
	pool->on_query_end.arg = pool;
	MemoryContextRegisterResetCallback(context, &pool->on_query_end);
	dlist_push_head(&all_pools, &pool->link);
	return pool;
}

/*
 * The arena is in the query's context, which outlasts the owner.  The blocks
 * may be gone by now, so they are left for the pool to collect.
 */
static void
owner_was_reset(void *arg)
{
	Arena *arena = arg;

	arena->live = false;
	arena->spilled = false;
	arena->residents = NULL;
	arena->slab_size = 0;
}

static void
release_blocks(SpillPool *pool, Arena *arena)
{
	MemoryContext old = MemoryContextSwitchTo(pool->query_context);

	pool->spare_blocks = list_concat(pool->spare_blocks, arena->blocks);
	list_free(arena->blocks);
	arena->blocks = NIL;
	arena->residents = NULL;
	arena->free_size = 0;
	MemoryContextSwitchTo(old);
}

static Arena *
find_arena(SpillPool *pool, MemoryContext owner)
{
	Arena *arena = NULL;
	ListCell *cell;

	foreach (cell, pool->arenas)
		if (((Arena *) lfirst(cell))->owner == owner)
			arena = lfirst(cell);
	if (!arena)
	{
		MemoryContext old = MemoryContextSwitchTo(pool->query_context);

		arena = palloc0(sizeof(Arena));
		arena->owner = owner;
		arena->on_reset.func = owner_was_reset;
		arena->on_reset.arg = arena;
		pool->arenas = lappend(pool->arenas, arena);
		MemoryContextSwitchTo(old);
	}
	if (!arena->live)
	{
		release_blocks(pool, arena);
		MemoryContextRegisterResetCallback(owner, &arena->on_reset);
		arena->live = true;
	}
	return arena;
}

void *
spill_pool_allocate_state(SpillPool *pool, MemoryContext owner, size_t size)
{
	Arena *arena = find_arena(pool, owner);
	void *state;

	size = MAXALIGN(size);
	if (arena->slab_size < size)
	{
		arena->slab_size = Max(size, SLAB_SIZE);
		arena->slab = MemoryContextAlloc(owner, arena->slab_size);
	}
	state = memset(arena->slab, 0, size);
	arena->slab += size;
	arena->slab_size -= size;
	return state;
}

static size_t
page_size(const Resident *resident, const SpillBufferPage *page)
{
	return page->next ? page->size : resident->head.write - PAGE_DATA(page);
}

static void
write_extents(SpillFile *file, Resident *resident)
{
	SpillBuffer *buffer = resident->buffer;

	for (SpillBufferPage *page = &resident->first; page;)
	{
		uint64 offset = spill_file_size(file);
		size_t size = 0;

		spill_file_append(file, &buffer->spilled, sizeof(buffer->spilled));
		for (; page && size <= MAX_EXTENT_SIZE - MAX_PAGE_SIZE;
			 page = page->next)
		{
			spill_file_append(file, PAGE_DATA(page), page_size(resident, page));
			size += page_size(resident, page);
		}
		if (size > 0)
			buffer->spilled = offset << LINK_SIZE_BITS | size;
	}
	buffer->head = NULL;
}

/* Ready the file for more extents. */
static void
prepare_file(SpillPool *pool)
{
	ListCell *cell;

	if (!pool->file)
	{
		MemoryContext old = MemoryContextSwitchTo(pool->query_context);

		/*
		 * The node's own expression contexts are shut down by a rescan, which
		 * a hash table survives.  This one lasts as long as the query.
		 */
		pool->file = spill_file_create();
		RegisterExprContextCallback(
			CreateExprContext(((PlanState *) pool->node)->state), close_file,
			PointerGetDatum(pool));
		MemoryContextSwitchTo(old);
	}
	foreach (cell, pool->arenas)
		if (((Arena *) lfirst(cell))->spilled)
			return;
	spill_file_clear(pool->file);
}

/* Get back the blocks of dead buffers or, if there are none, of all. */
static void
reclaim_blocks(SpillPool *pool)
{
	ListCell *cell;

	foreach (cell, pool->arenas)
		if (!((Arena *) lfirst(cell))->live)
			release_blocks(pool, lfirst(cell));
	if (pool->spare_blocks != NIL)
		return;

	prepare_file(pool);
	foreach (cell, pool->arenas)
	{
		Arena *arena = lfirst(cell);

		for (Resident *each = arena->residents; each; each = each->next)
		{
			write_extents(pool->file, each);
			arena->spilled = true;
		}
		release_blocks(pool, arena);
	}
}

/* Give an arena another block.  This is where buffers lose their heads. */
static void
add_block(SpillPool *pool, Arena *arena)
{
	int64 budget = Max((int64) work_mem * 1024 / BLOCK_SIZE,
					   2 * list_length(pool->arenas));

	if (pool->spare_blocks == NIL && pool->block_count >= budget)
		reclaim_blocks(pool);
	if (pool->spare_blocks == NIL)
	{
		arena->free = MemoryContextAlloc(pool->block_context, BLOCK_SIZE);
		pool->block_count++;
	}
	else
	{
		arena->free = llast(pool->spare_blocks);
		pool->spare_blocks = list_delete_last(pool->spare_blocks);
	}
	arena->free_size = BLOCK_SIZE;

	MemoryContext old = MemoryContextSwitchTo(pool->query_context);

	arena->blocks = lappend(arena->blocks, arena->free);
	MemoryContextSwitchTo(old);
}

/* At this size the pages' headers waste about as much as the last's room. */
static size_t
next_page_size(size_t buffer_size)
{
	return Max((size_t) sqrt(96.0 * (double) buffer_size), MIN_PAGE_SIZE);
}

/* Give a buffer an empty page: of "wanted" bytes, if that is convenient. */
void
spill_buffer_add_page(SpillPool *pool, MemoryContext owner, SpillBuffer *buffer,
					  size_t wanted)
{
	Arena *arena = find_arena(pool, owner);

	if (arena->free_size < sizeof(Resident) + FIRST_PAGE_SIZE)
		add_block(pool, arena);

	Resident *resident = (Resident *) buffer->head;

	if (resident)
	{
		SpillBufferPage *last = resident->last;

		last->size = page_size(resident, last);
		last->next = (SpillBufferPage *) arena->free;
		resident->size += last->size;
		resident->last = last->next;
		wanted = Max(wanted, next_page_size(resident->size));
	}
	else
	{
		resident = (Resident *) arena->free;
		*resident = (Resident){.buffer = buffer,
							   .next = arena->residents,
							   .last = &resident->first};
		arena->residents = resident;
		buffer->head = &resident->head;
		wanted = Max(wanted, FIRST_PAGE_SIZE);
	}

	uint8 *data = PAGE_DATA(resident->last);
	size_t size = Min(MAXALIGN(Min(wanted, MAX_PAGE_SIZE)),
					  arena->free_size - (data - arena->free));

	resident->last->next = NULL;
	resident->head.write = data;
	resident->head.end = data + size;
	arena->free_size -= resident->head.end - arena->free;
	arena->free = resident->head.end;
}

void
spill_buffer_append(SpillPool *pool, MemoryContext owner, SpillBuffer *buffer,
					const void *data, size_t size)
{
	while (size > 0)
	{
		if (!buffer->head || buffer->head->write == buffer->head->end)
			spill_buffer_add_page(pool, owner, buffer, size);

		size_t part =
			Min(size, (size_t) (buffer->head->end - buffer->head->write));

		memcpy(buffer->head->write, data, part);
		buffer->head->write += part;
		data = (const uint8 *) data + part;
		size -= part;
	}
}

/* Follow the links back to the first extent. */
static void
find_extents(SpillBufferReader *reader, uint64 link)
{
	size_t capacity = 4;

	reader->extents = palloc(capacity * sizeof(Span));
	while (link != 0)
	{
		uint64 offset = LINK_OFFSET(link);
		Span extent = {NULL, offset + sizeof(link), LINK_SIZE(link)};

		reader->remaining += extent.size;
		if (reader->remaining <= READ_AHEAD_SIZE)
		{
			uint8 *bytes = palloc(sizeof(link) + extent.size);

			spill_file_read(reader->file, offset, bytes,
							sizeof(link) + extent.size);
			memcpy(&link, bytes, sizeof(link));
			extent.data = bytes + sizeof(link);
		}
		else
			spill_file_read(reader->file, offset, &link, sizeof(link));

		if (reader->extent_count == capacity)
		{
			capacity *= 2;
			reader->extents =
				repalloc_huge(reader->extents, capacity * sizeof(Span));
		}
		reader->extents[reader->extent_count++] = extent;
	}
}

SpillBufferReader *
spill_buffer_open(SpillPool *pool, const SpillBuffer *buffer)
{
	SpillBufferReader *reader = palloc0(sizeof(SpillBufferReader));
	const Resident *resident = (const Resident *) buffer->head;

	reader->file = pool->file;
	if (buffer->spilled != 0)
		find_extents(reader, buffer->spilled);
	if (resident)
	{
		reader->resident = resident;
		reader->page = &resident->first;
		reader->remaining +=
			resident->size + page_size(resident, resident->last);
	}
	return reader;
}

uint64
spill_buffer_remaining(const SpillBufferReader *reader)
{
	return reader->remaining;
}

static Span
next_span(SpillBufferReader *reader)
{
	const SpillBufferPage *page = reader->page;

	if (reader->extent_count > 0)
		return reader->extents[--reader->extent_count];
	reader->page = page->next;
	return (Span){PAGE_DATA(page), 0, page_size(reader->resident, page)};
}

size_t
spill_buffer_read(SpillBufferReader *reader, void *into, size_t size)
{
	Span *span = &reader->current;

	size = Min(size, reader->remaining);
	reader->remaining -= size;
	for (size_t done = 0; done < size;)
	{
		if (span->size == 0)
			*span = next_span(reader);

		size_t part = Min(size - done, span->size);

		if (span->data)
		{
			memcpy((uint8 *) into + done, span->data, part);
			span->data += part;
		}
		else
			spill_file_read(reader->file, span->offset, (uint8 *) into + done,
							part);
		span->offset += part;
		span->size -= part;
		done += part;
	}
	return size;
}

bytea *
spill_buffer_serialize(SpillPool *pool, const SpillBuffer *buffer,
					   const void *header, size_t header_size)
{
	SpillBufferReader *reader = spill_buffer_open(pool, buffer);
	uint64 size = VARHDRSZ + header_size + reader->remaining;

	if (size > MaxAllocSize)
		ereport(ERROR,
				(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				 errmsg("group is too large for partial aggregation"),
				 errdetail("One partial state takes " UINT64_FORMAT " bytes, "
						   "and the limit is 1 GB.",
						   size),
				 errhint("Set max_parallel_workers_per_gather to 0 and "
						 "enable_partitionwise_aggregate to off.")));

	bytea *result = palloc(size);

	SET_VARSIZE(result, size);
	memcpy(VARDATA(result), header, header_size);
	spill_buffer_read(reader, VARDATA(result) + header_size, reader->remaining);
	return result;
}

/*
 * The deserialization function of every aggregate with a spill buffer.  The
 * server passes its result straight to the combine function, which only appends
 * the bytes to a buffer, so they are left as they are.
 */
Datum
counter_rate_deserialize(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(PG_GETARG_BYTEA_PP(0));
}
