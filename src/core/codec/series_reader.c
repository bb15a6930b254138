/*
 * series_reader.c
 *	  The entries of one series by number or by time, fetched as needed.
 *
 * A fetch costs about as much as copying some kilobytes, so each takes more
 * than was asked for: the directory as far as it will be needed, and bodies the
 * further ahead the longer they have been read in a row.
 */
#include "core/codec/series_format.h"
#include "core/codec/series_reader.h"
#include "core/codec/time_unit.h"

/* Enough for the directory of a week, and within two chunks of TOAST. */
#define FIRST_FETCH 3968

#define LEAST_AHEAD 512
#define MOST_AHEAD ((size_t) 128 * 1024)

/* A body this close behind the last fetch counts as read in a row. */
#define NEARBY 2048

/* Fetched bytes, of which a reader keeps a stretch of each part of a series. */
typedef struct Window
{
	size_t offset;
	CrBuffer bytes;
} Window;

enum
{
	FRONT,
	DIRECTORY,
	BODIES,
	WINDOWS
};

/* Where a page starts.  The offsets are within the series. */
typedef struct PageStart
{
	CrTime time;
	size_t directory;
	size_t body;
} PageStart;

typedef struct Header
{
	CrSeriesInfo info;
	size_t entries;
	size_t pages;
	size_t index; /* the offset of each part */
	size_t directory;
	size_t bodies;
} Header;

struct CrSeriesReader
{
	CrSeriesRef ref;
	Header header;
	Window windows[WINDOWS];
	size_t ahead;
	PageStart horizon; /* of the first page that is not expected to be read */
	size_t page;	   /* the one in "entries", or SIZE_MAX */
	CrEntry entries[];
};

static inline size_t
least(size_t a, size_t b)
{
	return a < b ? a : b;
}

static void
read_header(const uint8_t *data, size_t size, Header *header)
{
	CrReader in = cr_reader(data, least(size, CR_SERIES_HEADER_MAX));
	uint8_t tag = cr_read_byte(&in);

	cr_require(tag / 8 == CR_SERIES_VERSION, "its format version is unknown");

	int unit = tag / 2 % 4;
	CrTime first =
		(CrTime) (cr_unzigzag(cr_read_varint(&in)) * cr_time_units[unit]);

	cr_require(first >= CR_TIME_MIN && first <= CR_TIME_MAX,
			   "a time is out of range");

	uint64_t span = cr_duration_of(cr_read_varint(&in), unit,
								   cr_elapsed(first, CR_TIME_MAX));
	uint64_t count = cr_read_varint(&in);
	uint64_t entries = cr_read_varint(&in);
	uint64_t directory_size = cr_read_varint(&in);

	cr_require(directory_size <= size, "it ends too early");
	cr_require(entries > 0 && entries <= directory_size && entries <= count &&
				   (count - 1) / CR_BLOCK_MAX_SAMPLES < entries,
			   "its count is impossible");
	header->info = (CrSeriesInfo){tag % 2, count, first,
								  (CrTime) ((uint64_t) first + span)};
	header->entries = entries;
	header->pages = (entries - 1) / CR_PAGE_ENTRIES + 1;
	header->index = (size_t) (in.at - data);
	header->directory =
		header->index + (header->pages - 1) * CR_INDEX_RECORD_SIZE;
	header->bodies = header->directory + directory_size;
	cr_require(header->bodies <= size, "it ends too early");
}

void
cr_series_info(const uint8_t *data, size_t size, CrSeriesInfo *info)
{
	Header header;

	read_header(data, size, &header);
	*info = header.info;
}

static const uint8_t *
fetch(const CrSeriesRef *ref, Window *window, size_t offset, size_t end)
{
	window->offset = offset;
	window->bytes.size = 0;
	ref->fetch(ref->arg, offset, end - offset,
			   cr_buffer_room(&window->bytes, end - offset));
	window->bytes.size = end - offset;
	return window->bytes.data;
}

