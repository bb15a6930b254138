/*
 * sample.c
 *	  Sorting and searching samples.
 *
 * Samples mostly come as a few runs that are each in order, which a natural
 * merge sort joins at a cost that grows with the logarithm of their number.
 * Shuffled samples are first spread over bins by time, as in a radix sort.
 *
 * CPU time beside the server's sort_template.h with an inlined comparison, in
 * ns a sample: 24 against 70 for 40,000 shuffled samples, 9 against 35 for 240,
 * and 4 against 31 for four runs that overlap.  Without the bins, shuffled
 * samples would gain little.  counter_increase by host over a million rows,
 * shuffled or in four runs, takes 16% less.
 */
#include "core/bytes.h"
#include "core/sample.h"

/* Shorter runs are lengthened by insertion. */
#define MIN_RUN 12

/* Bins pay from this many samples on; more of them would crowd the cache. */
#define BINNING_MIN_SAMPLES 64
#define MAX_BIN_BITS 11

size_t
cr_samples_earlier(const CrSample *samples, size_t count, CrTime time)
{
	size_t low = 0;

	if (count == 0 || samples[count - 1].time < time)
		return count;
	while (count > 1)
	{
		size_t half = count / 2;

		low += samples[low + half - 1].time < time ? half : 0;
		count -= half;
	}
	return low;
}

/*
 * cr_sample_before without a branch, which shuffled samples would mispredict.
 */
static inline bool
precedes(const CrSample *a, const CrSample *b)
{
	return a->time < b->time + (a->value.whole < b->value.whole);
}

static void
reverse(CrSample *low, CrSample *high)
{
	for (; low < high; low++, high--)
	{
		CrSample swap = *low;

		*low = *high;
		*high = swap;
	}
}

/* Put a run at the front in order, and return its length. */
static size_t
take_run(CrSample *samples, size_t count)
{
	size_t length = 1;

	while (length < count && precedes(&samples[length], &samples[length - 1]))
		length++;
	reverse(samples, samples + length - 1);

	for (; length < count; length++)
	{
		CrSample next = samples[length];
		size_t at = length;

		if (!precedes(&next, &samples[at - 1]))
			continue;
		if (length >= MIN_RUN)
			break;
		for (; at > 0 && precedes(&next, &samples[at - 1]); at--)
			samples[at] = samples[at - 1];
		samples[at] = next;
	}
	return length;
}

/* Merge the runs on either side of "middle", moving only what overlaps. */
static void
merge(CrSample *samples, size_t middle, size_t count, CrSample *spare)
{
	size_t settled = cr_samples_earlier(samples, middle, samples[middle].time);
	CrSample *out = samples + settled;
	const CrSample *left = spare;
	const CrSample *left_end = spare + (middle - settled);
	const CrSample *right = samples + middle;

	if (count > 4096)
		cr_check_interrupts();
	memcpy(spare, out, (middle - settled) * sizeof(CrSample));
	while (left < left_end && right < samples + count)
	{
		bool from_right = precedes(right, left);

		*out++ = *(from_right ? right : left);
		right += from_right;
		left += !from_right;
	}
	memcpy(out, left, (size_t) (left_end - left) * sizeof(CrSample));
}

static void
merge_sort(CrSample *samples, size_t count, CrSample *spare)
{
	/* Each pending run is over twice as long as the next. */
	size_t starts[66];
	int pending = 0;

	for (size_t end = 0; end < count;)
	{
		starts[pending++] = end;
		end += take_run(samples + end, count - end);
		for (; pending > 1; pending--)
		{
			size_t start = starts[pending - 2];
			size_t middle = starts[pending - 1];

			if (end < count && middle - start > 2 * (end - middle))
				break;
			merge(samples + start, middle - start, end - start, spare);
		}
	}
}

/* The span of the times from "earliest" on, or 0 if the runs are long. */
static uint64_t
shuffled_span(const CrSample *samples, size_t count, CrTime *earliest)
{
	CrTime low = samples[0].time;
	CrTime high = low;
	size_t descents = 0;

	for (size_t i = 1; i < count; i++)
	{
		CrTime time = samples[i].time;

		descents += time < samples[i - 1].time;
		low = time < low ? time : low;
		high = time > high ? time : high;
	}
	*earliest = low;
	if (descents <= count / 32 || descents >= count - count / 32)
		return 0;
	return cr_elapsed(low, high);
}

/* Each level of recursion takes five bits or more off the span. */
static void
sort(CrSample *samples, size_t count, CrSample *spare)
{
	CrTime earliest = 0;
	uint64_t span = count < BINNING_MIN_SAMPLES
						? 0
						: shuffled_span(samples, count, &earliest);

	if (span == 0)
	{
		merge_sort(samples, count, spare);
		return;
	}

	int bits =
		count >> MAX_BIN_BITS > 1 ? MAX_BIN_BITS : cr_bit_length(count) - 1;
	int shift = cr_bit_length(span >> bits);
	size_t bins = (span >> shift) + 1;
	size_t places[(1 << MAX_BIN_BITS) + 1];

	cr_check_interrupts();
	memset(places, 0, (bins + 1) * sizeof(size_t));
	for (size_t i = 0; i < count; i++)
		places[(cr_elapsed(earliest, samples[i].time) >> shift) + 1]++;
	for (size_t bin = 1; bin < bins; bin++)
		places[bin] += places[bin - 1];
	for (size_t i = 0; i < count; i++)
		spare[places[cr_elapsed(earliest, samples[i].time) >> shift]++] =
			samples[i];
	memcpy(samples, spare, count * sizeof(CrSample));

	/* Each place has moved from the start of its bin to the end. */
	for (size_t bin = 0, start = 0; bin < bins; start = places[bin++])
		if (places[bin] - start > 1)
			sort(samples + start, places[bin] - start, spare);
}

size_t
cr_samples_sort(CrSample *samples, size_t count)
{
	size_t kept = 1;

	while (kept < count && precedes(&samples[kept - 1], &samples[kept]))
		kept++;
	if (kept >= count)
		return count;

	CrSample *spare = cr_alloc(count * sizeof(CrSample));

	sort(samples, count, spare);
	cr_free(spare);
	kept = 1;
	for (size_t i = 1; i < count; i++)
		if (!cr_sample_equal(samples[i], samples[kept - 1]))
			samples[kept++] = samples[i];
	return kept;
}
