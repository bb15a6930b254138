/*
 * families.c
 *	  What messages have declared about families of metrics, in memory.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "mb/pg_wchar.h"

#include "store/catalog/families.h"

#define INITIAL_FAMILIES 16

typedef struct FamilySlot
{
	Slice name;
	Family *family;
	char status; /* for simplehash */
} FamilySlot;

struct Families
{
	MemoryContext memory;
	struct family_hash *table;
	uint64 seed; /* so that no page can make its names collide */
	uint64 message;
	Family *entered;  /* last */
	Family *declared; /* last in this message; most lines belong to it */
	List *changes;
};

#define SH_PREFIX family
#define SH_ELEMENT_TYPE FamilySlot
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

#define TEXT(literal) \
	{ \
		(literal), sizeof(literal) - 1 \
	}

/* In the order of FamilyType, and then the text format's word for unknown. */
static const Slice type_names[] = {
	TEXT("unknown"),   TEXT("counter"),	 TEXT("gauge"),
	TEXT("histogram"), TEXT("summary"),	 TEXT("gaugehistogram"),
	TEXT("info"),	   TEXT("stateset"), TEXT("untyped")};

/* The metrics that a family has beside the one of its own name. */
static const struct
{
	Slice suffix;
	FamilyType family_type;
	MetricType type;
} members[] = {{TEXT("_total"), FAMILY_COUNTER, METRIC_COUNTER},
			   {TEXT("_bucket"), FAMILY_HISTOGRAM, METRIC_COUNTER},
			   {TEXT("_sum"), FAMILY_HISTOGRAM, METRIC_COUNTER},
			   {TEXT("_count"), FAMILY_HISTOGRAM, METRIC_COUNTER},
			   {TEXT("_created"), FAMILY_COUNTER, METRIC_GAUGE},
			   {TEXT("_created"), FAMILY_HISTOGRAM, METRIC_GAUGE},
			   {TEXT("_bucket"), FAMILY_GAUGE_HISTOGRAM, METRIC_GAUGE},
			   {TEXT("_gsum"), FAMILY_GAUGE_HISTOGRAM, METRIC_GAUGE},
			   {TEXT("_gcount"), FAMILY_GAUGE_HISTOGRAM, METRIC_GAUGE},
			   {TEXT("_info"), FAMILY_INFO, METRIC_GAUGE}};

const char *
family_type_name(FamilyType type)
{
	return type_names[type].data;
}

bool
family_type_read(Slice name, FamilyType *type)
{
	for (size_t i = 0; i < lengthof(type_names); i++)
		if (type_names[i].size == name.size &&
			(slice_is(type_names[i], name) ||
			 pg_strncasecmp(type_names[i].data, name.data, name.size) == 0))
		{
			*type = i > FAMILY_STATE_SET ? FAMILY_UNKNOWN : (FamilyType) i;
			return true;
		}
	return false;
}

Families *
families_create(void)
{
	Families *families = palloc0(sizeof(Families));

	families->memory = CurrentMemoryContext;
	families->seed = pg_prng_uint64(&pg_global_prng_state);
	families->message = 1;
	families->table =
		family_create(families->memory, INITIAL_FAMILIES, families);
	return families;
}

int
families_count(const Families *families)
{
	return (int) families->table->members;
}

void
families_begin_message(Families *families)
{
	families->message++;
	families->declared = NULL;
}

static Slice
keep(const Families *families, Slice text)
{
	char *copy = MemoryContextAlloc(families->memory, text.size);

	return (Slice){memcpy(copy, text.data, text.size), text.size};
}

static inline bool
is_named(const Family *family, Slice name)
{
	return family != NULL && slice_is(family->name, name);
}

/*
 * A page names each family a few times in a row, and in the last page's order.
 */
Family *
families_enter(Families *families, Slice name)
{
	Family *last = families->entered;
	FamilySlot *slot;
	bool found;

	if (is_named(last, name))
		return last;
	if (last != NULL && is_named(last->follower, name))
		return families->entered = last->follower;

	slot = family_insert(families->table, name, &found);
	if (!found)
	{
		slot->family = MemoryContextAllocZero(families->memory, sizeof(Family));
		slot->family->name = slot->name = keep(families, name);
	}
	if (last != NULL)
		last->follower = slot->family;
	return families->entered = slot->family;
}

