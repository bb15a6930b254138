/*
 * page_writer.c
 *	  Filling packs with pieces.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "store/samples/page.h"
#include "store/samples/page_format.h"

/* Below this many samples, the codec's header costs more than it saves. */
#define ENCODED_MIN_SAMPLES 16

/* Bounds the work of rewriting one piece. */
#define PIECE_MAX_SAMPLES (1 << 17)

#define LOOSE_SAMPLE_MAX_BYTES (2 * CR_VARINT_MAX)
#define PACK_MAX_PIECES (PACK_MAX_BYTES / PACK_ENTRY_BYTES)

struct PackWriter
{
	MemoryContext memory;
	Table *table;
	int64 group;
	CrSeriesWriter *encoder; /* NULL for staging */
	int64 written;

	/* The pack being filled. */
	int count;
	CrTime first_time;
	CrTime last_time;
	int64 ids[PACK_MAX_PIECES];
	uint16 ends[PACK_MAX_PIECES];
	CrBuffer pieces;
	CrBuffer row;
};

PackWriter *
pack_writer_begin(Table *table, int64 group, CrKind kind, bool staging)
{
	MemoryContext memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate packs", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	PackWriter *writer = palloc0(sizeof(PackWriter));

	writer->memory = memory;
	writer->table = table;
	writer->group = group;
	writer->encoder = staging ? NULL : cr_series_writer_create(kind);
	cr_buffer_room(&writer->pieces, PACK_MAX_BYTES);
	MemoryContextSwitchTo(caller);
	return writer;
}

static void
insert_row(PackWriter *writer, const Pack *pack)
{
	Datum row[PACK_COLUMNS] = {
		[PACK_GROUP] = Int64GetDatum(writer->group),
		[PACK_FIRST_SERIES] = Int64GetDatum(pack->first_series),
		[PACK_LAST_SERIES] = Int64GetDatum(pack->last_series),
		[PACK_FIRST_TIME] = TimestampTzGetDatum(pack->first_time),
		[PACK_LAST_TIME] = TimestampTzGetDatum(pack->last_time),
		[PACK_BARE] = BoolGetDatum(pack->bare),
		[PACK_DATA] = PointerGetDatum(pack->data)};

	storage_insert(writer->table, row, NULL);
	writer->written += VARSIZE_ANY(pack->data);
}

static void
write_short(CrBuffer *buffer, uint16 number)
{
	cr_write_byte(buffer, number & 0xff);
	cr_write_byte(buffer, number >> 8);
}

static void
flush(PackWriter *writer)
{
	CrBuffer *row = &writer->row;

	if (writer->count == 0)
		return;
	row->size = 0;
	cr_buffer_room(row, VARHDRSZ);
	row->size = VARHDRSZ;
	cr_write_byte(row, PACK_VERSION);
	write_short(row, writer->count);
	for (int i = 0; i < writer->count; i++)
		cr_write_word(row, writer->ids[i]);
	for (int i = 0; i < writer->count; i++)
		write_short(row, writer->ends[i]);
	cr_write_bytes(row, writer->pieces.data, writer->pieces.size);
	SET_VARSIZE(row->data, row->size);

	insert_row(writer, &(Pack){.first_series = writer->ids[0],
							   .last_series = writer->ids[writer->count - 1],
							   .first_time = writer->first_time,
							   .last_time = writer->last_time,
							   .data = (struct varlena *) row->data});
	writer->count = 0;
	writer->pieces.size = 0;
}

/* The bytes that one more piece may have, beside its form and its entry. */
static int
room_after(int count, size_t bytes)
{
	return PACK_MAX_BYTES - PACK_HEADER_BYTES - PACK_ENTRY_BYTES * (count + 1) -
		   (int) bytes - 1;
}

/* Start a piece of at least "size" bytes, and return how many it may have. */
static size_t
begin_piece(PackWriter *writer, PieceForm form, size_t size)
{
	size_t room;

	if (room_after(writer->count, writer->pieces.size) < (int) size)
		flush(writer);
	room = room_after(writer->count, writer->pieces.size);
	cr_write_byte(&writer->pieces, form);
	return room;
}