/* The bytes from "offset" up to "end", if they need no fetch. */
static const uint8_t *
at_hand(const CrSeriesReader *reader, size_t offset, size_t end)
{
	if (reader->ref.fetch == NULL)
		return (const uint8_t *) reader->ref.arg + offset;
	if (offset == end)
		return reader->windows[FRONT].bytes.data;
	for (const Window *window = reader->windows;
		 window < reader->windows + WINDOWS; window++)
		if (offset >= window->offset &&
			end <= window->offset + window->bytes.size)
			return window->bytes.data + (offset - window->offset);
	return NULL;
}

/*
 * Fetch up to "end", and "ahead" further as far as that is short of "horizon".
 */
static const uint8_t *
fetch_ahead(CrSeriesReader *reader, int window, size_t offset, size_t end,
			size_t ahead, size_t horizon)
{
	if (horizon > end)
		end += least(ahead, horizon - end);
	return fetch(&reader->ref, &reader->windows[window], offset, end);
}

/* The start of a page; after the last page, the end of the series. */
static PageStart
page_start(CrSeriesReader *reader, size_t page)
{
	const Header *header = &reader->header;

	if (page == 0)
		return (PageStart){header->info.first_time, header->directory,
						   header->bodies};
	if (page == header->pages)
		return (PageStart){header->info.last_time, header->bodies,
						   reader->ref.size};

	const uint8_t *index = at_hand(reader, header->index, header->directory);

	if (index == NULL)
		index = fetch(&reader->ref, &reader->windows[FRONT], header->index,
					  header->directory);

	CrReader in = cr_reader(index + (page - 1) * CR_INDEX_RECORD_SIZE,
							CR_INDEX_RECORD_SIZE);
	CrTime time = (CrTime) cr_read_word(&in);
	uint64_t directory = cr_read_word(&in);
	uint64_t body = cr_read_word(&in);

	cr_require(time >= header->info.first_time &&
				   time <= header->info.last_time &&
				   directory <= header->bodies - header->directory &&
				   body <= reader->ref.size - header->bodies,
			   "its index points outside it");
	return (PageStart){time, header->directory + directory,
					   header->bodies + body};
}

/* The last page that starts before "time", or else the first. */
static size_t
find_page(CrSeriesReader *reader, CrTime time)
{
	size_t low = 0;
	size_t high = reader->header.pages;

	while (high - low > 1)
	{
		size_t middle = low + (high - low) / 2;

		if (page_start(reader, middle).time < time)
			low = middle;
		else
			high = middle;
	}
	return low;
}

CrSeriesReader *
cr_series_open(const CrSeriesRef *ref, CrTime until, CrSeriesInfo *info,
			   size_t *entries)
{
	Window front = {0};
	Header header;
	CrSeriesReader *reader;

	read_header(ref->fetch
					? fetch(ref, &front, 0, least(ref->size, FIRST_FETCH))
					: ref->arg,
				ref->size, &header);
	reader = cr_alloc(sizeof(*reader) +
					  least(header.entries, CR_PAGE_ENTRIES) * sizeof(CrEntry));
	*reader = (CrSeriesReader){.ref = *ref,
							   .header = header,
							   .windows[FRONT] = front,
							   .page = SIZE_MAX};
	reader->horizon =
		page_start(reader, until >= header.info.last_time
							   ? header.pages
							   : find_page(reader, until + 1) + 1);
	*info = header.info;
	*entries = header.entries;
	return reader;
}

void
cr_series_close(CrSeriesReader *reader)
{
	for (int i = 0; i < WINDOWS; i++)
		cr_free(reader->windows[i].bytes.data);
	cr_free(reader);
}

static size_t
page_entries(const CrSeriesReader *reader, size_t page)
{
	return least(reader->header.entries - page * CR_PAGE_ENTRIES,
				 CR_PAGE_ENTRIES);
}

