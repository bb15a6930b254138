/*
 * json_document.h
 *	  Cutting a message into JSON documents, and reading their members.
 */
#ifndef INGEST_FORMAT_JSON_DOCUMENT_H
#define INGEST_FORMAT_JSON_DOCUMENT_H

#include "ingest/format/json_reader.h"

/*
 * Read each object of a message as a record.  "collect" walks its members to
 * the end; only if they prove valid does "emit" pass on what was collected.
 */
extern void json_read_documents(Parser *parser, Slice message,
								void (*collect)(JsonReader *reader),
								void (*emit)(Parser *parser));

/* Pass over a value that stands where a document should, and note that. */
extern void json_refuse_non_object(JsonReader *reader);

/* The text of a document's member "name", which it must have. */
extern bool json_item_name(Parser *parser, JsonItem item, Slice *name);

/* The time that an item gives, or without one the message's. */
extern bool json_item_time(Parser *parser, JsonItem item, TimestampTz *time);

/* The value that an item gives to the named label. */
extern bool json_item_label(Parser *parser, Slice name, JsonItem item,
							Slice *value);

/* Is the item a number?  It may be quoted. */
extern bool json_item_is_numeric(JsonItem item);

/* Is the item, a member of this name, an object or absent?  Else a fault. */
extern bool json_check_object(Parser *parser, const char *name, JsonItem item);

#endif
