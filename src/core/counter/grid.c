/*
 * grid.c
 *	  One counter's figures for each of a row of buckets.
 *
 * The grid stands on one step, from "previous" to "next", and moves on while
 * "next" is inside the bucket at hand.  The step that it is left standing on
 * crosses the bucket's end, and perhaps many more buckets.
 *
 * Times are whole microseconds, so Prometheus's window (a, b] is the bucket
 * [a, b) one microsecond later.
 */
#include "core/counter/grid.h"

#include "core/counter/validator.h"
#include "core/downsample/omission.h"
#include "core/host.h"

/* Reading the omissions at each restart would cost more than all the rest. */
#define SHORT_FALL (90 * CR_SECOND)

struct CrGrid
{
	CrGridSpec spec;
	CrLimits limits;
	CrValidator validator;
	CrTime start; /* of the next bucket; CR_NO_UNTIL after the last */
	CrTime stop;  /* no sample from this time on is in any bucket */

	/* The first sample not yet read is number "index" of "block". */
	CrCursor *cursor;
	const CrBlock *block;	 /* NULL at the end */
	const CrSample *samples; /* NULL until it is decoded */
	uint32_t index;
	bool ordinary; /* all the block's steps are, and no sample is skipped */

	uint64_t passed; /* samples up to "previous", which exists unless 0 */
	CrSample previous;
	bool has_next;
	CrSample next;
	CrStep step; /* if both exist; after the last sample, the last step */

	uint64_t omitted; /* by downsampling, up to "omitted_until" */
	CrTime omitted_until;
	CrTime hidden_fall;

	bool has_samples;
	bool ended_early;
	CrTime first_time;
	CrTime stale_time; /* of the latest stale mark, once the grid is finished */
	CrPace window;	   /* under CR_PROMETHEUS, the last bucket's own steps */

	/* The latest span of time alive, not yet reported. */
	CrTime alive_from;
	CrTime alive_to;
};

/* A bucket while it is being filled. */
typedef struct OpenBucket
{
	CrTime from; /* the bucket's edges, clipped or shifted */
	CrTime to;
	CrTime alive_from; /* clipped, but not shifted */
	CrTime alive_to;
	CrBucket *bucket;
	CrSum whole_steps;
	double shares; /* of the steps that are not counted whole */
	CrSample first;

	/* The latest span of covered time, not yet reported. */
	bool reports;
	CrTime covered_from;
	CrTime covered_to;
} OpenBucket;

static inline CrTime
earlier(CrTime a, CrTime b)
{
	return a < b ? a : b;
}

static inline CrTime
later(CrTime a, CrTime b)
{
	return a > b ? a : b;
}

/* Where the samples of a bucket with this edge begin or end. */
static inline CrTime
sample_edge(const CrGridSpec *spec, CrTime edge)
{
	if (spec->method == CR_PROMETHEUS)
		return edge == CR_NO_UNTIL ? edge : edge + 1;
	return earlier(later(edge, spec->since), spec->until);
}

static CrTime
stop_time(const CrGridSpec *spec)
{
	if (spec->method != CR_PROMETHEUS || spec->until == CR_NO_UNTIL ||
		spec->until <= spec->since)
		return spec->until;
	return sample_edge(spec, spec->bucket_end(spec->arg, spec->until - 1));
}

CrGrid *
cr_grid_create(void)
{
	return cr_alloc(sizeof(CrGrid));
}

void
cr_grid_range(const CrGridSpec *spec, CrTime *since, CrTime *until)
{
	*since = CR_NO_SINCE;
	*until = CR_NO_UNTIL;

	/* The nearest reading may lie beyond any number of zeros. */
	if (spec->options.skip_zeros)
		return;
	if (spec->method == CR_PROMETHEUS && spec->since != CR_NO_SINCE &&
		spec->since < spec->until)
		*since = spec->bucket_start(spec->arg, spec->since);
	else
		*since = spec->since;
	*until = later(*since, stop_time(spec));
}

static inline void
next_block(CrGrid *grid)
{
	cr_check_interrupts();
	grid->block = cr_cursor_next(grid->cursor);
	grid->samples = NULL;
	grid->index = 0;
	grid->ordinary =
		grid->block &&
		cr_block_is_ordinary(grid->spec.kind, &grid->limits, grid->block) &&
		!(grid->spec.options.skip_zeros && grid->block->first.value.whole == 0);
}

