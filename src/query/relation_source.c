/*
 * relation_source.c
 *	  The series of any table, view or foreign table, read by queries.
 *
 * One query gives the samples in the range, as a compressed part for each
 * series, and those parts are kept in memory.  A neighbour of the range may lie
 * any distance away.  So on each side, one query finds where each series' rows
 * begin and end there, and another reads as far as the series need.
 */
#include "postgres.h"

#include "access/relation.h"
#include "common/int.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "glue/compat.h"
#include "glue/series.h"
#include "query/own_cursor.h"
#include "query/relation_source.h"
#include "query/relation_sql.h"
#include "store/catalog/release.h"

#define TIME "r.ts::pg_catalog.timestamptz"
#define EXTENT \
	"pg_catalog.min(" TIME "), pg_catalog.max(" TIME "), " \
	"pg_catalog.count(*)"

/* A series that was silent for this many of its mean steps has ended. */
#define SILENT_STEPS 10

typedef enum Side
{
	BEFORE,
	WITHIN,
	AFTER,
	SIDE_COUNT
} Side;

/* A series' rows on one side, by their distance from the range. */
typedef struct Extent
{
	int64 rows;
	uint64 nearest;
	uint64 farthest;
	uint64 samples_read;
} Extent;

typedef struct Entry
{
	int64 id;
	Series *series; /* NULL if the matchers refuse it */
	List *parts;	/* of encoded series, as varlenas */
	Extent sides[SIDE_COUNT];
} Entry;

typedef struct RelationSource
{
	SeriesSource source;
	RelationSql *sql;
	HTAB *selected;	 /* of Entry */
	bool has_gauges; /* their parts are from gauge_series */
	CrTime now;
	CrTime newest;
} RelationSource;

typedef struct Search
{
	RelationSource *source;
	List *matchers;
	SampleRequest request;
	char *aggregate;
	HTAB *by_id;
	List *entries; /* those that the matchers accept */
	Side side;	   /* that is being read */
} Search;

typedef struct RelationReader
{
	SourceReader methods;
	const RelationSource *source;
	CrTime since;
	CrTime until;
	bool neighbours;
} RelationReader;

static Search
begin_search(SeriesSource *source, List *matchers)
{
	HASHCTL control = {.keysize = sizeof(int64),
					   .entrysize = sizeof(Entry),
					   .hcxt = CurrentMemoryContext};

	return (Search){(RelationSource *) source, matchers,
					.by_id =
						hash_create("counter_rate series", 256, &control,
									HASH_ELEM | HASH_BLOBS | HASH_CONTEXT)};
}

static int
compare_ids(const ListCell *a, const ListCell *b)
{
	int64 x = ((const Entry *) lfirst(a))->id;
	int64 y = ((const Entry *) lfirst(b))->id;

	return (x > y) - (x < y);
}

/* In an order that does not depend on the plan, as sums of floats do on it. */
static List *
found_series(Search *search)
{
	List *series = NIL;
	ListCell *cell;

	list_sort(search->entries, compare_ids);
	foreach (cell, search->entries)
		series = lappend(series, ((Entry *) lfirst(cell))->series);
	return series;
}

/* Return NULL if the matchers refuse the series. */
static Entry *
enter(Search *search, Slice key)
{
	int64 id = series_key_id(key);
	bool found;
	Entry *entry = hash_search(search->by_id, &id, HASH_ENTER, &found);

	if (!found)
	{
		*entry = (Entry){id, series_of_key(id, key)};
		if (matchers_accept(search->matchers, entry->series))
			search->entries = lappend(search->entries, entry);
		else
			entry->series = NULL;
	}
	return entry->series ? entry : NULL;
}

static void
take_series(void *search, Slice key, const Datum *values, const bool *nulls)
{
	enter(search, key);
}

static List *
find_series(SeriesSource *source, List *matchers)
{
	Search search = begin_search(source, matchers);

	relation_sql_run(search.source->sql, NULL, matchers, DT_NOBEGIN, DT_NOEND,
					 take_series, &search);
	return found_series(&search);
}

static void
note_time(RelationSource *source, CrTime time)
{
	if (time <= source->now)
		source->newest = Max(source->newest, time);
}

