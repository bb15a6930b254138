/*
 * earlier_samples.c
 *	  The step that led to the first sample that a query has read of a series.
 */
#include "postgres.h"

#include "core/gauge/level_walk.h"
#include "query/earlier_samples.h"

/* How far before the range each reader goes.  The last has all history. */
static const uint64 reaches[] = {USECS_PER_HOUR, 32 * USECS_PER_DAY,
								 PG_UINT64_MAX};

struct EarlierSamples
{
	GroupReader *groups;
	SourceReader *own;
	CrTime since;
	SourceReader *readers[lengthof(reaches)]; /* begun when they are needed */
};

EarlierSamples *
earlier_samples_begin(GroupReader *groups, SourceReader *reader, CrTime since)
{
	EarlierSamples *earlier = palloc(sizeof(EarlierSamples));

	*earlier = (EarlierSamples){groups, reader, since};
	return earlier;
}

void
earlier_samples_end(EarlierSamples *earlier)
{
	for (size_t i = 0; i < lengthof(reaches); i++)
		if (earlier->readers[i] != NULL)
			earlier->readers[i]->end(earlier->readers[i]);
}

CrTime
earlier_samples_find(EarlierSamples *earlier, const Series *series, CrTime time)
{
	CrTime since = earlier->since;
	CrTime found = source_latest_time(earlier->own, series, time - 1);
	uint64 silence = time < since ? cr_elapsed(time, since) : 0;
	size_t tier = 0;

	/*
	 * The query's reader may have more than it must, but never a shorter step.
	 */
	if (since <= CR_TIME_MIN ||
		(found != INT64_MIN &&
		 !cr_level_lasts(cr_elapsed(found, time), silence)))
		return found;

	while (reaches[tier] < silence)
		tier++;
	if (earlier->readers[tier] == NULL)
		earlier->readers[tier] = group_reader_read(
			earlier->groups,
			(CrTime) (since -
					  Min(reaches[tier], cr_elapsed(CR_TIME_MIN, since))),
			since, true);
	return source_latest_time(earlier->readers[tier], series, time - 1);
}
