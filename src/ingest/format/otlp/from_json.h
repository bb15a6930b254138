/*
 * from_json.h
 *	  Turning an OTLP request in JSON into the same request in protobuf.
 */
#ifndef INGEST_FORMAT_OTLP_FROM_JSON_H
#define INGEST_FORMAT_OTLP_FROM_JSON_H

#include "ingest/format/json_reader.h"

/* Is the message JSON, and not protobuf? */
extern bool otlp_is_json(Slice message);

/*
 * Read the members of a request to their end, and append those that we use.
 * What does not fit OTLP's schema is a fault.
 */
extern void otlp_from_json(JsonReader *reader, StringInfo out);

#endif
