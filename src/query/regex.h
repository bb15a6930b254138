/*
 * regex.h
 *	  Regular expressions as Prometheus reads them, run by PostgreSQL's engine.
 *
 * The syntax is RE2's, the whole value must match, and "." matches a newline.
 * What the engine cannot do as RE2 does is an error.
 */
#ifndef QUERY_REGEX_H
#define QUERY_REGEX_H

#include "nodes/pg_list.h"

#include "store/series/series_key.h"

typedef struct Regex Regex;

/* It lasts as long as the current memory context. */
extern Regex *regex_compile(const char *pattern);

extern bool regex_matches(Regex *regex, Slice value);

/*
 * The pattern for SQL's operator ~ that has the same matches in any locale and
 * encoding, or NULL if there is none.
 */
extern const char *regex_for_sql(const Regex *regex);

/* If a pattern only lists values, as "a|b" or "(a|b\.c)" do: those; or NIL. */
extern List *regex_literals(const char *pattern);

#endif