/* Look at the first unread sample, decoding only if the statistics lack it. */
static inline bool
peek(CrGrid *grid, CrSample *sample)
{
	if (grid->block && grid->index == grid->block->count)
		next_block(grid);
	if (!grid->block)
		return false;
	if (grid->index == 0)
		*sample = grid->block->first;
	else if (grid->index == grid->block->count - 1)
		*sample = grid->block->last;
	else
	{
		if (!grid->samples)
			grid->samples = cr_cursor_samples(grid->cursor);
		*sample = grid->samples[grid->index];
	}
	return true;
}

static inline bool
is_skipped(const CrGrid *grid, CrSample sample)
{
	return sample.value.whole == 0 && grid->spec.options.skip_zeros;
}

/* Read "next": the largest value of the next time that has a reading. */
static void
read_next(CrGrid *grid)
{
	CrSample sample;

	do
	{
		grid->has_next = peek(grid, &grid->next);
		if (!grid->has_next)
			return;
		grid->index++;
	} while (is_skipped(grid, grid->next));

	while (!(grid->block->monotonic && grid->index < grid->block->count) &&
		   peek(grid, &sample) && sample.time == grid->next.time)
	{
		grid->next = cr_validator_tie(&grid->validator, grid->next, sample);
		grid->index++;
	}
	cr_validator_value(&grid->validator, &grid->limits, grid->next);
}

/*
 * The place of the sample at a time, for the validator.  It tells counters
 * apart by the lengths of their climbs, so what downsampling dropped counts
 * too.
 */
static uint64_t
position_of(CrGrid *grid, CrTime time)
{
	if (!grid->validator.infers || grid->spec.rough_check)
		return grid->passed;
	grid->omitted += cr_omitted_between(cr_cursor_omissions(grid->cursor),
										grid->omitted_until, time);
	grid->omitted_until = time;
	return grid->passed + grid->omitted;
}

static void
read_step(CrGrid *grid)
{
	if (!grid->has_next || grid->passed == 0)
		return;
	grid->step = cr_step(grid->spec.kind, &grid->spec.options, grid->previous,
						 grid->next);
	if (grid->step.pace.duration > grid->limits.max_duration &&
		cr_omissions_bridge(cr_cursor_omissions(grid->cursor),
							grid->previous.time, grid->next.time,
							grid->limits.max_duration))
		grid->step = cr_step_bridged(grid->spec.kind, &grid->spec.options,
									 grid->previous, grid->next);
	if (grid->step.reset && grid->step.pace.duration > SHORT_FALL &&
		cr_omissions_bridge(cr_cursor_omissions(grid->cursor),
							grid->previous.time, grid->next.time,
							CR_STEPS_UNKNOWN))
		grid->hidden_fall = grid->next.time;
	if (grid->step.reset || cr_validator_is_watching(&grid->validator))
		cr_validator_step(&grid->validator,
						  position_of(grid, grid->previous.time),
						  grid->previous, grid->next, grid->step.reset);
}

/*
 * Stand on the step that ends at "time" or next after it.  Of the samples
 * before that step the validator is to know nothing, as a cursor may omit them.
 */
static void
seek(CrGrid *grid, CrTime time)
{
	CrVerdict on_previous = {0};
	CrVerdict *verdict = &grid->validator.verdict;

	while (grid->has_next && grid->next.time < time)
	{
		const CrBlock *block = grid->block;

		on_previous = *verdict;
		verdict->finding = CR_FOUND_NOTHING;
		grid->previous = grid->next;
		grid->passed = 1;
		if (block && block->monotonic && grid->index == 1 && block->count > 2 &&
			block->last.time < time)
			grid->index = block->count - 1;
		read_next(grid);
	}
	if (on_previous.finding >= verdict->finding)
		*verdict = on_previous;
	read_step(grid);
}

/* Whether a series' first sample is growth from 0. */
static inline bool
is_birth(const CrGridSpec *spec, CrSample first)
{
	return spec->max_birth > 0 &&
		   cr_value_as_double(spec->kind, first.value) <= spec->max_birth;
}

/* A birth on the edge between two of Prometheus' windows is in the earlier. */
static CrTime
first_bucket(const CrGridSpec *spec, CrSample first)
{
	return spec->bucket_start(spec->arg,
							  first.time - (spec->method == CR_PROMETHEUS &&
											is_birth(spec, first) &&
											first.time > CR_TIME_MIN));
}

