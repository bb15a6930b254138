/*
 * reply.c
 *	  Taking what we need from Redis's replies, as hiredis reads them.
 *
 * hiredis would allocate six objects for each entry.  These callbacks build
 * none: an array's "object" only tells its elements where they are, and each
 * message is copied into one buffer.  They run inside hiredis, so they raise no
 * error.
 */
#include "postgres.h"

#include "port/pg_crc32c.h"
#include "utils/memutils.h"

#include "glue/text.h"
#include "ingest/format/format.h"
#include "ingest/source/redis/reply.h"

#if HIREDIS_MAJOR >= 1
typedef size_t ElementCount;
#else
typedef int ElementCount;
#endif

/* Buffers that large messages have blown up are given back. */
#define KEPT_BYTES (8 * 1024 * 1024)

typedef enum ReplyLevel
{
	IN_NOTHING = 1, /* nothing that we need; hiredis takes 0 for failure */
	AT_TOP,
	IN_EXEC,
	IN_INFO,
	IN_FIRST_ENTRY,
	IN_RANGE,
	IN_ENTRY,
	IN_FIELDS
} ReplyLevel;

#define AS_OBJECT(level) ((void *) (uintptr_t) (level))

static inline ReplyLevel
level_of(const redisReadTask *task)
{
	return task->parent ? (ReplyLevel) (uintptr_t) task->parent->obj : AT_TOP;
}

static inline bool
is_word(const char *text, size_t size, const char *word)
{
	return size == strlen(word) && memcmp(text, word, size) == 0;
}

