/*
 * fault.c
 *	  Noting what is wrong with a record, which makes it a reject.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "ingest/format/fault.h"
#include "ingest/format/invisible.h"

/* How much of a message's text a reason quotes, and the room that may take. */
#define QUOTE_BYTES 48
#define QUOTE_ROOM (4 * QUOTE_BYTES + 8)

bool
parser_fault(Parser *parser, const char *format, ...)
{
	va_list arguments;

	if (parser_has_fault(parser))
		return false;
	va_start(arguments, format);
	vsnprintf(parser->fault, sizeof(parser->fault), format, arguments);
	va_end(arguments);
	return false;
}

/* Any bytes as one short line that is valid in the database's encoding. */
static const char *
quote(Slice text, char *room)
{
	char *out = room;
	int i = 0;

	while (i < Min(text.size, QUOTE_BYTES))
	{
		unsigned char byte = text.data[i];
		int size = byte >= ' ' && byte < 0x7F ? 1 : -1;

		if (IS_HIGHBIT_SET(byte) && GetDatabaseEncoding() == PG_UTF8)
			size =
				pg_encoding_verifymbchar(PG_UTF8, text.data + i, text.size - i);
		if (size > 1 && invisible_size(text.data + i, text.data + text.size))
		{
			out += sprintf(out, "\\u%04x",
						   utf8_to_unicode((const uint8 *) text.data + i));
			i += size;
		}
		else if (size > 0)
		{
			memcpy(out, text.data + i, size);
			out += size;
			i += size;
		}
		else
		{
			out += sprintf(out, "\\x%02x", byte);
			i++;
		}
	}
	strlcpy(out, i < text.size ? "..." : "", sizeof("..."));
	return room;
}

bool
parser_fault_in(Parser *parser, const char *what, Slice text,
				const char *problem)
{
	char room[QUOTE_ROOM];

	return parser_fault(parser, "%s \"%s\" %s", what, quote(text, room),
						problem);
}

void
parser_fault_in_value(Parser *parser, Slice metric, Slice value,
					  const char *problem)
{
	char metric_room[QUOTE_ROOM];
	char value_room[QUOTE_ROOM];

	if (!parser_has_fault(parser))
		parser_fault(parser, "value \"%s\" of \"%s\" %s",
					 quote(value, value_room), quote(metric, metric_room),
					 problem);
}

void
parser_no_value(Parser *parser, Slice metric)
{
	char room[QUOTE_ROOM];

	if (!parser->warnings.told_no_value)
		warnings_no_value(&parser->warnings, quote(metric, room));
}

bool
parser_check_text(Parser *parser, Slice text)
{
	int valid = pg_encoding_verifymbstr(PG_UTF8, text.data, text.size);

	if (valid == text.size)
		return true;
	if (text.data[valid] == '\0')
		return parser_fault(parser, "text contains a NUL byte");
	return parser_fault(parser, "invalid UTF-8 at byte 0x%02x",
						(unsigned char) text.data[valid]);
}

bool
parser_try(Parser *parser, void (*function)(void *), void *argument)
{
	MemoryContext caller = MemoryContextSwitchTo(parser->try_memory);
	uint32 holdoff = InterruptHoldoffCount;
	uint32 cancel_holdoff = QueryCancelHoldoffCount;
	volatile bool succeeded = true;

	MemoryContextReset(parser->try_memory);
	PG_TRY();
	{
		function(argument);
	}
	PG_CATCH();
	{
		if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION)
			PG_RE_THROW();
		MemoryContextSwitchTo(caller);
		FlushErrorState();
		/* Raising an error zeroes these. */
		InterruptHoldoffCount = holdoff;
		QueryCancelHoldoffCount = cancel_holdoff;
		succeeded = false;
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	return succeeded;
}
