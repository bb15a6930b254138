/*
 * mixed.c
 *	  Telling several interleaved counters from one that resets.
 *
 * Both fall again and again.  But the peaks of a counter that restarts are
 * unrelated to each other, and set a new record ever more rarely, while the
 * highest of several counters comes back every round, a little higher.  No
 * rule on this is sound, so there are three that are seldom wrong:
 *
 * A "rebound": the group's first fall is undone by the very next sample.  That
 * is all there is to go on in a short group.  It is dismissed if the values
 * go on climbing at that pace, or the peaks soon sink, as in a crash loop.
 *
 * "Laps": a lap runs from the highest peak so far to the next that is as high.
 * Each earns points for what would be a coincidence in one counter, and enough
 * points convict.  So does a streak of laps of one length that never sink.  The
 * weights were fitted to the groups of test/unit/population.c, and
 * test/unit/test_mixed.c holds them to their error rates.
 *
 * "Turns": laps need more rounds than a short group has if its hosts restart.
 * So the ends of falls are also dealt out to 2, 3 and 4 counters in turn.  Such
 * a reading is refuted when one of its counters sinks, but for one restart
 * each, and in a crash loop that soon happens.  A reading that lasts to the end
 * of the group convicts, if it explains enough.
 */
#include "core/counter/mixed.h"

#include <math.h>

#include "core/counter/sum.h"

/* Below this, one counter often repeats a value by chance. */
#define SMALL_VALUE 100

/*
 * A longer climb is most likely one counter between scheduled restarts, so it
 * earns no points.  A fleet that large, and sampled in order, makes a streak,
 * up to a size beyond which no fleet is in such order.
 */
#define LONG_CLIMB 64 /* samples */
#define LONGEST_CLIMB 512

#define REBOUND_MARGIN 0.02 /* above the peak */
#define REBOUND_PROBATION 6 /* falls */

#define POINTS_NEEDED 25
#define STREAK_NEEDED 4

/* Three restarts of one counter make too few falls to be read as turns. */
#define TURN_FALLS_NEEDED 4
#define TURN_POINTS_NEEDED 14
#define TURN_SMALL_VALUE 20

typedef struct Lap
{
	bool first;
	bool simple;  /* it has one fall */
	bool regular; /* it is about as long as the lap before */
	bool smooth;  /* its climbs are long, as after scheduled restarts */
	uint64_t length;
	double top;
	double low;
	double growth; /* of the top */
	double rise;   /* of the low, since the lap before */
	double climb;  /* from the low to the new top */
	double step;   /* the mean of a simple lap's rising steps */
} Lap;

/* How many times "small" can be doubled within "large", up to "most". */
static int
doublings(double small, double large, int most)
{
	int count = 0;

	while (count < most && (small *= 2) <= large)
		count++;
	return count;
}

static Lap
measure(const CrLaps *laps, CrKind kind, uint64_t position, CrSample peak)
{
	Lap lap = {
		.first = laps->previous_length == 0,
		.simple = laps->falls == 1,
		.length = position - laps->position,
		.top = cr_value_as_double(kind, laps->top.value),
		.low = cr_value_as_double(kind, laps->low.value),
		.growth = cr_value_difference(kind, laps->top.value, peak.value),
		.climb = cr_value_difference(kind, laps->low.value, peak.value),
	};
	uint64_t shorter;

	shorter =
		lap.length < laps->previous_length ? lap.length : laps->previous_length;
	lap.regular =
		!lap.first && lap.length <= LONGEST_CLIMB * laps->falls &&
		lap.length + laps->previous_length - 2 * shorter <= 1 + shorter / 8;
	lap.smooth = lap.length > LONG_CLIMB * laps->falls;
	lap.rise = lap.first ? 0 : lap.low - laps->previous_low;
	lap.step = lap.climb / (double) (lap.length > 2 ? lap.length - 1 : 1);
	return lap;
}

/*
 * Whether a lap shows no growth, and is what one counter of constant speed
 * would make: its peaks are all multiples of one step, so they often recur.
 */
static bool
is_repetition(const CrLaps *laps, const Lap *lap)
{
	double step = lap->simple ? lap->step : lap->top - laps->runner_up;

	if (lap->growth > 0 || lap->rise > 0)
		return false;
	if (lap->top < SMALL_VALUE)
		return true;
	if (!lap->simple && lap->length == laps->previous_length)
		return false;
	return lap->low == 0 || fabs(lap->low - step) <= 1;
}

