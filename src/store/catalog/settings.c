/*
 * settings.c
 *	  A stream's settings, checked and with defaults filled in.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "glue/calendar.h"
#include "glue/compat.h"
#include "glue/options.h"
#include "glue/text.h"
#include "store/catalog/setting_value.h"
#include "store/catalog/settings.h"
#include "store/series/series_key.h"

#define MAX_PARTITION 99999 /* as in librdkafka */
#define MAX_COUNT 1e12
#define MAX_TIME_MULTIPLE 1000000

typedef enum SettingId
{
	SETTING_BATCH_TIMEOUT,
	SETTING_CONSUMERS,
	SETTING_DOWNSAMPLE,
	SETTING_ON_GAP,
	SETTING_OPTIONS,
	SETTING_PARTITIONS,
	SETTING_PAUSELESS,
	SETTING_TEMPORARY_RATIO,
	SETTING_TEMPORARY_TIMEOUT,
	SETTING_REDIS_LABELS,
	SETTING_RETENTION,
	SETTING_SEGMENT_ROWS,
	SETTING_SEGMENT_TIME,
	SETTING_SERIES_LIMIT,
	SETTING_START,
	SETTING_TIME_MAX_AHEAD,
	SETTING_TIME_UNIT,
	SETTING_ZERO_AT_START
} SettingId;

static const char *const setting_keys[] = {
	[SETTING_BATCH_TIMEOUT] = "batch.timeout",
	[SETTING_CONSUMERS] = "consumers",
	[SETTING_DOWNSAMPLE] = "downsample",
	[SETTING_ON_GAP] = "on.gap",
	[SETTING_OPTIONS] = "options",
	[SETTING_PARTITIONS] = "partitions",
	[SETTING_PAUSELESS] = "pauseless.consumption.enabled",
	[SETTING_TEMPORARY_RATIO] =
		"pauseless.consumption.temporary.segment.size.ratio",
	[SETTING_TEMPORARY_TIMEOUT] = "pauseless.consumption.timeout",
	[SETTING_REDIS_LABELS] = "redis.labels",
	[SETTING_RETENTION] = "retention",
	[SETTING_SEGMENT_ROWS] = "segment.rows",
	[SETTING_SEGMENT_TIME] = "segment.time",
	[SETTING_SERIES_LIMIT] = "series.limit",
	[SETTING_START] = "start",
	[SETTING_TIME_MAX_AHEAD] = "time.max.ahead",
	[SETTING_TIME_UNIT] = "time.unit",
	[SETTING_ZERO_AT_START] = "zero.at.start",
	NULL};

static const StreamSettings defaults = {
	.pauseless = true,
	.temporary_ratio = 0.2,
	.temporary_timeout = 10 * USECS_PER_MINUTE,
	.segment_rows = 1000000,
	.segment_time = USECS_PER_HOUR,
	.batch_timeout = 50 * 1000,
	.series_limit = 5000000,
	.time_unit = TIME_UNIT_BY_FORMAT,
	.time_multiple = 1,
	.time_max_ahead = SETTINGS_NO_LIMIT,
	.consumers = 1,
};

/* Read a unit, perhaps after a multiple: "ms", "10ms", "100 us". */
static void
read_time_unit(StreamSettings *settings, const Given *given)
{
	static const char *const units[] = {"s", "ms", "us", "ns", NULL};
	char *text = setting_text(given->value);
	long multiple =
		isdigit((unsigned char) *text) ? strtol(text, &text, 10) : 1;
	int unit = setting_find_word(text + strspn(text, " "), units);

	if (unit < 0 || multiple < 1 || multiple > MAX_TIME_MULTIPLE)
		setting_refuse(
			given,
			psprintf(
				"Valid values are: %s, and multiples of them up to %d, such as 10ms.",
				setting_join_words(units), MAX_TIME_MULTIPLE));
	settings->time_unit = TIME_UNIT_S + unit;
	settings->time_multiple = (int) multiple;
}

