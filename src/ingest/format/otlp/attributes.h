/*
 * attributes.h
 *	  From OpenTelemetry's attributes to labels.
 *
 * Text that is made here lasts as long as the parser's record.  On false, the
 * record has a fault.
 */
#ifndef INGEST_FORMAT_OTLP_ATTRIBUTES_H
#define INGEST_FORMAT_OTLP_ATTRIBUTES_H

#include "ingest/format/parser.h"

typedef struct Attributes
{
	int count;
	Label items[SERIES_MAX_LABELS];
} Attributes;

/* Read the KeyValues in this field of a message, with each value as text. */
extern bool attributes_read(Parser *parser, Slice message, int id,
							Attributes *attributes);

/* Read just one value.  It is empty if it is absent, and after a fault. */
extern Slice attributes_find(Parser *parser, Slice message, int id, Slice key);

extern void attributes_remove(Attributes *attributes, Slice key);

/* Turn keys into label names.  Values whose names meet are joined by ";". */
extern bool attributes_translate(Parser *parser, Attributes *attributes);

/* Append a number in its shortest form that has no exponent. */
extern void append_plain_double(StringInfo out, double value);

#endif
