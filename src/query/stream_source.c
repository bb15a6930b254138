/*
 * stream_source.c
 *	  The series of a stream, read straight from its storage.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/snapmgr.h"

#include "glue/value.h"
#include "query/stream_source.h"
#include "query/stream_stats.h"

typedef struct StreamSource
{
	SeriesSource source;
	Snapshot snapshot;
} StreamSource;

typedef struct StreamReader
{
	SourceReader methods;
	Reader *reader;
} StreamReader;

static List *
find_series(SeriesSource *source, List *matchers)
{
	SeriesQuery query = {source->stream, ((StreamSource *) source)->snapshot};

	matchers_apply(&query, matchers);
	return series_select(&query);
}

static List *
list_values(SeriesSource *source, List *matchers, const char *label)
{
	SeriesQuery query = {0};

	if (label[0] == '\0')
		return NIL;
	matchers_apply(&query, matchers);
	return series_label_values(
		source->stream, ((StreamSource *) source)->snapshot,
		strcmp(label, METRIC_LABEL) == 0 ? "" : label, &query.filter);
}

static List *
select_series(SeriesSource *source, List *matchers,
			  const SampleRequest *request)
{
	return find_series(source, matchers);
}

static CrCursor *
open_cursor(SourceReader *reader, const Series *series)
{
	return reader_open(((StreamReader *) reader)->reader, series);
}

static void
release_cursor(SourceReader *reader, CrCursor *cursor)
{
	reader_release(((StreamReader *) reader)->reader, cursor);
}

static void
end_reader(SourceReader *reader)
{
	reader_end(((StreamReader *) reader)->reader);
}

static SourceReader *
read_series(SeriesSource *source, List *series, CrTime since, CrTime until,
			bool neighbours)
{
	SeriesQuery query = {source->stream, ((StreamSource *) source)->snapshot,
						 since, until, neighbours};
	StreamReader *reader = palloc(sizeof(StreamReader));

	*reader = (StreamReader){{open_cursor, release_cursor, end_reader},
							 series_read(&query, series)};
	return &reader->methods;
}

static CrTime
newest_sample(SeriesSource *source, CrTime now)
{
	return stream_newest_sample(source->stream,
								((StreamSource *) source)->snapshot, now);
}

static List *
names_of(List *mappings)
{
	List *names = NIL;
	ListCell *cell;

	foreach (cell, mappings)
	{
		char *name = ((Mapping *) lfirst(cell))->name;

		/* A pattern is no name. */
		if (strchr(name, '*') == NULL)
			names = lappend(names, name);
	}
	return names;
}

SeriesSource *
stream_source_open(const Stream *stream)
{
	StreamSource *source = palloc(sizeof(StreamSource));

	/* A grant on every column is as good as one on the relation. */
	if (pg_class_aclcheck(stream->relid, GetUserId(), ACL_SELECT) !=
			ACLCHECK_OK &&
		pg_attribute_aclcheck_all(stream->relid, GetUserId(), ACL_SELECT,
								  ACLMASK_ALL) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_TABLE, stream->name);

	*source = (StreamSource){{.name = stream->name,
							  .stream = stream,
							  .base_stream = stream,
							  .declared_metrics = names_of(list_concat_copy(
								  stream->counters, stream->gauges)),
							  .declared_labels = names_of(stream->labels),
							  .value_type = value_type_of(stream->value_type),
							  .find = find_series,
							  .values = list_values,
							  .select = select_series,
							  .read = read_series,
							  .newest = newest_sample},
							 GetActiveSnapshot()};
	return &source->source;
}
