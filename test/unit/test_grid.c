/*
 * test_grid.c
 *	  The bucket grid against the oracle, under every method and range.
 */
#include <string.h>

#include "check.h"
#include "core/counter/grid.h"
#include "core/counter/reducer.h"
#include "oracle.h"

#define CASES 1500
#define HOUR ((CrTime) 3600 * CR_SECOND)

/* Buckets of one width, and the covered time told since the last reset. */
typedef struct Ruler
{
	CrTime width;
	CrTime told_until;
	uint64_t told;
	int spans;

	/* The same for the time alive, since the grid's start. */
	CrTime alive_until;
	uint64_t alive;
} Ruler;

static CrTime
bucket_start(void *arg, CrTime time)
{
	CrTime width = ((Ruler *) arg)->width;

	return time - (time % width + width) % width;
}

static CrTime
bucket_end(void *arg, CrTime time)
{
	return bucket_start(arg, time) + ((Ruler *) arg)->width;
}

static void
covers(void *arg, CrTime bucket, CrTime from, CrTime to)
{
	Ruler *ruler = arg;

	CHECK(to >= bucket && to <= bucket + ruler->width);
	CHECK(from < to && (ruler->spans == 0 || from > ruler->told_until));
	ruler->told_until = to;
	ruler->told += to - from;
	ruler->spans++;
}

static void
lives(void *arg, CrTime from, CrTime to)
{
	Ruler *ruler = arg;

	CHECK(from < to && (ruler->alive == 0 || from > ruler->alive_until));
	ruler->alive_until = to;
	ruler->alive += to - from;
}

static CrTime
random_time(const Case *c, CrTime width)
{
	CrTime time = c->samples[random_below(c->count)].time;

	return random_below(2)
			   ? time
			   : time + (CrTime) random_below(4 * width) - 2 * width;
}

static CrGridSpec
random_spec(const Case *c, Ruler *ruler)
{
	CrTime span = c->samples[c->count - 1].time - c->samples[0].time;
	CrGridSpec spec = {.kind = c->kind,
					   .options = c->options,
					   .method = random_below(3),
					   .since = CR_NO_SINCE,
					   .until = CR_NO_UNTIL,
					   .skip_empty = random_below(3) == 0,
					   .bucket_start = bucket_start,
					   .bucket_end = bucket_end,
					   .covers = covers,
					   .lives = lives,
					   .arg = ruler};

	*ruler = (Ruler){0};
	ruler->width = (CrTime[]){10, 60, 420, 3600}[random_below(4)] * CR_SECOND;
	while (span / ruler->width > 100)
		ruler->width *= 6;
	if (random_below(2))
		spec.since = random_time(c, ruler->width);
	if (random_below(2))
		spec.until = random_time(c, ruler->width);
	return spec;
}

/* With "narrow", the cursor yields no more than the grid says it needs. */
static CrGrid *
start(const CrGridSpec *spec, CrBytes bytes, bool narrow)
{
	CrCursor *cursor = cr_cursor_create(spec->kind);
	CrGrid *grid = cr_grid_create();
	CrTime since = CR_NO_SINCE;
	CrTime until = CR_NO_UNTIL;

	if (narrow)
		cr_grid_range(spec, &since, &until);
	cr_cursor_reset(cursor, since, until, true);
	cr_cursor_add_bytes(cursor, bytes.data, bytes.size);
	cr_grid_start(grid, spec, cursor);
	return grid;
}

static long double
naive_extrapolation(const Case *c, size_t first, size_t count, CrTime a,
					CrTime b, long double increase)
{
	long double span = c->clean[first + count - 1].time - c->clean[first].time;
	long double mean = span / (count - 1);
	long double head = c->clean[first].time - a;
	long double tail = b - c->clean[first + count - 1].time;

	head = head >= 1.1L * mean ? mean / 2 : head;
	tail = tail >= 1.1L * mean ? mean / 2 : tail;
	if (increase > 0)
		head = fminl(head, span * naive_value(c->kind, c->clean[first].value) /
							   increase);
	return increase * (span + head + tail) / span;
}

static CrTime
earlier(CrTime a, CrTime b)
{
	return a < b ? a : b;
}

static CrTime
later(CrTime a, CrTime b)
{
	return a > b ? a : b;
}

/*
 * "scale" is the sum of the sizes of the terms of the increase, and "reach" is
 * a bound on that of the weighted amount.
 */
