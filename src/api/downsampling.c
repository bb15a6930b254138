/*
 * downsampling.c
 *	  Telling the user what downsampling has left to do.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "api/downsampling.h"
#include "glue/report.h"
#include "glue/value.h"
#include "store/catalog/storage_version.h"
#include "store/maintenance/downsample.h"

static bool
same_tiers(List *tiers, List *others)
{
	if (list_length(tiers) != list_length(others))
		return false;
	for (int i = 0; i < list_length(tiers); i++)
	{
		const DownsampleTier *a = list_nth(tiers, i);
		const DownsampleTier *b = list_nth(others, i);

		if (a->width != b->width ||
			memcmp(a->age, b->age, sizeof(Interval)) != 0)
			return false;
	}
	return true;
}

void
announce_downsampling(const Stream *before, const Stream *after)
{
	List *tiers = after->settings.downsample;
	TierProgress *progress;
	StringInfoData detail;
	int64 samples = 0;

	if (tiers == NIL || same_tiers(tiers, before->settings.downsample))
		return;
	progress = downsample_progress(after, GetActiveSnapshot());
	initStringInfo(&detail);
	for (int i = 0; i < list_length(tiers); i++)
	{
		const DownsampleTier *tier = list_nth(tiers, i);

		samples += progress[i].samples_left;
		appendStringInfo(&detail,
						 "%sDays before %s to be thinned to a width of %s: %d.",
						 i > 0 ? " " : "", time_to_text(progress[i].until),
						 duration_to_text(tier->width), progress[i].days_left);
	}
	if (after->storage_version < STORAGE_VERSION_LATEST)
		appendStringInfoString(
			&detail,
			" Samples that await migration will be thinned too, and are not counted.");
	ereport(
		NOTICE,
		(errmsg("downsampling will thin about " INT64_FORMAT
				" stored samples of stream \"%s\"",
				samples, after->name),
		 errdetail("%s", detail.data),
		 errhint(
			 "What it drops cannot be brought back. The view counter_rate.downsampling shows its progress.")));
}
