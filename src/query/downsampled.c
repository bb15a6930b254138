/*
 * downsampled.c
 *	  Warnings for a query that asks for detail which downsampling has removed.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "glue/report.h"
#include "glue/value.h"
#include "query/downsampled.h"
#include "store/samples/omission_reader.h"

Downsampled
downsampled_find(const Stream *stream, Snapshot snapshot, const char *name,
				 CrTime since, CrTime until)
{
	Downsampled found = {name};
	int count = 0;

	if (stream != NULL && since <= until)
		found.runs = downsampled_runs(stream, snapshot, since, until, &count);
	for (int i = 0; i < count; i++)
		if (found.runs[i].last_time >= since &&
			found.runs[i].first_time <= until)
			found.runs[found.count++] = found.runs[i];
	return found;
}

static bool
cuts(const SortedRun *run, CrTime edge)
{
	return edge > run->first_time && edge <= run->last_time &&
		   edge % run->width != 0;
}

const SortedRun *
downsampled_cut_at(const Downsampled *downsampled, CrTime edge)
{
	for (int i = 0; i < downsampled->count; i++)
		if (cuts(&downsampled->runs[i], edge))
			return &downsampled->runs[i];
	return NULL;
}

const SortedRun *
downsampled_cut_by(const Downsampled *downsampled, Calendar *calendar,
				   CrTime since, CrTime until, int64 shift)
{
	for (int i = 0; i < downsampled->count; i++)
	{
		const SortedRun *run = &downsampled->runs[i];
		CrTime edge;

		CHECK_FOR_INTERRUPTS();
		if (run->first_time > CR_TIME_MAX - shift)
			continue;
		edge = Max(run->first_time + shift, since);
		while (edge < Min(until, CR_TIME_MAX) && edge - shift < run->last_time)
		{
			edge = calendar_next(calendar, edge);
			if ((shift > 0 || edge < until) && cuts(run, edge - shift))
				return run;
		}
	}
	return NULL;
}

void
warn_of_downsampling(const Downsampled *downsampled, const SortedRun *run,
					 const char *message, const char *hint)
{
	ereport(
		WARNING,
		(errmsg("%s", message),
		 errdetail("The day from %s of \"%s\" is downsampled to a width of %s.",
				   time_to_text(day_start(run_day(run->id))), downsampled->name,
				   duration_to_text(run->width)),
		 errhint("%s", hint)));
}

void
warn_of_cut(const Downsampled *downsampled, const SortedRun *run)
{
	if (run != NULL)
		warn_of_downsampling(
			downsampled, run,
			"figures of buckets that cut downsampled ones are not exact",
			"Begin and end the range and its buckets at multiples of that width, in UTC.");
}

bool
warn_of_hidden_gap(CrOmissions omissions, uint64 max_gap)
{
	for (size_t i = 0; i < omissions.count; i++)
	{
		const CrOmission *omission = &omissions.items[i];

		if (omission->longest <= max_gap ||
			cr_elapsed(omission->from, omission->to) <= max_gap)
			continue;
		ereport(
			WARNING,
			(errmsg("max_gap is too short for downsampled time"),
			 errdetail(
				 "Not every step from %s to %s is known to have been that short, so all of them are taken for a gap.",
				 time_to_text(omission->from), time_to_text(omission->to)),
			 omission->longest == CR_STEPS_UNKNOWN
				 ? errhint("The series was downsampled as a gauge.")
				 : errhint("Use a max_gap of at least %s.",
						   duration_to_text(omission->longest))));
		return true;
	}
	return false;
}
