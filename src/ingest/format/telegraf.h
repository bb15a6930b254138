/*
 * telegraf.h
 *	  The format "telegraf".
 */
#ifndef INGEST_FORMAT_TELEGRAF_H
#define INGEST_FORMAT_TELEGRAF_H

#include "ingest/format/parser.h"

extern const Format telegraf_format;

#endif