static void
take_part(void *arg, Slice key, const Datum *values, const bool *nulls)
{
	Search *search = arg;
	Entry *entry = nulls[0] ? NULL : enter(search, key);
	CrSeriesInfo info;

	if (entry == NULL)
		return;
	entry->parts = lappend(entry->parts, PG_DETOAST_DATUM_COPY(values[0]));
	info = series_datum_info(PointerGetDatum(llast(entry->parts)));
	entry->sides[search->side].samples_read += info.count;
	note_time(search->source, info.last_time);

	/* One fraction in a numeric column makes floats of all. */
	if (info.kind == CR_FLOAT)
		search->source->source.value_type = CR_DOUBLE;
}

/* The time at a distance from the range, or the end of time. */
static CrTime
time_beyond(const Search *search, Side side, uint64 distance)
{
	CrTime since = search->request.since;
	CrTime until = search->request.until;

	if (side == BEFORE)
		return since <= CR_TIME_MIN ||
					   distance >= cr_elapsed(CR_TIME_MIN, since)
				   ? DT_NOBEGIN
				   : (CrTime) (since - distance);
	return until >= CR_TIME_MAX || distance >= cr_elapsed(until, CR_TIME_MAX)
			   ? DT_NOEND
			   : (CrTime) (until + distance);
}

static void
take_extent(void *arg, Slice key, const Datum *values, const bool *nulls)
{
	Search *search = arg;
	Entry *entry = enter(search, key);
	CrTime first = DatumGetTimestampTz(values[0]);
	CrTime last = DatumGetTimestampTz(values[1]);
	bool before = search->side == BEFORE;
	uint64 nearest = before ? cr_elapsed(last, search->request.since)
							: cr_elapsed(search->request.until, first);
	Extent *extent;

	if (entry == NULL)
		return;
	extent = &entry->sides[search->side];
	if (extent->rows == 0 || nearest < extent->nearest)
		extent->nearest = nearest;
	extent->farthest = Max(extent->farthest, nearest + cr_elapsed(first, last));
	extent->rows += DatumGetInt64(values[2]);
	note_time(search->source, first);
	note_time(search->source, last);
}

/* Query the rows on one side, further away than "near", and up to "far". */
static void
query_side(Search *search, Side side, uint64 near, uint64 far,
		   const char *aggregates, RowReceiver receive)
{
	CrTime inner = time_beyond(search, side, near + 1);
	CrTime outer = time_beyond(search, side, far);

	search->side = side;
	if (!TIMESTAMP_NOT_FINITE(inner))
		relation_sql_run(search->source->sql, aggregates, search->matchers,
						 Min(inner, outer), Max(inner, outer), receive, search);
}

static uint64
multiply(uint64 distance, uint64 factor)
{
	uint64 product;

	return pg_mul_u64_overflow(distance, factor, &product) ? PG_UINT64_MAX
														   : product;
}

/*
 * How far to read on for a series, or 0, once a side has been read up to a
 * distance.  It needs its next sample, and before the range its last step.  A
 * row may be none, being NULL or NaN, so one try need not be enough.
 */
static uint64
needed_distance(const Entry *entry, Side side, uint64 read)
{
	const Extent *extent = &entry->sides[side];
	bool goes_on = entry->sides[WITHIN].samples_read > 0 ||
				   entry->sides[side == BEFORE ? AFTER : BEFORE].rows > 0;
	uint64 span = extent->farthest - extent->nearest;
	uint64 step = span / Max(extent->rows - 1, 1);

	if (extent->farthest <= read ||
		extent->samples_read >= (side == BEFORE ? 2 : 1) ||
		(!goes_on && (side == AFTER || extent->nearest / SILENT_STEPS > step)))
		return 0;
	return Min(
		Max(extent->nearest + Min(multiply(step, 2), span), multiply(read, 4)),
		extent->farthest);
}

static void
read_neighbours(Search *search, Side side)
{
	uint64 read = 0;

	for (;;)
	{
		uint64 needed = 0;
		ListCell *cell;

		foreach (cell, search->entries)
			needed = Max(needed, needed_distance(lfirst(cell), side, read));
		if (needed == 0)
			return;
		query_side(search, side, read, needed, search->aggregate, take_part);
		read = needed;
	}
}

static char *
aggregate_call(bool gauges)
{
	if (gauges)
		return "counter_rate.gauge_series(" TIME ", r.value)";
	return psprintf("%s.counter_series(" TIME ", r.value)",
					quote_identifier(get_namespace_name(release_schema())));
}