/* Read "all", or numbers and ranges: [0, 1], "0,1", "{0,1}", "0-3 8". */
static List *
read_partitions(const Given *given)
{
	static const char *const separators = "[]{}\", \t\r\n";
	const char *next = setting_text(given->value);
	Bitmapset *members = NULL;
	List *partitions = NIL;
	int member = -1;

	if (pg_strcasecmp(next, "all") == 0)
		return NIL;
	for (next += strspn(next, separators); isdigit((unsigned char) *next);
		 next += strspn(next, separators))
	{
		char *end;
		long first = strtol(next, &end, 10);
		long last = first;

		end += strspn(end, " ");
		if (*end == '-')
			last = strtol(end + 1, &end, 10);
		if (last < first || last > MAX_PARTITION || end[-1] == '-')
			break;
		members = bms_add_range(members, (int) first, (int) last);
		next = end;
	}
	if (*next != '\0' || members == NULL)
		setting_refuse(given,
					   "Give \"all\", or partition numbers such as [0, 1] or "
					   "\"0-3, 8\".");
	while ((member = bms_next_member(members, member)) >= 0)
		partitions = lappend_int(partitions, member);
	return partitions;
}

/* Read ["host", "dc"], "host, dc" or "{host,dc}". */
static List *
read_field_names(const Given *given)
{
	static const char *const hint =
		"Give the names of fields other than \"message\", such as [\"host\", \"dc\"].";
	JsonbValue *value = given->value;
	List *names = NIL;
	ListCell *cell;

	if (value->type == jbvString)
	{
		char *state;

		for (char *name = strtok_r(setting_text(value), "{,}", &state);
			 name != NULL; name = strtok_r(NULL, "{,}", &state))
			names = lappend(names, text_trimmed(name, strlen(name)));
	}
	else if (value->type != jbvBinary ||
			 !JsonContainerIsArray(value->val.binary.data))
		setting_refuse(given, hint);
	else
		for (uint32 i = 0; i < JsonContainerSize(value->val.binary.data); i++)
		{
			JsonbValue *name =
				getIthJsonbValueFromContainer(value->val.binary.data, i);

			names = lappend(names,
							name->type == jbvString ? setting_text(name) : "");
		}

	foreach (cell, names)
		if (*(char *) lfirst(cell) == '\0' ||
			strcmp(lfirst(cell), "message") == 0)
			setting_refuse(given, hint);
	if (list_length(names) > SERIES_MAX_LABELS)
		setting_refuse(given,
					   psprintf("Give at most %d names.", SERIES_MAX_LABELS));
	return names;
}

static DownsampleTier *
read_tier(const char *key, const Given *pair)
{
	JsonbValue age_text = {
		jbvString, .val.string = {(int) strlen(pair->key), (char *) pair->key}};
	Given age = {key, &age_text};
	Given width = {key, pair->value};
	DownsampleTier *tier = palloc(sizeof(DownsampleTier));

	*tier = (DownsampleTier){setting_interval(&age, false),
							 setting_duration(&width, false)};
	if (interval_usecs(tier->age) < USECS_PER_DAY)
		setting_refuse(
			&age,
			"Give an age of at least 1 day. The keys are ages, and the values are widths.");
	if (tier->width % USECS_PER_SEC != 0 || USECS_PER_DAY % tier->width != 0)
		setting_refuse(
			&width,
			"Give a width of whole seconds that divides a day, such as \"5 minutes\" or \"1 hour\".");
	return tier;
}

static int
compare_ages(const ListCell *left, const ListCell *right)
{
	double a = interval_usecs(((const DownsampleTier *) lfirst(left))->age);
	double b = interval_usecs(((const DownsampleTier *) lfirst(right))->age);

	return (a > b) - (a < b);
}

static List *
read_tiers(const Given *given)
{
	List *tiers = NIL;
	ListCell *cell;

	if (!setting_is_object(given->value))
		setting_refuse(
			given,
			"Give ages and widths, such as {\"30 days\": \"5 minutes\", \"1 year\": \"1 hour\"}.");
	foreach (cell, setting_pairs(given->value->val.binary.data))
		tiers = lappend(tiers, read_tier(given->key, lfirst(cell)));
	list_sort(tiers, compare_ages);
	for_each_from (cell, tiers, 1)
	{
		int64 width = ((DownsampleTier *) lfirst(cell))->width;
		int64 finer = ((DownsampleTier *) lfirst(cell - 1))->width;

		if (compare_ages(cell - 1, cell) == 0)
			setting_refuse(given, "Give each age only once.");
		if (width <= finer)
			setting_refuse(given, "Give greater widths for greater ages.");
		if (width % finer != 0)
			setting_refuse(
				given,
				"Give widths of which each is a multiple of the one before.");
	}
	return tiers;
}