void
cr_grid_start(CrGrid *grid, const CrGridSpec *spec, CrCursor *cursor)
{
	grid->spec = *spec;
	grid->limits = cr_limits(spec->kind, &spec->options);
	cr_validator_init(&grid->validator, spec->kind, &spec->options);
	grid->start = CR_NO_UNTIL;
	grid->stop = stop_time(spec);
	grid->cursor = cursor;
	grid->passed = grid->omitted = 0;
	grid->omitted_until = grid->hidden_fall = CR_NO_SINCE;
	grid->previous = grid->next = (CrSample){0};
	grid->has_next = grid->has_samples = grid->ended_early = false;
	grid->ordinary = false;
	grid->step.pace = grid->window = (CrPace){0};
	grid->step.discarded = false;
	grid->first_time = CR_NO_UNTIL;
	grid->stale_time = grid->alive_from = grid->alive_to = CR_NO_SINCE;
	if (spec->since >= spec->until)
		return;

	cr_cursor_set_view(cursor, CR_VIEW_COUNTER, spec->is_signed);
	next_block(grid);
	grid->has_samples = grid->block != NULL;
	read_next(grid);
	if (grid->has_next)
		grid->first_time = grid->next.time;
	if (spec->since != CR_NO_SINCE)
		grid->start = spec->bucket_start(spec->arg, spec->since);
	else if (grid->has_next)
		grid->start = first_bucket(spec, grid->next);
	seek(grid, sample_edge(spec, grid->start));
	grid->ended_early = grid->passed > 0 && !grid->has_next;
}

static void
report_covered(const CrGrid *grid, const OpenBucket *open)
{
	if (open->reports && open->covered_from < open->covered_to)
		grid->spec.covers(grid->spec.arg, open->bucket->start,
						  open->covered_from, open->covered_to);
}

static inline void
cover(const CrGrid *grid, OpenBucket *open, CrTime from, CrTime to)
{
	if (from != open->covered_to)
	{
		report_covered(grid, open);
		open->covered_from = from;
	}
	open->covered_to = to;
	open->bucket->covered += cr_elapsed(from, to);
}

static void
report_alive(CrGrid *grid)
{
	if (grid->spec.lives && grid->alive_from < grid->alive_to)
		grid->spec.lives(grid->spec.arg, grid->alive_from, grid->alive_to);
	grid->alive_from = grid->alive_to;
}

static inline void
note_alive(CrGrid *grid, CrTime from, CrTime to)
{
	if (from != grid->alive_to)
	{
		report_alive(grid);
		grid->alive_from = from;
	}
	grid->alive_to = to;
}

static inline void
live(CrGrid *grid, OpenBucket *open, CrTime from, CrTime to)
{
	note_alive(grid, from, to);
	open->bucket->alive += cr_elapsed(from, to);
}

/* Whether the method gives the bucket all of the current step. */
static inline bool
counts_whole(const CrGrid *grid, const OpenBucket *open)
{
	bool starts_within = grid->previous.time >= open->from;

	if (grid->spec.method == CR_INTERPOLATE)
		return starts_within && grid->next.time <= open->to;
	return grid->next.time < open->to &&
		   (starts_within || grid->spec.method == CR_CARRY);
}

/* Add the current step, or the bucket's share of it. */
static inline void
add_step(CrGrid *grid, OpenBucket *open)
{
	const CrStep *step = &grid->step;
	CrTime from = later(grid->previous.time, open->alive_from);
	CrTime to = earlier(grid->next.time, open->alive_to);

	if (step->discarded)
		return;
	if (from < to)
		live(grid, open, from, to);
	if (counts_whole(grid, open))
	{
		cr_sum_add(grid->spec.kind, &open->whole_steps, step->amount);
		cover(grid, open, grid->previous.time, grid->next.time);
	}
	else if (from < to)
	{
		open->shares += cr_rate(step->pace.amount, step->pace.duration,
								cr_elapsed(from, to));
		if (grid->spec.method == CR_INTERPOLATE)
			cover(grid, open, from, to);
	}
}

/*
 * Find how far ordinary steps lead from "previous" within the bucket and the
 * block.  The block's last sample is left to read_next, as it may have a tie,
 * and so is one before a skipped zero, as its step may be the series' last.
 */
