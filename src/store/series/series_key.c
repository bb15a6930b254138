/*
 * series_key.c
 *	  The one spelling of a metric with a set of labels.
 */
#include "postgres.h"

#include "common/cryptohash.h"
#include "common/sha2.h"
#include "lib/qunique.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "core/bytes.h"
#include "store/series/series_key.h"

static int
compare_labels(const void *a, const void *b)
{
	return slice_compare(((const Label *) a)->name, ((const Label *) b)->name);
}

/* Drop empty labels, and sort the rest; return how many remain. */
static int
tidy_labels(Label *labels, int count)
{
	bool sorted = true;
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		if (labels[i].value.size == 0)
			continue;
		if (kept > 0 && compare_labels(&labels[kept - 1], &labels[i]) > 0)
			sorted = false;
		labels[kept++] = labels[i];
	}
	if (!sorted)
		qsort(labels, kept, sizeof(Label), compare_labels);
	return kept;
}

static void
append_slice(StringInfo key, Slice slice)
{
	if (slice.size + 1 >= key->maxlen - key->len)
		enlargeStringInfo(key, slice.size + 1);
	memcpy(key->data + key->len, slice.data, slice.size);
	key->len += slice.size;
	key->data[key->len++] = '\0';
}

const char *
series_key_build(StringInfo key, Slice metric, Label *labels, int count)
{
	int64 bytes = 0;
	int distinct = 0;

	if (metric.size == 0)
		return "the metric's name is empty";
	if (metric.size > SERIES_MAX_METRIC_BYTES)
		return "the metric's name exceeds the limit of 1 KiB";

	key->len = 0;
	append_slice(key, metric);
	count = tidy_labels(labels, count);
	for (int i = 0; i < count; i++)
	{
		if (labels[i].name.size == 0)
			return "a label's name is empty";
		if (i > 0 && compare_labels(&labels[i - 1], &labels[i]) == 0)
		{
			if (slice_compare(labels[i - 1].value, labels[i].value) != 0)
				return "a label has two values";
			continue;
		}
		bytes += (int64) labels[i].name.size + labels[i].value.size;
		if (++distinct > SERIES_MAX_LABELS)
			return TOO_MANY_LABELS;
		if (bytes > SERIES_MAX_LABEL_BYTES)
			return LABELS_TOO_LONG;
		append_slice(key, labels[i].name);
		append_slice(key, labels[i].value);
	}
	key->data[key->len] = '\0';
	return NULL;
}

bool
series_key_next(Slice key, const char **name, const char **value)
{
	*name = *value + strlen(*value) + 1;
	if (*name == key.data + key.size)
		return false;
	*value = *name + strlen(*name) + 1;
	return true;
}

static Slice
convert_key(Slice key, char *(*convert)(const char *, int, int) )
{
	int encoding = GetDatabaseEncoding();
	StringInfoData result;

	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII)
		return (Slice){memcpy(palloc(key.size), key.data, key.size), key.size};

	initStringInfo(&result);
	for (const char *part = key.data; part < key.data + key.size;
		 part += strlen(part) + 1)
	{
		char *converted = convert(part, (int) strlen(part), PG_UTF8);

		appendBinaryStringInfo(&result, converted, (int) strlen(converted) + 1);
		if (converted != part)
			pfree(converted);
	}
	return (Slice){result.data, result.len};
}

Slice
series_key_to_utf8(Slice key)
{
	return convert_key(key, pg_server_to_any);
}

Slice
series_key_from_utf8(Slice key)
{
	return convert_key(key, pg_any_to_server);
}

char *
text_to_utf8(const char *text)
{
	return (char *) series_key_to_utf8((Slice){text, (int) strlen(text) + 1})
		.data;
}

char *
text_from_utf8(const char *text)
{
	return (char *) series_key_from_utf8((Slice){text, (int) strlen(text) + 1})
		.data;
}

int64
series_key_id(Slice key)
{
	pg_cryptohash_ctx *hash = pg_cryptohash_create(PG_SHA256);
	Slice utf8 = series_key_to_utf8(key);
	uint8 digest[PG_SHA256_DIGEST_LENGTH];

	if (pg_cryptohash_init(hash) < 0 ||
		pg_cryptohash_update(hash, (const uint8 *) utf8.data, utf8.size) < 0 ||
		pg_cryptohash_final(hash, digest, sizeof(digest)) < 0)
		elog(ERROR, "could not hash a series: %s", pg_cryptohash_error(hash));
	pg_cryptohash_free(hash);
	pfree((void *) utf8.data);
	return (int64) (cr_load_word(digest) >> 1);
}

static int
compare_ids(const void *a, const void *b)
{
	int64 x = *(const int64 *) a;
	int64 y = *(const int64 *) b;

	return (x > y) - (x < y);
}

#define ST_SORT sort_ids
#define ST_ELEMENT_TYPE int64
#define ST_COMPARE(a, b) compare_ids(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

int
series_ids_sort(int64 *ids, int count)
{
	sort_ids(ids, count);
	return (int) qunique(ids, count, sizeof(int64), compare_ids);
}

bool
series_ids_contain(const int64 *ids, int count, int64 id)
{
	return bsearch(&id, ids, count, sizeof(int64), compare_ids) != NULL;
}
