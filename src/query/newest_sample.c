/*
 * newest_sample.c
 *	  How far a stream has come, without reading its series.
 */
#include "postgres.h"

#include "query/newest_sample.h"
#include "store/catalog/progress.h"
#include "store/samples/runs.h"

CrTime
newest_sample(const Stream *stream, Snapshot snapshot, CrTime now)
{
	CrTime newest = DT_NOBEGIN;
	int count;
	SortedRun *runs = runs_read(stream, snapshot, &count);
	ListCell *cell;

	for (int i = 0; i < count; i++)
		if (runs[i].last_time <= now)
			newest = Max(newest, runs[i].last_time);
	foreach (cell, progress_list(stream->id, snapshot))
	{
		const Progress *progress = lfirst(cell);

		if (progress->last_sample_time <= now)
			newest = Max(newest, progress->last_sample_time);
	}
	return newest;
}