static uint32_t
find_run_end(CrGrid *grid, CrTime before, CrSample *end)
{
	const CrBlock *block = grid->block;
	CrKind kind = grid->spec.kind;
	uint32_t index = grid->index;
	const CrSample *samples;

	if (grid->ordinary && block->before_last.time < before)
	{
		*end = block->before_last;
		return block->count - 1;
	}

	if (!grid->samples)
		grid->samples = cr_cursor_samples(grid->cursor);
	samples = grid->samples;
	if (grid->ordinary)
		while (samples[index].time < before)
			index++;
	else
		while (index + 1 < block->count && samples[index].time < before &&
			   samples[index].time != samples[index + 1].time &&
			   !is_skipped(grid, samples[index + 1]) &&
			   cr_step_is_ordinary(kind, &grid->limits, samples[index - 1],
								   samples[index]))
			index++;
	*end = samples[index - 1];
	return index;
}

/* Pass over a run of ordinary steps in one go. */
static void
add_run(CrGrid *grid, OpenBucket *open)
{
	CrKind kind = grid->spec.kind;
	CrSample end;
	uint32_t length;

	if (!grid->block || grid->index == 0 ||
		grid->index + 1 >= grid->block->count)
		return;
	if (grid->block->monotonic)
		cr_validator_next_at_most(&grid->validator,
								  grid->block->before_last.value);
	if (cr_validator_is_watching(&grid->validator))
		return;

	length = find_run_end(grid, open->to, &end) - grid->index;
	if (length == 0)
		return;
	cr_sum_add(kind, &open->whole_steps,
			   cr_sum_between(kind, grid->previous.value, end.value));
	cover(grid, open, grid->previous.time, end.time);
	live(grid, open, grid->previous.time, end.time);
	open->bucket->samples += length;
	grid->index += length;
	grid->passed += length;
	grid->previous = end;
}

/* Whether the grid stands on an ordinary step, with more of them decoded. */
static inline bool
is_in_ordinary_run(const CrGrid *grid)
{
	return grid->ordinary && grid->samples && grid->index > 1 &&
		   grid->index + 1 < grid->block->count &&
		   !cr_validator_is_watching(&grid->validator);
}

/* read_next and read_step, which in an ordinary run have nothing to ask. */
static inline void
take_ordinary_step(CrGrid *grid)
{
	CrKind kind = grid->spec.kind;

	grid->next = grid->samples[grid->index++];
	grid->step.amount =
		cr_sum_between(kind, grid->previous.value, grid->next.value);
	grid->step.pace = cr_pace(kind, grid->previous, grid->next);
	grid->step.reset = grid->step.discarded = false;
}

static inline void
advance(CrGrid *grid)
{
	if (is_in_ordinary_run(grid))
		take_ordinary_step(grid);
	else
	{
		read_next(grid);
		read_step(grid);
	}
}

static void
fill(CrGrid *grid, OpenBucket *open)
{
	open->first = grid->next;
	while (grid->has_next && grid->next.time < open->to)
	{
		if (grid->passed > 0)
		{
			open->bucket->resets += grid->step.reset;
			open->bucket->discarded += grid->step.discarded;
			add_step(grid, open);
		}
		open->bucket->samples++;
		grid->passed++;
		grid->previous = grid->next;
		add_run(grid, open);
		advance(grid);
	}
	if (grid->has_next && grid->passed > 0)
		add_step(grid, open);
}

static double
seconds_between(CrTime from, CrTime to)
{
	return (double) cr_elapsed(from, to) / CR_SECOND;
}

/* Extend the increase towards the window's edges, as Prometheus 3 does. */
static void
extrapolate(const CrGrid *grid, OpenBucket *open, CrTime end)
{
	CrBucket *bucket = open->bucket;
	double span = seconds_between(open->first.time, grid->previous.time);
	double mean = span / (double) (bucket->samples - 1);
	double head = seconds_between(bucket->start, open->first.time);
	double tail = seconds_between(grid->previous.time, end);
	double first = cr_value_as_double(grid->spec.kind, open->first.value);

	if (head >= 1.1 * mean)
		head = mean / 2;
	if (tail >= 1.1 * mean)
		tail = mean / 2;
	/* A counter cannot have been below 0, and a birth is counted whole. */
	if (bucket->born)
		head = 0;
	if (bucket->increase > 0)
		head = fmin(head, span * (first / bucket->increase));
	bucket->increase *= (span + head + tail) / span;
	bucket->covered = cr_elapsed(bucket->start, end);
	if (grid->spec.covers)
		grid->spec.covers(grid->spec.arg, bucket->start, bucket->start, end);
}

