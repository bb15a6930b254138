/*
 * cursor.h
 *	  A position in a Redis stream, and whether the stream still has it.
 */
#ifndef INGEST_SOURCE_REDIS_CURSOR_H
#define INGEST_SOURCE_REDIS_CURSOR_H

#include "ingest/source/loss.h"
#include "store/catalog/position.h"

typedef struct EntryId
{
	uint64 ms;
	uint64 sequence;
} EntryId;

/* What XINFO STREAM says.  All is zero for a key that does not exist. */
typedef struct KeyInfo
{
	bool exists;
	int64 length;
	int64 added; /* entries ever added */
	EntryId first;
	EntryId last_generated;
	EntryId max_deleted; /* moved by XDEL, but not by trimming */
} KeyInfo;

typedef struct RedisCursor
{
	EntryId id;		 /* all up to this one is dealt with */
	int64 passed;	 /* how many of "added" that is, or UNKNOWN */
	int64 checksum;	 /* of the message at id, or UNKNOWN */
	EntryId deleted; /* deletions up to this one are dealt with */
} RedisCursor;

static inline int
entry_id_compare(EntryId a, EntryId b)
{
	if (a.ms != b.ms)
		return a.ms < b.ms ? -1 : 1;
	return (a.sequence > b.sequence) - (a.sequence < b.sequence);
}

/* Read "ms-sequence", or "ms" for "ms-0". */
extern bool entry_id_parse(const char *text, size_t size, EntryId *id);
extern char *entry_id_text(EntryId id);

/* Given NULL, a cursor that will start at whatever entry is the earliest. */
extern RedisCursor redis_cursor_read(const Position *position);
extern Position *redis_cursor_position(const RedisCursor *cursor, int64 added);

/*
 * "checksum" is that of the entry at the cursor's id, or UNKNOWN if there is
 * none, read atomically with "key".  Learns what the cursor did not know.
 */
extern Loss redis_cursor_check(RedisCursor *cursor, const KeyInfo *key,
							   int64 checksum);

/* Accept a loss, so that reading goes on with what is left. */
extern void redis_cursor_skip(RedisCursor *cursor, const KeyInfo *key,
							  Loss loss);

/* Move past all that was ever added. */
extern void redis_cursor_to_end(RedisCursor *cursor, const KeyInfo *key);

#endif
