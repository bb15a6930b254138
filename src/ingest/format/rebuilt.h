/*
 * rebuilt.h
 *	  Rejects for records that mean nothing apart from their message.
 *
 * Such a record is rejected as a small message of its own, rebuilt with all
 * that it refers to.  Where that cannot be done, or the copies would be too
 * much, the whole message is one reject.  It can be fed again all the same, as
 * exact repeats collapse.
 */
#ifndef INGEST_FORMAT_REBUILT_H
#define INGEST_FORMAT_REBUILT_H

#include "ingest/format/record.h"

/* It starts as zeros, for each message. */
typedef struct RebuiltRejects
{
	int64 bytes; /* of the copies so far; the format adds to it */
	char message_fault[sizeof(((Parser *) NULL)->fault)];
} RebuiltRejects;

/* End the record, and make its fault one of the whole message. */
extern void rebuilt_blame_message(Parser *parser, RebuiltRejects *rejects);

/*
 * Is the record to be rebuilt and given to parser_end_record?  If not, it has
 * been ended.
 */
static inline bool
rebuilt_is_needed(Parser *parser, RebuiltRejects *rejects)
{
	if (likely(!parser_has_fault(parser)))
		parser_end_record(parser, LITERAL(""));
	else if (rejects->bytes < 4 * (int64) MESSAGE_MAX_BYTES)
		return true;
	else
		rebuilt_blame_message(parser, rejects);
	return false;
}

/* Note the message's fault, if any, for the caller to end it as a record. */
extern void rebuilt_end_message(Parser *parser, const RebuiltRejects *rejects);

#endif
