/*
 * page.c
 *	  Reading packs, and finding those that a query needs.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "glue/series.h"
#include "store/samples/page.h"
#include "store/samples/page_format.h"

/* The bits of a double's infinity: every value of a sample is below them. */
#define FLOAT_LIMIT UINT64CONST(0x7ff0000000000000)

Pack
pack_from_row(const TableScan *scan)
{
	const Datum *row = scan->values;

	cr_require(!scan->nulls[PACK_DATA], "a pack has no data");
	return (Pack){.group = DatumGetInt64(row[PACK_GROUP]),
				  .first_series = DatumGetInt64(row[PACK_FIRST_SERIES]),
				  .last_series = DatumGetInt64(row[PACK_LAST_SERIES]),
				  .first_time = DatumGetTimestampTz(row[PACK_FIRST_TIME]),
				  .last_time = DatumGetTimestampTz(row[PACK_LAST_TIME]),
				  .bare = DatumGetBool(row[PACK_BARE]),
				  .data = (struct varlena *) DatumGetPointer(row[PACK_DATA])};
}

static size_t
load_short(const uint8 *from)
{
	return from[0] | (size_t) from[1] << 8;
}

void
pack_open(Pack *pack)
{
	CrReader reader;

	pack->count = 1;
	if (pack->bare)
		return;
	pack->data = pg_detoast_datum_packed(pack->data);
	reader = cr_reader((uint8 *) VARDATA_ANY(pack->data),
					   VARSIZE_ANY_EXHDR(pack->data));
	cr_require(cr_read_byte(&reader) == PACK_VERSION,
			   "a pack has an unknown version");
	pack->count = load_short(cr_read_bytes(&reader, 2));
	cr_require(pack->count > 0, "a pack is empty");
	pack->ids = cr_read_bytes(&reader, 8 * (size_t) pack->count);
	pack->ends = cr_read_bytes(&reader, 2 * (size_t) pack->count);
	pack->pieces = reader;
}

void
pack_keep(Pack *pack)
{
	size_t size = VARSIZE_ANY(pack->data);

	pack->data = memcpy(palloc(size), pack->data, size);
	pack_open(pack);
}

/* The first piece from "low" on whose series is not below "id". */
static int
pack_search(const Pack *pack, int low, int64 id)
{
	int high = pack->count;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (pack_series(pack, middle) < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

Piece
pack_piece(const Pack *pack, int index)
{
	Piece piece = {pack_series(pack, index), pack->first_time, pack->last_time};
	size_t start;
	size_t end;

	if (pack->bare)
	{
		piece.form = PIECE_BARE;
		piece.data = (uint8 *) pack->data;
		piece.size = VARSIZE_ANY(pack->data);
		return piece;
	}
	start = index == 0 ? 0 : load_short(pack->ends + 2 * (size_t) (index - 1));
	end = load_short(pack->ends + 2 * (size_t) index);
	cr_require(start + 1 < end && end <= cr_reader_left(&pack->pieces),
			   "a piece lies outside its pack");
	cr_require(pack->pieces.at[start] <= PIECE_ENCODED,
			   "a piece has an unknown form");
	piece.form = pack->pieces.at[start];
	piece.data = pack->pieces.at + start + 1;
	piece.size = end - start - 1;
	return piece;
}

void
piece_keep(Piece *piece)
{
	piece->data = memcpy(palloc(piece->size), piece->data, piece->size);
}

static void
decode_loose(const Piece *piece, CrKind kind, CrBuffer *samples)
{
	CrReader reader = cr_reader(piece->data, piece->size);
	CrSample *first = (CrSample *) cr_buffer_room(
		samples, piece->size / 2 * sizeof(CrSample));
	CrSample *next = first;
	CrSample sample = {0};
	uint64 step = 0;

	while (cr_reader_left(&reader) > 0)
	{
		step += cr_unzigzag(cr_read_varint(&reader));
		sample.time = (CrTime) ((uint64) sample.time + step);
		sample.value.whole += cr_unzigzag(cr_read_varint(&reader));
		cr_require(sample.time >= CR_TIME_MIN && sample.time <= CR_TIME_MAX &&
					   (kind == CR_WHOLE || sample.value.whole < FLOAT_LIMIT),
				   "a sample is out of range");
		if (next == first)
			step = 0;
		else
			cr_require(cr_sample_before(next[-1], sample),
					   "samples are out of order");
		*next++ = sample;
	}
	samples->size += (next - first) * sizeof(CrSample);
}

static void
feed_encoded(const Piece *piece, CrCursor *cursor)
{
	if (piece->form == PIECE_BARE)
	{
		CrSeriesRef ref = series_datum_ref(PointerGetDatum(piece->data),
										   piece->first_time, piece->last_time);

		cr_cursor_add_ref(cursor, &ref);
	}
	else
		cr_cursor_add_bytes(cursor, piece->data, piece->size);
}

void
piece_decode(const Piece *piece, CrKind kind, CrBuffer *samples)
{
	const CrBlock *block;
	CrCursor *cursor;

	if (piece->form == PIECE_LOOSE)
	{
		decode_loose(piece, kind, samples);
		return;
	}
	cursor = cr_cursor_create(kind);
	cr_cursor_reset(cursor, CR_TIME_MIN, CR_TIME_MAX, false);
	feed_encoded(piece, cursor);
	while ((block = cr_cursor_next(cursor)) != NULL)
		cr_write_bytes(samples, cr_cursor_samples(cursor),
					   block->count * sizeof(CrSample));
	cr_cursor_free(cursor);
}

void
pieces_feed(const Piece *pieces, int count, CrKind kind, CrCursor *cursor)
{
	CrBuffer loose = {0};

	for (int i = 0; i < count; i++)
	{
		if (pieces[i].form == PIECE_LOOSE)
			decode_loose(&pieces[i], kind, &loose);
		else
			feed_encoded(&pieces[i], cursor);
	}
	if (loose.size > 0)
	{
		CrSample *samples = (CrSample *) loose.data;

		cr_cursor_add_samples(
			cursor, samples,
			cr_samples_sort(samples, loose.size / sizeof(CrSample)));
	}
}

int
pack_query_search(const PackQuery *query, int64 id)
{
	int low = 0;
	int high = query->id_count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (query->ids[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int
pack_query_match(const PackQuery *query, const Pack *pack, int *index)
{
	while (*index < pack->count)
	{
		int64 id = pack_series(pack, *index);
		int wanted = pack_query_search(query, id);

		if (wanted == query->id_count)
			break;
		if (query->ids[wanted] == id)
			return wanted;
		*index = pack_search(pack, *index + 1, query->ids[wanted]);
	}
	return -1;
}

void
pack_query_offer(const PackQuery *query, TableScan *scan)
{
	Pack pack = pack_from_row(scan);
	int wanted;

	if (pack.last_time < query->since || pack.first_time > query->until)
		return;
	wanted = pack_query_search(query, pack.first_series);
	if (wanted == query->id_count || query->ids[wanted] > pack.last_series)
		return;
	pack_open(&pack);
	query->visit(query->arg, scan, &pack);
}

void
pack_query_run(const PackQuery *query, Table *table, Snapshot snapshot)
{
	TableScan *scan = storage_scan(table, NULL, snapshot, NULL, 0);

	while (storage_next(scan))
		pack_query_offer(query, scan);
	storage_end_scan(scan);
}
