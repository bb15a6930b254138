/*
 * metric_rules.c
 *	  Which metrics a stream keeps, and as what.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "store/catalog/metric_rules.h"

Slice
slice_from_server(const char *text)
{
	char *copy = pstrdup(pg_server_to_any(text, (int) strlen(text), PG_UTF8));

	return slice_of(copy);
}

static int
literal_bytes(Slice pattern)
{
	int count = 0;

	for (int i = 0; i < pattern.size; i++)
		count += pattern.data[i] != '*';
	return count;
}

static void
add_rules(MetricRules *rules, List *mappings, MetricType type)
{
	ListCell *cell;

	foreach (cell, mappings)
	{
		const Mapping *mapping = lfirst(cell);
		MetricRule rule = {slice_from_server(mapping->name),
						   slice_from_server(mapping->path), type};

		if (mapping->pattern)
			rules->patterns[rules->pattern_count++] = rule;
		else
			rules->names[rules->name_count++] = rule;
	}
}

static int
compare_paths(const void *a, const void *b)
{
	return slice_compare(((const MetricRule *) a)->path,
						 ((const MetricRule *) b)->path);
}

/* Between patterns with as much text, a counter's comes first. */
static int
compare_patterns(const void *first, const void *second)
{
	const MetricRule *a = first;
	const MetricRule *b = second;
	int order = literal_bytes(b->path) - literal_bytes(a->path);

	return order != 0 ? order : (int) a->type - (int) b->type;
}

MetricRules
metric_rules_make(const Stream *stream)
{
	size_t size = sizeof(MetricRule) *
				  (list_length(stream->counters) + list_length(stream->gauges));
	MetricRules rules = {.names = palloc(size),
						 .patterns = palloc(size),
						 .all_counters = stream->counters == NIL};

	add_rules(&rules, stream->counters, METRIC_COUNTER);
	add_rules(&rules, stream->gauges, METRIC_GAUGE);
	qsort(rules.names, rules.name_count, sizeof(MetricRule), compare_paths);
	qsort(rules.patterns, rules.pattern_count, sizeof(MetricRule),
		  compare_patterns);
	return rules;
}

const MetricRule *
metric_rules_named(const MetricRules *rules, Slice path, int *count)
{
	int low = 0;
	int high = rules->name_count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (slice_compare(rules->names[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < rules->name_count && slice_is(rules->names[high].path, path))
		high++;
	*count = high - low;
	return &rules->names[low];
}

/* After a mismatch, only the last star needs to take one byte more. */
static bool
matches(Slice pattern, Slice text)
{
	const char *p = pattern.data;
	const char *after_star = NULL;
	int star_end = 0;

	for (int i = 0; i < text.size;)
	{
		if (*p == '*')
		{
			after_star = ++p;
			star_end = i;
			if (*p == '\0')
				return true;
		}
		else if (*p != '\0' && *p == text.data[i])
		{
			p++;
			i++;
		}
		else if (after_star == NULL)
			return false;
		else
		{
			p = after_star;
			i = ++star_end;
		}
	}
	return p[strspn(p, "*")] == '\0';
}

bool
metric_rules_keep(const MetricRules *rules, Slice metric, MetricType *type)
{
	if (*type == METRIC_COUNTER && rules->all_counters)
		return true;
	for (int i = 0; i < rules->pattern_count; i++)
	{
		const MetricRule *rule = &rules->patterns[i];

		if ((*type == METRIC_GAUGE && rule->type == METRIC_COUNTER) ||
			!matches(rule->path, metric))
			continue;
		if (*type == METRIC_UNKNOWN &&
			(rule->type == METRIC_COUNTER || literal_bytes(rule->path) > 0))
			*type = rule->type;
		return true;
	}
	return *type == METRIC_UNKNOWN && rules->all_counters;
}