static void
read_page(CrSeriesReader *reader, size_t page)
{
	PageStart start = page_start(reader, page);
	PageStart end = page_start(reader, page + 1);
	CrEntry *entry = reader->entries;
	CrEntry *last = entry + page_entries(reader, page) - 1;
	const uint8_t *bytes;

	cr_check_interrupts();
	cr_require(start.directory < end.directory && start.body <= end.body,
			   "its index is out of order");
	bytes = at_hand(reader, start.directory, end.directory);
	if (bytes == NULL)
		bytes = fetch_ahead(reader, DIRECTORY, start.directory, end.directory,
							MOST_AHEAD, reader->horizon.directory);
	cr_entries_read(reader->header.info.kind,
					cr_reader(bytes, end.directory - start.directory),
					start.time, page_entries(reader, page), entry);

	cr_require(
		entry->block.first.time == start.time &&
			(page + 1 == reader->header.pages
				 ? last->block.last.time == end.time
				 : last->block.last.time + last->block.monotonic <= end.time),
		"its directory contradicts its index");
	for (; entry <= last; entry++)
	{
		cr_require(entry == last || !entry->block.monotonic ||
					   entry->block.last.time < entry[1].block.first.time,
				   "two blocks share a time");
		cr_require(entry->body_size <= end.body - start.body,
				   "it ends too early");
		entry->body_offset = start.body;
		start.body += entry->body_size;
	}
	cr_require(start.body == end.body, "it has bytes that belong to no block");
	reader->page = page;
}

const CrEntry *
cr_series_entry(CrSeriesReader *reader, size_t number)
{
	if (reader->page != number / CR_PAGE_ENTRIES)
		read_page(reader, number / CR_PAGE_ENTRIES);
	return &reader->entries[number % CR_PAGE_ENTRIES];
}

size_t
cr_series_find(CrSeriesReader *reader, CrTime time)
{
	size_t page = find_page(reader, time);
	const CrEntry *entries = cr_series_entry(reader, page * CR_PAGE_ENTRIES);
	size_t count = page_entries(reader, page);
	size_t at = 0;

	while (at + 1 < count && entries[at + 1].block.first.time < time)
		at++;
	return page * CR_PAGE_ENTRIES + at;
}

void
cr_series_decode(CrSeriesReader *reader, const CrEntry *entry,
				 CrSample *samples)
{
	size_t offset = entry->body_offset;
	size_t end = offset + entry->body_size;
	const uint8_t *body = at_hand(reader, offset, end);

	if (body == NULL)
	{
		const Window *last = &reader->windows[BODIES];
		bool in_a_row = last->bytes.size > 0 &&
						offset <= last->offset + last->bytes.size + NEARBY;

		reader->ahead =
			in_a_row ? least(8 * reader->ahead, MOST_AHEAD) : LEAST_AHEAD;
		body = fetch_ahead(reader, BODIES, offset, end, reader->ahead,
						   reader->horizon.body);
	}
	cr_entry_decode(reader->header.info.kind, entry, body, samples);
}

static bool
has_true_stats(CrKind kind, const CrBlock *stated, const CrSample *samples)
{
	CrBlock found;

	cr_block_describe(kind, samples, stated->count, &found);
	return found.changes == stated->changes &&
		   found.longest == stated->longest &&
		   cr_sample_equal(found.before_last, stated->before_last) &&
		   found.fastest_amount.whole == stated->fastest_amount.whole &&
		   found.fastest_duration == stated->fastest_duration;
}

void
cr_series_verify(const uint8_t *data, size_t size)
{
	CrSeriesRef ref = {.size = size, .arg = (void *) data};
	CrSeriesInfo info;
	size_t entries;
	CrSeriesReader *reader = cr_series_open(&ref, CR_TIME_MAX, &info, &entries);
	CrSample *samples = cr_alloc(CR_BLOCK_MAX_SAMPLES * sizeof(CrSample));
	CrSample last = {.time = INT64_MIN};
	uint64_t count = 0;

	for (size_t i = 0; i < entries; i++)
	{
		const CrEntry *entry = cr_series_entry(reader, i);
		const CrBlock *block = &entry->block;

		cr_series_decode(reader, entry, samples);
		cr_require(cr_sample_before(last, block->first),
				   "samples are out of order");
		cr_require(!block->monotonic ||
					   has_true_stats(info.kind, block, samples),
				   "a block contradicts its statistics");
		last = block->last;
		count += block->count;
	}
	cr_require(count == info.count, "its count is wrong");
	cr_free(samples);
	cr_series_close(reader);
}
