/*
 * test_series_golden.c
 *	  Bytes of each encoding, as storage-format.md defines them.
 *
 * Users' disks hold such bytes, so every release must read these as they are.
 * A writer that chooses better among the encodings may add to the list.
 */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "core/codec/cursor.h"
#include "core/host.h"
#include "shapes.h"

#define SECOND ((CrTime) 1000000)
#define START (800000100 * SECOND)

typedef struct Golden
{
	CrKind kind;
	size_t count;
	CrTime (*time)(int64_t i);
	CrValue (*value)(int64_t i);
	const char *hex;
} Golden;

static CrTime
regular(int64_t i)
{
	return START + 15 * SECOND * i;
}

static CrTime
daily_before_2000(int64_t i)
{
	return (i - 100) * 86400 * SECOND;
}

static CrTime
sometimes_late(int64_t i)
{
	return START + SECOND * i + (i % 53 == 7 ? i % 5 * 1000 : 0);
}

static CrTime
skipping(int64_t i)
{
	return START + SECOND * (i + i / 25 * 40) + i % 2 * 3;
}

static CrTime
for_34_hours(int64_t i)
{
	return 100 * SECOND * i;
}

static CrValue
largest(int64_t i)
{
	(void) i;
	return (CrValue){.whole = UINT64_MAX};
}

static CrValue
pages(int64_t i)
{
	return (CrValue){.whole = 4096 * (30 * i + i * i % 13)};
}

static CrValue
restarting(int64_t i)
{
	return (CrValue){.whole = 1000 * (i % 30) + i * i % 7};
}

static CrValue
restarting_early(int64_t i)
{
	return restarting(i + 21);
}

/* Bursts of large, small and repeated steps, between quiet stretches. */
static CrValue
bursty(int64_t i)
{
	uint64_t sum = 0;

	for (int64_t j = 0; j <= i; j++)
		if (j % 150 < 30 && j % 7 != 0)
			sum += j % 150 < 10 ? 524289 : j * j * j % 1009 << j % 3 * 7;
	return (CrValue){.whole = sum};
}

static CrValue
by_the_hour(int64_t i)
{
	return (CrValue){.whole = i / 36 + (i > 1200)};
}

static int64_t
ticks(int64_t i)
{
	return 35032 + 9 * i + i * i % 5;
}

static CrValue
integer(int64_t i)
{
	return (CrValue){.real = (double) ticks(i)};
}

static CrValue
divided(int64_t i)
{
	return (CrValue){.real = (double) ticks(i) / 100};
}

static CrValue
multiplied(int64_t i)
{
	return (CrValue){.real = (double) ticks(i) * 0.001};
}

static CrValue
divided_twice(int64_t i)
{
	return (CrValue){.real = (double) ticks(i) / 1000 / 1000};
}

static CrValue
summed(int64_t i)
{
	double sum = 0;

	for (; i >= 0; i--)
		sum += 0.1;
	return (CrValue){.real = sum};
}

static CrValue
irrational(int64_t i)
{
	return (CrValue){.real = (double) ticks(i) * 3.141592653589793};
}

