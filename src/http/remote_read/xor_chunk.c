/*
 * xor_chunk.c
 *	  Writing samples in Prometheus' XOR chunk encoding.
 *
 * After a count of 16 bits come each sample's time and value, highest bit
 * first.  The first time is a signed varint, the second an unsigned step, and
 * each later one the change of the step.  The first value is whole, and each
 * later one is the bits in which it differs from the one before.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

#include "http/remote_read/xor_chunk.h"

/* No sample takes more: 80 bits of time and 77 of value. */
#define SAMPLE_MAX_BYTES 20

typedef struct BitWriter
{
	char *next;
	uint64 bits; /* not yet stored; the highest "count" are used */
	int count;

	/* The zeros above and below the bits that differed, when last stated. */
	int leading;
	int trailing;
} BitWriter;

static inline void
store_bits(BitWriter *writer)
{
	uint64 bytes = pg_hton64(writer->bits);

	memcpy(writer->next, &bytes, sizeof(bytes));
}

/* Write the lowest 1 to 64 bits. */
static inline void
put_bits(BitWriter *writer, uint64 bits, int count)
{
	int room = 64 - writer->count;

	bits <<= 64 - count;
	writer->bits |= bits >> writer->count;
	writer->count += count;
	if (writer->count < 64)
		return;
	store_bits(writer);
	writer->next += sizeof(uint64);
	writer->count -= 64;
	writer->bits = writer->count > 0 ? bits << room : 0;
}

static void
put_varint(BitWriter *writer, uint64 number)
{
	for (; number > 0x7F; number >>= 7)
		put_bits(writer, number | 0x80, 8);
	put_bits(writer, number, 8);
}

/* A width holds one more number above zero than below. */
static inline void
put_step_change(BitWriter *writer, int64 change)
{
	static const int widths[] = {14, 17, 20};

	if (change == 0)
	{
		put_bits(writer, 0, 1);
		return;
	}
	for (int i = 0; i < (int) lengthof(widths); i++)
	{
		int64 half = INT64CONST(1) << (widths[i] - 1);

		if (change > -half && change <= half)
		{
			put_bits(writer, ~UINT64CONST(1), i + 2);
			put_bits(writer, change, widths[i]);
			return;
		}
	}
	put_bits(writer, 0xF, 4);
	put_bits(writer, change, 64);
}

static inline void
put_difference(BitWriter *writer, uint64 difference)
{
	int leading;
	int trailing;

	if (difference == 0)
	{
		put_bits(writer, 0, 1);
		return;
	}
	leading = 63 - pg_leftmost_one_pos64(difference);
	trailing = pg_rightmost_one_pos64(difference);
	if (leading >= writer->leading && trailing >= writer->trailing)
		put_bits(writer, 2, 2);
	else
	{
		writer->leading = Min(leading, 31);
		writer->trailing = trailing;
		put_bits(writer, 3, 2);
		put_bits(writer, writer->leading, 5);
		put_bits(writer, 64 - writer->leading - trailing, 6); /* 64 as 0 */
	}
	put_bits(writer, difference >> writer->trailing,
			 64 - writer->leading - writer->trailing);
}

void
xor_chunk_append(StringInfo out, const ReadSample *samples, int count)
{
	BitWriter writer = {.leading = 64};
	int64 first = samples[0].time;
	int64 step = 0;

	enlargeStringInfo(out, SAMPLE_MAX_BYTES * (count + 1));
	writer.next = out->data + out->len;
	put_bits(&writer, count, 16);
	put_varint(&writer, first < 0 ? -2 * first - 1 : 2 * first);
	put_bits(&writer, samples[0].bits, 64);
	for (int i = 1; i < count; i++)
	{
		int64 next_step = samples[i].time - samples[i - 1].time;

		if (i == 1)
			put_varint(&writer, next_step);
		else
			put_step_change(&writer, next_step - step);
		step = next_step;
		put_difference(&writer, samples[i].bits ^ samples[i - 1].bits);
	}
	store_bits(&writer);
	out->len = (int) (writer.next - out->data) + (writer.count + 7) / 8;
}
