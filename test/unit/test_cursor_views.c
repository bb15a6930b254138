/*
 * test_cursor_views.c
 *	  A cursor with a view equals one over just the samples that it shows.
 */
#include <math.h>

#include "check.h"
#include "core/codec/cursor.h"
#include "core/host.h"
#include "gauges.h"

/* The samples that a view shows, and those that it refuses, in their order. */
static Shaped
apply_view(const Gauge *gauge, CrView view)
{
	Shaped shown = gauge->series;

	shown.samples = cr_alloc(shown.count * sizeof(CrSample));
	shown.count = 0;
	for (size_t i = 0; i < gauge->series.count; i++)
	{
		CrSample sample = gauge->series.samples[i];

		if (gauge->type == CR_DOUBLE && view == CR_VIEW_COUNTER &&
			sample.value.real == 0)
			sample.value.real = 0;
		if (gauge->type != CR_DOUBLE ||
			(view == CR_VIEW_ROWS ? sample.value.whole != 0x7FF0000000000002
								  : !isnan(sample.value.real)))
			shown.samples[shown.count++] = sample;
	}
	shown.count = naive_sort(shown.samples, shown.count);
	return shown;
}

static bool
is_refused(CrValueType type, CrView view, CrValue value)
{
	double number = cr_value_number(type, value);

	return view == CR_VIEW_COUNTER && (number < 0 || isinf(number));
}

static void
check_view(const Gauge *gauge, CrView view)
{
	Shaped shown = apply_view(gauge, view);
	bool neighbours = random_below(2);
	CrTime since = gauge_random_time(gauge);
	CrTime until = since + (gauge_random_time(gauge) - since) / 2;
	CrTime from = since;
	CrTime to = until = until < since ? since : until;
	CrCursor *cursor = gauge_open(gauge, since, until, neighbours);
	const CrSample *samples = NULL;
	const CrSample *refused = NULL;
	size_t left = 0;

	for (size_t i = 0; neighbours && i < shown.count; i++)
	{
		from = shown.samples[i].time < since ? shown.samples[i].time : from;
		if (to == until && shown.samples[i].time > until)
			to = shown.samples[i].time;
	}
	cr_cursor_set_view(cursor, view, gauge->type == CR_SIGNED);
	for (const CrSample *next = shown.samples;
		 next < shown.samples + shown.count; next++)
	{
		if (next->time < from || next->time > to)
			continue;
		if (is_refused(gauge->type, view, next->value))
		{
			refused = refused ? refused : next;
			continue;
		}
		if (left == 0)
		{
			const CrBlock *block = cr_cursor_next(cursor);

			CHECK(block != NULL);
			samples = cr_cursor_samples(cursor);
			left = block->count;
		}
		CHECK(cr_sample_equal(*samples++, *next));
		left--;
	}
	CHECK(left == 0 && cr_cursor_next(cursor) == NULL);
	CHECK(cr_cursor_hidden(cursor)->has_invalid == (refused != NULL));
	CHECK(!refused ||
		  cr_sample_equal(cr_cursor_hidden(cursor)->invalid, *refused));
}

static void
check_latest(const Gauge *gauge)
{
	Shaped rows = apply_view(gauge, CR_VIEW_ROWS);
	bool neighbours = random_below(2);
	CrTime until = random_below(4) ? gauge_random_time(gauge) : INT64_MAX;
	CrTime since = gauge_random_time(gauge);
	CrCursor *cursor;
	size_t end = rows.count;
	size_t start;

	since = since < until ? since : until;
	cursor = gauge_open(gauge, since, until, neighbours);
	cr_cursor_set_view(cursor, CR_VIEW_ROWS, false);
	cr_cursor_keep_latest(cursor);
	while (end > 0 && rows.samples[end - 1].time > until)
		end--;
	if (end > 0 && (neighbours || rows.samples[end - 1].time >= since))
	{
		const CrBlock *block = cr_cursor_next(cursor);

		start =
			cr_samples_earlier(rows.samples, end, rows.samples[end - 1].time);
		CHECK(block != NULL && block->count == end - start);
		CHECK(memcmp(cr_cursor_samples(cursor), rows.samples + start,
					 block->count * sizeof(CrSample)) == 0);
	}
	CHECK(cr_cursor_next(cursor) == NULL);
}

static void
the_latest_is_the_last_row(void)
{
	for (int i = 0; i < 600; i++)
	{
		Gauge gauge = gauge_random(700);

		for (int j = 0; j < 8; j++)
			check_latest(&gauge);
		host_reclaim();
	}
}

static void
views_hide_what_they_say(void)
{
	for (int i = 0; i < 600; i++)
	{
		Gauge gauge = gauge_random(700);

		for (int j = 0; j < 8; j++)
			check_view(&gauge, j % 2 ? CR_VIEW_ROWS : CR_VIEW_COUNTER);
		host_reclaim();
	}
}

int
main(void)
{
	RUN(views_hide_what_they_say);
	RUN(the_latest_is_the_last_row);
	return check_done();
}
