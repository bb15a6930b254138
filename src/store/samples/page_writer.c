/*
 * page_writer.c
 *	  Filling sample pages with fragments.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "store/samples/page_format.h"
#include "store/samples/page_writer.h"

/* Below this many samples, the codec's header costs more than it saves. */
#define ENCODED_MIN_SAMPLES 16

/* Bounds the work of rewriting one fragment. */
#define FRAGMENT_MAX_SAMPLES (1 << 17)

#define LOOSE_SAMPLE_MAX_BYTES (2 * CR_VARINT_MAX)
#define SAMPLE_PAGE_MAX_FRAGMENTS \
	(SAMPLE_PAGE_MAX_BYTES / SAMPLE_PAGE_ENTRY_BYTES)

struct PageWriter
{
	MemoryContext memory;
	Table *table;
	int64 group;
	CrSeriesWriter *encoder; /* NULL for staging */
	int64 written;

	/* The sample page being filled. */
	int count;
	CrTime first_time;
	CrTime last_time;
	int64 ids[SAMPLE_PAGE_MAX_FRAGMENTS];
	uint16 ends[SAMPLE_PAGE_MAX_FRAGMENTS];
	CrBuffer fragments;
	CrBuffer row;
};

PageWriter *
page_writer_begin(Table *table, int64 group, CrKind kind, bool staging)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "counter_rate sample pages",
							  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	PageWriter *writer = palloc0(sizeof(PageWriter));

	writer->memory = memory;
	writer->table = table;
	writer->group = group;
	writer->encoder = staging ? NULL : cr_series_writer_create(kind);
	cr_buffer_room(&writer->fragments, SAMPLE_PAGE_MAX_BYTES);
	MemoryContextSwitchTo(caller);
	return writer;
}

static void
insert_row(PageWriter *writer, const SamplePage *page)
{
	Datum row[SAMPLE_PAGE_COLUMNS] = {
		[SAMPLE_PAGE_GROUP] = Int64GetDatum(writer->group),
		[SAMPLE_PAGE_FIRST_SERIES] = Int64GetDatum(page->first_series),
		[SAMPLE_PAGE_LAST_SERIES] = Int64GetDatum(page->last_series),
		[SAMPLE_PAGE_FIRST_TIME] = TimestampTzGetDatum(page->first_time),
		[SAMPLE_PAGE_LAST_TIME] = TimestampTzGetDatum(page->last_time),
		[SAMPLE_PAGE_BARE] = BoolGetDatum(page->bare),
		[SAMPLE_PAGE_DATA] = PointerGetDatum(page->data)};

	storage_insert(writer->table, row, NULL);
	writer->written += VARSIZE_ANY(page->data);
}

static void
write_short(CrBuffer *buffer, uint16 number)
{
	cr_write_byte(buffer, number & 0xff);
	cr_write_byte(buffer, number >> 8);
}

static void
flush(PageWriter *writer)
{
	CrBuffer *row = &writer->row;

	if (writer->count == 0)
		return;
	row->size = 0;
	cr_buffer_room(row, VARHDRSZ);
	row->size = VARHDRSZ;
	cr_write_byte(row, SAMPLE_PAGE_VERSION);
	write_short(row, writer->count);
	for (int i = 0; i < writer->count; i++)
		cr_write_word(row, writer->ids[i]);
	for (int i = 0; i < writer->count; i++)
		write_short(row, writer->ends[i]);
	cr_write_bytes(row, writer->fragments.data, writer->fragments.size);
	SET_VARSIZE(row->data, row->size);

	insert_row(writer,
			   &(SamplePage){.first_series = writer->ids[0],
							 .last_series = writer->ids[writer->count - 1],
							 .first_time = writer->first_time,
							 .last_time = writer->last_time,
							 .data = (struct varlena *) row->data});
	writer->count = 0;
	writer->fragments.size = 0;
}

