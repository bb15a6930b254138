/*
 * sample_page_writer.c
 *	  Filling sample pages, one after another.
 *
 * A block is encoded where it would go, and taken back if the page then is too
 * large.  That happens about once a page, so nothing needs estimating.
 */
#include "core/codec/fragment_writer.h"
#include "core/codec/sample_page_writer.h"

#define HEADER_BYTES 23

/* The count of a fragment's blocks and its last clock take at most this. */
#define SEVERAL_BYTES 4

/* A block is split rather than leave this share of a page empty. */
#define WASTE_SHARE 16

/* A clock takes four bytes or more, so this table is never over half full. */
#define CLOCK_SLOTS (CR_SAMPLE_PAGE_MOST / 2)

/* Where a clock's times are in "times". */
typedef struct ClockTimes
{
	size_t start;
	size_t count;
} ClockTimes;

/* Slices in the making. */
typedef struct Section
{
	CrBuffer ends;
	CrBuffer bytes;
} Section;

struct CrPageWriter
{
	CrKind kind;
	size_t page_size;
	CrPageSink sink;
	void *arg;

	CrWrittenPage page; /* empty if it has no samples */
	CrTime base;
	CrBuffer keys;
	Section clocks;
	Section fragments;
	CrBuffer out;

	/* To find the clock that has some times. */
	CrBuffer times;				 /* of CrTime */
	CrBuffer clock_times;		 /* of ClockTimes */
	uint16_t slots[CLOCK_SLOTS]; /* a clock's index plus 1, or 0 */

	/* The fragment of the page's last key, which has no end yet. */
	size_t start;
	size_t blocks; /* 0 if there is none */
	CrTime last_time;
	CrBlockLink link;
};

#define BUFFERS(writer) \
	{ \
		&(writer)->keys, &(writer)->clocks.ends, &(writer)->clocks.bytes, \
			&(writer)->fragments.ends, &(writer)->fragments.bytes, \
			&(writer)->out, &(writer)->times, &(writer)->clock_times, NULL \
	}

CrPageWriter *
cr_page_writer_create(CrKind kind, size_t page_size, CrPageSink sink, void *arg)
{
	CrPageWriter *writer = cr_alloc(sizeof(*writer));
	CrBuffer *buffers[] = BUFFERS(writer);

	*writer = (CrPageWriter){
		.kind = kind, .page_size = page_size, .sink = sink, .arg = arg};
	for (int i = 0; buffers[i] != NULL; i++)
		cr_buffer_room(buffers[i], 0);
	return writer;
}

void
cr_page_writer_free(CrPageWriter *writer)
{
	CrBuffer *buffers[] = BUFFERS(writer);

	for (int i = 0; buffers[i] != NULL; i++)
		cr_free(buffers[i]->data);
	cr_free(writer);
}

static inline void
end_fragment(CrPageWriter *writer)
{
	CrBuffer *bytes = &writer->fragments.bytes;

	if (writer->blocks > 1)
	{
		uint8_t room[2 * CR_VARINT_MAX];
		uint8_t *end = cr_store_varint(cr_store_varint(room, writer->blocks),
									   writer->link.clock - 1);
		size_t size = (size_t) (end - room);
		uint8_t *flags;

		cr_buffer_room(bytes, size);
		flags = bytes->data + writer->start;
		*flags |= BLOCK_SEVERAL;
		memmove(flags + 1 + size, flags + 1, bytes->size - writer->start - 1);
		memcpy(flags + 1, room, size);
		bytes->size += size;
	}
	if (writer->blocks > 0)
		cr_write_short(&writer->fragments.ends, bytes->size);
	writer->blocks = 0;
}

static void
write_section(const Section *section, CrBuffer *out)
{
	cr_write_bytes(out, section->ends.data, section->ends.size);
	cr_write_bytes(out, section->bytes.data, section->bytes.size);
}