static const Golden goldens[] = {
	/* One sample */
	{CR_WHOLE, 1, regular, largest, "0eaecddb0c000101022b01"},

	/* Idle, with no body */
	{CR_WHOLE, 100, regular, largest, "0cc8a1f8fa05cd0b640105ae63001e01"},

	/* Packed, with a base and a factor */
	{CR_WHOLE, 40, regular, pages,
	 "0cc8a1f8fa05c9042801118e27001e008080c9040080a00780e0091f8b0380c00a80"
	 "208ab9214f5ae011831473439eb4c0230629e6863c6981470c"},

	/* Bare, centred and patched */
	{CR_WHOLE, 20, daily_before_2000, restarting_early,
	 "0effc911e0d50114010c8b1300c01690c802e7ab010f9d0dd00ff2c04619d8c80301"
	 "08cb3a"},

	/* Bare, centred and adaptive */
	{CR_WHOLE, 40, daily_before_2000, restarting,
	 "0effc911e0b60328010a8b2700c01600d48c0117db05ce0f06e74b36dbb1d0372135"
	 "93b62afbdaa62bc034"},

	/* Cut at a restart */
	{CR_WHOLE, 40, regular, restarting,
	 "0cc8a1f8fa05c90428021e8e1d001e0092c50300e907eb070f8e09000089c503cc8c"
	 "0100e807eb07078501ca0f745688ce0ad159213a2b048501ca0f59213a"},

	/* Adaptive times on a grid, and adaptive values */
	{CR_WHOLE, 400, sometimes_late, bursty,
	 "0cc8a1f8fa058f0390030119958f0300d00f0000e6f0cfb201080000c302008080ee"
	 "07a901440935ffd01e2b2bc0258a590267508cc6d523837093fbd8a2df654d7ebebd"
	 "896ef23b2aa7cc4c8db8f544199c557f3a72522e54b621ec1c2874f7006a54ac5a8d"
	 "356601267747696bcb847c82cf7a7c15969785b0f2d2b6e64e80947b62c92cdc8a44"
	 "2f7f677035a79a11044e141ab5dc0b7b2f8a24e707f9c0d243bf884527a2777db1de"
	 "213455a1354aa26cb2f677951329f2de8486e169d7ee19542daa3a4d3e3a3aab5b37"
	 "6a20"},

	/* Times as steps */
	{CR_WHOLE, 60, skipping, largest,
	 "088084bf9c91e6eb02c3f1a3423c0116a43b00b8cb9f021e01cea5ed24b1c2a501b1"
	 "c2a50114e003bdc2a501020796aa23d786a989c091d176a8"},

	/* Two pages */
	{CR_WHOLE, 1224, for_34_hours, by_the_hour,
	 "0c00bcbb07c8092257008074d21a00000047000000000000000000000000000000ae"
	 "2300c80100ae230000022e022e022e022e022e022e022e022e022e022e022e022e02"
	 "2e022e022e022e022e022e022e022e022e022e022e022e022e022e022e022e022e02"
	 "2e02ae2300c801408e2300000202220001059008010c01"},

	/* Each scale */
	{CR_FLOAT, 32, regular, integer,
	 "0dc8a1f8fa05d10320010ece1f001e01b0a304b004000a0c0f85010cf4207a103d88"
	 "1e440fa20701"},
	{CR_FLOAT, 32, regular, divided,
	 "0dc8a1f8fa05d10320010fce1f001e09b0a304b004000a0c0a0f85010cf4207a103d"
	 "881e440fa20701"},
	{CR_FLOAT, 32, regular, multiplied,
	 "0dc8a1f8fa05d10320010fce1f001e0eb0a304b004000a0c0a0f85010cf4207a103d"
	 "881e440fa20701"},
	{CR_FLOAT, 32, regular, divided_twice,
	 "0dc8a1f8fa05d10320010fce1f001e0fb0a304b004000a0c640f85010cf4207a103d"
	 "881e440fa20701"},
	{CR_FLOAT, 32, regular, summed,
	 "0dc8a1f8fa05d10320010ece1f001e850318f6030008094f0b84010c9e9abaeb8eae"
	 "ba0a"},
	{CR_FLOAT, 6, regular, irrational,
	 "0dc8a1f8fa054b0601168a05001eec8bb59a8ca1effa8101eeffdca5beb5041dab01"
	 "e4ccbffcb24b21a2da0fc964e68f2f5b6ae68f2f5b020000000000"},
};

static CrBytes
from_hex(const char *hex)
{
	CrBytes bytes = {cr_alloc(strlen(hex) / 2), strlen(hex) / 2};

	for (size_t i = 0; i < bytes.size; i++)
		bytes.data[i] =
			(uint8_t) strtol((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
	return bytes;
}

static Shaped
samples_of(const Golden *golden)
{
	Shaped shaped = {golden->kind, cr_alloc(golden->count * sizeof(CrSample)),
					 golden->count};

	for (size_t i = 0; i < shaped.count; i++)
		shaped.samples[i] =
			(CrSample){golden->time((int64_t) i), golden->value((int64_t) i)};
	return shaped;
}

static void
stored_bytes_are_read(void)
{
	for (size_t i = 0; i < sizeof(goldens) / sizeof(Golden); i++)
		check_decodes_to(from_hex(goldens[i].hex), samples_of(&goldens[i]));
}

static void
the_same_bytes_are_written(void)
{
	for (size_t i = 0; i < sizeof(goldens) / sizeof(Golden); i++)
	{
		CrBytes stored = from_hex(goldens[i].hex);
		CrBytes written = shape_encode(samples_of(&goldens[i]));

		CHECK(written.size == stored.size);
		CHECK(memcmp(written.data, stored.data, stored.size) == 0);
	}
}

int
main(void)
{
	RUN(stored_bytes_are_read);
	RUN(the_same_bytes_are_written);
	return check_done();
}
