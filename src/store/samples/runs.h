/*
 * runs.h
 *	  Sealed samples that are not yet in chunks.
 *
 * A layer is what one seal, backfill or merge wrote: packs whose ranges of
 * series follow one another, so that one index probe finds a series in it.
 * Upkeep keeps the layers few by merging those of like size.
 */
#ifndef STORE_SAMPLES_RUNS_H
#define STORE_SAMPLES_RUNS_H

#include "store/catalog/stream.h"
#include "store/samples/page.h"
#include "store/samples/sample_buffer.h"

extern const TableDef layers_table;
extern const TableDef packs_table;

#define NO_TARGET (-1)

/* Samples may leave a layer without a change here, so these are bounds. */
typedef struct Layer
{
	int64 id;
	int64 samples;
	int64 bytes;
	CrTime first_time;
	CrTime last_time;
	TimestampTz since; /* when the longest-waiting of its samples was sealed */

	/* While a merge is unfinished, its inputs and output have the output's id.
	 */
	int64 target;
} Layer;

/* An empty layer with a new id, in memory only. */
extern Layer layer_new(void);

/* Write a series' samples into a layer, and note them in it. */
extern void layer_add(Layer *layer, PackWriter *writer, int64 series,
					  const CrSample *samples, size_t count);

/* Store a new layer from the result of pile_sort. */
extern void layer_write(const Stream *stream, const PileSeries *series,
						int count);

/* These touch only the layer's own row, not its packs. */
extern void layer_replace(const Stream *stream, const Layer *layer);
extern void layer_delete(const Stream *stream, int64 id);

extern Layer *layers_read(const Stream *stream, Snapshot snapshot, int *count);

/*
 * The ids of the layers that this transaction has written in that command or
 * later.
 */
extern int64 *layers_written_since(const Stream *stream, CommandId command,
								   int *count);

/* Scan the packs of a layer by series, from those that may hold "series". */
extern TableScan *layer_scan(Table *packs, Snapshot snapshot, int64 layer,
							 int64 series);

/* Run a query over all layers.  The snapshot is registered. */
extern void layers_query(const Stream *stream, Table *packs, Snapshot snapshot,
						 const PackQuery *query);

#endif
