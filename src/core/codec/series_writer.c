/*
 * series_writer.c
 *	  Cutting samples into the entries of a series.
 *
 * The result depends on the samples alone, not on how they were handed over.
 */
#include "core/codec/entry.h"
#include "core/codec/series_format.h"
#include "core/codec/series_writer.h"
#include "core/codec/time_unit.h"

struct CrSeriesWriter
{
	CrSeriesInfo info; /* of what is in entries */
	uint64_t entries;
	CrEntryLink link;
	CrBuffer index;
	CrBuffer directory;
	CrBuffer bodies;

	/*
	 * Samples in no entry yet: "sparse" of small blocks, then the open block.
	 */
	CrBuffer pending;
	size_t sparse;
	size_t open;
};

CrSeriesWriter *
cr_series_writer_create(CrKind kind)
{
	CrSeriesWriter *writer = cr_alloc(sizeof(*writer));

	*writer = (CrSeriesWriter){.info.kind = kind};
	return writer;
}

void
cr_series_writer_free(CrSeriesWriter *writer)
{
	cr_free(writer->index.data);
	cr_free(writer->directory.data);
	cr_free(writer->bodies.data);
	cr_free(writer->pending.data);
	cr_free(writer);
}

static void
write_entry(CrSeriesWriter *writer, const CrSample *samples, size_t count,
			bool is_block)
{
	if (writer->entries % CR_PAGE_ENTRIES == 0)
	{
		writer->link = (CrEntryLink){.time = samples[0].time};
		if (writer->entries == 0)
			writer->info.first_time = samples[0].time;
		else
		{
			cr_write_word(&writer->index, (uint64_t) samples[0].time);
			cr_write_word(&writer->index, writer->directory.size);
			cr_write_word(&writer->index, writer->bodies.size);
		}
	}
	cr_check_interrupts();
	cr_entry_write(writer->info.kind, samples, count, is_block, &writer->link,
				   &writer->directory, &writer->bodies);
	writer->entries++;
	writer->info.count += count;
	writer->info.last_time = samples[count - 1].time;
}

/*
 * A restart would leave its block without statistics.  Cut there, it is the
 * step between two monotonic blocks, and a reader need decode neither.
 */
static void
write_block(CrSeriesWriter *writer, const CrSample *samples, size_t count)
{
	size_t start = 0;

	if (cr_block_has_few_falls(samples, count))
		for (size_t i = 1; i < count; i++)
			if (samples[i].value.whole < samples[i - 1].value.whole)
			{
				write_entry(writer, samples + start, i - start, true);
				start = i;
			}
	write_entry(writer, samples + start, count - start, true);
}

/* Close a block of the open samples.  Some remain only if they overfill it. */
static void
close_block(CrSeriesWriter *writer)
{
	CrSample *pending = (CrSample *) writer->pending.data;
	CrSample *block = pending + writer->sparse;
	size_t count = writer->open;

	if (count < CR_STATISTICS_MIN_SAMPLES)
	{
		writer->sparse += count;
		writer->open = count = 0;
		if (writer->sparse < CR_SPARSE_SAMPLES)
			return;
	}
	if (writer->sparse > 0)
		write_entry(writer, pending, writer->sparse, false);
	if (count > 0)
	{
		count = cr_block_extent(block, count);
		write_block(writer, block, count);
		writer->open -= count;
		memmove(pending, block + count, writer->open * sizeof(CrSample));
	}
	writer->sparse = 0;
	writer->pending.size = writer->open * sizeof(CrSample);
}

void
cr_series_writer_add(CrSeriesWriter *writer, const CrSample *samples,
					 size_t count)
{
	while (count > 0)
	{
		const CrSample *first =
			writer->open == 0
				? samples
				: (CrSample *) writer->pending.data + writer->sparse;

		/* One sample too many shows whether the block would part a tie. */
		size_t room = CR_BLOCK_MAX_SAMPLES + 1 - writer->open;
		size_t taken = cr_samples_earlier(samples, count < room ? count : room,
										  cr_block_limit(first->time) + 1);

		cr_write_bytes(&writer->pending, samples, taken * sizeof(CrSample));
		writer->open += taken;
		samples += taken;
		count -= taken;
		if (count > 0 || taken == room)
			close_block(writer);
	}
}

static void
write_header(const CrSeriesWriter *writer, CrBuffer *out)
{
	const CrSeriesInfo *info = &writer->info;
	uint64_t span = cr_elapsed(info->first_time, info->last_time);
	int unit = cr_refine_unit(cr_refine_unit(CR_COARSEST_UNIT, span),
							  cr_elapsed(CR_TIME_MIN, info->first_time));

	cr_write_byte(out,
				  (uint8_t) (8 * CR_SERIES_VERSION + 2 * unit + info->kind));
	cr_write_varint(out,
					cr_zigzag(info->first_time / (CrTime) cr_time_units[unit]));
	cr_write_varint(out, span / cr_time_units[unit]);
	cr_write_varint(out, info->count);
	cr_write_varint(out, writer->entries);
	cr_write_varint(out, writer->directory.size);
}

CrBytes
cr_series_writer_finish(CrSeriesWriter *writer, size_t reserve)
{
	CrBuffer *parts[] = {&writer->index, &writer->directory, &writer->bodies};
	CrBuffer out = {.size = reserve,
					.capacity = reserve + CR_SERIES_HEADER_MAX};

	if (writer->open > 0)
		close_block(writer);
	if (writer->sparse > 0)
		write_entry(writer, (CrSample *) writer->pending.data, writer->sparse,
					false);

	for (int i = 0; i < 3; i++)
		out.capacity += parts[i]->size;
	out.data = cr_alloc(out.capacity);
	write_header(writer, &out);
	for (int i = 0; i < 3; i++)
	{
		cr_write_bytes(&out, parts[i]->data, parts[i]->size);
		parts[i]->size = 0;
	}

	writer->info.count = writer->entries = 0;
	writer->pending.size = writer->sparse = 0;
	return (CrBytes){out.data, out.size};
}
