/*
 * matcher.h
 *	  Conditions on a series' metric and labels, with PromQL's meaning.
 *
 * A series that lacks a label has the value "" for it.
 */
#ifndef QUERY_MATCHER_H
#define QUERY_MATCHER_H

#include "query/regex.h"
#include "query/series_set.h"

/* What PromQL calls the metric, where it stands among labels. */
#define METRIC_LABEL "__name__"

/* These have the numbers of Prometheus' remote read protocol. */
typedef enum MatchKind
{
	MATCH_EQUAL,
	MATCH_NOT_EQUAL,
	MATCH_REGEX,
	MATCH_NOT_REGEX
} MatchKind;

typedef struct Matcher
{
	char *label; /* NULL for the metric */
	bool negated;
	Regex *regex; /* the value must match this; or, if it is NULL, */
	List *values; /* be one of these char *, which are in order */
} Matcher;

/* "name" is a label's or METRIC_LABEL.  A bad expression is an error. */
extern Matcher *matcher_create(const char *name, MatchKind kind,
							   const char *value);

/* It takes over the list.  "label" is NULL for the metric. */
extern Matcher *matcher_any_of(const char *label, List *values);

extern bool matcher_accepts(const Matcher *matcher, Slice value);

/* The rest take a list of Matcher, of which all must hold. */
extern bool matchers_accept(List *matchers, const Series *series);

/* Set a query's filter, so that it selects those series. */
extern void matchers_apply(SeriesQuery *query, List *matchers);

/* The only metric that they can select, or NULL if there may be several. */
extern char *matchers_sole_metric(List *matchers);

#endif
