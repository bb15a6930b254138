/*
 * stream_stats.c
 *	  What is known of a stream without reading its series.
 */
#include "postgres.h"

#include "query/stream_stats.h"
#include "store/catalog/progress.h"
#include "store/samples/runs.h"

CrTime
stream_newest_sample(const Stream *stream, Snapshot snapshot, CrTime now)
{
	CrTime newest = runs_latest_end(stream, snapshot, now);
	ListCell *cell;

	foreach (cell, progress_list(stream->id, snapshot))
	{
		const Progress *progress = lfirst(cell);

		if (progress->last_sample_time <= now)
			newest = Max(newest, progress->last_sample_time);
	}
	return newest;
}
