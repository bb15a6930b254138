/*
 * define.c
 *	  create_stream, alter_stream and drop_stream.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_class_d.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "tcop/utility.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"
#include "utils/timestamp.h"
#include "utils/varlena.h"

#include "api/arguments.h"
#include "api/downsampling.h"
#include "glue/compat.h"
#include "glue/text.h"
#include "ingest/control.h"
#include "ingest/format/format.h"
#include "ingest/source/address.h"
#include "ingest/source/source.h"
#include "query/downsampled.h"
#include "store/catalog/relation.h"
#include "store/samples/samples.h"
#include "store/table/table.h"

/* The longest that waiting to add a column may hold others up, at a time. */
#define QUEUE_MS 200

/* As in the declaration of create_stream. */
#define DEFAULT_TIME_FIELD "ts"

/* The arguments of create_stream. */
enum
{
	CREATE_NAME,
	CREATE_SOURCE,
	CREATE_FORMAT,
	CREATE_TIME_FIELD,
	CREATE_LABELS,
	CREATE_COUNTERS,
	CREATE_VALUE_TYPE,
	CREATE_SETTINGS,
	CREATE_GAUGES
};

/* The arguments of alter_stream. */
enum
{
	ALTER_STREAM,
	ALTER_SOURCE,
	ALTER_ADD_LABELS,
	ALTER_ADD_COUNTERS,
	ALTER_SETTINGS,
	ALTER_ADD_GAUGES,
	ALTER_SET_LABELS,
	ALTER_SET_COUNTERS,
	ALTER_TIME_FIELD,
	ALTER_SET_GAUGES
};

PG_FUNCTION_INFO_V1(counter_rate_create_stream);
PG_FUNCTION_INFO_V1(counter_rate_alter_stream);
PG_FUNCTION_INFO_V1(counter_rate_drop_stream);

static char *
lower_case(const char *word)
{
	return downcase_identifier(word, (int) strlen(word), false, false);
}

static char *
source_argument(FunctionCallInfo fcinfo, int number)
{
	char *source = text_argument(fcinfo, number, "source");

	return pg_strcasecmp(source, inbox_source.name) == 0 ? lower_case(source)
														 : source;
}

static Oid
value_type_from_text(const char *text)
{
	static const struct
	{
		const char *name;
		Oid type;
	} spellings[] = {{"double precision", FLOAT8OID},
					 {"double", FLOAT8OID},
					 {"float", FLOAT8OID},
					 {"float8", FLOAT8OID},
					 {"bigint", INT8OID},
					 {"int8", INT8OID},
					 {"numeric", NUMERICOID},
					 {"decimal", NUMERICOID}};

	for (size_t i = 0; i < lengthof(spellings); i++)
		if (pg_strcasecmp(text, spellings[i].name) == 0)
			return spellings[i].type;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value_type \"%s\"", text),
			errhint("Valid types are: double precision, bigint, numeric."));
}

/* The list of Mapping in an array argument, where "what" names one. */
static List *
mappings_argument(FunctionCallInfo fcinfo, int number, const char *what)
{
	List *mappings = NIL;
	Datum *texts;
	bool *nulls;
	int count;

	if (!is_given(fcinfo, number))
		return NIL;
	deconstruct_array(PG_GETARG_ARRAYTYPE_P(number), TEXTOID, -1, false,
					  TYPALIGN_INT, &texts, &nulls, &count);
	for (int i = 0; i < count; i++)
	{
		const char *entry = nulls[i] ? "" : TextDatumGetCString(texts[i]);
		Mapping *mapping = mapping_from_text(entry);

		if (mapping->name[0] == '\0' || mapping->path[0] == '\0' ||
			strpbrk(mapping->name, "\t\r\n") != NULL)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid %s \"%s\"", what, entry),
					errhint("Write each as \"name=path\", or as \"name\" if "
							"messages call it the same."));
		if (strcmp(what, "label") == 0)
			mapping->pattern = false;
		else if (!mapping->pattern && strchr(mapping->path, '*') != NULL &&
				 strcmp(mapping->name, mapping->path) != 0)
			ereport(WARNING, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("\"*\" stands for itself in %s \"%s\"", what, entry),
					errhint("A pattern cannot be renamed. Write it as \"%s\".",
							mapping->path));
		mappings = lappend(mappings, mapping);
	}
	return mappings;
}

