/*
 * message_labels.h
 *	  Labels that come beside a message, and go to each of its series.
 *
 * They are one Slice of UTF-8: each name and each value, followed by a NUL.
 * The inbox and the rejects store them so.  An empty Slice means none.
 */
#ifndef INGEST_FORMAT_MESSAGE_LABELS_H
#define INGEST_FORMAT_MESSAGE_LABELS_H

#include "utils/jsonb.h"

#include "store/series/series_key.h"

/*
 * Make them from any bytes, in the current memory context.  "labels" gets
 * overwritten.  Return NULL, or why no series of this database could have them.
 */
extern const char *message_labels_build(Label *labels, int count,
										Slice *result);

/* Take the first label off; false if there is none. */
extern bool message_labels_next(Slice *rest, Label *label);

/* From an object of scalars, and back.  What is wrong with one is an error. */
extern Slice message_labels_from_jsonb(Jsonb *object);
extern Jsonb *message_labels_to_jsonb(Slice labels);

#endif
