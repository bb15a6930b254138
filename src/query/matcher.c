/*
 * matcher.c
 *	  Conditions on a series' metric and labels, with PromQL's meaning.
 */
#include "postgres.h"

#include "query/matcher.h"

static int
compare_values(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

Matcher *
matcher_any_of(const char *label, List *values)
{
	Matcher *matcher = palloc(sizeof(Matcher));

	list_sort(values, compare_values);
	*matcher = (Matcher){label ? pstrdup(label) : NULL, .values = values};
	return matcher;
}

Matcher *
matcher_create(const char *name, MatchKind kind, const char *value)
{
	bool is_regex = kind == MATCH_REGEX || kind == MATCH_NOT_REGEX;
	Matcher *matcher = matcher_any_of(
		strcmp(name, METRIC_LABEL) == 0 ? NULL : name,
		is_regex ? regex_literals(value) : list_make1(pstrdup(value)));

	matcher->negated = kind == MATCH_NOT_EQUAL || kind == MATCH_NOT_REGEX;
	if (matcher->values == NIL)
		matcher->regex = regex_compile(value);
	return matcher;
}

static int
compare_with_value(const void *slice, const void *cell)
{
	const char *value = lfirst((const ListCell *) cell);

	return slice_compare(*(const Slice *) slice, slice_of(value));
}

bool
matcher_accepts(const Matcher *matcher, Slice value)
{
	const List *values = matcher->values;

	if (matcher->regex != NULL)
		return regex_matches(matcher->regex, value) != matcher->negated;
	return (values != NIL &&
			bsearch(&value, values->elements, list_length(values),
					sizeof(ListCell), compare_with_value) != NULL) !=
		   matcher->negated;
}

bool
matchers_accept(List *matchers, const Series *series)
{
	ListCell *cell;

	foreach (cell, matchers)
	{
		const Matcher *matcher = lfirst(cell);
		Slice value = LITERAL("");

		if (matcher->label == NULL)
			value = series_metric(series);
		else
			series_label(series, matcher->label, &value);
		if (!matcher_accepts(matcher, value))
			return false;
	}
	return true;
}

static bool
test_value(void *matcher, const char *value)
{
	return matcher_accepts(matcher, slice_of(value));
}

/* The index holds the labels that series have, not those that they lack. */
static bool
is_indexed(const Matcher *matcher)
{
	return matcher->regex == NULL && !matcher->negated &&
		   (matcher->label == NULL ? matcher->values != NIL
								   : !matcher_accepts(matcher, LITERAL("")));
}

static void
add_test(SeriesFilter *filter, Matcher *matcher)
{
	LabelTest *test = palloc(sizeof(LabelTest));

	*test =
		(LabelTest){matcher->label ? matcher->label : "", test_value, matcher};
	filter->tests = lappend(filter->tests, test);
}

void
matchers_apply(SeriesQuery *query, List *matchers)
{
	SeriesFilter filter = {0};
	ListCell *cell;

	foreach (cell, matchers)
	{
		Matcher *matcher = lfirst(cell);

		/* No label has the empty name, which in a test means the metric. */
		if (matcher->label != NULL && matcher->label[0] == '\0')
		{
			if (!test_value(matcher, ""))
				series_filter_require_label(&filter, matcher->label, NIL);
		}
		else if (is_indexed(matcher) && matcher->label != NULL)
			series_filter_require_label(&filter, matcher->label,
										matcher->values);
		else if (is_indexed(matcher) && filter.metrics == NIL)
			filter.metrics = matcher->values;
		else
			add_test(&filter, matcher);
	}
	query->filter = filter;
}

char *
matchers_sole_metric(List *matchers)
{
	ListCell *cell;

	foreach (cell, matchers)
	{
		const Matcher *matcher = lfirst(cell);

		if (matcher->label == NULL && !matcher->negated &&
			list_length(matcher->values) == 1)
			return linitial(matcher->values);
	}
	return NULL;
}
