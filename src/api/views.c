/*
 * views.c
 *	  The rows of the views streams, positions, segments, rejects, gaps,
 *	  metrics and downsampling.
 *
 * Each function is about one stream, and gives no rows to a user who may not
 * read it, except that pg_monitor sees all that shows nothing of a message.
 * What comes from tables is read in the query's snapshot, so the
 * counts agree with the samples that the same query sees.
 */
#include "postgres.h"

#include "catalog/pg_authid_d.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "glue/report.h"
#include "ingest/format/message_labels.h"
#include "ingest/status.h"
#include "ingest/workers/jobs.h"
#include "store/catalog/gaps.h"
#include "store/catalog/metrics.h"
#include "store/catalog/position.h"
#include "store/catalog/rejects.h"
#include "store/catalog/segments.h"
#include "store/maintenance/downsample.h"
#include "store/samples/samples.h"
#include "store/series/series_find.h"

#define MAX_COLUMNS 24

/* A function's result, and the row that is being filled from left to right. */
typedef struct Rows
{
	ReturnSetInfo *result;
	Datum values[MAX_COLUMNS];
	bool nulls[MAX_COLUMNS];
	int filled;
} Rows;

typedef struct MetricCount
{
	const char *metric;
	int64 series;
} MetricCount;

PG_FUNCTION_INFO_V1(counter_rate_readable_streams);
PG_FUNCTION_INFO_V1(counter_rate_monitored_streams);
PG_FUNCTION_INFO_V1(counter_rate_status_rows);
PG_FUNCTION_INFO_V1(counter_rate_position_rows);
PG_FUNCTION_INFO_V1(counter_rate_segment_rows);
PG_FUNCTION_INFO_V1(counter_rate_reject_rows);
PG_FUNCTION_INFO_V1(counter_rate_gap_rows);
PG_FUNCTION_INFO_V1(counter_rate_metric_rows);
PG_FUNCTION_INFO_V1(counter_rate_downsampling_rows);

static void
put(Rows *rows, Datum value, bool known)
{
	Assert(rows->filled < MAX_COLUMNS);
	rows->values[rows->filled] = value;
	rows->nulls[rows->filled++] = !known;
}

static void
put_int(Rows *rows, int32 value)
{
	put(rows, Int32GetDatum(value), true);
}

/* A negative count is not known. */
static void
put_count(Rows *rows, int64 count)
{
	put(rows, Int64GetDatum(count), count >= 0);
}

static void
put_text(Rows *rows, const char *string)
{
	put(rows, string ? CStringGetTextDatum(string) : 0, string != NULL);
}

static void
put_time(Rows *rows, TimestampTz time)
{
	put(rows, TimestampTzGetDatum(time), time != NEVER);
}

static void
put_mappings(Rows *rows, List *mappings, bool known)
{
	put(rows, mappings_show(mappings), known);
}

/* The functions of release 1.0.0 take fewer columns. */
static void
end_row(Rows *rows)
{
	Assert(rows->filled >= rows->result->setDesc->natts);
	tuplestore_putvalues(rows->result->setResult, rows->result->setDesc,
						 rows->values, rows->nulls);
	rows->filled = 0;
}

static Rows
begin_rows(FunctionCallInfo fcinfo)
{
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	return (Rows){.result = (ReturnSetInfo *) fcinfo->resultinfo};
}

static bool
may_monitor(Oid relid)
{
	return samples_may_read(relid) ||
		   has_privs_of_role(GetUserId(), ROLE_PG_MONITOR);
}

/* NULL if the stream is gone, or not the user's to see. */
static Stream *
open_if(bool (*may)(Oid relid), Oid relid)
{
	return may(relid) ? stream_open(relid, AccessShareLock, true) : NULL;
}

static Datum
list_streams(FunctionCallInfo fcinfo, bool (*may)(Oid relid))
{
	Rows rows = begin_rows(fcinfo);
	List *streams = stream_list();
	ListCell *cell;

	foreach (cell, streams)
	{
		if (!may(lfirst_oid(cell)))
			continue;
		put(&rows, ObjectIdGetDatum(lfirst_oid(cell)), true);
		end_row(&rows);
	}
	return 0;
}