static CrBucket
naive_bucket(const Case *c, const CrGridSpec *spec, CrTime a, CrTime b,
			 long double *scale, long double *reach)
{
	bool window = spec->method == CR_PROMETHEUS;
	CrTime from = window ? a + 1 : a > spec->since ? a : spec->since;
	CrTime to = window ? b + 1 : b < spec->until ? b : spec->until;
	CrBucket bucket = {.start = a};
	long double increase = 0;
	long double within = 0;
	size_t first = 0;

	*scale = *reach = 0;
	for (size_t i = 0; i < c->clean_count; i++)
		if (c->clean[i].time >= from && c->clean[i].time < to &&
			bucket.samples++ == 0)
			first = i;
	for (size_t i = 0; i + 1 < c->clean_count; i++)
	{
		const NaiveStep *step = &c->steps[i];
		bool ends_here = step->to.time >= from && step->to.time < to;
		CrTime duration = step->to.time - step->from.time;
		CrTime share =
			ends_here && !(window && step->from.time < from) ? duration : 0;
		CrTime overlap = earlier(step->to.time, to - window) -
						 later(step->from.time, from - window);

		if (overlap > 0 && !step->discarded)
		{
			bucket.alive += overlap;
			within += step->amount * overlap / duration;
			*reach += fabsl(step->amount);
		}
		bucket.resets += ends_here && step->reset;
		bucket.discarded += ends_here && step->discarded;
		if (spec->method == CR_INTERPOLATE)
			share = (step->to.time < to ? step->to.time : to) -
					(step->from.time > from ? step->from.time : from);
		if (share <= 0 || step->discarded)
			continue;
		increase += step->amount * share / duration;
		*scale += fabsl(step->amount * share / duration);
		bucket.covered += share;
	}
	bucket.weighted =
		(double) (bucket.covered ? increase * bucket.alive / bucket.covered
								 : within);
	if (bucket.covered > 0)
		*reach = *scale * (b - a) / bucket.covered;
	if (window && bucket.covered > 0)
	{
		increase =
			naive_extrapolation(c, first, bucket.samples, a, b, increase);
		bucket.covered = b - a;
		if (bucket.alive == bucket.covered)
			bucket.weighted = (double) increase;
	}
	bucket.increase = (double) increase;
	return bucket;
}

/* Return the time alive. */
static uint64_t
check_buckets(const Case *c, const CrGridSpec *spec, CrGrid *grid)
{
	Ruler *ruler = spec->arg;
	bool any = c->clean_count > 0;
	CrTime a = spec->since != CR_NO_SINCE ? spec->since : c->clean[0].time;
	CrTime stop = spec->until != CR_NO_UNTIL
					  ? spec->until
					  : c->clean[c->clean_count - any].time + 1;
	uint64_t alive = 0;
	CrBucket bucket;

	if (spec->since >= spec->until ||
		(!any && (spec->since == CR_NO_SINCE || spec->until == CR_NO_UNTIL)))
		stop = CR_NO_SINCE;
	for (a = bucket_start(ruler, a); a < stop; a += ruler->width)
	{
		long double scale;
		long double reach;
		CrBucket expected =
			naive_bucket(c, spec, a, a + ruler->width, &scale, &reach);

		if (spec->skip_empty && expected.samples == 0 && expected.alive == 0)
			continue;
		ruler->told = ruler->spans = 0;
		CHECK(cr_grid_next(grid, &bucket));
		CHECK(bucket.start == a && bucket.covered == expected.covered);
		CHECK(ruler->told == expected.covered &&
			  bucket.samples == expected.samples);
		CHECK(bucket.resets == expected.resets &&
			  bucket.discarded == expected.discarded);
		CHECK(is_close(bucket.increase, expected.increase, scale));
		CHECK(bucket.alive == expected.alive &&
			  is_close(bucket.weighted, expected.weighted, reach));
		alive += expected.alive;
	}
	CHECK(!cr_grid_next(grid, &bucket));
	return alive;
}

static void
agrees_with_the_oracle(void)
{
	for (int i = 0; i < CASES; i++)
	{
		const Case *c = random_case();
		CrBytes bytes = encode_samples(c->kind, c->samples, c->count);
		Ruler ruler;
		CrGridSpec spec = random_spec(c, &ruler);
		CrGrid *grid = start(&spec, bytes, i % 2);
		CrVerdict verdict;
		CrVerdict at_once;
		uint64_t alive = check_buckets(c, &spec, grid);

		cr_grid_finish(grid, &verdict);
		CHECK(ruler.alive == alive);
		cr_grid_finish(start(&spec, bytes, i % 2 == 0), &at_once);
		CHECK(verdicts_equal(&verdict, &at_once));
		host_reclaim();
	}
}

static bool
same_bits(double a, double b)
{
	return (CrValue){.real = a}.whole == (CrValue){.real = b}.whole;
}

static bool
buckets_equal(const CrBucket *a, const CrBucket *b)
{
	return a->start == b->start && a->covered == b->covered &&
		   same_bits(a->increase, b->increase) && a->samples == b->samples &&
		   a->resets == b->resets && a->discarded == b->discarded &&
		   a->born == b->born && a->alive == b->alive &&
		   same_bits(a->weighted, b->weighted);
}