/* The bytes that one more fragment may have, beside its form and its entry. */
static int
room_after(int count, size_t bytes)
{
	return SAMPLE_PAGE_MAX_BYTES - SAMPLE_PAGE_HEADER_BYTES -
		   SAMPLE_PAGE_ENTRY_BYTES * (count + 1) - (int) bytes - 1;
}

/* Start a fragment of at least "size" bytes, and return how many it may have.
 */
static size_t
begin_fragment(PageWriter *writer, FragmentForm form, size_t size)
{
	size_t room;

	if (room_after(writer->count, writer->fragments.size) < (int) size)
		flush(writer);
	room = room_after(writer->count, writer->fragments.size);
	cr_write_byte(&writer->fragments, form);
	return room;
}

static void
end_fragment(PageWriter *writer, int64 series, CrTime first_time,
			 CrTime last_time)
{
	if (writer->count == 0 || first_time < writer->first_time)
		writer->first_time = first_time;
	if (writer->count == 0 || last_time > writer->last_time)
		writer->last_time = last_time;
	writer->ids[writer->count] = series;
	writer->ends[writer->count++] = writer->fragments.size;
}

/* Write as many of the samples as fit into one sample page; return how many. */
static size_t
add_loose(PageWriter *writer, int64 series, const CrSample *samples,
		  size_t count)
{
	CrBuffer *bytes = &writer->fragments;
	size_t room =
		begin_fragment(writer, FRAGMENT_LOOSE, LOOSE_SAMPLE_MAX_BYTES);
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
	end_fragment(writer, series, samples[0].time, before.time);
	return done;
}

static void
copy_fragment(PageWriter *writer, const Fragment *fragment)
{
	if (fragment->form == FRAGMENT_BARE)
	{
		/* No sample page may span a series that another holds alone. */
		flush(writer);
		insert_row(writer,
				   &(SamplePage){.first_series = fragment->series,
								 .last_series = fragment->series,
								 .first_time = fragment->first_time,
								 .last_time = fragment->last_time,
								 .bare = true,
								 .data = (struct varlena *) fragment->data});
		return;
	}
	cr_require((int) fragment->size <= room_after(0, 0),
			   "a fragment is too long for a sample page");
	begin_fragment(writer, fragment->form, fragment->size);
	cr_write_bytes(&writer->fragments, fragment->data, fragment->size);
	end_fragment(writer, fragment->series, fragment->first_time,
				 fragment->last_time);
}

static size_t
add_encoded(PageWriter *writer, int64 series, const CrSample *samples,
			size_t count)
{
	CrBytes bytes;
	Fragment fragment;

	count = Min(count, FRAGMENT_MAX_SAMPLES);
	cr_series_writer_add(writer->encoder, samples, count);
	bytes = cr_series_writer_finish(writer->encoder, VARHDRSZ);
	fragment = (Fragment){.series = series,
						  .first_time = samples[0].time,
						  .last_time = samples[count - 1].time,
						  .data = bytes.data + VARHDRSZ,
						  .size = bytes.size - VARHDRSZ,
						  .form = FRAGMENT_ENCODED};

	if ((int) fragment.size > room_after(0, 0))
	{
		SET_VARSIZE(bytes.data, bytes.size);
		fragment.data = bytes.data;
		fragment.form = FRAGMENT_BARE;
	}
	copy_fragment(writer, &fragment);
	pfree(bytes.data);
	return count;
}

void
page_writer_add(PageWriter *writer, int64 series, const CrSample *samples,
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
page_writer_copy(PageWriter *writer, const Fragment *fragment)
{
	MemoryContext caller = MemoryContextSwitchTo(writer->memory);

	copy_fragment(writer, fragment);
	MemoryContextSwitchTo(caller);
}

int64
page_writer_end(PageWriter *writer)
{
	int64 written;

	flush(writer);
	written = writer->written;
	MemoryContextDelete(writer->memory);
	return written;
}