static void
check_ages(const StreamSettings *settings)
{
	const DownsampleTier *oldest;

	if (settings->downsample == NIL || settings->retention == NULL)
		return;
	oldest = llast(settings->downsample);
	if (interval_usecs(oldest->age) >= interval_usecs(settings->retention))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg(
				"setting \"downsample\" has an age that is not below the retention"),
			errdetail("Samples would be dropped before they reach that age."),
			errhint("Leave that age out, or raise the setting \"retention\"."));
}

static SettingId
find_setting(const char *key)
{
	int id = setting_find_word(key, setting_keys);

	if (id < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown setting \"%s\"", key),
				errhint("Valid settings are: %s, " SETTINGS_KAFKA_PREFIX "*.",
						setting_join_words(setting_keys)));
	return (SettingId) id;
}

static void
read_setting(StreamSettings *settings, const Given *given)
{
	static const char *const gap_choices[] = {"stop", "skip", NULL};
	static const char *const starts[] = {"earliest", "latest", NULL};

	switch (find_setting(given->key))
	{
		case SETTING_BATCH_TIMEOUT:
			settings->batch_timeout = setting_duration(given, true);
			break;
		case SETTING_CONSUMERS:
			settings->consumers =
				(int) setting_count(given, SETTINGS_MAX_CONSUMERS);
			break;
		case SETTING_DOWNSAMPLE:
			settings->downsample =
				setting_is_none(given) ? NIL : read_tiers(given);
			break;
		case SETTING_ON_GAP:
			settings->skip_gaps = setting_choice(given, gap_choices) == 1;
			break;
		case SETTING_OPTIONS:
			/* Checked when it is set, and read by settings_options. */
			break;
		case SETTING_PARTITIONS:
			settings->partitions = read_partitions(given);
			break;
		case SETTING_PAUSELESS:
			settings->pauseless = setting_bool(given);
			break;
		case SETTING_TEMPORARY_RATIO:
			settings->temporary_ratio = setting_ratio(given);
			break;
		case SETTING_TEMPORARY_TIMEOUT:
			settings->temporary_timeout = setting_duration(given, false);
			break;
		case SETTING_REDIS_LABELS:
			settings->redis_labels = read_field_names(given);
			break;
		case SETTING_RETENTION:
			if (!setting_is_none(given))
				settings->retention = setting_interval(given, false);
			break;
		case SETTING_SEGMENT_ROWS:
			settings->segment_rows = setting_count(given, MAX_COUNT);
			break;
		case SETTING_SEGMENT_TIME:
			settings->segment_time = setting_duration(given, false);
			break;
		case SETTING_SERIES_LIMIT:
			settings->series_limit = setting_count(given, MAX_COUNT);
			break;
		case SETTING_START:
			settings->start_latest = setting_choice(given, starts) == 1;
			break;
		case SETTING_TIME_MAX_AHEAD:
			settings->time_max_ahead = setting_is_none(given)
										   ? SETTINGS_NO_LIMIT
										   : setting_duration(given, true);
			break;
		case SETTING_TIME_UNIT:
			read_time_unit(settings, given);
			break;
		case SETTING_ZERO_AT_START:
			settings->zero_at_start = setting_bool(given);
			break;
	}
}

const char *
settings_kafka_property(const char *key)
{
	size_t size = strlen(SETTINGS_KAFKA_PREFIX);

	return strncmp(key, SETTINGS_KAFKA_PREFIX, size) == 0 ? key + size : NULL;
}

bool
format_is_protocol(const char *format)
{
	return strcmp(format, "remote_write") == 0 || strcmp(format, "otlp") == 0;
}