/* Return how many buckets came as ordinary ones. */
static size_t
compare_ordinary(CrGrid *fast, CrGrid *slow, CrTime width)
{
	size_t total = 0;
	CrBucket bucket;
	CrBucket expected;

	for (;;)
	{
		CrOrdinaryBucket ordinary[20];
		size_t count =
			cr_grid_next_ordinary(fast, ordinary, 1 + random_below(20));

		for (size_t i = 0; i < count; i++)
		{
			CHECK(cr_grid_next(slow, &expected));
			bucket = (CrBucket){
				ordinary[i].start,	  width,
				ordinary[i].increase, ordinary[i].samples,
				.alive = width,		  .weighted = ordinary[i].increase};
			CHECK(buckets_equal(&bucket, &expected));
		}
		total += count;
		if (count > 0 && random_below(2))
			continue;
		if (!cr_grid_next(fast, &bucket))
			break;
		CHECK(cr_grid_next(slow, &expected));
		CHECK(buckets_equal(&bucket, &expected));
	}
	CHECK(!cr_grid_next(slow, &expected));
	return total;
}

static void
ordinary_buckets_have_the_same_bits(void)
{
	size_t ordinary = 0;

	for (int i = 0; i < CASES; i++)
	{
		const Case *c = random_case();
		CrBytes bytes = encode_samples(c->kind, c->samples, c->count);
		Ruler rulers[2];
		CrGridSpec spec = random_spec(c, &rulers[0]);
		CrGrid *grids[2];
		CrVerdict verdicts[2];

		spec.method = CR_INTERPOLATE;
		spec.covers = NULL;
		rulers[0].width /= 1 + random_below(20);
		rulers[1] = rulers[0];
		for (int k = 0; k < 2; k++)
		{
			spec.arg = &rulers[k];
			grids[k] = start(&spec, bytes, i % 2);
		}
		ordinary += compare_ordinary(grids[0], grids[1], rulers[0].width);
		for (int k = 0; k < 2; k++)
			cr_grid_finish(grids[k], &verdicts[k]);
		CHECK(verdicts_equal(&verdicts[0], &verdicts[1]));
		CHECK(rulers[0].alive == rulers[1].alive);
		CHECK(cr_grid_ends(grids[0]).last_speed ==
			  cr_grid_ends(grids[1]).last_speed);
		host_reclaim();
	}
	CHECK(ordinary > 10 * CASES);
}

static void
gives_the_verdict_of_the_reducer(void)
{
	int inferred = 0;

	for (int i = 0; i < CASES; i++)
	{
		const Case *c = random_case();
		Ruler ruler;
		CrGridSpec spec = random_spec(c, &ruler);
		CrReducer reducer;
		CrSummary summary;
		CrVerdict expected;
		CrVerdict verdict;

		spec.since = CR_NO_SINCE;
		spec.until = CR_NO_UNTIL;
		cr_reducer_init(&reducer, c->kind, &c->options);
		cr_reducer_add(&reducer, c->samples, c->count);
		cr_reducer_finish(&reducer, &summary, &expected);
		cr_grid_finish(
			start(&spec, encode_samples(c->kind, c->samples, c->count), true),
			&verdict);
		CHECK(verdicts_equal(&verdict, &expected));
		inferred += verdict.finding == CR_FOUND_RETURN;
		host_reclaim();
	}
	CHECK(inferred > 5);
}

/* A week of 15-second samples with a restart every 9,000. */
static void
only_falls_are_decoded(void)
{
	static CrSample samples[7 * 5760];
	size_t count = sizeof(samples) / sizeof(CrSample);
	CrGrid *grid = cr_grid_create();
	CrBytes bytes;

	for (size_t i = 0; i < count; i++)
		samples[i] = (CrSample){(CrTime) i * 15 * CR_SECOND, {i % 9000 * 30}};
	bytes = encode_samples(CR_WHOLE, samples, count);
	for (int i = 0; i < 4; i++)
	{
		Ruler ruler = {.width = i % 2 ? HOUR : 24 * HOUR};
		CrGridSpec spec = {.kind = CR_WHOLE,
						   .method = i < 2 ? CR_INTERPOLATE : CR_CARRY,
						   .since = CR_NO_SINCE,
						   .until = CR_NO_UNTIL,
						   .bucket_start = bucket_start,
						   .bucket_end = bucket_end,
						   .arg = &ruler};
		CrCursor *cursor = cr_cursor_create(CR_WHOLE);
		CrBucket bucket;
		double total = 0;

		cr_cursor_reset(cursor, CR_NO_SINCE, CR_NO_UNTIL, true);
		cr_cursor_add_bytes(cursor, bytes.data, bytes.size);
		cr_grid_start(grid, &spec, cursor);
		while (cr_grid_next(grid, &bucket))
			total += bucket.increase;
		CHECK(total == 30.0 * (double) (count - 1 - 4));
		CHECK(cr_cursor_stats(cursor).decoded <= 4);
	}
}

int
main(void)
{
	RUN(agrees_with_the_oracle);
	RUN(ordinary_buckets_have_the_same_bits);
	RUN(gives_the_verdict_of_the_reducer);
	RUN(only_falls_are_decoded);
	return check_done();
}