Datum
counter_rate_readable_streams(PG_FUNCTION_ARGS)
{
	return list_streams(fcinfo, samples_may_read);
}

Datum
counter_rate_monitored_streams(PG_FUNCTION_ARGS)
{
	return list_streams(fcinfo, may_monitor);
}

Datum
counter_rate_position_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_if(may_monitor, PG_GETARG_OID(0));
	List *positions = stream ? status_positions(stream) : NIL;
	ListCell *cell;

	foreach (cell, positions)
	{
		const Position *position = lfirst(cell);

		put_int(&rows, position->partition);
		put_text(&rows, position->position);
		put_count(&rows, position->lag);
		end_row(&rows);
	}
	return 0;
}

static void
put_status(Rows *rows, const Stream *stream)
{
	StreamStatus status = status_read(stream);
	Interval waited_for = {.time = status.total.waited_for};

	put_text(rows, stream->source);
	put_text(rows, status.state);
	put_count(rows, status.total.messages);
	put_count(rows, status.total.samples);
	put_count(rows, status.total.rejected);
	put_count(rows, status.total.ignored);
	put_count(rows, status.lag);
	put_time(rows, status.total.last_sample_time);
	put_time(rows, status.total.last_commit_at);
	put_count(rows, status.total.waits);
	put(rows, IntervalPGetDatum(&waited_for), true);
	put_text(rows, status.last_error);
	put_text(rows, status.wait_reason);
	put_text(rows, stream->format);
	put(rows, JsonbPGetDatum(stream->settings.given),
		stream->settings.given != NULL);
	put_text(rows, stream->time_field);
	put_mappings(rows, stream->labels, true);
	put_mappings(rows, stream->counters, stream->counters != NIL);
	put_mappings(rows, stream->gauges, true);
	put_text(rows, format_type_be(stream->value_type));
	end_row(rows);
}

Datum
counter_rate_status_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_if(may_monitor, PG_GETARG_OID(0));

	if (stream)
		put_status(&rows, stream);
	return 0;
}

static void
put_segment(Rows *rows, const Segment *segment, const char *state,
			const Job *builder)
{
	bool building =
		builder->building == segment->number && segment->sealed_at == NEVER;

	put_count(rows, segment->number);
	put_text(rows, state);
	put_count(rows, segment->samples);
	put_time(rows, segment->opened_at);
	put_time(rows, segment->committed_at);
	put_time(rows, segment->sealed_at);
	put_int(rows, segment->consumer);
	put_time(rows, building ? builder->build_started_at : NEVER);
	put_count(rows, building ? builder->built_samples : -1);
	end_row(rows);
}

static void
put_segments(Rows *rows, const Stream *stream)
{
	List *segments = segments_list(stream->id, GetActiveSnapshot());
	List *consumers = progress_list(stream->id, GetActiveSnapshot());
	Job builder = {.building = NO_SEGMENT};
	ListCell *cell;

	job_peek(job_key(stream->relid, JOB_BUILDER), &builder);
	foreach (cell, segments)
	{
		const Segment *segment = lfirst(cell);

		put_segment(rows, segment,
					segment->sealed_at == NEVER ? "committing" : "sealed",
					&builder);
	}
	foreach (cell, consumers)
	{
		const Progress *progress = lfirst(cell);
		Segment open = {.number = progress->segment,
						.consumer = progress->consumer,
						.samples = progress->segment_samples,
						.opened_at = progress->opened_at,
						.committed_at = NEVER,
						.sealed_at = NEVER};

		if (open.number != NO_SEGMENT &&
			(open.consumer < stream->settings.consumers || open.samples > 0))
			put_segment(rows, &open,
						progress->committing == NO_SEGMENT ? "consuming"
														   : "temporary",
						&builder);
	}
}

Datum
counter_rate_segment_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_if(may_monitor, PG_GETARG_OID(0));

	if (stream)
		put_segments(&rows, stream);
	return 0;
}

