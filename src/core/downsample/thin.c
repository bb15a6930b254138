/*
 * thin.c
 *	  Keeping of a series only what buckets of one width need.
 *
 * A bucket at a time, the samples to keep are marked, and then the stretches
 * between them become omissions.  An earlier omission is never split, as its
 * samples are gone: it passes whole into a new one.
 */
#include <stdlib.h>

#include "core/counter/step.h"
#include "core/downsample/thin.h"
#include "core/host.h"

/* A gauge that falls no more often in a bucket may be a counter after all. */
#define FEW_FALLS 2

/* Besides two, no more than one step in so many is kept as a long gap. */
#define STEPS_PER_GAP 8

/* The levels of fewer samples take more room than the samples. */
#define MIN_OMITTED_LEVELS 4

/* What is known of a sample, and of the step that ends at it. */
typedef struct Mark
{
	bool kept;
	const CrOmission *earlier; /* that the step lies in, or NULL */
} Mark;

/* So many raw steps, of at most this duration. */
typedef struct Steps
{
	uint64_t duration;
	uint64_t count;
} Steps;

typedef struct Bucket
{
	const CrThinning *thinning;
	CrKind kind;
	CrSample *samples;
	size_t count;
	Mark *marks;
	bool as_gauge; /* its falls are not kept */
	bool with_levels;
} Bucket;

static inline bool
is_nan(const Bucket *bucket, size_t index)
{
	return cr_value_is_nan(bucket->kind, bucket->samples[index].value);
}

static inline bool
is_mark(const Bucket *bucket, size_t index)
{
	return cr_value_is_stale(bucket->kind, bucket->samples[index].value);
}

/* No raw step within the step that ends at a sample was longer than this. */
static inline uint64_t
raw_duration(const Bucket *bucket, size_t index)
{
	const CrOmission *earlier = bucket->marks[index].earlier;
	uint64_t duration = cr_elapsed(bucket->samples[index - 1].time,
								   bucket->samples[index].time);

	return earlier && earlier->longest < duration ? earlier->longest : duration;
}

static inline bool
ends_earlier(const Bucket *bucket, size_t index)
{
	const CrOmission *earlier = bucket->marks[index].earlier;

	return earlier != NULL && (index + 1 == bucket->count ||
							   bucket->marks[index + 1].earlier != earlier);
}

static void
begin_marks(Bucket *bucket, CrOmissions earlier)
{
	const CrSample *samples = bucket->samples;
	size_t at = cr_omissions_before(earlier, samples[0].time);

	bucket->marks[0] = (Mark){0};
	for (size_t i = 1; i < bucket->count; i++)
	{
		while (at < earlier.count && earlier.items[at].to < samples[i].time)
			at++;
		bucket->marks[i] = (Mark){0};
		if (at < earlier.count && earlier.items[at].from < samples[i].time &&
			earlier.items[at].from <= samples[i - 1].time)
			bucket->marks[i].earlier = &earlier.items[at];
	}
}

/* Whether nobody could take the bucket's samples for a counter's. */
static bool
is_no_counter(const Bucket *bucket)
{
	const CrThinning *thinning = bucket->thinning;
	size_t falls = 0;
	double previous = 0;

	if (thinning->as == CR_THIN_COUNTER)
		return false;
	for (size_t i = 0; i < bucket->count; i++)
	{
		const CrOmission *earlier = bucket->marks[i].earlier;
		double number =
			cr_value_number(thinning->type, bucket->samples[i].value);

		if (number < 0 || isinf(number) ||
			(earlier && earlier->longest == CR_STEPS_UNKNOWN))
			return true;
		falls += number < previous;
		previous = isnan(number) ? previous : number;
	}
	return thinning->as == CR_THIN_GAUGE && falls > FEW_FALLS;
}

static int
compare_steps(const void *left, const void *right)
{
	uint64_t a = ((const Steps *) left)->duration;
	uint64_t b = ((const Steps *) right)->duration;

	return (a > b) - (a < b);
}

/* The duration of the step that "rank" others come before. */
static uint64_t
duration_at(const Steps *sorted, uint64_t rank)
{
	for (; rank >= sorted->count; sorted++)
		rank -= sorted->count;
	return sorted->duration;
}

