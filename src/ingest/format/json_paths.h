/*
 * json_paths.h
 *	  The paths of a json stream, arranged for walking documents.
 *
 * A document is a record, and so is each element of an array that a path enters
 * with "[]".  The paths that lead into the same records make up a scope.
 */
#ifndef INGEST_FORMAT_JSON_PATHS_H
#define INGEST_FORMAT_JSON_PATHS_H

#include "ingest/format/json_reader.h"

/* Something that the stream reads, and what the record has there. */
typedef struct Field
{
	Slice path; /* within its scope, followed by a NUL */
	JsonItem item;

	/* The elements of an array would each read these again, however long. */
	bool faulty; /* the item is no time or label */
	bool has_time;
	TimestampTz time;

	Slice name;
	MetricType type;
} Field;

typedef struct Scope
{
	Slice path;	   /* from the document, such as "ports[]" */
	Field *array;  /* in the scope around it */
	List *fields;  /* by path, so those within an object are adjacent */
	List *metrics; /* those fields that are metrics */
	List *inner;   /* of Scope */
} Scope;

typedef struct JsonPaths
{
	Scope document;
	List *times; /* of Field, in all scopes; the innermost last */
	List *labels;
} JsonPaths;

extern void json_paths_init(JsonPaths *paths, const Stream *stream);

#endif
