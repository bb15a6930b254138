/*
 * cursor.c
 *	  A position in a Redis stream, and whether the stream still has it.
 *
 * Redis passes over trimmed entries in silence, and ids say nothing of what lay
 * between them.  So we count.  Once no entry at or before the cursor is left,
 * all that we have passed has been removed.  If more than that was removed, we
 * lost some; if less, this is not the stream that we were counting.
 */
#include "postgres.h"

#include "common/int.h"

#include "ingest/source/redis/cursor.h"

/* The leading number is the version of this stored format. */
#define IDENTITY_FORMAT "1 %lld %lld %llu-%llu"

static const EntryId zero_id = {0, 0};

/* Return where the digits end, or NULL if there are none or too many. */
static const char *
parse_number(const char *next, const char *end, uint64 *number)
{
	const char *start = next;
	uint64 value = 0;

	for (; next < end && *next >= '0' && *next <= '9'; next++)
		if (pg_mul_u64_overflow(value, 10, &value) ||
			pg_add_u64_overflow(value, *next - '0', &value))
			return NULL;
	*number = value;
	return next > start ? next : NULL;
}

bool
entry_id_parse(const char *text, size_t size, EntryId *id)
{
	const char *end = text + size;
	const char *next = parse_number(text, end, &id->ms);

	id->sequence = 0;
	if (next != NULL && next < end && *next == '-')
		next = parse_number(next + 1, end, &id->sequence);
	return next == end;
}

char *
entry_id_text(EntryId id)
{
	return psprintf(UINT64_FORMAT "-" UINT64_FORMAT, id.ms, id.sequence);
}

RedisCursor
redis_cursor_read(const Position *position)
{
	RedisCursor cursor = {.passed = UNKNOWN, .checksum = UNKNOWN};
	long long passed;
	long long checksum;
	unsigned long long ms;
	unsigned long long sequence;

	if (position == NULL)
		return cursor;
	if (!entry_id_parse(position->position, strlen(position->position),
						&cursor.id))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("position \"%s\" is not an entry id of Redis",
					   position->position),
				errhint("Set a new one with counter_rate.seek_stream."));
	if (position->identity != NULL &&
		sscanf(position->identity, IDENTITY_FORMAT, &passed, &checksum, &ms,
			   &sequence) == 4)
	{
		cursor.passed = passed;
		cursor.checksum = checksum;
		cursor.deleted = (EntryId){ms, sequence};
	}
	return cursor;
}

Position *
redis_cursor_position(const RedisCursor *cursor, int64 added)
{
	Position *position = palloc0(sizeof(Position));

	position->position = entry_id_text(cursor->id);
	position->identity = psprintf(
		IDENTITY_FORMAT, (long long) cursor->passed,
		(long long) cursor->checksum, (unsigned long long) cursor->deleted.ms,
		(unsigned long long) cursor->deleted.sequence);
	position->lag = cursor->passed != UNKNOWN && added >= cursor->passed
						? added - cursor->passed
						: UNKNOWN;
	return position;
}

Loss
redis_cursor_check(RedisCursor *cursor, const KeyInfo *key, int64 checksum)
{
	int64 removed = key->added - key->length;
	bool at_start = entry_id_compare(cursor->id, zero_id) == 0;
	bool none_before =
		key->length == 0 || entry_id_compare(key->first, cursor->id) > 0;

	if (cursor->passed == UNKNOWN && none_before && (at_start || removed == 0))
		redis_cursor_skip(cursor, key, LOSS_TRIMMED);

	if (!key->exists)
		return at_start && cursor->passed == 0 ? LOSS_NONE : LOSS_GONE;
	if (entry_id_compare(key->last_generated, cursor->id) < 0 ||
		key->added < cursor->passed ||
		(none_before && removed < cursor->passed))
		return LOSS_RECREATED;

	/* Our last entry must be there and the same, unless XDEL can explain. */
	if (cursor->checksum != UNKNOWN && cursor->checksum != checksum &&
		!none_before &&
		(checksum != UNKNOWN ||
		 entry_id_compare(key->max_deleted, cursor->id) < 0))
		return LOSS_RECREATED;
	if (checksum != UNKNOWN)
		cursor->checksum = checksum;

	if (entry_id_compare(key->last_generated, cursor->id) == 0)
		return LOSS_NONE;
	if (none_before && removed > cursor->passed)
		return LOSS_TRIMMED;
	if (entry_id_compare(key->max_deleted, cursor->id) > 0 &&
		entry_id_compare(key->max_deleted, cursor->deleted) > 0)
		return LOSS_DELETED;
	return LOSS_NONE;
}

void
redis_cursor_skip(RedisCursor *cursor, const KeyInfo *key, Loss loss)
{
	if (loss == LOSS_GONE || loss == LOSS_RECREATED)
	{
		*cursor = (RedisCursor){.checksum = UNKNOWN};
		return;
	}

	/*
	 * How many went from further on cannot be told, so "passed" falls short
	 * until we reach the end.  That errs towards reporting loss.
	 */
	if (loss == LOSS_TRIMMED)
		cursor->passed = key->added - key->length;
	cursor->deleted = key->max_deleted;
}

void
redis_cursor_to_end(RedisCursor *cursor, const KeyInfo *key)
{
	if (entry_id_compare(cursor->id, key->last_generated) != 0)
		cursor->checksum = UNKNOWN;
	cursor->id = key->last_generated;
	cursor->passed = key->added;
}
