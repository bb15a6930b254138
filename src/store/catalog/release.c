/*
 * release.c
 *	  Which release's SQL objects this database has.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_extension.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "glue/text.h"
#include "store/catalog/release.h"
#include "store/catalog/settings.h"

/* Besides Kafka's properties.  These lists never change. */
static const char *const settings_of_1_0_0[] = {
	"batch.timeout",
	"consumers",
	"on.gap",
	"options",
	"partitions",
	"pauseless.consumption.enabled",
	"pauseless.consumption.temporary.segment.size.ratio",
	"pauseless.consumption.timeout",
	"retention",
	"segment.rows",
	"segment.time",
	"series.limit",
	"start",
	"time.unit",
	NULL};
static const char *const formats_of_1_0_0[] = {
	"json", "telegraf", "influx", "prometheus", "prometheus_json", NULL};
static const char *const time_units_of_1_0_0[] = {"s", "ms", "us", "ns", NULL};

/* A copy of the extension's row in pg_extension, and its version. */
static HeapTuple
extension_row(char **version)
{
	Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;
	bool null;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber,
				F_NAMEEQ, CStringGetDatum("counter_rate"));
	scan =
		systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	row = systable_getnext(scan);
	if (!HeapTupleIsValid(row))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("extension \"counter_rate\" does not exist"));
	row = heap_copytuple(row);
	*version = TextDatumGetCString(heap_getattr(
		row, Anum_pg_extension_extversion, RelationGetDescr(catalog), &null));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return row;
}

static char *
installed_version(void)
{
	char *version;

	extension_row(&version);
	return version;
}

Oid
release_schema(void)
{
	char *version;

	return ((Form_pg_extension) GETSTRUCT(extension_row(&version)))
		->extnamespace;
}

/* "1.2.3" as 1002003. */
static int64
version_number(const char *version)
{
	int64 number = 0;

	for (int part = 0; part < 3; part++)
	{
		char *end;

		number = number * 1000 + strtol(version, &end, 10);
		version = *end == '.' ? end + 1 : end;
	}
	return number;
}

bool
release_is_installed(const char *version)
{
	return version_number(installed_version()) >= version_number(version);
}

void
release_require(const char *version, const char *what)
{
	if (!release_is_installed(version))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("%s needs version %s of extension \"counter_rate\"",
					   what, version),
				errdetail("This database has version %s.", installed_version()),
				errhint("Run ALTER EXTENSION counter_rate UPDATE."));
}

static bool
is_among(const char *word, const char *const *words)
{
	for (; *words != NULL; words++)
		if (pg_strcasecmp(word, *words) == 0)
			return true;
	return false;
}

static char *
string_of(const JsonbValue *value)
{
	return value->type == jbvString
			   ? text_trimmed(value->val.string.val, value->val.string.len)
			   : "";
}

/* A library cannot open a stream that has a setting unknown to it. */
static void
check_settings(Jsonb *settings)
{
	JsonbIterator *iterator = JsonbIteratorInit(&settings->root);
	JsonbIteratorToken token;
	JsonbValue value;

	while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
	{
		char *key;

		if (token != WJB_KEY)
			continue;
		key = string_of(&value);
		JsonbIteratorNext(&iterator, &value, true);
		if (!is_among(key, settings_of_1_0_0) && !settings_kafka_property(key))
			release_require("1.1.0", psprintf("setting \"%s\"", key));
		if (strcmp(key, "time.unit") == 0 &&
			!is_among(string_of(&value), time_units_of_1_0_0))
			release_require("1.1.0", "this value of setting \"time.unit\"");
	}
}

void
release_check_definition(const char *format, Jsonb *settings)
{
	if (!is_among(format, formats_of_1_0_0))
		release_require("1.1.0", psprintf("format \"%s\"", format));
	check_settings(settings);
}