static int
compare_names(const ListCell *a, const ListCell *b)
{
	return strcmp(((Mapping *) lfirst(a))->name, ((Mapping *) lfirst(b))->name);
}

static void
check_distinct(List *mappings, const char *what)
{
	List *sorted = list_copy(mappings);

	list_sort(sorted, compare_names);
	for (int i = 1; i < list_length(sorted); i++)
		if (compare_names(list_nth_cell(sorted, i - 1),
						  list_nth_cell(sorted, i)) == 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("the stream would have %s \"%s\" twice", what,
						   ((Mapping *) list_nth(sorted, i))->name));
}

static void
check_labels(List *labels)
{
	ListCell *cell;

	if (list_length(labels) > SERIES_MAX_LABELS)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("a stream can have at most %d labels", SERIES_MAX_LABELS));
	foreach (cell, labels)
	{
		const Mapping *label = lfirst(cell);

		if (strlen(label->name) >= NAMEDATALEN)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("label name \"%s\" is too long", label->name),
					errdetail("A column's name can have at most %d bytes.",
							  NAMEDATALEN - 1),
					errhint("Give it a shorter one, as in \"name=%s\".",
							label->path));
		if (relation_reserves(label->name))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("label name \"%s\" is reserved", label->name),
					errdetail("Any name is valid but ts, metric, labels, "
							  "series_id, value and those of system columns."),
					errhint("Give it another one, as in \"%s_label=%s\".",
							label->name, label->path));
	}
	check_distinct(labels, "label");
}

static void
check_fields(const Stream *stream)
{
	if (stream->time_field[0] == '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time_field must not be empty"));
	check_labels(stream->labels);
	check_distinct(stream->counters, "counter");
	check_distinct(list_concat_copy(stream->counters, stream->gauges),
				   "metric");
	(void) parser_create(stream);
}

static const Mapping *
find_mapping(List *mappings, const char *text, bool by_path)
{
	ListCell *cell;

	foreach (cell, mappings)
	{
		const Mapping *mapping = lfirst(cell);

		if (strcmp(by_path ? mapping->path : mapping->name, text) == 0)
			return mapping;
	}
	return NULL;
}

/* No error, as the counter may be added later, or be written by INSERT. */
static void
warn_of_unused_options(const Stream *stream)
{
	ListCell *cell;

	if (stream->counters == NIL || mappings_have_pattern(stream->counters) ||
		mappings_have_pattern(stream->gauges))
		return;
	foreach (cell, settings_options_metrics(&stream->settings))
	{
		const char *metric = lfirst(cell);
		const Mapping *renamed = find_mapping(stream->counters, metric, true);

		if (find_mapping(stream->counters, metric, false) == NULL)
			ereport(
				WARNING, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg(
					"setting \"options\" names metric \"%s\", which is not among the stream's counters",
					metric),
				renamed
					? errhint("The stream calls it \"%s\".", renamed->name)
					: errhint(
						  "Correct the name, or add the counter with alter_stream."));
	}
}

static void
warn_of_unused_time_field(const Stream *stream)
{
	if (strcmp(stream->format, "json") != 0 &&
		strcmp(stream->time_field, DEFAULT_TIME_FIELD) != 0)
		ereport(
			WARNING, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("time_field has no effect in format \"%s\"", stream->format),
			errdetail(
				"Only format \"json\" lets a stream choose where the time is."));
}

/* Split a stream's name, and check that the user may create it there. */
static Oid
creation_schema(text *name, char **relation)
{
	RangeVar *parts = makeRangeVarFromNameList(textToQualifiedNameList(name));
	Oid schema = RangeVarGetAndCheckCreationNamespace(parts, NoLock, NULL);

	if (isAnyTempNamespace(schema))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot create a stream in a temporary schema"),
				errdetail("Background workers could not reach it."));
	if (strcmp(get_namespace_name(schema), STORAGE_SCHEMA) == 0)
		ereport(ERROR, errcode(ERRCODE_RESERVED_NAME),
				errmsg("cannot create a stream in schema %s", STORAGE_SCHEMA));
	*relation = parts->relname;
	return schema;
}

