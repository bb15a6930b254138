/*
 * runs.c
 *	  Sealed samples that are not yet in chunks.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "storage/bufmgr.h"
#include "utils/timestamp.h"

#include "store/samples/runs.h"

enum
{
	LAYER_ID,
	LAYER_SAMPLES,
	LAYER_BYTES,
	LAYER_FIRST_TIME,
	LAYER_LAST_TIME,
	LAYER_SINCE,
	LAYER_TARGET,
	LAYER_COLUMNS
};

const TableDef layers_table = {
	"layers",
	{INT8OID, INT8OID, INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID, TIMESTAMPTZOID,
	 INT8OID},
	"CREATE TABLE %1$s (id bigint NOT NULL, samples bigint NOT NULL,"
	"bytes bigint NOT NULL, first_time timestamptz NOT NULL,"
	"last_time timestamptz NOT NULL, since timestamptz NOT NULL,"
	"target bigint NOT NULL) WITH (vacuum_truncate = off);"
	"CREATE UNIQUE INDEX %1$s_id ON %1$s (id)"};

const TableDef packs_table = {
	"packs", PACK_TYPES,
	"CREATE TABLE %1$s (layer bigint NOT NULL," PACK_COLUMNS_DDL ")"
	"WITH (toast_tuple_target = 8160, autovacuum_enabled = off,"
	"vacuum_truncate = off);"
	"ALTER TABLE %1$s ALTER data SET STORAGE EXTERNAL;"
	"CREATE INDEX %1$s_series ON %1$s (layer, last_series, first_series)"};

/* An index probe costs about as much as reading this many pages in a row. */
#define PAGES_PER_PROBE 6

Layer
layer_new(void)
{
	/* Writers cannot see each other, and a dump keeps no transaction ids. */
	return (Layer){.id = (int64) (pg_prng_uint64(&pg_global_prng_state) >> 1),
				   .first_time = CR_TIME_MAX,
				   .last_time = CR_TIME_MIN,
				   .since = GetCurrentTimestamp(),
				   .target = NO_TARGET};
}

void
layer_add(Layer *layer, PackWriter *writer, int64 series,
		  const CrSample *samples, size_t count)
{
	pack_writer_add(writer, series, samples, count);
	layer->samples += count;
	layer->first_time = Min(layer->first_time, samples[0].time);
	layer->last_time = Max(layer->last_time, samples[count - 1].time);
}

static void
layer_insert(const Stream *stream, const Layer *layer)
{
	Table *table = storage_open(&layers_table, stream->id, RowExclusiveLock);
	Datum row[LAYER_COLUMNS] = {
		[LAYER_ID] = Int64GetDatum(layer->id),
		[LAYER_SAMPLES] = Int64GetDatum(layer->samples),
		[LAYER_BYTES] = Int64GetDatum(layer->bytes),
		[LAYER_FIRST_TIME] = TimestampTzGetDatum(layer->first_time),
		[LAYER_LAST_TIME] = TimestampTzGetDatum(layer->last_time),
		[LAYER_SINCE] = TimestampTzGetDatum(layer->since),
		[LAYER_TARGET] = Int64GetDatum(layer->target)};

	storage_insert(table, row, NULL);
	storage_close(table);
}

void
layer_write(const Stream *stream, const PileSeries *series, int count)
{
	Layer layer = layer_new();
	PackWriter *writer;
	Table *packs;

	if (count == 0)
		return;
	packs = storage_open(&packs_table, stream->id, RowExclusiveLock);
	writer = pack_writer_begin(packs, layer.id, stream->kind, false);
	for (int i = 0; i < count; i++)
		layer_add(&layer, writer, series[i].id, series[i].samples,
				  series[i].count);
	layer.bytes = pack_writer_end(writer);
	storage_close(packs);
	layer_insert(stream, &layer);
}

void
layer_delete(const Stream *stream, int64 id)
{
	Table *table = storage_open(&layers_table, stream->id, RowExclusiveLock);
	TableKey key = {LAYER_ID, BTEqualStrategyNumber, Int64GetDatum(id)};
	TableScan *scan = storage_scan(table, "id", NULL, &key, 1);

	if (storage_next(scan))
		storage_delete(table, &scan->tid);
	storage_end_scan(scan);
	storage_close(table);
}