static void
put_reject(const Reject *reject, void *arg)
{
	Rows *rows = arg;
	bytea *message = cstring_to_text_with_len(reject->data, (int) reject->size);

	put_int(rows, reject->partition);
	put_text(rows, reject->position);
	put(rows, PointerGetDatum(message), true);
	put_time(rows, reject->message_time);
	put_text(rows, reject->reason);
	put_time(rows, reject->rejected_at);
	put(rows,
		reject->labels.size > 0
			? JsonbPGetDatum(message_labels_to_jsonb(reject->labels))
			: 0,
		reject->labels.size > 0);
	end_row(rows);
	pfree(message);
}

Datum
counter_rate_reject_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_if(samples_may_read, PG_GETARG_OID(0));

	if (stream)
		rejects_visit(stream->id, GetActiveSnapshot(), put_reject, &rows);
	return 0;
}

Datum
counter_rate_gap_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_if(may_monitor, PG_GETARG_OID(0));
	List *gaps = stream ? gaps_list(stream->id, GetActiveSnapshot()) : NIL;
	ListCell *cell;

	foreach (cell, gaps)
	{
		const SkippedGap *gap = lfirst(cell);

		put_int(&rows, gap->partition);
		put_text(&rows, gap->from);
		put_text(&rows, gap->to);
		put_text(&rows, gap->reason);
		put_time(&rows, gap->skipped_at);
		end_row(&rows);
	}
	return 0;
}

static int
compare_names(const ListCell *a, const ListCell *b)
{
	return strcmp(((MetricCount *) lfirst(a))->metric,
				  ((MetricCount *) lfirst(b))->metric);
}

static List *
append_metric(List *metrics, const char *metric, int64 series)
{
	MetricCount *count = palloc(sizeof(MetricCount));

	*count = (MetricCount){metric, series};
	return lappend(metrics, count);
}

/* The metric of each series, and each that the stream names, sorted. */
static List *
list_metrics(const Stream *stream)
{
	List *all = series_find(stream, GetActiveSnapshot(), &(SeriesFilter){0});
	List *named = list_concat_copy(stream->counters, stream->gauges);
	List *metrics = NIL;
	ListCell *cell;

	foreach (cell, all)
		metrics = append_metric(metrics, series_metric(lfirst(cell)).data, 1);
	foreach (cell, named)
		if (!((Mapping *) lfirst(cell))->pattern)
			metrics =
				append_metric(metrics, ((Mapping *) lfirst(cell))->name, 0);
	list_sort(metrics, compare_names);
	return metrics;
}

static void
put_metrics(Rows *rows, const Stream *stream)
{
	MetricCatalog *catalog = metrics_open(stream);
	List *metrics = list_metrics(stream);
	int64 series = 0;
	ListCell *cell;

	foreach (cell, metrics)
	{
		const MetricCount *count = lfirst(cell);
		const ListCell *next = lnext(metrics, cell);
		MetricInfo info;

		series += count->series;
		if (next != NULL && compare_names(cell, next) == 0)
			continue;
		info = metrics_find(catalog, count->metric);
		put_text(rows, count->metric);
		put_text(rows, metric_type_name(info.type));
		put_text(rows, info.unit);
		put_text(rows, info.help);
		put_count(rows, series);
		end_row(rows);
		series = 0;
	}
}

Datum
counter_rate_metric_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_if(samples_may_read, PG_GETARG_OID(0));

	if (stream)
		put_metrics(&rows, stream);
	return 0;
}

Datum
counter_rate_downsampling_rows(PG_FUNCTION_ARGS)
{
	Rows rows = begin_rows(fcinfo);
	Stream *stream = open_if(may_monitor, PG_GETARG_OID(0));
	List *tiers = stream ? stream->settings.downsample : NIL;
	TierProgress *progress =
		tiers ? downsample_progress(stream, GetActiveSnapshot()) : NULL;

	for (int i = 0; i < list_length(tiers); i++)
	{
		const DownsampleTier *tier = list_nth(tiers, i);

		put(&rows, IntervalPGetDatum(tier->age), true);
		put(&rows, IntervalPGetDatum(covered_to_interval(tier->width)), true);
		put_time(&rows, progress[i].until);
		put_int(&rows, progress[i].days);
		put_int(&rows, progress[i].days_left);
		put_count(&rows, progress[i].samples_left);
		put_count(&rows, progress[i].bytes);
		end_row(&rows);
	}
	return 0;
}
