/*
 * spill_pool.c
 *	  Growing aggregate states that share one budget and one spill file.
 *
 * In memory a tape is a list of pages, which grow with it and are cut from
 * blocks.  Pages are never freed singly: the blocks of an aggregate context
 * are given back together, when the context is reset or the spool spills.
 *
 * In the file a tape is a list of extents, each of which begins with the link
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

/* Many groups have a handful of samples, so the first page is small. */
#define FIRST_PAGE_SIZE TAPE_MAX_RESERVE
#define MIN_PAGE_SIZE 176
#define MAX_PAGE_SIZE 2048

/* A link is an extent's offset, then its size without the leading link. */
#define LINK_SIZE_BITS 18
#define MAX_EXTENT_SIZE ((1 << LINK_SIZE_BITS) - 1)
#define LINK_OFFSET(link) ((link) >> LINK_SIZE_BITS)
#define LINK_SIZE(link) ((link) &MAX_EXTENT_SIZE)

/* So many bytes of a tape are kept from the walk that finds its start. */
#define READ_AHEAD_SIZE 65536

typedef struct TapePage
{
	struct TapePage *next;
	size_t size; /* not set in the last page, which ends at head.write */
} TapePage;

#define PAGE_DATA(page) ((uint8 *) ((page) + 1))

/* The part of a tape that is in memory. */
typedef struct Resident
{
	TapeHead head;
	Tape *tape;
	struct Resident *next; /* in its arena */
	TapePage *last;
	size_t size;	/* of the pages before the last */
	TapePage first; /* its data follows */
} Resident;

/* The memory of the tapes of one aggregate context. */
typedef struct Arena
{
	MemoryContext owner;
	MemoryContextCallback on_reset;
	bool live;	  /* the owner has not been reset since it made a tape */
	bool spilled; /* some of its tapes have extents */
	Resident *residents;
	List *blocks;
	uint8 *free; /* the rest of the last block */
	size_t free_size;
} Arena;

struct Spool
{
	dlist_node link; /* in all_spools */
	Node *node;
	MemoryContext query_context;
	MemoryContextCallback on_query_end;
	MemoryContext block_context;
	int block_count;
	List *spare_blocks;
	List *arenas;
	SpillFile *file; /* or NULL */
};

/* Bytes of a tape: in memory, or else at "offset" in the file. */
typedef struct Piece
{
	const uint8 *data;
	uint64 offset;
	size_t size;
} Piece;

struct TapeReader
{
	SpillFile *file;
	uint64 remaining;
	Piece *extents; /* those not begun, the next one last */
	size_t extent_count;
	const Resident *resident;
	const TapePage *page; /* the next after the extents */
	Piece current;
};

static dlist_head all_spools = DLIST_STATIC_INIT(all_spools);

PG_FUNCTION_INFO_V1(counter_rate_deserialize);

static void
forget_spool(void *arg)
{
	dlist_delete(&((Spool *) arg)->link);
}

/* Not called after an error, when the resource owner closes the file. */
static void
close_file(Datum arg)
{
	Spool *spool = (Spool *) DatumGetPointer(arg);

	spill_file_close(spool->file);
	spool->file = NULL;
}

Spool *
spool_for_call(FunctionCallInfo fcinfo)
{
	dlist_iter iter;

	if (!AggCheckCallContext(fcinfo, NULL))
		elog(ERROR, "aggregate function called in non-aggregate context");
	dlist_foreach (iter, &all_spools)
	{
		Spool *spool = dlist_container(Spool, link, iter.cur);

		if (spool->node == fcinfo->context)
			return spool;
	}

	MemoryContext context =
		((PlanState *) fcinfo->context)->state->es_query_cxt;
	Spool *spool = MemoryContextAllocZero(context, sizeof(Spool));

	spool->node = fcinfo->context;
	spool->query_context = context;
	spool->block_context = AllocSetContextCreate(context, "counter_rate spool",
												 ALLOCSET_SMALL_SIZES);
	spool->on_query_end.func = forget_spool;
	spool->on_query_end.arg = spool;
	MemoryContextRegisterResetCallback(context, &spool->on_query_end);
	dlist_push_head(&all_spools, &spool->link);
	return spool;
}

/*
 * The arena is in the query's context, which outlasts the owner.  The blocks
 * may be gone by now, so they are left for the spool to collect.
 */
