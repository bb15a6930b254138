/*
 * cursor.c
 *	  A position in a Redis stream, and whether the stream still has it.
 *
 * Redis passes over trimmed entries in silence, and ids say nothing of what lay
 * between them.  So we count.  Once no entry at or before the cursor is left,
 * all that we have passed has been removed.  If more than that was removed, we
 * lost some; if less, this is not the stream that we were counting.
 *
 * Entries can also go from the middle without a trace: by XTRIM with ACKED,
 * which spares what a consumer group has pending, or by an XDEL below an
 * earlier one.  That shows at once if more was removed than can have lain
 * before the cursor, and otherwise when we reach the end short of the count.
 */
#include "postgres.h"

#include "common/int.h"

#include "ingest/source/redis/cursor.h"

/*
 * The leading number is the version of this stored format.  Release 1.0.0 wrote
 * neither "missing" nor "counted", which come last.
 */
#define IDENTITY_FORMAT "1 %lld %lld %llu-%llu %lld %llu-%llu"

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
	RedisCursor cursor = {
		.passed = UNKNOWN, .checksum = UNKNOWN, .missing = UNKNOWN};
	long long passed;
	long long checksum;
	long long missing;
	unsigned long long deleted[2];
	unsigned long long counted[2];
	int fields;

	if (position == NULL)
		return cursor;
	if (!entry_id_parse(position->position, strlen(position->position),
						&cursor.id))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("position \"%s\" is not an entry id of Redis",
					   position->position),
				errhint("Set a new one with counter_rate.seek_stream."));
	if (position->identity == NULL)
		return cursor;
	fields =
		sscanf(position->identity, IDENTITY_FORMAT, &passed, &checksum,
			   &deleted[0], &deleted[1], &missing, &counted[0], &counted[1]);
	if (fields < 4)
		return cursor;
	cursor.passed = passed;
	cursor.checksum = checksum;
	cursor.deleted = (EntryId){deleted[0], deleted[1]};
	if (fields == 7)
	{
		cursor.missing = missing;
		cursor.counted = (EntryId){counted[0], counted[1]};
	}
	else if (passed != UNKNOWN &&
			 entry_id_compare(cursor.deleted, zero_id) == 0)
	{
		cursor.missing = 0;
		cursor.counted = cursor.id;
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
		(unsigned long long) cursor->deleted.sequence,
		(long long) cursor->missing, (unsigned long long) cursor->counted.ms,
		(unsigned long long) cursor->counted.sequence);
	position->lag = cursor->passed != UNKNOWN && added >= cursor->passed
						? added - cursor->passed
						: UNKNOWN;
	return position;
}

/* Whether Redis can have removed the entry at an id, and kept an older one. */
static bool
can_have_hole(const KeyInfo *key, EntryId id)
{
	return entry_id_compare(key->max_deleted, id) >= 0 ||
		   (key->groups > 0 && key->added > key->length);
}

/* How many entries the key is known to hold up to the cursor, at least. */
static int
count_kept(const RedisCursor *cursor, const KeyInfo *key, bool has_own)
{
	return has_own +
		   (key->length > 0 && entry_id_compare(key->first, cursor->id) < 0);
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

	/* Our last entry must be there and the same, unless it was removed. */
	if (cursor->checksum != UNKNOWN && cursor->checksum != checksum &&
		!none_before &&
		(checksum != UNKNOWN || !can_have_hole(key, cursor->id)))
		return LOSS_RECREATED;
	if (checksum != UNKNOWN)
		cursor->checksum = checksum;

	if (cursor->missing > 0)
		return LOSS_MISSING;
	if (entry_id_compare(key->last_generated, cursor->id) == 0)
		return LOSS_NONE;
	if (none_before && removed > cursor->passed)
		return LOSS_TRIMMED;
	if (entry_id_compare(key->max_deleted, cursor->id) > 0 &&
		entry_id_compare(key->max_deleted, cursor->deleted) > 0)
		return LOSS_DELETED;
	if (cursor->missing != UNKNOWN)
		cursor->missing =
			Max(0, removed - cursor->passed +
					   count_kept(cursor, key, checksum != UNKNOWN));
	return cursor->missing > 0 ? LOSS_MISSING : LOSS_NONE;
}

Loss
redis_cursor_check_end(RedisCursor *cursor, const KeyInfo *key)
{
	if (cursor->missing != UNKNOWN && cursor->passed > key->added)
		return LOSS_RECREATED;
	if (cursor->missing != UNKNOWN && cursor->passed < key->added)
	{
		cursor->missing = key->added - cursor->passed;
		return LOSS_MISSING;
	}
	redis_cursor_to_end(cursor, key);
	return LOSS_NONE;
}

void
redis_cursor_set_unread(RedisCursor *cursor, const KeyInfo *key, int64 unread)
{
	cursor->passed = key->added - unread;
	cursor->missing = 0;
	cursor->counted = cursor->id;
}

Gap
redis_cursor_gap(const RedisCursor *cursor, const KeyInfo *key, Loss loss)
{
	Gap gap = {.from = entry_id_text(cursor->id),
			   .to = entry_id_text(key->length > 0 ? key->first
												   : key->last_generated)};

	if (loss == LOSS_GONE)
		gap.reason = "the key was deleted";
	else if (loss == LOSS_RECREATED)
		gap.reason = "the key was recreated";
	else if (loss == LOSS_DELETED)
	{
		gap.to = entry_id_text(key->max_deleted);
		gap.reason = "entries were deleted before they were read";
	}
	else if (loss == LOSS_MISSING)
	{
		gap.from = entry_id_text(cursor->counted);
		gap.to = entry_id_text(key->last_generated);
		gap.reason = psprintf(
			"entries in this range were removed before they were read: " INT64_FORMAT,
			cursor->missing);
	}
	else if (cursor->passed == UNKNOWN)
		gap.reason = "the key was trimmed past the position";
	else
		gap.reason = psprintf(
			"entries were trimmed before they were read: " INT64_FORMAT,
			key->added - key->length - cursor->passed);
	return gap;
}

void
redis_cursor_skip(RedisCursor *cursor, const KeyInfo *key, Loss loss)
{
	if (loss == LOSS_GONE || loss == LOSS_RECREATED)
		*cursor = (RedisCursor){.checksum = UNKNOWN};
	else if (loss == LOSS_MISSING)
	{
		cursor->passed += cursor->missing;
		cursor->missing = 0;
	}
	else
	{
		/*
		 * How many XDEL took cannot be told, so "passed" falls short until we
		 * reach the end.  That errs towards reporting a trim.
		 */
		if (loss == LOSS_DELETED)
			cursor->missing = UNKNOWN;
		else
			redis_cursor_set_unread(cursor, key, key->length);
		cursor->deleted = key->max_deleted;
	}
}

void
redis_cursor_to_end(RedisCursor *cursor, const KeyInfo *key)
{
	if (entry_id_compare(cursor->id, key->last_generated) != 0)
		cursor->checksum = UNKNOWN;
	cursor->id = key->last_generated;
	redis_cursor_set_unread(cursor, key, 0);
}