static inline bool
begins_with(const char *text, size_t size, const char *start)
{
	return size >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

static void
fail_with(Reply *reply, const char *text, size_t size)
{
	if (reply->failure[0] == '\0')
		text_copy_printable(reply->failure, sizeof(reply->failure), text, size);
}

void
reply_fail(Reply *reply, const char *text)
{
	fail_with(reply, text, strlen(text));
}

/* Move a buffer to a bigger one.  Without memory, return NULL. */
static void *
enlarge(Reply *reply, void *old, size_t used, size_t room)
{
	void *new = MemoryContextAllocExtended(reply->context, room,
										   MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);

	if (new == NULL)
	{
		reply_fail(reply, "out of memory");
		return NULL;
	}
	memcpy(new, old, used);
	pfree(old);
	return new;
}

static inline void
append_bytes(Reply *reply, const char *text, size_t size)
{
	if (unlikely(reply->size + size > reply->byte_room))
	{
		size_t room = Max(reply->size + size, 2 * reply->byte_room);
		char *bytes = enlarge(reply, reply->bytes, reply->size, room);

		if (bytes == NULL)
			return;
		reply->bytes = bytes;
		reply->byte_room = room;
	}
	memcpy(reply->bytes + reply->size, text, size);
	reply->size += size;
}

static inline void
append(Reply *reply, const char *text, size_t size)
{
	size_t before = reply->size;

	append_bytes(reply, text,
				 Min(size, MESSAGE_MAX_BYTES + 1 - reply->entry.size));
	reply->entry.size += reply->size - before;
}

static inline void
end_entry(Reply *reply)
{
	if (unlikely(reply->stored == reply->entry_room))
	{
		size_t used = sizeof(Entry) * reply->stored;
		Entry *entries = enlarge(reply, reply->entries, used, 2 * used);

		if (entries == NULL)
			return;
		reply->entries = entries;
		reply->entry_room *= 2;
	}

	if (reply->entry.labels_size > 0)
		append_bytes(reply, reply->labels, reply->entry.labels_size);

	/* After a failure an entry may lack bytes, or follow one that is lost. */
	if (unlikely(reply->failure[0] != '\0'))
		return;
	reply->entry.ambiguous = !reply->has_message;
	reply->entries[reply->stored++] = reply->entry;
	if (likely(reply->bracket == BRACKET_NONE))
		reply->count = reply->stored;
	reply->total_count++;
	reply->total_size += (int64) reply->entry.size + reply->entry.labels_size;
	reply->last = reply->entry.id;
	reply->entry = (Entry){.offset = reply->size};
	reply->has_message = false;
	reply->labels_read = 0;
}

static const Slice *
find_label(const Reply *reply, const char *name, size_t size)
{
	for (int i = 0; i < reply->label_count; i++)
		if (size == (size_t) reply->label_names[i].size &&
			memcmp(name, reply->label_names[i].data, size) == 0)
			return &reply->label_names[i];
	return NULL;
}

static void
keep_label(Reply *reply, Slice name, const char *value, size_t size)
{
	Entry *entry = &reply->entry;
	char *end = reply->labels + entry->labels_size;
	size_t total = name.size + 1 + size + 1;

	if (++reply->labels_read > SERIES_MAX_LABELS ||
		total > sizeof(reply->labels) - entry->labels_size ||
		memchr(value, '\0', size))
	{
		entry->bad_labels = true;
		return;
	}
	memcpy(end, name.data, name.size + 1);
	memcpy(end + name.size + 1, value, size);
	end[total - 1] = '\0';
	entry->labels_size += (int) total;
}

/* Until the message turns up, keep the other fields as lines of name=value. */
static inline void
read_field(Reply *reply, const redisReadTask *task, const char *text,
		   size_t size)
{
	bool is_name = task->idx % 2 == 0;

	if (is_name)
		reply->is_message =
			task->parent->elements == 2 ||
			(!reply->has_message && is_word(text, size, "message"));
	if (is_name)
		reply->label = reply->is_message ? NULL : find_label(reply, text, size);
	else if (reply->label != NULL)
		keep_label(reply, *reply->label, text, size);
	if (reply->is_message && !is_name)
	{
		reply->size = reply->entry.offset;
		reply->entry.size = 0;
		append(reply, text, size);
		reply->has_message = true;
	}
	else if (!reply->is_message && !reply->has_message)
	{
		append(reply, text, size);
		append(reply, is_name ? "=" : "\n", 1);
	}
	if (task->idx == task->parent->elements - 1)
		end_entry(reply);
}

static inline void
read_id(Reply *reply, const char *text, size_t size, EntryId *id)
{
	if (!entry_id_parse(text, size, id))
		reply_fail(reply, "an entry id is malformed");
}

static void
read_info(Reply *reply, const redisReadTask *task, const char *text,
		  size_t size)
{
	if (task->idx % 2 == 0)
		text_copy_printable(reply->field, sizeof(reply->field), text, size);
	else if (strcmp(reply->field, "last-generated-id") == 0)
		read_id(reply, text, size, &reply->key.last_generated);
	else if (strcmp(reply->field, "max-deleted-entry-id") == 0)
		read_id(reply, text, size, &reply->key.max_deleted);
}

/*
 * An error for AUTH can quote the password.  These do not, and are no verdict
 * on it: Redis sends the first two to a connection that it turns away.
 */
static bool
is_about_server(const char *text, size_t size)
{
	return begins_with(text, size, "ERR max number of clients") ||
		   begins_with(text, size, "DENIED ") ||
		   begins_with(text, size, "ERR AUTH <password> called without");
}

static void
read_error(Reply *reply, const redisReadTask *task, const char *text,
		   size_t size)
{
	bool in_transaction = reply->bracket == BRACKET_NONE;

	if (reply->in_auth && !is_about_server(text, size))
		reply_fail(reply,
				   "the user mapping's user or password was not accepted");
	else if (in_transaction && level_of(task) == AT_TOP &&
			 begins_with(text, size, "OOM "))
		reply->refused = true;
	else if (reply->refused && begins_with(text, size, "EXECABORT "))
		reply->bracket = BRACKET_OPENING;
	else if (!is_word(text, size, "ERR no such key"))
		fail_with(reply, text, size);
}

static void *
on_string(const redisReadTask *task, char *text, size_t size)
{
	Reply *reply = task->privdata;
	ReplyLevel level = level_of(task);

	if (unlikely(task->type == REDIS_REPLY_ERROR))
		read_error(reply, task, text, size);
	else if (level == IN_FIELDS)
		read_field(reply, task, text, size);
	else if (level == IN_ENTRY)
		read_id(reply, text, size, &reply->entry.id);
	else if (level == IN_INFO)
		read_info(reply, task, text, size);
	else if (level == IN_FIRST_ENTRY)
		read_id(reply, text, size, &reply->key.first);
	else if (level == AT_TOP)
	{
		reply->in_auth = false;
		reply->in_exec = is_word(text, size, "QUEUED");
	}
	return AS_OBJECT(IN_NOTHING);
}

static ReplyLevel
enter_info(Reply *reply)
{
	reply->key = (KeyInfo){.exists = true, .added = UNKNOWN};
	return IN_INFO;
}

static ReplyLevel
enter_range(Reply *reply)
{
	if (reply->key.added == UNKNOWN)
		reply_fail(reply, "Redis 7 or later is needed to notice lost entries");
	return IN_RANGE;
}

static ReplyLevel
enter(Reply *reply, const redisReadTask *task)
{
	switch (level_of(task))
	{
		case IN_RANGE:
			return IN_ENTRY;
		case IN_ENTRY:
			return IN_FIELDS;
		case AT_TOP:
			if (reply->bracket == BRACKET_NONE)
				return reply->in_exec ? IN_EXEC : IN_NOTHING;
			return reply->bracket == BRACKET_RANGE ? enter_range(reply)
												   : enter_info(reply);
		case IN_EXEC:
			return task->idx == 0 ? enter_info(reply) : enter_range(reply);
		case IN_INFO:
			return strcmp(reply->field, "first-entry") == 0 ? IN_FIRST_ENTRY
															: IN_NOTHING;
		default:
			return IN_NOTHING;
	}
}

static void *
on_array(const redisReadTask *task, ElementCount elements)
{
	return AS_OBJECT(enter(task->privdata, task));
}

static void *
on_integer(const redisReadTask *task, long long value)
{
	Reply *reply = task->privdata;

	if (level_of(task) == IN_INFO && strcmp(reply->field, "length") == 0)
		reply->key.length = Max(value, 0);
	if (level_of(task) == IN_INFO && strcmp(reply->field, "entries-added") == 0)
		reply->key.added = Max(value, 0);
	if (level_of(task) == IN_INFO && strcmp(reply->field, "groups") == 0)
		reply->key.groups = value;
	return AS_OBJECT(IN_NOTHING);
}

static void *
on_nil(const redisReadTask *task)
{
	return AS_OBJECT(IN_NOTHING);
}

static void
on_free(void *object)
{
}

static redisReplyObjectFunctions callbacks = {.createString = on_string,
											  .createArray = on_array,
											  .createInteger = on_integer,
											  .createNil = on_nil,
											  .freeObject = on_free};

void
reply_init(Reply *reply)
{
	reply->context = CurrentMemoryContext;
	reply->entry_room = 64;
	reply->entries = palloc(sizeof(Entry) * reply->entry_room);
	reply->byte_room = 4096;
	reply->bytes = palloc(reply->byte_room);
}

void
reply_attach(Reply *reply, redisReader *reader)
{
	reader->fn = &callbacks;
	reader->privdata = reply;
}

/* Every change of a stream moves one of these. */
static bool
same_key(const KeyInfo *a, const KeyInfo *b)
{
	return a->exists == b->exists && a->length == b->length &&
		   a->added == b->added && entry_id_compare(a->first, b->first) == 0 &&
		   entry_id_compare(a->last_generated, b->last_generated) == 0;
}

static ReplyStatus
close_bracket(Reply *reply)
{
	reply->bracket = BRACKET_NONE;
	if (same_key(&reply->opening, &reply->key))
	{
		reply->count = reply->stored;
		return REPLY_COMPLETE;
	}
	reply_reset(reply);
	reply->bracket = BRACKET_OPENING;
	return REPLY_ASK_BRACKETED;
}

ReplyStatus
reply_advance(Reply *reply, const void *object)
{
	if (reply->failure[0] != '\0')
		return REPLY_PARTIAL;
	switch (reply->bracket)
	{
		case BRACKET_NONE:
			return object == AS_OBJECT(IN_EXEC) ? REPLY_COMPLETE
												: REPLY_PARTIAL;
		case BRACKET_OPENING:
			/* This was the answer to EXEC. */
			if (reply->refused)
			{
				reply->refused = false;
				return REPLY_ASK_BRACKETED;
			}
			reply->bracket = BRACKET_RANGE;
			break;
		case BRACKET_RANGE:
			reply->opening = reply->key;
			reply->key = (KeyInfo){0};
			reply->bracket = BRACKET_CLOSING;
			break;
		case BRACKET_CLOSING:
			return close_bracket(reply);
	}
	return REPLY_PARTIAL;
}

int64
reply_checksum(const Reply *reply, const Entry *entry)
{
	pg_crc32c checksum;

	INIT_CRC32C(checksum);
	COMP_CRC32C(checksum, reply->bytes + entry->offset, entry->size);
	FIN_CRC32C(checksum);
	return checksum;
}

int64
reply_first_checksum(const Reply *reply, EntryId id)
{
	return reply->count > 0 && entry_id_compare(reply->entries[0].id, id) == 0
			   ? reply_checksum(reply, &reply->entries[0])
			   : UNKNOWN;
}

void
reply_release(Reply *reply)
{
	if (reply->bracket != BRACKET_NONE)
		return;
	if (reply->entry.offset > 0)
		memmove(reply->bytes, reply->bytes + reply->entry.offset,
				reply->entry.size);
	reply->entry.offset = 0;
	reply->size = reply->entry.size;
	reply->count = 0;
	reply->stored = 0;
}

void
reply_reset(Reply *reply)
{
	reply_release(reply);
	if (reply->byte_room > KEPT_BYTES && reply->size < KEPT_BYTES)
	{
		reply->bytes = repalloc(reply->bytes, KEPT_BYTES);
		reply->byte_room = KEPT_BYTES;
	}
	reply->key = (KeyInfo){0};
	reply->in_exec = false;
	reply->total_count = 0;
	reply->total_size = 0;
}