void
layer_replace(const Stream *stream, const Layer *layer)
{
	layer_delete(stream, layer->id);
	layer_insert(stream, layer);
}

Layer *
layers_read(const Stream *stream, Snapshot snapshot, int *count)
{
	Table *table = storage_open(&layers_table, stream->id, AccessShareLock);
	TableScan *scan = storage_scan(table, NULL, snapshot, NULL, 0);
	CrBuffer layers = {0};

	cr_buffer_room(&layers, sizeof(Layer));
	while (storage_next(scan))
	{
		const Datum *row = scan->values;
		Layer layer = {.id = DatumGetInt64(row[LAYER_ID]),
					   .samples = DatumGetInt64(row[LAYER_SAMPLES]),
					   .bytes = DatumGetInt64(row[LAYER_BYTES]),
					   .first_time = DatumGetTimestampTz(row[LAYER_FIRST_TIME]),
					   .last_time = DatumGetTimestampTz(row[LAYER_LAST_TIME]),
					   .since = DatumGetTimestampTz(row[LAYER_SINCE]),
					   .target = DatumGetInt64(row[LAYER_TARGET])};

		cr_write_bytes(&layers, &layer, sizeof(layer));
	}
	storage_end_scan(scan);
	storage_close(table);
	*count = layers.size / sizeof(Layer);
	return (Layer *) layers.data;
}

int64 *
layers_written_since(const Stream *stream, CommandId command, int *count)
{
	Table *table = storage_open(&layers_table, stream->id, AccessShareLock);
	TableScan *scan = storage_scan(table, NULL, NULL, NULL, 0);
	CrBuffer ids = {0};

	while (storage_next(scan))
		if (storage_written_since(scan, command))
			cr_write_bytes(&ids,
						   &(int64){DatumGetInt64(scan->values[LAYER_ID])},
						   sizeof(int64));
	storage_finish(scan);
	*count = ids.size / sizeof(int64);
	return (int64 *) ids.data;
}

TableScan *
layer_scan(Table *packs, Snapshot snapshot, int64 layer, int64 series)
{
	TableKey keys[] = {
		{PACK_GROUP, BTEqualStrategyNumber, Int64GetDatum(layer)},
		{PACK_LAST_SERIES, BTGreaterEqualStrategyNumber,
		 Int64GetDatum(series)}};

	return storage_scan(packs, "series", snapshot, keys, lengthof(keys));
}

/* Probe a layer for each wanted series that the last pack did not reach. */
static void
probe_layer(TableScan *scan, int64 layer, const PackQuery *query)
{
	int wanted = 0;

	while (wanted < query->id_count)
	{
		int64 id = query->ids[wanted];
		Datum keys[] = {Int64GetDatum(layer), Int64GetDatum(id)};
		int64 reached;

		storage_rescan(scan, keys, ForwardScanDirection);
		do
		{
			if (!storage_next(scan))
				return;
			reached = DatumGetInt64(scan->values[PACK_LAST_SERIES]);
			pack_query_offer(query, scan);

			/* A pack's last series may go on in the next. */
			wanted = pack_query_search(query, reached);
		} while (wanted < query->id_count && query->ids[wanted] == reached);
	}
}

void
layers_query(const Stream *stream, Table *packs, Snapshot snapshot,
			 const PackQuery *query)
{
	int count;
	Layer *layers = layers_read(stream, snapshot, &count);
	int64 probes = 0;
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		if (layers[i].last_time < query->since ||
			layers[i].first_time > query->until)
			continue;
		probes += Min(query->id_count, layers[i].bytes / BLCKSZ + 1);
		layers[kept++] = layers[i];
	}

	if (probes * PAGES_PER_PROBE >
		(kept > 0 ? RelationGetNumberOfBlocks(packs->relation) : 0))
		pack_query_run(query, packs, snapshot);
	else if (probes > 0)
	{
		TableScan *scan = layer_scan(packs, snapshot, 0, 0);

		for (int i = 0; i < kept; i++)
			probe_layer(scan, layers[i].id, query);
		storage_end_scan(scan);
	}
	pfree(layers);
}
