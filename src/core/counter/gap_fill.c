/*
 * gap_fill.c
 *	  Filling the gaps in one scraper's samples with another's of the same
 * thing.
 *
 * The union of the two would do if their clocks agreed.  But where one lags,
 * a counter's union falls a little at every other sample, and each fall would
 * count as a restart.  So the other scraper is heard only in a gap, which is a
 * step of more than one and a half of its own.  At both ends of a gap, its
 * samples that would make a fall that neither scraper saw are left out.
 */
#include "core/counter/gap_fill.h"

#include <string.h>

typedef struct Scraper
{
	const CrSample *samples;
	ptrdiff_t count;
} Scraper;

static bool
has(Scraper scraper, ptrdiff_t index)
{
	return index >= 0 && index < scraper.count;
}

/* The microseconds of the step that ends at a sample, if there is one. */
static uint64_t
step_to(Scraper scraper, ptrdiff_t index)
{
	if (!has(scraper, index - 1) || !has(scraper, index))
		return UINT64_MAX;
	return cr_elapsed(scraper.samples[index - 1].time,
					  scraper.samples[index].time);
}

/* The scraper's interval at a sample: the shorter of its steps, or 0. */
static uint64_t
interval_at(Scraper scraper, ptrdiff_t index)
{
	uint64_t before = step_to(scraper, index);
	uint64_t after = step_to(scraper, index + 1);
	uint64_t shorter = before < after ? before : after;

	return shorter == UINT64_MAX ? 0 : shorter;
}

static bool
is_gap(uint64_t step, uint64_t interval)
{
	return step > interval && step - interval > interval / 2;
}

static bool
falls_to(Scraper scraper, ptrdiff_t index)
{
	return has(scraper, index - 1) && has(scraper, index) &&
		   scraper.samples[index].value.whole <
			   scraper.samples[index - 1].value.whole;
}

/*
 * Whether sample "j" of "late" was read before sample "i" of "early", although
 * it is dated after it.  Only a scraper that was running then can tell.
 */
static bool
is_misdated(Scraper early, ptrdiff_t i, Scraper late, ptrdiff_t j)
{
	CrSample a = early.samples[i];
	CrSample b = late.samples[j];
	uint64_t apart = cr_elapsed(a.time, b.time);

	/* Each saw a restart: the first just before "a", the second after "b". */
	if (b.value.whole >= a.value.whole)
		return falls_to(early, i) && falls_to(late, j + 1) &&
			   b.value.whole >= early.samples[i - 1].value.whole &&
			   apart < interval_at(late, j);

	/* It is lower, and either scraper ran through that time without a fall. */
	for (; has(late, j - 1) && !falls_to(late, j) &&
		   !is_gap(step_to(late, j), interval_at(late, j));
		 j--)
		if (late.samples[j - 1].time <= a.time)
			return true;
	for (; has(early, i + 1) && !falls_to(early, i + 1) &&
		   !is_gap(step_to(early, i + 1), interval_at(early, i));
		 i++)
		if (early.samples[i + 1].time >= b.time)
			return true;
	return false;
}

/*
 * Whether the other's samples [from, to), which lie just before sample "next"
 * of "kept", are in a gap.  After the last, a single one is only if that
 * scraper is late, as a short last step would make the series seem overdue.
 */
static bool
are_in_gap(const CrGapFill *fill, Scraper kept, ptrdiff_t next, Scraper other,
		   ptrdiff_t from, ptrdiff_t to)
{
	CrTime last = other.samples[to - 1].time;

	if (next == 0)
		return true;
	if (next < kept.count)
		return is_gap(step_to(kept, next), interval_at(other, from));
	return last > fill->until || cr_elapsed(kept.samples[next - 1].time,
											last) >= interval_at(other, from);
}

/* Whether a scraper read the series both before and soon after a time. */
static bool
outlives(const CrGapFill *fill, Scraper scraper, ptrdiff_t next)
{
	return has(scraper, next - 1) && has(scraper, next) &&
		   !cr_value_is_stale(fill->kind, scraper.samples[next].value) &&
		   !cr_value_is_stale(fill->kind, scraper.samples[next - 1].value);
}

size_t
cr_gap_fill(const CrGapFill *fill, const CrSample *kept_samples,
			size_t kept_count, const CrSample *other_samples,
			size_t other_count, CrSample *into)
{
	Scraper kept = {kept_samples, (ptrdiff_t) kept_count};
	Scraper other = {other_samples, (ptrdiff_t) other_count};
	ptrdiff_t passed = 0;
	size_t count = 0;

	for (ptrdiff_t next = 0; next <= kept.count; next++)
	{
		bool has_next = next < kept.count;
		ptrdiff_t from = passed;
		ptrdiff_t to;

		while (
			passed < other.count &&
			(!has_next || other.samples[passed].time < kept.samples[next].time))
			passed++;
		to = passed;
		while (next > 0 && from < to &&
			   other.samples[from].time == kept.samples[next - 1].time)
			from++;

		if (from < to && are_in_gap(fill, kept, next, other, from, to))
		{
			while (fill->is_counter && next > 0 && from < to &&
				   is_misdated(kept, next - 1, other, from))
				from++;
			while (fill->is_counter && has_next && from < to &&
				   is_misdated(other, to - 1, kept, next))
				to--;
			memcpy(into + count, other.samples + from,
				   (size_t) (to - from) * sizeof(CrSample));
			count += (size_t) (to - from);
		}

		/* A scraper also marks a series stale when its own scrape fails. */
		if (has_next &&
			!(cr_value_is_stale(fill->kind, kept.samples[next].value) &&
			  outlives(fill, other, passed)))
			into[count++] = kept.samples[next];
	}
	return count;
}
