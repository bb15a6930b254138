/*
 * families.h
 *	  What messages have declared about families of metrics, in memory.
 *
 * A family is what Prometheus declares a type for: one metric, or several with
 * one stem, such as a histogram's _bucket, _sum and _count.  All text here is
 * UTF-8, and names are those of the messages, before a stream renames them.
 */
#ifndef STORE_CATALOG_FAMILIES_H
#define STORE_CATALOG_FAMILIES_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

#include "store/series/series_key.h"

/* A longer unit or help is cut. */
#define FAMILY_MAX_TEXT_BYTES 1024

typedef enum MetricType
{
	METRIC_UNKNOWN,
	METRIC_COUNTER,
	METRIC_GAUGE
} MetricType;

typedef enum FamilyType
{
	FAMILY_UNKNOWN,
	FAMILY_COUNTER,
	FAMILY_GAUGE,
	FAMILY_HISTOGRAM,
	FAMILY_SUMMARY,
	FAMILY_GAUGE_HISTOGRAM,
	FAMILY_INFO,
	FAMILY_STATE_SET
} FamilyType;

typedef struct Family
{
	Slice name;
	FamilyType type; /* the latest declared, other than FAMILY_UNKNOWN */
	Slice unit;		 /* the latest that was not empty */
	Slice help;

	/* For metrics.c. */
	bool changed; /* since it was written */
	int writes;
	TimestampTz written_at;

	/* The rest is private. */
	FamilyType message_type;
	uint64 message;			 /* the one that declared message_type */
	struct Family *follower; /* the one that was entered next, last time */
} Family;

/* Which declarations to go by. */
typedef enum FamilyScope
{
	DECLARED_IN_MESSAGE,
	DECLARED_EVER
} FamilyScope;

typedef struct Families Families;

/* All that it holds is in the current memory context. */
extern Families *families_create(void);
extern int families_count(const Families *families);
extern void families_begin_message(Families *families);

/* Find a family, or add it. */
extern Family *families_enter(Families *families, Slice name);

/* These cost a comparison when they change nothing. */
extern void families_declare(Families *families, Family *family,
							 FamilyType type);
extern void families_describe(Families *families, Family *family, Slice unit,
							  Slice help);

/*
 * The families that have changed since the last call.  None is listed again
 * until the caller clears its flag "changed".
 */
extern List *families_take_changes(Families *families);

/* The type that a metric has by its own declaration, or by its family's. */
extern MetricType families_classify(Families *families, Slice metric,
									FamilyScope scope);

/* The family that describes a metric, or NULL. */
extern const Family *families_find(Families *families, Slice metric);

/* A name up to its last underscore: where else its family may be found. */
extern Slice metric_stem(Slice metric);

/* The name of the family of this type that a metric belongs to. */
extern Slice family_of_member(Slice metric, FamilyType type);

/* Types as OpenMetrics spells them.  Reading takes any letter case. */
extern const char *family_type_name(FamilyType type);
extern bool family_type_read(Slice name, FamilyType *type);

#endif
