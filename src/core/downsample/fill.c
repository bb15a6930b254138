/*
 * fill.c
 *	  Keeping omissions true when one scraper's gaps are filled by another's.
 */
#include "core/downsample/fill.h"

static bool
has_any_within(const CrThinned *series, CrTime since, CrTime until)
{
	return cr_samples_any_within(series->samples, series->count, since, until);
}

static bool
is_in_omission(const CrThinned *series, CrTime from, CrTime to)
{
	return cr_omissions_bridge(series->omissions, from, to, CR_STEPS_UNKNOWN);
}

/* Whether a series lacks samples for a part of another's omission. */
static bool
has_gap_within(const CrThinned *series, const CrOmission *omission)
{
	uint64_t step =
		cr_elapsed(omission->from, omission->to) / omission->readings.count;
	size_t at =
		cr_samples_earlier(series->samples, series->count, omission->from);

	for (CrTime from = omission->from; from < omission->to; at++)
	{
		CrTime to =
			at < series->count && series->samples[at].time < omission->to
				? series->samples[at].time
				: omission->to;

		if (cr_elapsed(from, to) > step + step / 2 &&
			!is_in_omission(series, from, to))
			return true;
		from = to;
	}
	return false;
}

bool
cr_fill_thinned(const CrThinned *kept, CrOmissions other, CrThinned *both,
				CrBuffer *buffer, CrTime since, CrTime until)
{
	const CrOmission *own = kept->omissions.items;
	size_t taken = 0;
	size_t count = 0;

	for (size_t i = 0; i < both->count; i++)
	{
		CrTime time = both->samples[i].time;

		if (!is_in_omission(kept, time, time) ||
			has_any_within(kept, time, time))
			both->samples[count++] = both->samples[i];
	}
	both->count = count;

	for (size_t i = 0; i < other.count; i++)
	{
		const CrOmission *next = &other.items[i];

		if (has_any_within(kept, next->from, next->to) ||
			!has_any_within(both, next->from, next->from) ||
			!has_any_within(both, next->to, next->to))
			continue;
		for (; taken < kept->omissions.count && own[taken].to < next->to;
			 taken++)
			cr_write_bytes(buffer, &own[taken], sizeof(CrOmission));
		cr_write_bytes(buffer, next, sizeof(CrOmission));
	}
	for (; taken < kept->omissions.count; taken++)
		cr_write_bytes(buffer, &own[taken], sizeof(CrOmission));
	both->omissions = cr_omissions_in(buffer);

	for (size_t i = 0; i < other.count; i++)
		if (other.items[i].to > since && other.items[i].from < until &&
			has_gap_within(both, &other.items[i]))
			return false;
	return true;
}
