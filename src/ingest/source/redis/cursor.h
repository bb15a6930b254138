/*
 * cursor.h
 *	  A position in a Redis stream, and whether the stream still has it.
 */
#ifndef INGEST_SOURCE_REDIS_CURSOR_H
#define INGEST_SOURCE_REDIS_CURSOR_H

#include "ingest/source/loss.h"
#include "ingest/source/source_type.h"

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
	int64 added;  /* entries ever added */
	int64 groups; /* consumer groups, all of them other programs' */
	EntryId first;
	EntryId last_generated;
	EntryId max_deleted; /* moved by XDEL, but not by trimming */
} KeyInfo;

typedef struct RedisCursor
{
	EntryId id;		 /* all up to this one is dealt with */
	int64 passed;	 /* "added" less the entries yet to read, or UNKNOWN */
	int64 checksum;	 /* of the message at id, or UNKNOWN */
	EntryId deleted; /* deletions up to this one are dealt with */

	/*
	 * How many lost entries a count has shown and nobody has accepted.  UNKNOWN
	 * while "passed" may fall short, so that a count shows nothing.
	 */
	int64 missing;
	EntryId counted; /* the id when "passed" was last known to be right */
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

/*
 * Check a cursor that has taken all that the key holds, and move it to the
 * end.
 */
extern Loss redis_cursor_check_end(RedisCursor *cursor, const KeyInfo *key);

/* Tell a cursor how many of the key's entries lie after it. */
extern void redis_cursor_set_unread(RedisCursor *cursor, const KeyInfo *key,
									int64 unread);

/* Describe the loss that a check has returned. */
extern Gap redis_cursor_gap(const RedisCursor *cursor, const KeyInfo *key,
							Loss loss);

/* Accept a loss, so that reading goes on with what is left. */
extern void redis_cursor_skip(RedisCursor *cursor, const KeyInfo *key,
							  Loss loss);

/* Move past all that was ever added. */
extern void redis_cursor_to_end(RedisCursor *cursor, const KeyInfo *key);

#endif