/* Points for coming back close to the top. */
static int
return_points(const CrLaps *laps, const Lap *lap)
{
	if (!lap->simple)
		return doublings(8 * (lap->growth > 0 ? lap->growth : 1),
						 lap->top - laps->runner_up, 4);
	if (lap->growth > 0)
		return doublings(32 * lap->growth, lap->climb, 16);
	return !lap->first && lap->rise >= 0 ? 9 : 0;
}

/*
 * Points for a low that is higher than a restart would leave.  One that sinks
 * is no counter's, but the work that a process does as it starts.
 */
static int
low_points(const Lap *lap)
{
	if (lap->rise < 0)
		return 0;
	return 2 * doublings(lap->simple ? lap->step : lap->climb / 2, lap->low, 3);
}

/*
 * Whether a lap of several falls retraces the one before.  A 32-bit counter
 * that wraps every few samples does that too.
 */
static bool
retraces(const CrLaps *laps, const Lap *lap)
{
	return !lap->simple && lap->length == laps->previous_length &&
		   laps->falls == laps->previous_falls && lap->rise >= 0 &&
		   lap->low >= SMALL_VALUE && 16 * lap->growth <= lap->climb &&
		   !(lap->top > 0x1p31 && lap->top < 0x1p32);
}

/* Points for being like the lap before, as rounds of sampling are. */
static int
likeness_points(const CrLaps *laps, const Lap *lap)
{
	int points = -2;

	if (lap->rise > 0)
		points += 2 + 2 * doublings(4 * lap->rise, lap->low, 2);
	if (!lap->regular)
		return points;

	points += doublings(1, (double) laps->falls, 3) + 9 * retraces(laps, lap);
	if (lap->rise >= 0)
		points += lap->length == laps->previous_length ? 2 : 1;

	/* The top and the low both grow, but each at its own speed. */
	if (lap->rise > 0 && lap->growth > 1.25 * lap->rise)
		points += 7;
	return points;
}

static void
score(CrLaps *laps, const Lap *lap)
{
	bool innocent = is_repetition(laps, lap) || lap->smooth;

	/* Bursty counters often stand still for a whole round. */
	bool counts = lap->rise > 0 ||
				  (!innocent &&
				   (lap->growth > 0 || lap->length == laps->previous_length));

	if (innocent)
		laps->points -= 12;
	else
		laps->points += return_points(laps, lap) + low_points(lap) +
						(lap->first ? 0 : likeness_points(laps, lap));
	if (laps->points < 0)
		laps->points = 0;
	laps->streak = lap->regular && lap->rise >= 0 ? laps->streak + counts : 0;
	laps->previous_length = lap->length;
	laps->previous_falls = laps->falls;
	laps->previous_low = lap->low;
}

static void
begin_lap(CrLaps *laps, uint64_t position, CrSample peak, CrSample low)
{
	laps->top = peak;
	laps->position = position;
	laps->low = low;
	laps->runner_up = 0;
	laps->falls = 1;
}

/* Score the lap if this peak ends it, and say whether it does. */
static bool
end_lap(CrMixed *mixed, CrLaps *laps, CrKind kind, uint64_t position,
		CrSample peak)
{
	/* Starting afresh, or a long group, gives coincidence more chances. */
	bool afresh = laps == &mixed->recent;
	int points = POINTS_NEEDED + 8 * afresh;
	bool in_rounds;
	Lap lap;

	if (peak.value.whole < laps->top.value.whole || mixed->convicted)
		return false;

	lap = measure(laps, kind, position, peak);
	in_rounds = !lap.simple && lap.length == laps->previous_length;
	score(laps, &lap);
	if (laps->streak >= STREAK_NEEDED + 2 * afresh ||
		laps->points >= points + 2 * doublings(32, (double) mixed->falls, 64))
	{
		mixed->convicted = true;
		mixed->in_rounds = in_rounds;
		mixed->evidence[0] = laps->top;
		mixed->evidence[1] = laps->low;
		mixed->evidence[2] = peak;
	}
	return true;
}

static void
follow(CrMixed *mixed, CrLaps *laps, CrKind kind, uint64_t position,
	   CrSample peak, CrSample low)
{
	double height = cr_value_as_double(kind, peak.value);

	if (end_lap(mixed, laps, kind, position, peak))
	{
		begin_lap(laps, position, peak, low);
		return;
	}
	laps->falls++;
	if (height > laps->runner_up)
		laps->runner_up = height;
	if (low.value.whole < laps->low.value.whole)
		laps->low = low;
}

