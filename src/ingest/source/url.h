/*
 * url.h
 *	  scheme://host[:port][,host[:port]...][/path][?db=number]
 */
#ifndef INGEST_SOURCE_URL_H
#define INGEST_SOURCE_URL_H

#include "nodes/pg_list.h"

typedef struct Host
{
	char *name; /* an IPv6 address has no brackets */
	int port;	/* 0 if not given */
} Host;

typedef struct Url
{
	char *scheme; /* in lower case */
	List *hosts;  /* of Host */
	char *path;	  /* decoded, without the first slash; may be empty */
	int database; /* -1 if not given */
} Url;

/* An error never quotes the text, where there may be a password. */
extern Url url_parse(const char *text);

/* "host:port,host:port" */
extern char *url_hosts(const Url *url, int default_port);

/* Raise the error for a source that is malformed. */
extern void url_refuse(const char *detail) __attribute__((noreturn));

#endif