/* A longer step is a long gap: one and a half of the median, as a rule. */
static uint64_t
longest_usual_step(const Bucket *bucket)
{
	uint64_t shortest = UINT64_MAX;
	uint64_t longest = 0;
	uint64_t total = 0;
	uint64_t most_gaps;
	Steps *steps;

	for (size_t i = 1; i < bucket->count; i++)
	{
		uint64_t duration = raw_duration(bucket, i);

		shortest = duration < shortest ? duration : shortest;
		longest = duration > longest ? duration : longest;
	}
	if (longest <= shortest || longest - shortest <= shortest / 2)
		return longest;

	steps = cr_alloc(bucket->count * sizeof(Steps));
	for (size_t i = 1; i < bucket->count; i++)
	{
		steps[i - 1] = (Steps){raw_duration(bucket, i), 1};
		if (ends_earlier(bucket, i))
			steps[i - 1].count += bucket->marks[i].earlier->readings.count;
		total += steps[i - 1].count;
	}
	qsort(steps, bucket->count - 1, sizeof(Steps), compare_steps);
	longest = duration_at(steps, (total - 1) / 2);
	longest += longest / 2;
	most_gaps = 2 + total / STEPS_PER_GAP;
	if (most_gaps < total &&
		duration_at(steps, total - 1 - most_gaps) > longest)
		longest = duration_at(steps, total - 1 - most_gaps);
	cr_free(steps);
	return longest;
}

/* Keep both ends of the step to a sample, and "margin" more on each side. */
static void
keep_step(Bucket *bucket, size_t index, size_t margin)
{
	for (size_t i = index > margin ? index - 1 - margin : 0;
		 i <= index + margin && i < bucket->count; i++)
		bucket->marks[i].kept = true;
}

/*
 * The margin around a fall lets a bad reading be deleted without a trace, and
 * tells a dip from a restart.
 */
static void
mark_counter(Bucket *bucket)
{
	const CrSample *samples = bucket->samples;
	CrLimits limits = cr_limits(bucket->kind, &bucket->thinning->options);
	uint64_t greatest = cr_counter_limit(bucket->thinning->type);
	uint64_t usual = longest_usual_step(bucket);

	usual = limits.max_duration < usual ? limits.max_duration : usual;
	limits.max_duration = UINT64_MAX;
	if (limits.max_value.whole > greatest)
		limits.max_value.whole = greatest;
	for (size_t i = 1; i < bucket->count; i++)
	{
		CrSample from = samples[i - 1];
		CrSample to = samples[i];

		if (is_nan(bucket, i - 1) && is_nan(bucket, i) &&
			!is_mark(bucket, i - 1) && !is_mark(bucket, i))
			continue;
		if (from.time == to.time ||
			!cr_step_is_ordinary(bucket->kind, &limits, from, to))
			keep_step(bucket, i, 1);
		else if (raw_duration(bucket, i) > usual ||
				 (from.value.whole == 0 && to.value.whole != 0))
			keep_step(bucket, i, 0);
	}
}

static void
mark_gauge(Bucket *bucket)
{
	CrValueType type = bucket->thinning->type;
	const CrSample *samples = bucket->samples;
	size_t least = SIZE_MAX;
	size_t greatest = 0;
	size_t last = 0;

	for (size_t i = 0; i < bucket->count; i++)
	{
		uint64_t rank = cr_value_rank(type, samples[i].value);

		bucket->marks[i].kept = is_mark(bucket, i);
		if (is_nan(bucket, i))
			continue;
		if (least == SIZE_MAX)
			least = greatest = i;
		if (rank < cr_value_rank(type, samples[least].value))
			least = i;
		if (rank > cr_value_rank(type, samples[greatest].value))
			greatest = i;
		last = i;
	}
	if (least != SIZE_MAX)
		bucket->marks[least].kept = bucket->marks[greatest].kept =
			bucket->marks[last].kept = true;
}

/* Keep the last two times that have more than a stale mark. */
static void
keep_last_step(Bucket *bucket)
{
	CrTime last = INT64_MIN;

	for (size_t i = bucket->count; i-- > 0;)
	{
		bucket->marks[i].kept = true;
		if (is_mark(bucket, i) || bucket->samples[i].time == last)
			continue;
		if (last != INT64_MIN)
			break;
		last = bucket->samples[i].time;
	}
}

/* The samples of one time stay or go together. */
static void
keep_ties(Bucket *bucket)
{
	const CrSample *samples = bucket->samples;

	for (size_t i = 1; i < bucket->count; i++)
		if (samples[i - 1].time == samples[i].time)
			bucket->marks[i].kept |= bucket->marks[i - 1].kept;
	for (size_t i = bucket->count - 1; i > 0; i--)
		if (samples[i - 1].time == samples[i].time)
			bucket->marks[i - 1].kept |= bucket->marks[i].kept;
}

static inline bool
step_has_omitted(const Bucket *bucket, size_t index)
{
	return bucket->marks[index].earlier != NULL || !bucket->marks[index].kept ||
		   !bucket->marks[index - 1].kept;
}

/* Which sample ends the omission that the step to "index" begins. */
static size_t
omission_end(const Bucket *bucket, size_t index)
{
	if (bucket->as_gauge)
	{
		for (index = bucket->count - 1; !step_has_omitted(bucket, index);)
			index--;
		return index;
	}
	while (!bucket->marks[index].kept ||
		   (bucket->marks[index].earlier && !ends_earlier(bucket, index)))
		index++;
	return index;
}