/*
 * Read a sample as the next of one of "count" counters.  The closer it is to
 * that counter's last, against the depth of its own fall, the more of a
 * coincidence it would be in a crash loop.
 */
static void
take_turn(CrMixed *mixed, unsigned count, CrKind kind, uint64_t position,
		  CrSample sample, double depth)
{
	CrTurns *turns = &mixed->turns[count - 2];
	uint8_t bit = (uint8_t) (1 << (position % count));
	bool first = !(turns->seen & bit);
	CrSample before = turns->latest[position % count];
	double value = cr_value_as_double(kind, sample.value);
	double growth = cr_value_difference(kind, before.value, sample.value);

	turns->latest[position % count] = sample;
	turns->seen |= bit;
	if (first)
		return;
	if (growth < 0)
	{
		/* A restart loses at least a third. */
		turns->refuted |= (turns->restarted & bit) || value > -2 * growth;
		turns->restarted |= bit;
		return;
	}
	if (!turns->returned && mixed->last_low.time > before.time &&
		mixed->last_low.value.whole < before.value.whole)
	{
		turns->returned = true;
		turns->evidence[0] = before;
		turns->evidence[1] = mixed->last_low;
		turns->evidence[2] = sample;
	}
	if (value < TURN_SMALL_VALUE)
		return;
	turns->rises += growth > 0;
	turns->points +=
		growth > 0 ? 1 + doublings(growth, fmin(value, depth), 6) : 2;
}

static void
deal_fall(CrMixed *mixed, CrKind kind, uint64_t position, CrSample peak,
		  CrSample low)
{
	double depth = cr_value_difference(kind, low.value, peak.value);
	uint64_t distance = position - mixed->last_position;

	/* A 32-bit counter that wraps every few samples takes turns with itself. */
	bool may_wrap =
		depth > 0x1p30 && cr_value_as_double(kind, peak.value) < 0x1p32;

	for (unsigned count = 2; count <= CR_MOST_TURNS; count++)
	{
		CrTurns *turns = &mixed->turns[count - 2];

		/* Several counters seldom go a round without a fall, let alone 3. */
		turns->refuted |= may_wrap || distance > 3 * (uint64_t) count;
		if (turns->refuted)
			continue;
		if (distance > count)
			turns->points -= 3;

		/* The low of one fall may be the peak of the next. */
		if (distance != 1)
			take_turn(mixed, count, kind, position, peak, depth);
		take_turn(mixed, count, kind, position + 1, low, depth);
	}
}

/* The evidence of a reading that explains the whole group, or NULL. */
static const CrSample *
end_turns(CrMixed *mixed, CrKind kind, uint64_t position, CrSample last)
{
	if (mixed->falls < TURN_FALLS_NEEDED)
		return NULL;
	for (unsigned count = 2; count <= CR_MOST_TURNS; count++)
	{
		const CrTurns *turns = &mixed->turns[count - 2];

		if (position > mixed->last_position + 1)
			take_turn(mixed, count, kind, position, last, 0);

		/* A sawtooth repeats itself, but does not rise. */
		if (!turns->refuted && turns->returned && turns->rises >= 2 &&
			turns->points >= TURN_POINTS_NEEDED)
			return turns->evidence;
	}
	return NULL;
}

/* Keep what the next fall is compared with. */
static void
remember_fall(CrMixed *mixed, CrKind kind, uint64_t position, CrSample peak,
			  CrSample low)
{
	uint64_t distance = position - mixed->last_position;
	double height = cr_value_as_double(kind, peak.value);

	mixed->uneven |= mixed->spacing != 0 && mixed->spacing != distance;
	mixed->spacing = distance;
	mixed->sags += height < mixed->last_peak && height > mixed->last_peak / 2;
	mixed->last_position = position;
	mixed->last_peak = height;
	mixed->last_low = low;
}

/*
 * Whether a rebound, or laps, were luck in a crash loop whose lives are all of
 * one length.  If each of its falls ended a round, the peaks would all be one
 * counter's, and would not keep sagging.
 */
static bool
is_periodic_loop(const CrMixed *mixed)
{
	return !mixed->uneven && !mixed->in_rounds &&
		   mixed->sags > mixed->falls / 4;
}

/*
 * Whether a fall, read as a 32-bit wrap, just continues the climb before it.
 * The peaks of such a counter drift so evenly that they look like laps.
 */
