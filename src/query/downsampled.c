/*
 * downsampled.c
 *	  Warnings for a query that asks for detail which downsampling has removed.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/counter/step.h"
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

void
warn_of_hidden_fall(CrTime time)
{
	ereport(
		WARNING,
		(errmsg("a reset in downsampled time is not exact"),
		 errdetail(
			 "A counter falls at %s, among samples that downsampling has dropped.",
			 time_to_text(time)),
		 errhint(
			 "A sample came late, or the series was downsampled as a gauge. If that sample is wrong, delete it.")));
}

bool
warn_of_hidden_falls(CrKind kind, const CrOptions *options, CrSample *previous,
					 const CrSample *samples, size_t count,
					 CrOmissions omissions)
{
	for (size_t i = 0; i < count; i++)
	{
		CrSample from = *previous;
		CrSample to = samples[i];

		if (to.value.whole == 0 && options->skip_zeros)
			continue;
		*previous = to;
		if (to.value.whole < from.value.whole && from.time < to.time &&
			cr_omissions_bridge(omissions, from.time, to.time,
								CR_STEPS_UNKNOWN) &&
			cr_step(kind, options, from, to).reset)
		{
			warn_of_hidden_fall(to.time);
			return true;
		}
	}
	return false;
}

/* No age is below a day, and a counter's figures ignore a repeat. */
static bool
may_count_repeats(const Stream *stream, CrTime since, CrTime until)
{
	return since <= GetCurrentTimestamp() - USECS_PER_DAY &&
		   stream->gauges != NIL &&
		   downsampled_find(stream, NULL, stream->name, since, until).count > 0;
}

void
notify_of_late_samples(const Stream *stream, CrTime since, CrTime until)
{
	if (!may_count_repeats(stream, since, until))
		return;
	ereport(
		NOTICE,
		(errmsg("the new samples reach into downsampled time of stream \"%s\"",
				stream->name),
		 errdetail(
			 "Any that repeats a dropped sample now counts twice in a gauge's mean."),
		 errhint("To load a stretch again, first delete its whole buckets.")));
}

void
notify_of_replay(const Stream *stream)
{
	if (!may_count_repeats(stream, CR_TIME_MIN, CR_TIME_MAX))
		return;
	ereport(
		NOTICE,
		(errmsg("a replay may reach into downsampled time of stream \"%s\"",
				stream->name),
		 errdetail(
			 "If messages from that time are read again, their dropped samples count twice in a gauge's mean."),
		 errhint(
			 "Before they are read, delete their whole buckets, but no further back than the broker's messages go.")));
}
