/*
 * json.h
 *	  The format "json".
 */
#ifndef INGEST_FORMAT_JSON_H
#define INGEST_FORMAT_JSON_H

#include "ingest/format/parser.h"

extern const Format json_format;

#endif