void
settings_read(StreamSettings *settings, const char *format, Jsonb *given)
{
	ListCell *cell;

	*settings = defaults;
	if (format_is_protocol(format))
	{
		settings->time_max_ahead = USECS_PER_DAY;
		settings->zero_at_start = true;
	}
	settings->given = given;
	foreach (cell, setting_pairs(&given->root))
	{
		const Given *pair = lfirst(cell);
		const char *property = settings_kafka_property(pair->key);

		if (property != NULL)
			settings->kafka = lappend(
				settings->kafka,
				makeDefElem(pstrdup(property),
							(Node *) makeString(setting_text(pair->value)),
							-1));
		else
			read_setting(settings, pair);
	}
	check_ages(settings);
}

static void
check_options(const Given *given)
{
	List *texts = setting_is_object(given->value)
					  ? setting_pairs(given->value->val.binary.data)
					  : list_make1((void *) given);
	ErrorContextCallback context = {error_context_stack, setting_error_context,
									(void *) given->key};
	ListCell *cell;

	foreach (cell, texts)
	{
		JsonbValue *text = ((Given *) lfirst(cell))->value;

		if (text->type != jbvString)
			setting_refuse(given,
						   "Give a text of options, or an object of such texts "
						   "by metric.");
		error_context_stack = &context;
		options_apply_to_grid(&(CrGridSpec){0}, setting_text(text));
		error_context_stack = context.previous;
	}
}

static void
push_pair(JsonbParseState **state, const Given *pair)
{
	JsonbValue key = {.type = jbvString};

	key.val.string.val = (char *) pair->key;
	key.val.string.len = (int) strlen(pair->key);
	pushJsonbValue(state, WJB_KEY, &key);
	pushJsonbValue(state, WJB_VALUE, pair->value);
}

/* Of pairs with the same key the last counts, and null leaves the key out. */
static Jsonb *
build_object(List *pairs)
{
	JsonbParseState *state = NULL;
	Jsonb *object;
	ListCell *cell;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	foreach (cell, pairs)
		push_pair(&state, lfirst(cell));
	object = JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));

	/* PostgreSQL 18 reads a second argument, about nulls in arrays. */
	return DatumGetJsonbP(DirectFunctionCall2(
		jsonb_strip_nulls, JsonbPGetDatum(object), BoolGetDatum(false)));
}

void
settings_change(StreamSettings *settings, const char *format, Jsonb *changes)
{
	List *pairs = settings->given ? setting_pairs(&settings->given->root) : NIL;
	ListCell *cell;

	if (changes != NULL && !JB_ROOT_IS_OBJECT(changes))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("settings must be a JSON object"),
				errhint("Write them as '{\"segment.time\": \"10 minutes\"}'."));

	foreach (cell, changes ? setting_pairs(&changes->root) : NIL)
	{
		Given *pair = lfirst(cell);

		pair->key = downcase_identifier(pair->key, (int) strlen(pair->key),
										false, false);
		if (settings_kafka_property(pair->key) == NULL &&
			find_setting(pair->key) == SETTING_OPTIONS &&
			pair->value->type != jbvNull)
			check_options(pair);
		pairs = lappend(pairs, pair);
	}
	settings_read(settings, format, build_object(pairs));
}

static JsonbValue *
given_options(const StreamSettings *settings)
{
	const char *key = setting_keys[SETTING_OPTIONS];

	return getKeyJsonValueFromContainer(&settings->given->root, key,
										strlen(key), NULL);
}

const char *
settings_options(const StreamSettings *settings, const char *metric)
{
	JsonbValue *value = given_options(settings);

	if (value != NULL && setting_is_object(value))
		value = getKeyJsonValueFromContainer(value->val.binary.data, metric,
											 strlen(metric), NULL);
	return value != NULL ? setting_text(value) : "";
}

List *
settings_options_metrics(const StreamSettings *settings)
{
	JsonbValue *value = given_options(settings);
	List *metrics = NIL;
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue key;

	if (value == NULL || !setting_is_object(value))
		return NIL;

	/* Not setting_pairs: a name must match as it is written, spaces too. */
	iterator = JsonbIteratorInit(value->val.binary.data);
	while ((token = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE)
		if (token == WJB_KEY)
			metrics = lappend(metrics,
							  pnstrdup(key.val.string.val, key.val.string.len));
	return metrics;
}
