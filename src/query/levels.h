/*
 * levels.h
 *	  Each gauge's figures by bucket, combined over groups of labels.
 */
#ifndef QUERY_LEVELS_H
#define QUERY_LEVELS_H

#include "query/bucket_query.h"

typedef enum Combine
{
	COMBINE_SUM,
	COMBINE_AVG,
	COMBINE_MIN,
	COMBINE_MAX
} Combine;

enum
{
	LEVEL_AVG,
	LEVEL_MIN,
	LEVEL_MAX,
	LEVEL_LAST,
	LEVEL_FIGURES
};

typedef struct LevelsRow
{
	CrTime bucket;
	double figures[LEVEL_FIGURES];
	int64 samples;
	int32 series;	/* if 0, there are no figures */
	bool lacks_avg; /* a series' mean was lost to downsampling */
} LevelsRow;

typedef void (*LevelsReceiver)(void *arg, Jsonb *labels, const LevelsRow *row);

/* Give the rows by group and then by bucket. */
extern void levels_run(const BucketQuery *query, Combine combine,
					   LevelsReceiver receive, void *arg);

#endif