void
cr_page_writer_flush(CrPageWriter *writer)
{
	CrBuffer *buffers[] = BUFFERS(writer);
	CrWrittenPage *page = &writer->page;
	CrBuffer *out = &writer->out;
	size_t count = writer->keys.size / 2;
	size_t span = (size_t) (page->last_key - page->first_key);

	if (page->samples == 0)
		return;
	end_fragment(writer);
	cr_write_byte(out, CR_SAMPLE_PAGE_VERSION);
	cr_write_short(out, count);
	cr_write_short(out, writer->clocks.ends.size / 2);
	cr_write_short(out, span);
	cr_write_word(out, (uint64_t) page->first_key);
	cr_write_word(out, (uint64_t) writer->base);
	if (count != span + 1)
		cr_write_bytes(out, writer->keys.data, writer->keys.size);
	write_section(&writer->clocks, out);
	write_section(&writer->fragments, out);

	page->data = out->data;
	page->size = out->size;
	cr_check_interrupts();
	writer->sink(writer->arg, page);

	page->samples = 0;
	for (int i = 0; buffers[i] != NULL; i++)
		buffers[i]->size = 0;
	memset(writer->slots, 0, sizeof(writer->slots));
}

static inline bool
has_times(const CrPageWriter *writer, size_t clock, const CrBlockDraft *draft)
{
	ClockTimes at = ((const ClockTimes *) writer->clock_times.data)[clock];
	const CrTime *times = (const CrTime *) writer->times.data + at.start;
	CrTime differences = 0;

	if (at.count != draft->count || times[0] != draft->samples->time)
		return false;
	for (size_t i = 1; i < at.count; i++)
		differences |= times[i] ^ draft->samples[i].time;
	return differences == 0;
}

/* The slot of the clock with the draft's times, or the free one for it. */
static inline uint16_t *
find_clock(CrPageWriter *writer, const CrBlockDraft *draft)
{
	uint64_t mixed = (uint64_t) draft->samples->time +
					 3 * (uint64_t) draft->samples[draft->count - 1].time +
					 draft->count;
	size_t slot = (mixed * UINT64_C(0x9E3779B97F4A7C15) >> 40) % CLOCK_SLOTS;

	while (writer->slots[slot] != 0 &&
		   !has_times(writer, writer->slots[slot] - 1, draft))
		slot = (slot + 1) % CLOCK_SLOTS;
	return &writer->slots[slot];
}

static void
remember_clock(CrPageWriter *writer, const CrBlockDraft *draft, uint16_t *slot)
{
	ClockTimes at = {writer->times.size / sizeof(CrTime), draft->count};
	CrTime *times =
		(CrTime *) cr_buffer_room(&writer->times, at.count * sizeof(CrTime));

	for (size_t i = 0; i < at.count; i++)
		times[i] = draft->samples[i].time;
	writer->times.size += at.count * sizeof(CrTime);
	cr_write_bytes(&writer->clock_times, &at, sizeof(at));
	*slot = (uint16_t) (draft->clock + 1);
}

/* The size of the page, once the block at its end is taken in. */
static inline size_t
size_with(const CrPageWriter *writer, int64_t key)
{
	size_t count = writer->keys.size / 2 + (writer->blocks == 0);
	bool dense = writer->page.samples == 0 ||
				 (size_t) (key - writer->page.first_key) + 1 == count;

	return HEADER_BYTES + (dense ? 2 : 4) * count + writer->clocks.ends.size +
		   writer->clocks.bytes.size + writer->fragments.bytes.size +
		   (writer->blocks > 0 ? SEVERAL_BYTES : 0);
}

static inline void
take_in(CrPageWriter *writer, int64_t key, const CrBlockDraft *draft)
{
	CrWrittenPage *page = &writer->page;
	CrTime first = draft->samples->time;
	CrTime last = draft->samples[draft->count - 1].time;

	if (page->samples == 0)
		*page = (CrWrittenPage){
			.first_key = key, .first_time = first, .last_time = last};
	if (writer->blocks++ == 0)
		cr_write_short(&writer->keys, (size_t) (key - page->first_key));
	page->last_key = key;
	page->first_time = first < page->first_time ? first : page->first_time;
	page->last_time = last > page->last_time ? last : page->last_time;
	page->samples += draft->count;
	writer->last_time = last;
}

/*
 * Add a block and return true; or leave the page as it was, and set the bytes
 * that the block needs and that the page has left.
 */
