/*
 * json_document.c
 *	  Cutting a message into JSON documents, valid and broken.
 *
 * After a broken document, reading resumes at the first line that is not part
 * of it.  That may be before the place where it broke: a line that was cut
 * short takes the next one for a value.  So a byte can be read again for each
 * bracket that is open around it.  That work is counted, and past a limit the
 * rest of the message is one reject.
 */
#include "postgres.h"

#include "ingest/format/json_document.h"
#include "ingest/format/number.h"
#include "ingest/format/record.h"
#include "ingest/format/sample_time.h"

/*
 * How many bytes of a message may be read in vain.  A line that is cut short
 * has the next read twice more, so those alone never reach it.
 */
#define REREAD_LIMIT(size) (2 * (int64) (size) + 1024 * 1024)

/* What the lines of a broken document have shown so far. */
typedef struct MalformedDocument
{
	int indent;	 /* of its first line */
	int objects; /* brackets left open */
	int arrays;
	char last;		/* its last byte other than white space */
	bool multiline; /* it was laid out over several lines */
	int64 *rereads; /* how many more bytes may be read in vain */
} MalformedDocument;

/* Take in the rest of a line, and return where that ends. */
static const char *
add_line(MalformedDocument *malformed, const char *p, const char *end)
{
	bool quoted = false;

	for (; p < end && *p != '\n'; p++)
	{
		if (!is_space(*p))
			malformed->last = *p;
		if (*p == '"')
			quoted = !quoted;
		else if (quoted)
			p += *p == '\\' && end - p > 1 && p[1] != '\n';
		else if (*p == '{')
			malformed->objects++;
		else if (*p == '[')
			malformed->arrays++;
		else if (*p == '}' && malformed->objects > 0)
			malformed->objects--;
		else if (*p == ']' && malformed->arrays > 0)
			malformed->arrays--;
	}
	return p;
}

/* Is the value at "p" valid, and followed by more of something around it? */
static bool
is_inner_value(Parser *parser, const char *p, const char *end, int64 *rereads)
{
	JsonReader reader = {.parser = parser, .next = p, .end = end};

	json_read_item(&reader);
	*rereads -= (reader.broken_at ? reader.broken_at : reader.next) - p;
	p = skip_spaces(reader.next, end);
	return p < end && (*p == ',' || *p == ']' || *p == '}');
}

/* Does the line whose text starts at "p" belong to the broken document? */
static bool
continues(Parser *parser, const MalformedDocument *malformed, int indent,
		  const char *p, const char *end)
{
	bool open = malformed->objects + malformed->arrays > 0;
	bool inside = open && indent > malformed->indent;

	if (*p == '{' || *p == '[')
	{
		bool wants_value = malformed->last == ':' || malformed->last == '[' ||
						   (malformed->last == ',' && malformed->arrays > 0);

		return (inside && malformed->multiline) ||
			   (wants_value &&
				is_inner_value(parser, p, end, malformed->rereads));
	}
	if (*p == ']')
		return malformed->arrays > 0;
	return inside || ((open || malformed->multiline) &&
					  (*p == '"' || *p == '}' || *p == ','));
}

/* Where the broken document that starts at "start" ends. */
static const char *
find_malformed_end(Parser *parser, Slice message, const char *start,
				   int64 *rereads)
{
	const char *end = slice_end(message);
	const char *line = start;
	const char *stop;
	MalformedDocument malformed = {.rereads = rereads};

	while (line > message.data && line[-1] != '\n')
		line--;
	malformed.indent = (int) (skip_blanks(line, end) - line);
	stop = add_line(&malformed, start, end);
	malformed.multiline = malformed.last == '{' || malformed.last == '[';

	for (;;)
	{
		const char *text = skip_spaces(stop, end);

		CHECK_FOR_INTERRUPTS();
		if (text == end)
			return stop;
		if (*rereads < 0)
			return end;
		line = text;
		while (line[-1] != '\n')
			line--;
		if (!continues(parser, &malformed, (int) (text - line), text, end))
			return stop;
		stop = add_line(&malformed, text, end);
		malformed.multiline = true;
	}
}

/* Does another member follow, as after one closing brace too many? */
static bool
closed_early(const JsonReader *reader)
{
	const char *p = skip_spaces(reader->next, reader->end);

	if (p == reader->end || *p != ',')
		return false;
	p = skip_spaces(p + 1, reader->end);
	return p < reader->end && *p == '"';
}

void
json_refuse_non_object(JsonReader *reader)
{
	json_read_item(reader);
	parser_fault(reader->parser, "JSON document is not an object");
}

/* Read one value as a record, but do not end it. */
static inline void
read_document(JsonReader *reader, void (*collect)(JsonReader *reader),
			  void (*emit)(Parser *parser))
{
	Parser *parser = reader->parser;
	bool alone = reader->depth == 0;

	if (!json_enter(reader, '{'))
	{
		json_refuse_non_object(reader);
		if (alone && !reader->broken_at)
			reader->broken_at = reader->next;
		return;
	}
	collect(reader);
	if (alone && closed_early(reader))
	{
		parser_fault(parser,
					 "invalid JSON: a member follows the closing \"}\"");
		reader->broken_at = reader->next;
	}
	if (!parser_has_fault(parser))
		emit(parser);
}

