/*
 * setting_value.h
 *	  Reading one setting's value, in any of its spellings.
 */
#ifndef STORE_CATALOG_SETTING_VALUE_H
#define STORE_CATALOG_SETTING_VALUE_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "utils/jsonb.h"

/* A setting as it was given. */
typedef struct Given
{
	const char *key;
	JsonbValue *value;
} Given;

/* The place of a word, in any letter case, in a list that NULL ends; or -1. */
extern int setting_find_word(const char *word, const char *const *words);
extern char *setting_join_words(const char *const *words);

/* A value as text: a string without its quotes, anything else as JSON. */
extern char *setting_text(JsonbValue *value);

/* Raise the error for a bad value.  The readers below do that too. */
extern void setting_refuse(const Given *given, const char *hint);
extern bool setting_bool(const Given *given);

/* The place of the value among choices that NULL ends. */
extern int setting_choice(const Given *given, const char *const *choices);
extern int64 setting_count(const Given *given, double max);
extern double setting_ratio(const Given *given);

/* An error context callback, whose argument is the key. */
extern void setting_error_context(void *key);
extern Interval *setting_interval(const Given *given, bool zero_ok);

/* In microseconds, with 30 days to a month. */
extern int64 setting_duration(const Given *given, bool zero_ok);
extern bool setting_is_none(const Given *given);
extern bool setting_is_object(const JsonbValue *value);

/* The pairs of a JSON object, as a list of Given. */
extern List *setting_pairs(JsonbContainer *object);

#endif