/* Move "start" to the first bucket that has a sample or time alive. */
static void
skip_empty(CrGrid *grid, CrTime *end)
{
	const CrGridSpec *spec = &grid->spec;
	CrTime time = grid->next.time - (spec->method == CR_PROMETHEUS);

	if (grid->has_next && grid->passed > 0 && !grid->step.discarded)
		return;
	if (!grid->has_next || grid->next.time >= grid->stop)
		grid->start = CR_NO_UNTIL;
	else if (time >= *end)
	{
		grid->start = spec->bucket_start(spec->arg, time);
		*end = spec->bucket_end(spec->arg, time);
	}
}

static bool
has_bucket(const CrGrid *grid)
{
	if (grid->start >= grid->spec.until)
		return false;
	return grid->spec.until != CR_NO_UNTIL || grid->has_next ||
		   (grid->passed > 0 && grid->previous.time >= grid->start);
}

/* What the bucket's own rate, from "amount", gives in its time alive. */
static inline double
weigh(const OpenBucket *open, double amount)
{
	const CrBucket *bucket = open->bucket;

	if (bucket->covered == 0)
		return open->shares;
	if (bucket->alive == bucket->covered)
		return amount;
	return bucket->alive ? cr_rate(amount, bucket->covered, bucket->alive) : 0;
}

static inline void
close_bucket(CrGrid *grid, OpenBucket *open, CrTime end)
{
	CrBucket *bucket = open->bucket;

	bucket->increase = cr_sum_round(grid->spec.kind, open->whole_steps);
	if (grid->spec.method == CR_INTERPOLATE)
		bucket->increase += open->shares;
	bucket->weighted = weigh(open, bucket->increase);
	if (grid->spec.method != CR_PROMETHEUS)
		return;

	/*
	 * Prometheus spreads the increase over the whole window, so that is the
	 * counter's speed only if it is alive throughout.
	 */
	grid->window = (CrPace){bucket->increase, bucket->covered};
	if (bucket->covered == 0)
		return;
	extrapolate(grid, open, end);
	if (bucket->alive == bucket->covered)
		bucket->weighted = bucket->increase;
}

static void
add_birth(const CrGrid *grid, const OpenBucket *open, CrTime end)
{
	CrBucket *bucket = open->bucket;
	double amount = cr_value_as_double(grid->spec.kind, open->first.value);

	bucket->increase += amount;
	bucket->weighted += amount;
	if (grid->spec.method == CR_PROMETHEUS)
		bucket->covered = cr_elapsed(bucket->start, end);
}

bool
cr_grid_next(CrGrid *grid, CrBucket *bucket)
{
	const CrGridSpec *spec = &grid->spec;
	bool shifted = spec->method == CR_PROMETHEUS;
	OpenBucket open;
	CrTime end;

	if (!has_bucket(grid))
		return false;
	end = spec->bucket_end(spec->arg, grid->start);
	if (spec->skip_empty)
		skip_empty(grid, &end);
	if (!has_bucket(grid))
		return false;

	open.from = sample_edge(spec, grid->start);
	open.to = sample_edge(spec, end);
	open.alive_from = shifted ? grid->start : open.from;
	open.alive_to = shifted ? end : open.to;
	open.bucket = bucket;
	open.whole_steps = (CrSum){0};
	open.shares = 0;
	open.reports = !shifted && spec->covers;
	open.covered_from = open.covered_to = 0;
	*bucket = (CrBucket){.start = grid->start,
						 .born = grid->passed == 0 && grid->has_next &&
								 grid->next.time < open.to &&
								 is_birth(spec, grid->next)};

	fill(grid, &open);
	report_covered(grid, &open);
	close_bucket(grid, &open, end);
	if (bucket->born)
		add_birth(grid, &open, end);
	grid->start = end;
	return true;
}

/* The part of the step to "to" that lies in so many microseconds, if any. */
CR_INLINE double
share_of_step(CrKind kind, const CrSample *to, uint64_t duration)
{
	double amount =
		cr_value_as_double(kind, cr_value_rise(kind, to[-1].value, to->value));

	if (duration == 0 || amount == 0)
		return 0;
	return cr_rate(amount, cr_elapsed(to[-1].time, to->time), duration);
}

