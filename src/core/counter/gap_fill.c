/*
 * gap_fill.c
 *	  Filling the gaps in one scraper's samples with another's of the same
 * thing.
 *
 * The union of the two would do if their clocks agreed.  But where one lags,
 * a counter's union falls a little at every other sample, and each fall would
 * count as a restart.  So the other scraper is heard only in a gap, which is a
 * step of more than one and a half of its own, and across a restart, where it
 * may have seen more of what was counted before.  At both ends of such a step,
 * its samples that would make a fall that neither scraper saw are left out.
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

/* Whether a scraper took the step to a sample on time, and saw no fall. */
static bool
runs_to(Scraper scraper, ptrdiff_t index, uint64_t interval)
{
	return step_to(scraper, index) != UINT64_MAX && !falls_to(scraper, index) &&
		   !is_gap(step_to(scraper, index), interval);
}

/*
 * As interval_at.  A lone step may be an outage, so then the other scraper's
 * interval is taken if it is shorter.
 */
static uint64_t
likely_interval(Scraper scraper, ptrdiff_t index, uint64_t others)
{
	uint64_t own = interval_at(scraper, index);
	bool is_lone = !has(scraper, index - 1) || !has(scraper, index + 1);

	return is_lone && others > 0 && others < own ? others : own;
}

/* Whether either scraper ran from sample "i" to sample "j" without a fall. */
static bool
is_watched(Scraper early, ptrdiff_t i, Scraper late, ptrdiff_t j)
{
	uint64_t of_early = interval_at(early, i);
	uint64_t of_late = interval_at(late, j);

	for (ptrdiff_t k = j; runs_to(late, k, likely_interval(late, k, of_early));
		 k--)
		if (late.samples[k - 1].time <= early.samples[i].time)
			return true;
	for (ptrdiff_t k = i;
		 runs_to(early, k + 1, likely_interval(early, k, of_late)); k++)
		if (early.samples[k + 1].time >= late.samples[j].time)
			return true;
	return false;
}

/* The value up to two steps before a sample, but not before a restart. */
static uint64_t
recent_value(Scraper scraper, ptrdiff_t index)
{
	for (int n = 0;
		 n < 2 && runs_to(scraper, index, interval_at(scraper, index)); n++)
		index--;
	return scraper.samples[index].value.whole;
}

/*
 * Whether sample "j" of "late" was read before sample "i" of "early", although
 * it is dated after it.
 */
static bool
is_misdated(Scraper early, ptrdiff_t i, Scraper late, ptrdiff_t j)
{
	uint64_t a = early.samples[i].value.whole;
	uint64_t b = late.samples[j].value.whole;
	uint64_t interval = likely_interval(late, j, interval_at(early, i));
	bool is_near =
		cr_elapsed(early.samples[i].time, late.samples[j].time) / 2 < interval;

	/* Each saw a restart: the first just before "a", the second after "b". */
	if (b >= a)
		return is_near && falls_to(early, i) && falls_to(late, j + 1) &&
			   b >= early.samples[i - 1].value.whole;
	if (is_watched(early, i, late, j))
		return true;

	/* Each has just seen a restart; or "b" is merely a recent value. */
	if (falls_to(late, j) && !is_gap(step_to(late, j), interval))
		return is_near && falls_to(early, i);
	return is_near && (b >= recent_value(early, i) || falls_to(early, i));
}

/* Whether a scraper read the series both before and soon after a time. */
static bool
outlives(const CrGapFill *fill, Scraper scraper, ptrdiff_t next)
{
	return has(scraper, next - 1) && has(scraper, next) &&
		   !cr_value_is_stale(fill->kind, scraper.samples[next].value) &&
		   !cr_value_is_stale(fill->kind, scraper.samples[next - 1].value);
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

	if (next == 0 || (fill->is_counter && falls_to(kept, next)))
		return true;

	/* A scrape that failed ends no gap. */
	if (next < kept.count &&
		cr_value_is_stale(fill->kind, kept.samples[next - 1].value))
		return true;
	if (next < kept.count &&
		cr_value_is_stale(fill->kind, kept.samples[next].value) &&
		outlives(fill, other, to))
		return is_gap(
			cr_elapsed(kept.samples[next - 1].time, other.samples[to].time),
			interval_at(other, from));
	if (next < kept.count)
		return is_gap(step_to(kept, next), interval_at(other, from));
	return last > fill->until || cr_elapsed(kept.samples[next - 1].time,
											last) >= interval_at(other, from);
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