static void
end_piece(PackWriter *writer, int64 series, CrTime first_time, CrTime last_time)
{
	if (writer->count == 0 || first_time < writer->first_time)
		writer->first_time = first_time;
	if (writer->count == 0 || last_time > writer->last_time)
		writer->last_time = last_time;
	writer->ids[writer->count] = series;
	writer->ends[writer->count++] = writer->pieces.size;
}

/* Write as many of the samples as fit into one pack; return how many. */
static size_t
add_loose(PackWriter *writer, int64 series, const CrSample *samples,
		  size_t count)
{
	CrBuffer *bytes = &writer->pieces;
	size_t room = begin_piece(writer, PIECE_LOOSE, LOOSE_SAMPLE_MAX_BYTES);
	size_t limit = bytes->size + room - LOOSE_SAMPLE_MAX_BYTES;
	CrSample before = {0};
	uint64 step = 0;
	size_t done;

	for (done = 0; done < count && bytes->size <= limit; done++)
	{
		CrSample sample = samples[done];
		uint64 difference = (uint64) sample.time - (uint64) before.time;

		cr_write_varint(bytes, cr_zigzag(difference - step));
		cr_write_varint(bytes,
						cr_zigzag(sample.value.whole - before.value.whole));
		step = done == 0 ? 0 : difference;
		before = sample;
	}
	end_piece(writer, series, samples[0].time, before.time);
	return done;
}

static void
copy_piece(PackWriter *writer, const Piece *piece)
{
	if (piece->form == PIECE_BARE)
	{
		/* No pack may span a series that another holds alone. */
		flush(writer);
		insert_row(writer, &(Pack){.first_series = piece->series,
								   .last_series = piece->series,
								   .first_time = piece->first_time,
								   .last_time = piece->last_time,
								   .bare = true,
								   .data = (struct varlena *) piece->data});
		return;
	}
	cr_require((int) piece->size <= room_after(0, 0),
			   "a piece is too long for a pack");
	begin_piece(writer, piece->form, piece->size);
	cr_write_bytes(&writer->pieces, piece->data, piece->size);
	end_piece(writer, piece->series, piece->first_time, piece->last_time);
}

static size_t
add_encoded(PackWriter *writer, int64 series, const CrSample *samples,
			size_t count)
{
	CrBytes bytes;
	Piece piece;

	count = Min(count, PIECE_MAX_SAMPLES);
	cr_series_writer_add(writer->encoder, samples, count);
	bytes = cr_series_writer_finish(writer->encoder, VARHDRSZ);
	piece = (Piece){.series = series,
					.first_time = samples[0].time,
					.last_time = samples[count - 1].time,
					.data = bytes.data + VARHDRSZ,
					.size = bytes.size - VARHDRSZ,
					.form = PIECE_ENCODED};

	if ((int) piece.size > room_after(0, 0))
	{
		SET_VARSIZE(bytes.data, bytes.size);
		piece.data = bytes.data;
		piece.form = PIECE_BARE;
	}
	copy_piece(writer, &piece);
	pfree(bytes.data);
	return count;
}

void
pack_writer_add(PackWriter *writer, int64 series, const CrSample *samples,
				size_t count)
{
	MemoryContext caller = MemoryContextSwitchTo(writer->memory);

	while (count > 0)
	{
		size_t done = writer->encoder && count >= ENCODED_MIN_SAMPLES
						  ? add_encoded(writer, series, samples, count)
						  : add_loose(writer, series, samples, count);

		samples += done;
		count -= done;
	}
	MemoryContextSwitchTo(caller);
}

void
pack_writer_copy(PackWriter *writer, const Piece *piece)
{
	MemoryContext caller = MemoryContextSwitchTo(writer->memory);

	copy_piece(writer, piece);
	MemoryContextSwitchTo(caller);
}

int64
pack_writer_end(PackWriter *writer)
{
	int64 written;

	flush(writer);
	written = writer->written;
	MemoryContextDelete(writer->memory);
	return written;
}
