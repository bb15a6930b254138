/*
 * definitions.c
 *	  Fuzzing what users write in calls: options, settings and source URLs.
 *
 * Nothing here opens a connection.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/fmgrprotos.h"

#include "fuzz.h"
#include "glue/options.h"
#include "ingest/source/properties.h"
#include "ingest/source/url.h"
#include "store/catalog/settings.h"

/* Options that are accepted come back the same from their text. */
void
fuzz_options(const char *variant, Slice input)
{
	const char *text = fuzz_text(input);
	CrOptions options = {0};
	CrOptions again = {0};
	int64 per = 1;

	if (!text)
		return;
	fuzz_allow_errors(true);
	if (input.size % 2 == 0)
		options_apply(&options, text);
	else
		options_or_per_apply(&options, &per, text);

	fuzz_allow_errors(false);
	REQUIRE(per > 0);
	options_apply(&again, options_to_text(&options));
	REQUIRE(cr_options_equal(&options, &again));
}

/* Settings that are accepted are usable, and can be read as they are stored. */
void
fuzz_settings(const char *variant, Slice input)
{
	const char *text = fuzz_text(input);
	StreamSettings settings;
	StreamSettings stored;
	CrOptions options = {0};

	if (!text)
		return;
	settings_read(
		&settings, "json",
		DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum("{}"))));
	fuzz_allow_errors(true);
	settings_change(
		&settings, "json",
		DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text))));
	properties_check(settings.kafka, GetUserId());

	fuzz_allow_errors(false);
	settings_read(&stored, "json", settings.given);
	REQUIRE(stored.segment_rows > 0 && stored.segment_time > 0);
	REQUIRE(stored.consumers >= 1 &&
			stored.consumers <= SETTINGS_MAX_CONSUMERS);
	options_apply(&options,
				  options_for_aggregate(settings_options(&stored, "bytes")));
}

void
fuzz_url(const char *variant, Slice input)
{
	const char *text = fuzz_text(input);
	ListCell *cell;
	Url url;

	if (!text)
		return;
	fuzz_allow_errors(true);
	url = url_parse(text);

	fuzz_allow_errors(false);
	foreach (cell, url.hosts)
	{
		const Host *host = lfirst(cell);

		REQUIRE(host->name[0] != '\0' && !strchr(host->name, '@'));
		REQUIRE(host->port >= 0 && host->port <= PG_UINT16_MAX);
	}
	REQUIRE(url.database >= -1);
	REQUIRE(fuzz_text((Slice){url.path, (int) strlen(url.path)}));
	url_hosts(&url, 1);
}
