/*
 * rebuilt.c
 *	  Rejects for records that mean nothing apart from their message.
 */
#include "postgres.h"

#include "ingest/format/rebuilt.h"

void
rebuilt_blame_message(Parser *parser, RebuiltRejects *rejects)
{
	if (rejects->message_fault[0] == '\0')
		strlcpy(rejects->message_fault, parser->fault,
				sizeof(rejects->message_fault));
	parser_forget_fault(parser);
	parser_end_record(parser, LITERAL(""));
}

void
rebuilt_end_message(Parser *parser, const RebuiltRejects *rejects)
{
	if (rejects->message_fault[0] != '\0')
		parser_fault(parser, "%s", rejects->message_fault);
}