Datum
counter_rate_create_stream(PG_FUNCTION_ARGS)
{
	ErrorContextCallback secrecy = {error_context_stack, keep_statement_secret};
	Stream *stream = palloc0(sizeof(Stream));
	Oid schema;

	error_context_stack = &secrecy;
	PreventCommandIfReadOnly("create_stream()");
	control_require_launcher();
	require_argument(fcinfo, CREATE_NAME, "name");
	schema = creation_schema(PG_GETARG_TEXT_PP(CREATE_NAME), &stream->name);
	stream->owner = GetUserId();
	stream->source = source_argument(fcinfo, CREATE_SOURCE);
	stream->format = lower_case(text_argument(fcinfo, CREATE_FORMAT, "format"));
	settings_change(&stream->settings, stream->format,
					PG_ARGISNULL(CREATE_SETTINGS)
						? NULL
						: PG_GETARG_JSONB_P(CREATE_SETTINGS));
	source_check(stream, NULL);
	error_context_stack = secrecy.previous;

	stream->time_field = text_argument(fcinfo, CREATE_TIME_FIELD, "time_field");
	stream->labels = mappings_argument(fcinfo, CREATE_LABELS, "label");
	stream->counters = mappings_argument(fcinfo, CREATE_COUNTERS, "counter");
	stream->gauges = mappings_argument(fcinfo, CREATE_GAUGES, "gauge");
	if (!is_given(fcinfo, CREATE_GAUGES) && format_is_protocol(stream->format))
		stream->gauges = list_make1(mapping_from_text("*"));
	stream->value_type = value_type_from_text(
		text_argument(fcinfo, CREATE_VALUE_TYPE, "value_type"));
	stream->kind = stream_kind(stream->value_type);
	check_fields(stream);
	warn_of_unused_options(stream);
	warn_of_unused_time_field(stream);

	stream->relid = relation_create(stream, schema, stream->name);
	stream_insert(stream);
	samples_create_storage(stream);
	control_stream_created(stream);
	PG_RETURN_OID(stream->relid);
}

/* Queue for the exclusive lock on a relation, but not for long. */
static bool
queue_briefly(Oid relid)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	int lock_timeout = LockTimeout;
	volatile bool locked = true;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		LockTimeout = QUEUE_MS;
		LockRelationOid(relid, AccessExclusiveLock);

		/* The timeout may have fired just as we got the lock. */
		CHECK_FOR_INTERRUPTS();
		LockTimeout = lock_timeout;
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		ErrorData *error;

		LockTimeout = lock_timeout;
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		if (error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE)
			ReThrowError(error);
		locked = false;
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return locked;
}

/*
 * A new column needs the exclusive lock, and the consumer would queue behind us
 * while we queued behind a long reader.  So wait for those who hold the
 * relation from outside the queue, and join it only for a moment.
 */
static void
lock_for_new_columns(Oid relid)
{
	LOCKTAG tag;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	do
		WaitForLockers(tag, AccessExclusiveLock, false);
	while (!queue_briefly(relid));
}

/*
 * Take at once the strongest lock that the change needs.  Raising it later
 * would deadlock with a writer that goes on to pause or alter the stream.
 */
