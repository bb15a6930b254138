/*
 * prometheus_types.c
 *	  Which lines of a Prometheus page are counters, by its TYPE comments.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "utils/memutils.h"

#include "ingest/format/prometheus_types.h"

#define INITIAL_FAMILIES 64

typedef enum FamilyType
{
	FAMILY_UNTYPED,
	FAMILY_COUNTER,
	FAMILY_DISTRIBUTION, /* a histogram or summary */
	FAMILY_GAUGE,
	FAMILY_GAUGE_HISTOGRAM,
	FAMILY_INFO
} FamilyType;

typedef struct Family
{
	Slice name;
	uint8 type;
	char status; /* for simplehash */
} Family;

struct Families
{
	MemoryContext memory; /* for one message */
	bool has_copies;	  /* of names, in that memory */
	struct family_hash *table;
	uint64 seed;   /* so that no page can make its names collide */
	Family latest; /* most lines belong to the family just declared */
};

#define SH_PREFIX family
#define SH_ELEMENT_TYPE Family
#define SH_KEY_TYPE Slice
#define SH_KEY name
#define SH_HASH_KEY(table, key) \
	((uint32) hash_bytes_extended((const unsigned char *) (key).data, \
								  (key).size, \
								  ((Families *) (table)->private_data)->seed))
#define SH_EQUAL(table, a, b) slice_is(a, b)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static const struct
{
	const char *name;
	FamilyType type;
} type_names[] = {{"counter", FAMILY_COUNTER},
				  {"gauge", FAMILY_GAUGE},
				  {"histogram", FAMILY_DISTRIBUTION},
				  {"summary", FAMILY_DISTRIBUTION},
				  {"stateset", FAMILY_GAUGE},
				  {"gaugehistogram", FAMILY_GAUGE_HISTOGRAM},
				  {"info", FAMILY_INFO},
				  {"untyped", FAMILY_UNTYPED},
				  {"unknown", FAMILY_UNTYPED}};

/* The lines that a family has beside those of its own name. */
static const struct
{
	const char *suffix;
	FamilyType type;
	MetricType metric_type;
} members[] = {{"_total", FAMILY_COUNTER, METRIC_COUNTER},
			   {"_bucket", FAMILY_DISTRIBUTION, METRIC_COUNTER},
			   {"_sum", FAMILY_DISTRIBUTION, METRIC_COUNTER},
			   {"_count", FAMILY_DISTRIBUTION, METRIC_COUNTER},
			   {"_created", FAMILY_COUNTER, METRIC_OTHER},
			   {"_created", FAMILY_DISTRIBUTION, METRIC_OTHER},
			   {"_bucket", FAMILY_GAUGE_HISTOGRAM, METRIC_OTHER},
			   {"_gsum", FAMILY_GAUGE_HISTOGRAM, METRIC_OTHER},
			   {"_gcount", FAMILY_GAUGE_HISTOGRAM, METRIC_OTHER},
			   {"_info", FAMILY_INFO, METRIC_OTHER}};

Families *
families_create(void)
{
	Families *families = palloc0(sizeof(Families));

	families->seed = pg_prng_uint64(&pg_global_prng_state);
	families->memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate families", ALLOCSET_DEFAULT_SIZES);
	families->table =
		family_create(families->memory, INITIAL_FAMILIES, families);
	return families;
}

void
families_reset(Families *families)
{
	/* One huge page must not make every later reset slow. */
	if (families->table->members == 0 && !families->has_copies)
		return;
	families->has_copies = false;
	MemoryContextReset(families->memory);
	families->table =
		family_create(families->memory, INITIAL_FAMILIES, families);
}

Slice
families_keep(Families *families, Slice name)
{
	char *copy = MemoryContextAlloc(families->memory, name.size);

	families->has_copies = true;
	return (Slice){memcpy(copy, name.data, name.size), name.size};
}

bool
families_declare(Families *families, Slice name, Slice type)
{
	for (size_t i = 0; i < lengthof(type_names); i++)
		if (strlen(type_names[i].name) == (size_t) type.size &&
			pg_strncasecmp(type_names[i].name, type.data, type.size) == 0)
		{
			bool found;
			Family *family = family_insert(families->table, name, &found);

			family->type = type_names[i].type;
			families->latest = *family;
			return true;
		}
	return false;
}

static FamilyType
type_of(Families *families, Slice name)
{
	const Family *family = slice_is(name, families->latest.name)
							   ? &families->latest
							   : family_lookup(families->table, name);

	return family ? family->type : FAMILY_UNTYPED;
}

/* The text format names a counter's family with its _total. */
static bool
is_created_of_total(const Families *families, Slice stem, Slice suffix)
{
	Slice latest = families->latest.name;
	Slice total = LITERAL("_total");

	return families->latest.type == FAMILY_COUNTER &&
		   slice_is(suffix, LITERAL("_created")) &&
		   latest.size == stem.size + total.size &&
		   slice_is((Slice){latest.data, stem.size}, stem) &&
		   slice_is((Slice){latest.data + stem.size, total.size}, total);
}

MetricType
families_classify(Families *families, Slice metric)
{
	const char *cut = slice_end(metric);
	FamilyType type;

	if (families->table->members == 0)
		return METRIC_UNDECLARED;
	type = type_of(families, metric);
	if (type != FAMILY_UNTYPED)
		return type == FAMILY_COUNTER ? METRIC_COUNTER : METRIC_OTHER;

	while (cut > metric.data && *--cut != '_')
		continue;

	Slice stem = slice_between(metric.data, cut);
	Slice suffix = slice_between(cut, slice_end(metric));

	type = type_of(families, stem);
	for (size_t i = 0; i < lengthof(members); i++)
		if (members[i].type == type &&
			slice_is(suffix, (Slice){members[i].suffix,
									 (int) strlen(members[i].suffix)}))
			return members[i].metric_type;
	return is_created_of_total(families, stem, suffix) ? METRIC_OTHER
													   : METRIC_UNDECLARED;
}
