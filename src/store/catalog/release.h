/*
 * release.h
 *	  Which release's SQL objects this database has.
 *
 * The library is replaced at a restart, and the objects by ALTER EXTENSION ...
 * UPDATE, maybe weeks later.  Until then, what needs the new objects is
 * refused.  Samples are stored in the library's own way from the start.
 */
#ifndef STORE_CATALOG_RELEASE_H
#define STORE_CATALOG_RELEASE_H

#include "utils/jsonb.h"

/* Whether the extension is at the given version, such as "1.1.0", or later. */
extern bool release_is_installed(const char *version);

/* If it is not, raise the error "<what> needs version ...", with the remedy. */
extern void release_require(const char *version, const char *what);

/* Refuse to store a format or a setting that the installed release lacked. */
extern void release_check_definition(const char *format, Jsonb *settings);

/* The schema that it was installed in, which has the aggregates. */
extern Oid release_schema(void);

#endif