static Stream *
open_to_alter(FunctionCallInfo fcinfo)
{
	Oid relid = PG_GETARG_OID(ALTER_STREAM);

	stream_check_owner(relid);
	if (mappings_argument(fcinfo, ALTER_ADD_LABELS, "label") != NIL)
		lock_for_new_columns(relid);

	/* A new source must not leave messages behind in the inbox. */
	return stream_open_owned(relid, PG_ARGISNULL(ALTER_SOURCE)
										? ShareUpdateExclusiveLock
										: ShareRowExclusiveLock);
}

/* Replace each of "mappings" by the change that has its name, if any. */
static void
set_paths(List *mappings, List *changes, const char *what)
{
	ListCell *cell;

	check_distinct(changes, what);
	foreach (cell, changes)
	{
		Mapping *change = lfirst(cell);
		ListCell *old = NULL;

		foreach (old, mappings)
			if (strcmp(((Mapping *) lfirst(old))->name, change->name) == 0)
				break;
		if (old == NULL)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
					errmsg("the stream has no %s \"%s\"", what, change->name),
					errhint("Add it with add_%ss.", what));
		lfirst(old) = change;
	}
}

Datum
counter_rate_alter_stream(PG_FUNCTION_ARGS)
{
	ErrorContextCallback secrecy = {error_context_stack, keep_statement_secret};
	const Stream *before;
	Stream after;
	List *labels;
	List *counters;

	error_context_stack = &secrecy;
	PreventCommandIfReadOnly("alter_stream()");
	require_argument(fcinfo, ALTER_STREAM, "stream");
	before = open_to_alter(fcinfo);
	after = *before;
	if (!PG_ARGISNULL(ALTER_SOURCE))
		after.source = source_argument(fcinfo, ALTER_SOURCE);
	if (!PG_ARGISNULL(ALTER_SETTINGS))
		settings_change(&after.settings, after.format,
						PG_GETARG_JSONB_P(ALTER_SETTINGS));
	source_check(&after, before);
	error_context_stack = secrecy.previous;

	labels = mappings_argument(fcinfo, ALTER_ADD_LABELS, "label");
	counters = mappings_argument(fcinfo, ALTER_ADD_COUNTERS, "counter");
	after.gauges = list_concat_copy(
		before->gauges, mappings_argument(fcinfo, ALTER_ADD_GAUGES, "gauge"));
	if (counters != NIL && before->counters == NIL &&
		strcmp(after.format, "json") != 0 &&
		find_mapping(after.gauges, "*", true) == NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("stream \"%s\" already takes every counter", before->name),
			errdetail("Naming some would leave out all the others."));
	after.labels = list_concat_copy(before->labels, labels);
	after.counters = list_concat_copy(before->counters, counters);
	set_paths(after.labels,
			  mappings_argument(fcinfo, ALTER_SET_LABELS, "label"), "label");
	set_paths(after.counters,
			  mappings_argument(fcinfo, ALTER_SET_COUNTERS, "counter"),
			  "counter");
	set_paths(after.gauges,
			  mappings_argument(fcinfo, ALTER_SET_GAUGES, "gauge"), "gauge");
	if (is_given(fcinfo, ALTER_TIME_FIELD))
	{
		after.time_field =
			text_argument(fcinfo, ALTER_TIME_FIELD, "time_field");
		warn_of_unused_time_field(&after);
	}
	check_fields(&after);
	if (!PG_ARGISNULL(ALTER_SETTINGS))
		warn_of_unused_options(&after);

	stream_update(&after);
	if (labels != NIL)
		relation_add_labels(&after, labels);
	announce_downsampling(before, &after);
	control_stream_altered(before, &after);
	if (!source_keeps_positions(before, &after) &&
		source_type(&after)->resolve != NULL && !after.settings.start_latest)
		notify_of_replay(&after);
	PG_RETURN_VOID();
}

/* The event trigger does the rest, as for any other DROP. */
Datum
counter_rate_drop_stream(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("drop_stream()");
	require_argument(fcinfo, 0, "stream");
	relation_drop(stream_open_owned(PG_GETARG_OID(0), AccessExclusiveLock));
	PG_RETURN_VOID();
}