static CrOmission
describe(const Bucket *bucket, size_t start, size_t end)
{
	CrValueType type = bucket->thinning->type;
	CrOmission omission = {.from = bucket->samples[start].time,
						   .to = bucket->samples[end].time,
						   .has_levels = bucket->with_levels};

	for (size_t i = start + 1; i <= end; i++)
	{
		const CrOmission *earlier = bucket->marks[i].earlier;
		uint64_t duration = raw_duration(bucket, i);

		if (bucket->as_gauge ||
			(earlier && earlier->longest == CR_STEPS_UNKNOWN))
			duration = CR_STEPS_UNKNOWN;
		omission.longest =
			duration > omission.longest ? duration : omission.longest;
		if (!bucket->marks[i].kept)
			cr_readings_add(type, &omission.readings, &bucket->samples[i], 1,
							INT64_MAX);
		if (ends_earlier(bucket, i))
		{
			omission.has_levels &= earlier->has_levels;
			cr_readings_merge(type, &omission.readings, &earlier->readings);
		}
	}
	if (!omission.has_levels)
		omission.readings = (CrReadings){.count = omission.readings.count};
	return omission;
}

/* Whole seconds repeat, so they take no room, and most limits are such. */
static uint64_t
round_longest(const Bucket *bucket, uint64_t longest)
{
	uint64_t max_gap = bucket->thinning->options.max_gap;
	uint64_t rounded = (longest + CR_SECOND - 1) / CR_SECOND * CR_SECOND;

	if (longest < CR_SECOND || longest == CR_STEPS_UNKNOWN)
		return longest;
	return longest <= max_gap && max_gap < rounded ? max_gap : rounded;
}

static void
omit(Bucket *bucket, size_t start, size_t end, CrBuffer *omissions)
{
	CrOmission omission = describe(bucket, start, end);
	bool is_new = true;

	/* NaN counts for nothing, so it needs no omission. */
	if (omission.readings.count == 0)
		return;
	for (size_t i = start + 1; i <= end; i++)
		is_new &= bucket->marks[i].earlier == NULL;
	if (is_new && omission.has_levels &&
		omission.readings.count < MIN_OMITTED_LEVELS)
	{
		for (size_t i = start; i < end; i++)
			bucket->marks[i].kept = true;
		return;
	}
	omission.longest = round_longest(bucket, omission.longest);
	cr_write_bytes(omissions, &omission, sizeof(omission));
}

/* "goes_on" says that the next bucket is known to have a reading. */
static void
thin_bucket(Bucket *bucket, CrOmissions earlier, bool goes_on,
			CrBuffer *omissions)
{
	begin_marks(bucket, earlier);
	bucket->as_gauge = is_no_counter(bucket);
	if (bucket->as_gauge)
		mark_gauge(bucket);
	else
		mark_counter(bucket);
	bucket->marks[0].kept = bucket->marks[bucket->count - 1].kept = true;

	/* It tells for how long a series that falls silent is taken to go on. */
	if (bucket->with_levels || !goes_on)
		keep_last_step(bucket);
	keep_ties(bucket);

	for (size_t i = 1; i < bucket->count; i++)
	{
		if (step_has_omitted(bucket, i))
		{
			size_t end = omission_end(bucket, i);

			omit(bucket, i - 1, end, omissions);
			i = end;
		}
	}
}

static CrTime
bucket_end(CrTime width, CrTime time)
{
	CrTime into = time % width;

	return time - into + (into < 0 ? 0 : width);
}

size_t
cr_thin(const CrThinning *thinning, CrSample *samples, size_t count,
		CrOmissions earlier, CrBuffer *omissions)
{
	Bucket bucket = {.thinning = thinning,
					 .kind = cr_kind_of(thinning->type),
					 .with_levels = thinning->as != CR_THIN_COUNTER};
	CrBuffer marks = {0};
	size_t kept = 0;

	for (size_t start = 0; start < count; start += bucket.count)
	{
		CrTime end = bucket_end(thinning->width, samples[start].time);
		const CrSample *next;

		cr_check_interrupts();
		bucket.samples = samples + start;
		bucket.count = cr_samples_earlier(bucket.samples, count - start, end);
		bucket.marks =
			(Mark *) cr_buffer_room(&marks, bucket.count * sizeof(Mark));
		next = bucket.samples + bucket.count;
		thin_bucket(
			&bucket, earlier,
			next < samples + count && next->time - end < thinning->width &&
				next->value.whole - 1 < cr_counter_limit(thinning->type),
			omissions);
		for (size_t i = 0; i < bucket.count; i++)
			if (bucket.marks[i].kept)
				samples[kept++] = bucket.samples[i];
	}
	cr_free(marks.data);
	return kept;
}
