/*
 * fragment_copies.c
 *	  Fragments that a search has seen, kept side by side in bounded memory.
 *
 * A batch is the place of its page's clocks, and then each fragment after its
 * length.  Nothing is aligned.
 */
#include "postgres.h"

#include "store/samples/fragment_copies.h"

/*
 * A copy saves one fetch whatever its size, and the short fragments of the
 * newest samples are found last.  So long ones get only this share of the room.
 */
#define LONG_SHARE 4

/* The ends of the clocks' slices follow, and then their bytes. */
typedef struct ClocksHeader
{
	CrTime base;
	uint32 count;
	uint32 size;
} ClocksHeader;

static bool
has_room(const FragmentCopies *copies, size_t size)
{
	return copies->bytes.size + size <= copies->limit;
}

static int32
copy_clocks(FragmentCopies *copies, const CrClocks *clocks)
{
	ClocksHeader header = {clocks->base, clocks->count, clocks->slices.size};
	size_t ends = clocks->count * sizeof(uint16);
	int32 place = (int32) copies->bytes.size;

	if (!has_room(copies, sizeof(header) + ends + header.size))
		return NO_COPIES;
	cr_write_bytes(&copies->bytes, &header, sizeof(header));
	cr_write_bytes(&copies->bytes, clocks->slices.ends, ends);
	cr_write_bytes(&copies->bytes, clocks->slices.data, header.size);
	return place;
}

int32
fragment_copies_begin(FragmentCopies *copies, const CrSamplePage *page,
					  size_t index, bool same_page)
{
	CrFragment first = cr_sample_page_fragment(page, index);
	bool is_wanted = copies->bytes.size < copies->limit / LONG_SHARE ||
					 cr_fragment_is_short(&first);

	if (!is_wanted)
		copies->clocks = NO_COPIES;
	else if (!same_page)
		copies->clocks = copy_clocks(copies, &page->clocks);
	copies->batch = NO_COPIES;
	if (copies->clocks == NO_COPIES || !has_room(copies, sizeof(int32)))
		return NO_COPIES;
	copies->batch = (int32) copies->bytes.size;
	cr_write_bytes(&copies->bytes, &copies->clocks, sizeof(int32));
	return copies->batch;
}

int32
fragment_copies_add(FragmentCopies *copies, int32 batch,
					const CrSamplePage *page, size_t index)
{
	CrReader bytes;
	uint16 size;

	if (batch == NO_COPIES || batch != copies->batch)
		return NO_COPIES;

	/* The ends of slices have 16 bits. */
	bytes = cr_sample_page_fragment(page, index).bytes;
	size = (uint16) cr_reader_left(&bytes);
	if (!has_room(copies, sizeof(size) + size))
		return NO_COPIES;
	cr_write_bytes(&copies->bytes, &size, sizeof(size));
	cr_write_bytes(&copies->bytes, bytes.at, size);
	return batch;
}

CrFragment
fragment_copies_get(const FragmentCopies *copies, int32 batch, int number,
					CrClocks *clocks)
{
	const uint8 *at = copies->bytes.data + batch;
	const uint8 *ends;
	ClocksHeader header;
	uint16 size = 0;
	int32 place;

	memcpy(&place, at, sizeof(place));
	memcpy(&header, copies->bytes.data + place, sizeof(header));
	ends = copies->bytes.data + place + sizeof(header);
	*clocks =
		(CrClocks){header.base,
				   header.count,
				   {ends, ends + header.count * sizeof(uint16), header.size}};
	for (at += sizeof(place); number >= 0; number--)
	{
		at += size;
		memcpy(&size, at, sizeof(size));
		at += sizeof(size);
	}
	return (CrFragment){clocks, cr_reader(at, size)};
}