static void
owner_was_reset(void *arg)
{
	Arena *arena = arg;

	arena->live = false;
	arena->spilled = false;
	arena->residents = NULL;
}

static void
release_blocks(Spool *spool, Arena *arena)
{
	MemoryContext old = MemoryContextSwitchTo(spool->query_context);

	spool->spare_blocks = list_concat(spool->spare_blocks, arena->blocks);
	list_free(arena->blocks);
	arena->blocks = NIL;
	arena->residents = NULL;
	arena->free_size = 0;
	MemoryContextSwitchTo(old);
}

static Arena *
find_arena(Spool *spool, MemoryContext owner)
{
	Arena *arena = NULL;
	ListCell *cell;

	foreach (cell, spool->arenas)
		if (((Arena *) lfirst(cell))->owner == owner)
			arena = lfirst(cell);
	if (!arena)
	{
		MemoryContext old = MemoryContextSwitchTo(spool->query_context);

		arena = palloc0(sizeof(Arena));
		arena->owner = owner;
		arena->on_reset.func = owner_was_reset;
		arena->on_reset.arg = arena;
		spool->arenas = lappend(spool->arenas, arena);
		MemoryContextSwitchTo(old);
	}
	if (!arena->live)
	{
		release_blocks(spool, arena);
		MemoryContextRegisterResetCallback(owner, &arena->on_reset);
		arena->live = true;
	}
	return arena;
}

static size_t
page_size(const Resident *resident, const TapePage *page)
{
	return page->next ? page->size : resident->head.write - PAGE_DATA(page);
}

static void
spill_tape(SpillFile *file, Resident *resident)
{
	Tape *tape = resident->tape;

	for (TapePage *page = &resident->first; page;)
	{
		uint64 offset = spill_file_size(file);
		size_t size = 0;

		spill_file_append(file, &tape->spilled, sizeof(tape->spilled));
		for (; page && size <= MAX_EXTENT_SIZE - MAX_PAGE_SIZE;
			 page = page->next)
		{
			spill_file_append(file, PAGE_DATA(page), page_size(resident, page));
			size += page_size(resident, page);
		}
		if (size > 0)
			tape->spilled = offset << LINK_SIZE_BITS | size;
	}
	tape->head = NULL;
}

/* Ready the file for more extents. */
static void
prepare_file(Spool *spool)
{
	ListCell *cell;

	if (!spool->file)
	{
		MemoryContext old = MemoryContextSwitchTo(spool->query_context);

		/*
		 * The node's own expression contexts are shut down by a rescan, which
		 * a hash table survives.  This one lasts as long as the query.
		 */
		spool->file = spill_file_create();
		RegisterExprContextCallback(
			CreateExprContext(((PlanState *) spool->node)->state), close_file,
			PointerGetDatum(spool));
		MemoryContextSwitchTo(old);
	}
	foreach (cell, spool->arenas)
		if (((Arena *) lfirst(cell))->spilled)
			return;
	spill_file_clear(spool->file);
}

/* Get back the blocks of dead tapes or, if there are none, of all tapes. */
static void
reclaim_blocks(Spool *spool)
{
	ListCell *cell;

	foreach (cell, spool->arenas)
		if (!((Arena *) lfirst(cell))->live)
			release_blocks(spool, lfirst(cell));
	if (spool->spare_blocks != NIL)
		return;

	prepare_file(spool);
	foreach (cell, spool->arenas)
	{
		Arena *arena = lfirst(cell);

		for (Resident *each = arena->residents; each; each = each->next)
		{
			spill_tape(spool->file, each);
			arena->spilled = true;
		}
		release_blocks(spool, arena);
	}
}

/* Give an arena another block.  This is where tapes lose their heads. */
static void
add_block(Spool *spool, Arena *arena)
{
	int64 budget = Max((int64) work_mem * 1024 / BLOCK_SIZE,
					   2 * list_length(spool->arenas));

	if (spool->spare_blocks == NIL && spool->block_count >= budget)
		reclaim_blocks(spool);
	if (spool->spare_blocks == NIL)
	{
		arena->free = MemoryContextAlloc(spool->block_context, BLOCK_SIZE);
		spool->block_count++;
	}
	else
	{
		arena->free = llast(spool->spare_blocks);
		spool->spare_blocks = list_delete_last(spool->spare_blocks);
	}
	arena->free_size = BLOCK_SIZE;

	MemoryContext old = MemoryContextSwitchTo(spool->query_context);

	arena->blocks = lappend(arena->blocks, arena->free);
	MemoryContextSwitchTo(old);
}