static bool
continues_by_wrapping(const CrMixed *mixed, CrKind kind, uint64_t position,
					  CrSample peak, CrSample low)
{
	uint64_t steps = position - mixed->last_position - 1;
	double depth = cr_value_difference(kind, low.value, peak.value);
	double step;

	if (cr_value_as_double(kind, peak.value) >= 0x1p32 || steps == 0)
		return false;
	step = cr_value_difference(kind, mixed->last_low.value, peak.value) /
		   (double) steps;
	return fabs(0x1p32 - depth - step) < step / 16;
}

/*
 * "peak" ends the climb from the first fall.  If that kept up half the pace of
 * the rebound, the rebound was just the first step after a restart.
 */
static void
review_rebound(CrMixed *mixed, CrKind kind, uint64_t position, CrSample peak)
{
	const CrSample *seen = mixed->evidence;
	uint64_t steps = position - (mixed->lasting.position + 2);

	if (mixed->falls == 1 && mixed->rebounded && steps > 0 &&
		cr_value_difference(kind, seen[2].value, peak.value) / (double) steps >=
			cr_value_difference(kind, seen[1].value, seen[2].value) / 2)
		mixed->rebounded = false;
}

void
cr_mixed_fall(CrMixed *mixed, CrKind kind, uint64_t position, CrSample peak,
			  CrSample low)
{
	bool wraps;

	if (mixed->falls == 0)
	{
		*mixed = (CrMixed){.falls = 1,
						   .watching = true,
						   .last_position = position,
						   .patience = 1};
		begin_lap(&mixed->lasting, position, peak, low);
		mixed->recent = mixed->lasting;
		deal_fall(mixed, kind, position, peak, low);
		remember_fall(mixed, kind, position, peak, low);
		return;
	}

	review_rebound(mixed, kind, position, peak);
	wraps = continues_by_wrapping(mixed, kind, position, peak, low);
	deal_fall(mixed, kind, position, peak, low);
	remember_fall(mixed, kind, position, peak, low);
	if (wraps)
		return;

	if (++mixed->falls <= REBOUND_PROBATION &&
		peak.value.whole < mixed->lasting.top.value.whole)
		mixed->rebounded = false;
	follow(mixed, &mixed->lasting, kind, position, peak, low);
	follow(mixed, &mixed->recent, kind, position, peak, low);

	/* The highest counter may have restarted, or gone. */
	if (mixed->recent.falls > mixed->patience)
	{
		mixed->recent = (CrLaps){0};
		begin_lap(&mixed->recent, position, peak, low);
		mixed->patience *= 2;
	}
}

void
cr_mixed_after_fall(CrMixed *mixed, CrKind kind, uint64_t position,
					CrSample sample)
{
	const CrLaps *laps = &mixed->lasting;
	double top = cr_value_as_double(kind, laps->top.value);
	double growth = cr_value_difference(kind, laps->top.value, sample.value);

	mixed->watching = false;
	mixed->rebounded = position == laps->position + 2 && top >= SMALL_VALUE &&
					   growth >= 0 && growth <= top * REBOUND_MARGIN;
	mixed->evidence[0] = laps->top;
	mixed->evidence[1] = laps->low;
	mixed->evidence[2] = sample;
}

void
cr_mixed_to_float(CrMixed *mixed)
{
	if (mixed->falls == 0)
		return;
	for (int i = 0; i < 3; i++)
		cr_sample_to_float(&mixed->evidence[i]);
	for (int count = 2; count <= CR_MOST_TURNS; count++)
	{
		CrTurns *turns = &mixed->turns[count - 2];

		for (int i = 0; i < count; i++)
			cr_sample_to_float(&turns->latest[i]);
		for (int i = 0; i < 3; i++)
			cr_sample_to_float(&turns->evidence[i]);
	}
	cr_sample_to_float(&mixed->last_low);
	cr_sample_to_float(&mixed->lasting.top);
	cr_sample_to_float(&mixed->lasting.low);
	cr_sample_to_float(&mixed->recent.top);
	cr_sample_to_float(&mixed->recent.low);
}

void
cr_mixed_finish(const CrMixed *mixed, CrKind kind, uint64_t position,
				CrSample last, CrVerdict *verdict)
{
	CrMixed ended = *mixed;
	const CrSample *seen;

	review_rebound(&ended, kind, position, last);
	end_lap(&ended, &ended.lasting, kind, position, last);
	end_lap(&ended, &ended.recent, kind, position, last);
	if ((ended.convicted || ended.rebounded) && !is_periodic_loop(&ended))
		seen = ended.evidence;
	else
		seen = end_turns(&ended, kind, position, last);
	if (seen)
		cr_verdict_note(verdict, CR_FOUND_RETURN, kind, seen[0], seen[1],
						seen[2]);
}
