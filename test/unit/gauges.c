/*
 * gauges.c
 *	  Seeded gauges of every type, stored as a stream would store them.
 */
#include <math.h>

#include "check.h"
#include "core/codec/sample_page_writer.h"
#include "core/host.h"
#include "gauges.h"

#define SECOND ((CrTime) 1000000)

static CrValue
odd_float(void)
{
	static const double odd[] = {INFINITY, -INFINITY, NAN, -NAN, -0.0, 0.0};

	if (random_below(2))
		return (CrValue){.whole = CR_STALE_BITS};
	return (CrValue){.real = odd[random_below(6)]};
}

static CrValue
random_value(CrValueType type, uint64_t style, size_t index)
{
	int64_t number = style == 0	  ? 7
					 : style == 1 ? (int64_t) index * 3
					 : style == 2 ? (int64_t) random_below(1000)
					 : style == 3 ? -1 - (int64_t) random_below(1000)
								  : (int64_t) random_below(1000) - 500;

	if (type == CR_DOUBLE)
		return (CrValue){.real = (double) number / 4};
	return (CrValue){.whole = style == 5 ? random_bits() : (uint64_t) number};
}

Gauge
gauge_random(size_t most)
{
	CrValueType type = random_below(2) ? CR_DOUBLE : random_below(2);
	Shaped series = {cr_kind_of(type), NULL, 1 + random_below(most)};
	CrTime time = ((CrTime) random_below(20000) - 10000) * SECOND;
	CrTime period = (CrTime) (random_below(4) ? 60 : 1 + random_below(900));
	uint64_t style = random_below(6);
	uint64_t rarity = UINT64_C(2) << random_below(11);
	uint64_t jitter = random_below(2) ? 1 : 30000;

	series.samples = cr_alloc(series.count * sizeof(CrSample));
	for (size_t i = 0; i < series.count; i++)
	{
		CrSample *sample = &series.samples[i];
		uint64_t steps = random_below(rarity) ? 1 : random_below(5);

		style = random_below(200) ? style : random_below(6);
		time += (CrTime) (random_below(300) ? steps : 200) * period * SECOND;
		sample->time = time + (CrTime) random_below(jitter);
		sample->value = type == CR_DOUBLE && random_below(rarity) == 0
							? odd_float()
							: random_value(type, style, i);
	}
	series.count = naive_sort(series.samples, series.count);
	return gauge_store(type, series);
}

static void
keep_fragment(void *gauge, const CrWrittenPage *written)
{
	CrSamplePage *page = cr_alloc(sizeof(CrSamplePage));
	CrFragment fragment;

	cr_sample_page_open(
		memcpy(cr_alloc(written->size), written->data, written->size),
		written->size, page);
	fragment = cr_sample_page_fragment(page, 0);
	cr_write_bytes(&((Gauge *) gauge)->fragments, &fragment, sizeof(fragment));
}

Gauge
gauge_store(CrValueType type, Shaped series)
{
	size_t size = series.count * sizeof(CrSample);
	Gauge gauge = {type, series, {0}, {series.kind, cr_alloc(size), 0}};
	CrSample *sealed = cr_alloc(size);
	size_t sealed_count = 0;
	uint64_t late = random_below(2) ? 300 : UINT64_MAX;
	size_t staged = random_below(2) ? 0 : random_below(20);
	CrPageWriter *writer = cr_page_writer_create(
		series.kind, CR_SAMPLE_PAGE_LEAST << random_below(5), keep_fragment,
		&gauge);

	for (size_t i = 0; i < series.count; i++)
	{
		if (i + staged >= series.count || random_below(late) == 0)
			gauge.loose.samples[gauge.loose.count++] = series.samples[i];
		else
			sealed[sealed_count++] = series.samples[i];
	}
	cr_page_writer_add(writer, 1, sealed, sealed_count);
	cr_page_writer_flush(writer);
	cr_page_writer_free(writer);
	return gauge;
}

CrTime
gauge_random_time(const Gauge *gauge)
{
	CrTime time = gauge->series.samples[random_below(gauge->series.count)].time;

	return random_below(2) ? time
						   : time + ((CrTime) random_below(600) - 300) * SECOND;
}

CrCursor *
gauge_open(const Gauge *gauge, CrTime since, CrTime until, bool neighbours)
{
	CrCursor *cursor = cr_cursor_create(gauge->series.kind);
	CrFragment *fragments = (CrFragment *) gauge->fragments.data;

	cr_cursor_reset(cursor, since, until, neighbours);
	for (size_t i = 0; i < gauge->fragments.size / sizeof(CrFragment); i++)
	{
		CrFragmentRef ref = {.arg = &fragments[i]};

		cr_fragment_ends(&fragments[i], &ref.first_time, &ref.last_time);
		cr_cursor_add_fragment(cursor, &ref);
	}
	cr_cursor_add_samples(cursor, gauge->loose.samples, gauge->loose.count);
	return cursor;
}
