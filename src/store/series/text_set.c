/*
 * text_set.c
 *	  A set of strings, each with a flag.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "core/bytes.h"
#include "store/series/text_set.h"

typedef struct Slot
{
	const char *text;
	uint32 hash;
	char status;
	bool flag;
} Slot;

#define SH_PREFIX texts
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE const char *
#define SH_KEY text
#define SH_HASH_KEY(table, key) \
	cr_hash_bytes((const uint8 *) (key), strlen(key))
#define SH_EQUAL(table, a, b) (strcmp(a, b) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) (slot)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct TextSet
{
	MemoryContext memory;
	texts_hash *texts;
};

TextSet *
text_set_create(void)
{
	MemoryContext memory = AllocSetContextCreate(
		CurrentMemoryContext, "counter_rate texts", ALLOCSET_DEFAULT_SIZES);
	TextSet *set = MemoryContextAlloc(memory, sizeof(TextSet));

	*set = (TextSet){memory, texts_create(memory, 16, NULL)};
	return set;
}

void
text_set_free(TextSet *set)
{
	MemoryContextDelete(set->memory);
}

bool *
text_set_enter(TextSet *set, const char *text, bool *found)
{
	Slot *slot = texts_insert(set->texts, text, found);

	if (!*found)
		slot->text = MemoryContextStrdup(set->memory, text);
	return &slot->flag;
}

bool
text_set_has(const TextSet *set, const char *text)
{
	return texts_lookup(set->texts, text) != NULL;
}

size_t
text_set_count(const TextSet *set)
{
	return set->texts->members;
}
