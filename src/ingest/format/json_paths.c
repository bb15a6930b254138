/*
 * json_paths.c
 *	  The paths of a json stream, arranged for walking documents.
 */
#include "postgres.h"

#include "ingest/format/json_paths.h"

#define ELEMENTS "[]"

static Field *
add_field(Scope *scope, const char *path, size_t size)
{
	Field *field = palloc0(sizeof(Field));

	field->path = (Slice){pnstrdup(path, size), (int) size};
	scope->fields = lappend(scope->fields, field);
	return field;
}

/* Where a path next enters an array, or NULL. */
static const char *
find_elements(const char *path)
{
	for (const char *p = path; (p = strstr(p, ELEMENTS)) != NULL; p++)
		if (p[2] == '\0' || p[2] == '.' || strncmp(p + 2, ELEMENTS, 2) == 0)
			return p;
	return NULL;
}

/* Find or make the scope of a path, and leave in *rest what follows it. */
static Scope *
enter_scope(Scope *scope, const char *path, const char **rest)
{
	const char *brackets;

	*rest = path;
	for (int depth = 0;
		 depth < MESSAGE_MAX_DEPTH && (brackets = find_elements(*rest)) != NULL;
		 depth++)
	{
		Slice prefix = slice_between(path, brackets + strlen(ELEMENTS));
		Scope *inner = NULL;
		ListCell *cell;

		foreach (cell, scope->inner)
			if (slice_is(((Scope *) lfirst(cell))->path, prefix))
				inner = lfirst(cell);
		if (inner == NULL)
		{
			inner = palloc0(sizeof(Scope));
			inner->path = prefix;
			inner->array = add_field(scope, *rest, brackets - *rest);
			scope->inner = lappend(scope->inner, inner);
		}
		scope = inner;
		*rest = slice_end(prefix) + (*slice_end(prefix) == '.');
	}
	return scope;
}

static void
add_named_field(Scope *scope, List **list, const char *path, Slice name,
				MetricType type)
{
	Field *field = add_field(scope, path, strlen(path));

	field->name = name;
	field->type = type;
	if (list == NULL)
		list = &scope->metrics;
	*list = lappend(*list, field);
}

/*
 * Add to "list" or, given none, to the metrics.  A key may hold brackets too.
 */
static void
add_path(JsonPaths *paths, List **list, const char *name, const char *path,
		 MetricType type)
{
	const char *whole = slice_from_server(path).data;
	const char *rest;
	Scope *scope = enter_scope(&paths->document, whole, &rest);

	add_named_field(&paths->document, list, whole, slice_from_server(name),
					type);
	if (scope != &paths->document)
		add_named_field(scope, list, rest, slice_from_server(name), type);
}

static void
add_pattern(JsonPaths *paths, const char *pattern)
{
	const char *rest;
	Scope *scope =
		enter_scope(&paths->document, slice_from_server(pattern).data, &rest);

	if (scope != &paths->document &&
		memchr(scope->path.data, '*', scope->path.size))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid pattern \"%s\"", pattern),
				errdetail("The path to an array must be spelled out."));
}

static void
add_mappings(JsonPaths *paths, List **list, List *mappings, MetricType type)
{
	ListCell *cell;

	foreach (cell, mappings)
	{
		const Mapping *mapping = lfirst(cell);

		if (mapping->pattern)
			add_pattern(paths, mapping->path);
		else
			add_path(paths, list, mapping->name, mapping->path, type);
	}
}

static int
compare_fields(const ListCell *a, const ListCell *b)
{
	return slice_compare(((Field *) lfirst(a))->path,
						 ((Field *) lfirst(b))->path);
}

static void
sort_fields(Scope *scope)
{
	ListCell *cell;

	list_sort(scope->fields, compare_fields);
	foreach (cell, scope->inner)
		sort_fields(lfirst(cell));
}

void
json_paths_init(JsonPaths *paths, const Stream *stream)
{
	paths->document.path = LITERAL("");
	add_path(paths, &paths->times, "ts", stream->time_field, METRIC_UNKNOWN);
	add_mappings(paths, &paths->labels, stream->labels, METRIC_UNKNOWN);
	add_mappings(paths, NULL, stream->counters, METRIC_COUNTER);
	add_mappings(paths, NULL, stream->gauges, METRIC_GAUGE);
	sort_fields(&paths->document);
}
