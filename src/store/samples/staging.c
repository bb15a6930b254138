/*
 * staging.c
 *	  Staging samples, and sealing them into layers.
 */
#include "postgres.h"

#include "storage/smgr.h"
#include "utils/rel.h"

#include "glue/compat.h"
#include "store/maintenance/state.h"
#include "store/samples/runs.h"
#include "store/samples/samples.h"
#include "store/samples/staging.h"

#define CRUMB_MAX_BYTES (BLCKSZ / 4)
#define MANY_CRUMBS 2048

/* Upkeep vacuums it after every seal, and truncates it only if need be. */
const TableDef staging_table = {
	"staging", PACK_TYPES,
	"CREATE TABLE %1$s (segment bigint NOT NULL," PACK_COLUMNS_DDL ")"
	"WITH (toast_tuple_target = 8160, autovacuum_enabled = off,"
	"vacuum_truncate = off);"
	"ALTER TABLE %1$s ALTER data SET STORAGE PLAIN"};

void
staging_write(const Stream *stream, int64 segment, bool first,
			  const PileSeries *series, int count)
{
	Table *table = storage_open(&staging_table, stream->id, RowExclusiveLock);
	PackWriter *writer = pack_writer_begin(table, segment, stream->kind, true);

	/* Look for free space from the front, so that the end can be cut off. */
	if (first)
		RelationSetTargetBlock(table->relation, InvalidBlockNumber);
	for (int i = 0; i < count; i++)
		pack_writer_add(writer, series[i].id, series[i].samples,
						series[i].count);
	pack_writer_end(writer);
	storage_close(table);
}

bool
staging_has_crumbs(const Stream *stream, int64 *segment)
{
	Table *table = storage_open(&staging_table, stream->id, AccessShareLock);
	TableScan *scan = storage_scan(table, NULL, NULL, NULL, 0);
	int crumbs = 0;

	while (crumbs < MANY_CRUMBS && storage_next(scan))
	{
		Pack pack = pack_from_row(scan);

		if (VARSIZE_ANY(pack.data) <= CRUMB_MAX_BYTES && crumbs++ == 0)
			*segment = pack.group;
	}
	storage_finish(scan);
	return crumbs == MANY_CRUMBS;
}

static void
pile_up(Pile *pile, Pack *pack, CrKind kind, CrBuffer *scratch)
{
	pack_open(pack);
	for (int i = 0; i < pack->count; i++)
		pile_prefetch(pile, pack_series(pack, i));
	for (int i = 0; i < pack->count; i++)
	{
		Piece piece = pack_piece(pack, i);

		scratch->size = 0;
		piece_decode(&piece, kind, scratch);
		pile_add(pile, pile_series(pile, piece.series),
				 (CrSample *) scratch->data, scratch->size / sizeof(CrSample));
	}
}

static size_t
write_pile(const Stream *stream, Pile *pile)
{
	size_t size = pile_size(pile);
	int count;
	PileSeries *series = pile_sort(pile, &count);

	layer_write(stream, series, count);
	pile_clear(pile);
	return size;
}

/*
 * A row is ours once we have deleted it.  One that an open DELETE is rewriting
 * is not waited for, as the consumer would soon be waiting for us: it stays in
 * staging, where readers still find it, and upkeep comes back for it.
 */
void
samples_seal(const Stream *stream, int64 segment, BuildProgress progress)
{
	Table *table = storage_open(&staging_table, stream->id, RowExclusiveLock);
	TableKey key = {PACK_GROUP, BTEqualStrategyNumber, Int64GetDatum(segment)};
	TableScan *scan = storage_scan(table, NULL, NULL, &key, 1);
	Pile *pile = pile_create();
	CrBuffer scratch = {0};
	bool passed_over = false;
	int64 done = 0;

	while (storage_next(scan))
	{
		Pack pack = pack_from_row(scan);

		if (!storage_try_delete(table, &scan->tid, false))
		{
			passed_over = true;
			continue;
		}
		pile_up(pile, &pack, stream->kind, &scratch);
		if (progress)
			progress(done + (int64) pile_size(pile));
		if (pile_size(pile) >= PILE_FULL)
			done += write_pile(stream, pile);
	}
	write_pile(stream, pile);
	storage_end_scan(scan);
	storage_close(table);
	pile_free(pile);
	cr_free(scratch.data);
	if (passed_over)
		chores_add(stream, CHORE_SEGMENT, &segment, 1);
}
