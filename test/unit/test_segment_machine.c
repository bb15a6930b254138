/*
 * test_segment_machine.c
 *	  The segment life cycle, as a table of states and events.
 */
#include <stdio.h>

#include "check.h"
#include "ingest/workers/segment_machine.h"

#define NEVER INT64_MAX

/* Every segment here opened at 1000. */
#define CONSUMING(samples) \
	{ \
		PHASE_CONSUMING, samples, 1000 \
	}
#define TEMPORARY(samples) \
	{ \
		PHASE_TEMPORARY, samples, 1000 \
	}
#define COMMITTING \
	{ \
		PHASE_COMMITTING, 0, 1000 \
	}

static const SegmentLimits pauseless = {100, 600, true, 0.2, 50};
static const SegmentLimits pausing = {100, 600, false, 0.2, 50};
static const SegmentLimits roomy = {100, 600, true, 1.5, 5000};

static const struct
{
	const SegmentLimits *limits;
	SegmentState before;
	SegmentEvent event;
	int64_t now;
	SegmentState after;
} steps[] = {
	/* A consuming segment commits at its rows or its time, unless empty. */
	{&pauseless, CONSUMING(99), SEGMENT_TICK, 1599, CONSUMING(99)},
	{&pauseless,
	 CONSUMING(100),
	 SEGMENT_TICK,
	 1001,
	 {PHASE_TEMPORARY, 0, 1001}},
	{&pauseless,
	 CONSUMING(170),
	 SEGMENT_TICK,
	 1001,
	 {PHASE_TEMPORARY, 0, 1001}},
	{&pauseless, CONSUMING(1), SEGMENT_TICK, 1600, {PHASE_TEMPORARY, 0, 1600}},
	{&pauseless, CONSUMING(0), SEGMENT_TICK, 9000, CONSUMING(0)},
	{&pauseless, CONSUMING(1), SEGMENT_TICK, 5, CONSUMING(1)},
	{&pauseless, CONSUMING(1), SEGMENT_FLUSH, 1001, {PHASE_TEMPORARY, 0, 1001}},
	{&pauseless, CONSUMING(0), SEGMENT_FLUSH, 1001, CONSUMING(0)},
	{&pauseless, CONSUMING(100), SEGMENT_BUILT, 1001, CONSUMING(100)},
	{&pausing, CONSUMING(100), SEGMENT_TICK, 1001, {PHASE_COMMITTING, 0, 1001}},
	{&pausing, CONSUMING(1), SEGMENT_FLUSH, 1001, {PHASE_COMMITTING, 0, 1001}},

	/* Only a seal moves a temporary one, which keeps its samples and age. */
	{&pauseless, TEMPORARY(20), SEGMENT_TICK, 9000, TEMPORARY(20)},
	{&roomy, TEMPORARY(150), SEGMENT_TICK, 1001, TEMPORARY(150)},
	{&pauseless, TEMPORARY(5), SEGMENT_FLUSH, 1001, TEMPORARY(5)},
	{&pauseless, TEMPORARY(7), SEGMENT_BUILT, 1030, CONSUMING(7)},
	{&pauseless, TEMPORARY(0), SEGMENT_BUILT, 1030, CONSUMING(0)},
	{&pausing, TEMPORARY(7), SEGMENT_TICK, 1030, TEMPORARY(7)},
	{&pausing, TEMPORARY(7), SEGMENT_BUILT, 1030, CONSUMING(7)},

	/* Without one, the next segment opens at the seal, or when allowed to. */
	{&pausing, COMMITTING, SEGMENT_TICK, 9000, COMMITTING},
	{&pausing, COMMITTING, SEGMENT_FLUSH, 1001, COMMITTING},
	{&pausing, COMMITTING, SEGMENT_BUILT, 1030, {PHASE_CONSUMING, 0, 1030}},
	{&pauseless, COMMITTING, SEGMENT_BUILT, 1030, {PHASE_CONSUMING, 0, 1030}},
	{&pauseless, COMMITTING, SEGMENT_TICK, 1030, {PHASE_TEMPORARY, 0, 1030}},
};

static const struct
{
	const SegmentLimits *limits;
	SegmentState state;
	int64_t now;
	SegmentWait wait;
	int64_t room;
	int64_t time_left;
} outlooks[] = {
	{&pauseless, CONSUMING(0), 1000, WAIT_NONE, 100, 600},
	{&pauseless, CONSUMING(99), 1599, WAIT_NONE, 1, 1},
	{&pauseless, CONSUMING(0), 1600, WAIT_NONE, 1, NEVER},
	{&pauseless, CONSUMING(30), 5, WAIT_NONE, 70, 600},
	{&pauseless, TEMPORARY(0), 1000, WAIT_NONE, 20, 50},
	{&pauseless, TEMPORARY(19), 1049, WAIT_NONE, 1, 1},
	{&pauseless, TEMPORARY(20), 1001, WAIT_TEMPORARY_FULL, 0, NEVER},
	{&pauseless, TEMPORARY(35), 1001, WAIT_TEMPORARY_FULL, 0, NEVER},
	{&pauseless, TEMPORARY(0), 1050, WAIT_TEMPORARY_TIMED_OUT, 0, NEVER},
	{&roomy, TEMPORARY(120), 2000, WAIT_NONE, 30, 4000},
	{&pausing, TEMPORARY(3), 1001, WAIT_NOT_PAUSELESS, 0, NEVER},
	{&pausing, COMMITTING, 1001, WAIT_NOT_PAUSELESS, 0, NEVER},
};

static void
test_steps(void)
{
	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
	{
		SegmentState got = segment_step(steps[i].limits, steps[i].before,
										steps[i].event, steps[i].now);
		bool right = got.phase == steps[i].after.phase &&
					 got.samples == steps[i].after.samples &&
					 got.opened_at == steps[i].after.opened_at;

		if (!right)
			printf("# row %zu\n", i);
		CHECK(right);
	}
}

static void
test_outlooks(void)
{
	for (size_t i = 0; i < sizeof(outlooks) / sizeof(*outlooks); i++)
	{
		const SegmentLimits *limits = outlooks[i].limits;
		SegmentState state = outlooks[i].state;
		int64_t now = outlooks[i].now;
		bool right =
			segment_wait(limits, state, now) == outlooks[i].wait &&
			segment_room(limits, state, now) == outlooks[i].room &&
			segment_time_left(limits, state, now) == outlooks[i].time_left;

		if (!right)
			printf("# row %zu\n", i);
		CHECK(right);
	}
}

static int64_t
temporary_room(int64_t rows, double ratio)
{
	SegmentLimits limits = {rows, 600, true, ratio, 50};

	return segment_room(&limits, (SegmentState) TEMPORARY(0), 1000);
}

static void
test_ratio_rounds_up_exactly(void)
{
	for (int64_t rows = 1; rows <= 2000; rows++)
		for (int percent = 0; percent <= 300; percent++)
			CHECK(temporary_room(rows, percent / 100.0) ==
				  (rows * percent + 99) / 100);
	CHECK(temporary_room(INT64_MAX, 1000) == INT64_MAX);
}

int
main(void)
{
	RUN(test_steps);
	RUN(test_outlooks);
	RUN(test_ratio_rounds_up_exactly);
	return check_done();
}