/* Where we are between documents. */
typedef struct Framing
{
	const char *array; /* the bracket of the array that we are in */
	bool damaged;	   /* its end may have gone with a reject */
	char last;		   /* the punctuation just passed, if any */
} Framing;

/* What an array has lost with its end cannot be kept, but it can be told. */
static void
leave_array(Parser *parser, Framing *framing)
{
	if (framing->array && !framing->damaged)
	{
		parser_fault(parser,
					 "invalid JSON: an array of documents is not closed");
		parser_end_record(parser, (Slice){framing->array, 1});
	}
	*framing = (Framing){0};
}

/* Is the byte at "p" punctuation between documents?  If so, follow it. */
static inline bool
pass_punctuation(Parser *parser, Framing *framing, const char *p)
{
	bool wants_element =
		framing->array && (framing->last == '[' || framing->last == ',');

	if (*p == '[' && !wants_element)
	{
		leave_array(parser, framing);
		framing->array = p;
	}
	else if (*p == ']' && framing->array)
		framing->array = NULL;
	else if (*p != ',')
		return false;
	framing->last = *p;
	return true;
}

/* The bytes to reject for the document at "p", on which the reader broke. */
static Slice
cut_malformed(const JsonReader *reader, Framing *framing, Slice message,
			  const char *p, int64 *rereads)
{
	Parser *parser = reader->parser;
	const char *end = find_malformed_end(parser, message, p, rereads);
	Slice malformed;

	*rereads -= Max(reader->broken_at - end, 0);
	if (*rereads < 0)
	{
		char fault[sizeof(parser->fault)];

		strlcpy(fault, parser->fault, sizeof(fault));
		parser_forget_fault(parser);
		parser_fault(parser, "%s; the message is too broken to be read further",
					 fault);
		end = slice_end(message);
	}

	/* Keep a line such as "[warn] no data" whole. */
	if (framing->last == '[' && find_line_end(framing->array, p) == p)
		p = framing->array;
	malformed = slice_trim(slice_between(p, end));
	framing->damaged = true;
	if (p == framing->array && slice_end(malformed)[-1] == ']')
		framing->array = NULL;
	return malformed;
}

void
json_read_documents(Parser *parser, Slice message,
					void (*collect)(JsonReader *reader),
					void (*emit)(Parser *parser))
{
	const char *p = message.data;
	const char *end = slice_end(message);
	Framing framing = {0};
	int64 rereads = REREAD_LIMIT(message.size);

	while ((p = skip_spaces_and_marks(p, end)) < end)
	{
		if (*p != '{' && pass_punctuation(parser, &framing, p))
		{
			p++;
			continue;
		}

		JsonReader reader = {.parser = parser,
							 .next = p,
							 .end = end,
							 .depth = framing.array != NULL};

		read_document(&reader, collect, emit);

		Slice record = reader.broken_at ? cut_malformed(&reader, &framing,
														message, p, &rereads)
										: slice_between(p, reader.next);

		parser_end_record(parser, record);
		p = slice_end(record);
		framing.last = '\0';
	}
	if (framing.array)
		leave_array(parser, &framing);
}

bool
json_item_name(Parser *parser, JsonItem item, Slice *name)
{
	*name = json_item_text(parser, item);
	if (item.type != ITEM_STRING || item.size == 0)
		parser_fault(parser, "document has no \"name\"");
	return !parser_has_fault(parser);
}

bool
json_item_time(Parser *parser, JsonItem item, TimestampTz *time)
{
	Slice text = json_item_text(parser, item);

	if (item.type == ITEM_NUMBER)
		return time_read_number(parser, text, time);
	if (item.type == ITEM_STRING)
		return time_read_text(parser, text, time);
	*time = parser->message_time;
	return item.type == ITEM_NULL ||
		   parser_fault_in(parser, "time", text, "is not a date and time");
}

bool
json_item_label(Parser *parser, Slice name, JsonItem item, Slice *value)
{
	*value =
		item.type == ITEM_NULL ? LITERAL("") : json_item_text(parser, item);
	if (item.type == ITEM_OBJECT || item.type == ITEM_ARRAY)
		parser_fault_in(parser, "label", name,
						"is an object or array, not text");
	return !parser_has_fault(parser);
}

bool
json_item_is_numeric(JsonItem item)
{
	Decimal number;
	Slice text;

	if (item.type != ITEM_STRING)
		return item.type == ITEM_NUMBER;
	text = slice_trim((Slice){item.data, item.size});
	return decimal_read(text, &number) || number_is_special(text);
}

bool
json_check_object(Parser *parser, const char *name, JsonItem item)
{
	return item.type == ITEM_OBJECT || item.type == ITEM_NULL ||
		   parser_fault(parser, "\"%s\" is not an object", name);
}