/*
 * What fill and close_bucket come to when all steps are ordinary.  "next" is
 * the first sample of the first bucket or after it, and "limit" is not before
 * the end of the last.  Return the first sample after them.
 */
CR_INLINE const CrSample *
fill_ordinary(CrKind kind, const CrSample *next, const CrSample *limit,
			  CrOrdinaryBucket *buckets, size_t count, CrTime last_end)
{
	ptrdiff_t length = 0;

	for (size_t i = 0; i < count; i++)
	{
		CrTime start = buckets[i].start;
		CrTime end = i + 1 < count ? buckets[i + 1].start : last_end;
		const CrSample *first = next;
		const CrSample *last;
		double shares = share_of_step(
			kind, first, cr_elapsed(start, earlier(first->time, end)));

		/* A bucket mostly has as many samples as the one before it. */
		next += length < limit - next ? length : limit - next;
		while (next[-1].time >= end)
			next--;
		while (next->time < end)
			next++;
		length = next - first;

		last = length == 0 || next->time == end ? next : next - 1;
		if (last != next)
			shares += share_of_step(kind, next, cr_elapsed(last->time, end));
		buckets[i].samples = length;
		buckets[i].increase =
			cr_value_as_double(kind,
							   cr_value_rise(kind, first->value, last->value)) +
			shares;
	}
	return next;
}

size_t
cr_grid_next_ordinary(CrGrid *grid, CrOrdinaryBucket *buckets, size_t room)
{
	const CrGridSpec *spec = &grid->spec;
	CrTime start = grid->start;
	size_t count = 0;
	const CrSample *first, *next, *limit;
	CrTime bound, end;

	if (spec->method != CR_INTERPOLATE || spec->covers || start < spec->since ||
		!is_in_ordinary_run(grid))
		return 0;

	/* The block's last sample is left to read_next, as it may have a tie. */
	limit = &grid->samples[grid->block->count - 2];
	bound = earlier(limit->time, spec->until);
	while (count < room && start < bound &&
		   (end = spec->bucket_end(spec->arg, start)) <= bound)
	{
		buckets[count++].start = start;
		start = end;
	}
	if (count == 0)
		return 0;

	first = &grid->samples[grid->index - 1];
	next = spec->kind == CR_FLOAT
			   ? fill_ordinary(CR_FLOAT, first, limit, buckets, count, start)
			   : fill_ordinary(CR_WHOLE, first, limit, buckets, count, start);
	note_alive(grid, grid->start, start);
	grid->start = start;
	grid->passed += next - first;
	grid->index = next - grid->samples;
	grid->previous = next[-1];
	take_ordinary_step(grid);
	return count;
}

void
cr_grid_finish(CrGrid *grid, CrVerdict *verdict)
{
	OpenBucket rest = {
		.from = CR_NO_SINCE, .to = grid->stop, .bucket = &(CrBucket){0}};
	const CrHidden *hidden = cr_cursor_hidden(grid->cursor);
	CrSample last;

	report_alive(grid);
	grid->spec.lives = NULL;
	fill(grid, &rest);
	grid->start = CR_NO_UNTIL;
	last = grid->has_next ? grid->next : grid->previous;
	cr_validator_finish(
		&grid->validator,
		(grid->validator.mixed.falls > 0 ? position_of(grid, last.time) : 0) +
			grid->has_next,
		last, verdict);
	grid->stale_time = hidden->stale_time;
	if (hidden->has_invalid)
		cr_verdict_note(verdict, CR_FOUND_INVALID, grid->spec.kind,
						hidden->invalid, hidden->invalid, hidden->invalid);
}

CrGridEnds
cr_grid_ends(const CrGrid *grid)
{
	CrPace latest = grid->window.duration ? grid->window : grid->step.pace;
	CrGridEnds ends = {
		.has_samples = grid->has_samples,
		.first_time = grid->first_time,
		.last_time = grid->passed > 0 ? grid->previous.time : CR_NO_SINCE,
		.next_time = grid->has_next ? grid->next.time : CR_NO_UNTIL,
		.ended_early = grid->ended_early,
		.hidden_fall = grid->hidden_fall};

	if (!grid->has_next && !grid->step.discarded && grid->step.pace.duration &&
		grid->stale_time < grid->previous.time)
	{
		ends.last_step = grid->step.pace.duration;
		ends.last_speed = cr_rate(latest.amount, latest.duration, CR_SECOND);
	}
	return ends;
}