/* Add the list of metrics that the matchers come to, if they lack one. */
static List *
with_metrics_listed(SeriesSource *source, List *matchers)
{
	List *metrics = NIL;
	List *names = NIL;
	ListCell *cell;

	if (matchers_sole_metric(matchers) != NULL)
		return matchers;
	foreach (cell, find_series(source, matchers))
	{
		Slice metric = series_metric(lfirst(cell));

		metrics = list_append_unique(
			metrics, makeString(pnstrdup(metric.data, metric.size)));
	}
	foreach (cell, metrics)
		names = lappend(names, strVal(lfirst(cell)));
	return lappend(list_copy(matchers), matcher_any_of(NULL, names));
}

static List *
select_series(SeriesSource *source, List *matchers,
			  const SampleRequest *request)
{
	Search search = begin_search(source, matchers);
	uint64 gap = request->max_gap;

	/* No pattern is sent there, and other metrics may be no counters. */
	if (search.source->sql->merges_barrier)
		search.matchers = with_metrics_listed(source, matchers);
	search.source->selected = search.by_id;
	search.source->has_gauges = request->gauges;
	source->value_type = request->gauges ? CR_DOUBLE : CR_UNSIGNED;
	search.request = *request;
	search.aggregate = aggregate_call(request->gauges);
	search.side = WITHIN;

	/* A last step counts for one and a half of its length after its end. */
	relation_sql_run(search.source->sql, search.aggregate, search.matchers,
					 time_beyond(&search, BEFORE, multiply(gap, 3)),
					 time_beyond(&search, AFTER, gap), take_part, &search);
	if (gap == 0)
	{
		query_side(&search, BEFORE, 0, PG_UINT64_MAX, EXTENT, take_extent);
		query_side(&search, AFTER, 0, PG_UINT64_MAX, EXTENT, take_extent);
		read_neighbours(&search, BEFORE);
		read_neighbours(&search, AFTER);
	}
	return found_series(&search);
}

/* Its whole numbers are the bits of doubles, which must not be converted. */
static void
add_gauge_part(CrCursor *cursor, Datum part)
{
	CrKind kind;
	Samples samples = cursor_read_all(
		series_datum_cursor(part, CR_TIME_MIN, CR_TIME_MAX, false, &kind));

	cr_cursor_add_samples(cursor, samples.data, samples.count);
}

static CrCursor *
open_cursor(SourceReader *methods, const Series *series)
{
	const RelationReader *reader = (RelationReader *) methods;
	const Entry *entry =
		hash_search(reader->source->selected, &series->id, HASH_FIND, NULL);
	MemoryContext caller;
	CrCursor *cursor = own_cursor_begin(
		cr_kind_of(reader->source->source.value_type), &caller);
	ListCell *cell;

	cr_cursor_reset(cursor, reader->since, reader->until, reader->neighbours);
	foreach (cell, entry->parts)
	{
		if (reader->source->has_gauges)
			add_gauge_part(cursor, PointerGetDatum(lfirst(cell)));
		else
		{
			CrBytes bytes = series_datum_bytes(PointerGetDatum(lfirst(cell)));

			cr_cursor_add_bytes(cursor, bytes.data, bytes.size);
		}
	}
	MemoryContextSwitchTo(caller);
	return cursor;
}

static void
end_reader(SourceReader *reader)
{
	pfree(reader);
}

static SourceReader *
read_series(SeriesSource *source, List *series, CrTime since, CrTime until,
			bool neighbours)
{
	RelationReader *reader = palloc(sizeof(RelationReader));

	*reader = (RelationReader){{open_cursor, own_cursor_release, end_reader},
							   (RelationSource *) source,
							   since,
							   until,
							   neighbours};
	return &reader->methods;
}

static CrTime
newest_sample(SeriesSource *source, CrTime now)
{
	return ((RelationSource *) source)->newest;
}

SeriesSource *
relation_source_open(Oid relid)
{
	RelationSource *source = palloc(sizeof(RelationSource));
	Relation relation = relation_open(relid, NoLock);
	RelationOrigin origin = relation_origin(relid);
	RelationSql *sql = relation_sql_create(relation, &origin);

	release_require("1.1.0", "reading a relation that is not a stream");
	*source = (RelationSource){{.name = get_rel_name(relid),
								.base_stream = origin.stream,
								.declared_labels = sql->labels.columns,
								.find = find_series,
								.select = select_series,
								.read = read_series,
								.newest = newest_sample},
							   sql,
							   .now = GetCurrentTimestamp(),
							   .newest = DT_NOBEGIN};
	relation_close(relation, NoLock);
	return &source->source;
}
