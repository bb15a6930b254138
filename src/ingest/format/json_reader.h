/*
 * json_reader.h
 *	  Walking JSON text in place.
 *
 * A fault inside a string (a NUL, bad UTF-8, a bad escape) is only noted,
 * since it leaves no doubt where the document ends.  Any other also leaves the
 * reader broken, and a broken reader finds nothing more.  An escape that is
 * valid JSON but no text, such as \u0000, is a fault only in a string that is
 * used.
 */
#ifndef INGEST_FORMAT_JSON_READER_H
#define INGEST_FORMAT_JSON_READER_H

#include "ingest/format/parser.h"

typedef enum JsonItemType
{
	ITEM_NULL, /* or absent */
	ITEM_STRING,
	ITEM_NUMBER,
	ITEM_BOOLEAN,
	ITEM_OBJECT,
	ITEM_ARRAY
} JsonItemType;

/* A value as it is written; a string without its quotes. */
typedef struct JsonItem
{
	const char *data;
	int size;
	uint8 type;
	bool escaped;
} JsonItem;

typedef struct JsonReader
{
	Parser *parser;
	const char *next;
	const char *end;
	int depth;
	bool opened;  /* nothing of the innermost container has been read */
	bool checked; /* the text has been read before, without a fault */
	const char *broken_at; /* NULL unless it is broken */
} JsonReader;

/* Read the next value.  An object or array is checked and passed over. */
extern JsonItem json_read_item(JsonReader *reader);

/* If the next value starts with this bracket, step inside. */
extern bool json_enter(JsonReader *reader, char bracket);

/*
 * Move to the next value of the object or array that was entered, which the
 * caller must then read.  At its end, step outside and return false.
 */
extern bool json_next_member(JsonReader *reader, Slice *key);
extern bool json_next_element(JsonReader *reader);

/* Can this key from json_next_member serve as a name?  Else a fault. */
extern bool json_check_key(Parser *parser, Slice key);

extern Slice json_unescape(Parser *parser, Slice text);

/* An item's text, without escapes.  It lasts as long as the record. */
static inline Slice
json_item_text(Parser *parser, JsonItem item)
{
	Slice text = {item.data, item.size};

	return unlikely(item.escaped) ? json_unescape(parser, text) : text;
}

/* A reader inside an object or array that has been read without a fault. */
static inline JsonReader
json_reopen(Parser *parser, JsonItem item)
{
	return (JsonReader){.parser = parser,
						.next = item.data + 1,
						.end = item.data + item.size,
						.opened = true,
						.checked = true};
}

#endif