static void
note_change(Families *families, Family *family)
{
	MemoryContext caller = MemoryContextSwitchTo(families->memory);

	if (!family->changed)
		families->changes = lappend(families->changes, family);
	family->changed = true;
	MemoryContextSwitchTo(caller);
}

List *
families_take_changes(Families *families)
{
	List *changes = families->changes;

	families->changes = NIL;
	return changes;
}

void
families_declare(Families *families, Family *family, FamilyType type)
{
	family->message = families->message;
	family->message_type = type;
	families->declared = family;
	if (unlikely(type != family->type && type != FAMILY_UNKNOWN))
	{
		family->type = type;
		note_change(families, family);
	}
}

static inline void
replace_text(Families *families, Family *family, Slice *kept, Slice text)
{
	if (unlikely(text.size > FAMILY_MAX_TEXT_BYTES))
		text.size = pg_encoding_mbcliplen(PG_UTF8, text.data, text.size,
										  FAMILY_MAX_TEXT_BYTES);
	if (text.size == 0 || slice_is(*kept, text))
		return;
	if (kept->data != NULL)
		pfree(unconstify(char *, kept->data));
	*kept = keep(families, text);
	note_change(families, family);
}

void
families_describe(Families *families, Family *family, Slice unit, Slice help)
{
	replace_text(families, family, &family->unit, unit);
	replace_text(families, family, &family->help, help);
}

static inline const Family *
look_up(Families *families, Slice name)
{
	const FamilySlot *slot;

	if (is_named(families->declared, name))
		return families->declared;
	slot = family_lookup(families->table, name);
	return slot ? slot->family : NULL;
}

static inline FamilyType
type_of(Families *families, Slice name, FamilyScope scope)
{
	const Family *family = look_up(families, name);

	if (family == NULL)
		return FAMILY_UNKNOWN;
	if (scope == DECLARED_EVER)
		return family->type;
	return family->message == families->message ? family->message_type
												: FAMILY_UNKNOWN;
}

Slice
metric_stem(Slice metric)
{
	while (metric.size > 0 && metric.data[--metric.size] != '_')
		continue;
	return metric;
}

/* The type of a metric, if its stem is a family of this type. */
static MetricType
member_type(Slice metric, Slice stem, FamilyType family_type)
{
	Slice suffix = {metric.data + stem.size, metric.size - stem.size};

	if (family_type == FAMILY_SUMMARY)
		family_type = FAMILY_HISTOGRAM;
	for (size_t i = 0; i < lengthof(members); i++)
		if (members[i].family_type == family_type &&
			slice_is(suffix, members[i].suffix))
			return members[i].type;
	return METRIC_UNKNOWN;
}

Slice
family_of_member(Slice metric, FamilyType type)
{
	Slice stem = metric_stem(metric);

	return member_type(metric, stem, type) == METRIC_UNKNOWN ? metric : stem;
}

/* The text format names a counter's family with its _total. */
static bool
is_created_of_total(const Family *family, Slice metric, Slice stem)
{
	return family != NULL && family->message_type == FAMILY_COUNTER &&
		   member_type(metric, stem, FAMILY_COUNTER) == METRIC_GAUGE &&
		   slice_is(metric_stem(family->name), stem) &&
		   member_type(family->name, stem, FAMILY_COUNTER) == METRIC_COUNTER;
}

MetricType
families_classify(Families *families, Slice metric, FamilyScope scope)
{
	FamilyType own;
	MetricType type;
	Slice stem;

	if (scope == DECLARED_IN_MESSAGE ? families->declared == NULL
									 : families->table->members == 0)
		return METRIC_UNKNOWN;
	own = type_of(families, metric, scope);
	if (own != FAMILY_UNKNOWN)
		return own == FAMILY_COUNTER ? METRIC_COUNTER : METRIC_GAUGE;

	stem = metric_stem(metric);
	type = member_type(metric, stem, type_of(families, stem, scope));
	if (type == METRIC_UNKNOWN &&
		is_created_of_total(families->declared, metric, stem))
		return METRIC_GAUGE;
	return type;
}

const Family *
families_find(Families *families, Slice metric)
{
	Slice stem = metric_stem(metric);
	const Family *own = look_up(families, metric);
	const Family *family = look_up(families, stem);

	if ((own == NULL || own->type == FAMILY_UNKNOWN) && family != NULL &&
		member_type(metric, stem, family->type) != METRIC_UNKNOWN)
		return family;
	return own;
}