static bool
try_block(CrPageWriter *writer, int64_t key, CrBlockDraft *draft,
		  size_t *needed, size_t *left)
{
	Section *section = &writer->clocks;
	uint16_t *slot = find_clock(writer, draft);
	size_t clock_count = section->ends.size / 2;
	size_t clock_bytes = section->bytes.size;
	size_t start = writer->fragments.bytes.size;
	size_t before = size_with(writer, key);
	CrBlockLink link =
		writer->blocks > 0 ? writer->link : cr_first_link(writer->kind);
	CrClocks clocks;

	if (writer->page.samples == 0)
		writer->base = draft->samples->time;
	draft->clock = *slot != 0 ? *slot - 1U : clock_count;
	if (*slot == 0)
	{
		cr_clock_write(draft->samples, draft->count, writer->base,
					   &section->bytes);
		cr_write_short(&section->ends, section->bytes.size);
	}
	clocks = (CrClocks){
		writer->base,
		section->ends.size / 2,
		{section->ends.data, section->bytes.data, section->bytes.size}};
	draft->clocks = &clocks;
	if (size_with(writer, key) <= writer->page_size)
		cr_block_write(draft, &link, &writer->fragments.bytes);
	draft->clocks = NULL;

	if (size_with(writer, key) > writer->page_size)
	{
		*needed = size_with(writer, key) - before;
		*left = before < writer->page_size ? writer->page_size - before : 0;
		section->ends.size = 2 * clock_count;
		section->bytes.size = clock_bytes;
		writer->fragments.bytes.size = start;
		return false;
	}
	if (*slot == 0)
		remember_clock(writer, draft, slot);
	if (writer->blocks == 0)
		writer->start = start;
	writer->link = link;
	take_in(writer, key, draft);
	return true;
}

/* Add samples as one block if they fit, or else over two or more pages. */
static void
add_block(CrPageWriter *writer, int64_t key, const CrSample *samples,
		  size_t count, bool statistics)
{
	CrBlockDraft draft = {.kind = writer->kind,
						  .samples = samples,
						  .count = count,
						  .statistics = statistics};
	const CrSample *end = samples + count;
	size_t needed;
	size_t left;

	for (;;)
	{
		if (try_block(writer, key, &draft, &needed, &left))
			draft.samples += draft.count;
		else if (left > writer->page_size / WASTE_SHARE && draft.count > 1)
		{
			draft.count = draft.count * left / needed * 31 / 32;
			draft.count += draft.count == 0;
			continue;
		}
		if (draft.samples == end)
			return;
		draft.count = (size_t) (end - draft.samples);
		cr_page_writer_flush(writer);
	}
}

/* A restart is best left between two blocks, which then both are monotonic. */
static void
add_hour(CrPageWriter *writer, int64_t key, const CrSample *samples,
		 size_t count)
{
	size_t start = 0;

	if (cr_block_has_few_falls(samples, count))
		for (size_t i = 1; i < count; i++)
			if (samples[i].value.whole < samples[i - 1].value.whole)
			{
				add_block(writer, key, samples + start, i - start, true);
				start = i;
			}
	add_block(writer, key, samples + start, count - start, true);
}

void
cr_page_writer_add(CrPageWriter *writer, int64_t key, const CrSample *samples,
				   size_t count)
{
	const CrSample *end = samples + count;
	const CrSample *sparse = samples; /* of small hours, in no block yet */

	if (count == 0)
		return;
	if (key != writer->page.last_key)
		end_fragment(writer);
	if (key - writer->page.first_key > CR_SAMPLE_PAGE_MAX_SPAN ||
		(writer->blocks > 0 && samples->time == writer->last_time))
		cr_page_writer_flush(writer);

	while (end - samples >= CR_STATISTICS_MIN_SAMPLES)
	{
		size_t hour = cr_block_extent(samples, (size_t) (end - samples));
		bool small = hour < CR_STATISTICS_MIN_SAMPLES;

		if (sparse < samples &&
			(!small || samples - sparse >= CR_SPARSE_SAMPLES))
		{
			add_block(writer, key, sparse, (size_t) (samples - sparse), false);
			sparse = samples;
		}
		if (!small)
		{
			add_hour(writer, key, samples, hour);
			sparse += hour;
		}
		samples += hour;
	}
	if (sparse < end)
		add_block(writer, key, sparse, (size_t) (end - sparse), false);
}
