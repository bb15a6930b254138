/*
 * fault.h
 *	  Noting what is wrong with a record, which makes it a reject.
 */
#ifndef INGEST_FORMAT_FAULT_H
#define INGEST_FORMAT_FAULT_H

#include "ingest/format/parser.h"

/* Note what is wrong with the record, unless something is.  Returns false. */
extern bool parser_fault(Parser *parser, const char *format, ...)
	pg_attribute_printf(2, 3);

/* The same, for: <what> "<text>" <problem>.  The text may be any bytes. */
extern bool parser_fault_in(Parser *parser, const char *what, Slice text,
							const char *problem);

/* The same, for: value "<value>" of "<metric>" <problem>. */
extern void parser_fault_in_value(Parser *parser, Slice metric, Slice value,
								  const char *problem);

/* No fault, but worth a warning: a wanted value is NaN or null. */
extern void parser_no_value(Parser *parser, Slice metric);

static inline bool
parser_has_fault(const Parser *parser)
{
	return parser->fault[0] != '\0';
}

static inline void
parser_forget_fault(Parser *parser)
{
	parser->fault[0] = '\0';
}

/* Is the text UTF-8 without a NUL?  If not, that is a fault. */
extern bool parser_check_text(Parser *parser, Slice text);

/*
 * Run a function of the server that raises an error for bad data.  Return false
 * if it did; other errors pass through.  The function must hold nothing but
 * memory at such an error, and that memory lasts until the next call.
 */
extern bool parser_try(Parser *parser, void (*function)(void *),
					   void *argument);

#endif