/* At about this size the pages' headers waste as much as the last one's room.
 */
static size_t
next_page_size(size_t tape_size)
{
	return Max((size_t) sqrt(96.0 * (double) tape_size), MIN_PAGE_SIZE);
}

/* Give a tape an empty page: of "wanted" bytes, if that is convenient. */
void
tape_add_page(Spool *spool, MemoryContext owner, Tape *tape, size_t wanted)
{
	Arena *arena = find_arena(spool, owner);

	if (arena->free_size < sizeof(Resident) + FIRST_PAGE_SIZE)
		add_block(spool, arena);

	Resident *resident = (Resident *) tape->head;

	if (resident)
	{
		TapePage *last = resident->last;

		last->size = page_size(resident, last);
		last->next = (TapePage *) arena->free;
		resident->size += last->size;
		resident->last = last->next;
		wanted = Max(wanted, next_page_size(resident->size));
	}
	else
	{
		resident = (Resident *) arena->free;
		*resident = (Resident){
			.tape = tape, .next = arena->residents, .last = &resident->first};
		arena->residents = resident;
		tape->head = &resident->head;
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
tape_append(Spool *spool, MemoryContext owner, Tape *tape, const void *data,
			size_t size)
{
	while (size > 0)
	{
		if (!tape->head || tape->head->write == tape->head->end)
			tape_add_page(spool, owner, tape, size);

		size_t part = Min(size, (size_t) (tape->head->end - tape->head->write));

		memcpy(tape->head->write, data, part);
		tape->head->write += part;
		data = (const uint8 *) data + part;
		size -= part;
	}
}

/* Follow the links back to the first extent. */
static void
find_extents(TapeReader *reader, uint64 link)
{
	size_t capacity = 4;

	reader->extents = palloc(capacity * sizeof(Piece));
	while (link != 0)
	{
		uint64 offset = LINK_OFFSET(link);
		Piece extent = {NULL, offset + sizeof(link), LINK_SIZE(link)};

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
				repalloc_huge(reader->extents, capacity * sizeof(Piece));
		}
		reader->extents[reader->extent_count++] = extent;
	}
}

TapeReader *
tape_open(Spool *spool, const Tape *tape)
{
	TapeReader *reader = palloc0(sizeof(TapeReader));
	const Resident *resident = (const Resident *) tape->head;

	reader->file = spool->file;
	if (tape->spilled != 0)
		find_extents(reader, tape->spilled);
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
tape_remaining(const TapeReader *reader)
{
	return reader->remaining;
}

static Piece
next_piece(TapeReader *reader)
{
	const TapePage *page = reader->page;

	if (reader->extent_count > 0)
		return reader->extents[--reader->extent_count];
	reader->page = page->next;
	return (Piece){PAGE_DATA(page), 0, page_size(reader->resident, page)};
}

size_t
tape_read(TapeReader *reader, void *into, size_t size)
{
	Piece *piece = &reader->current;

	size = Min(size, reader->remaining);
	reader->remaining -= size;
	for (size_t done = 0; done < size;)
	{
		if (piece->size == 0)
			*piece = next_piece(reader);

		size_t part = Min(size - done, piece->size);

		if (piece->data)
		{
			memcpy((uint8 *) into + done, piece->data, part);
			piece->data += part;
		}
		else
			spill_file_read(reader->file, piece->offset, (uint8 *) into + done,
							part);
		piece->offset += part;
		piece->size -= part;
		done += part;
	}
	return size;
}

bytea *
tape_serialize(Spool *spool, const Tape *tape, const void *header,
			   size_t header_size)
{
	TapeReader *reader = tape_open(spool, tape);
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
	tape_read(reader, VARDATA(result) + header_size, reader->remaining);
	return result;
}

/*
 * The deserialization function of every aggregate with a tape.  The server
 * passes its result straight to the combine function, which only appends the
 * bytes to a tape, so they are left as they are.
 */
Datum
counter_rate_deserialize(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(PG_GETARG_BYTEA_PP(0));
}
