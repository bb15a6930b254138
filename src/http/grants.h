/*
 * grants.h
 *	  The credentials that were valid when the listener last heard of them.
 *
 * They only spare a request the wait for a check before its body is read.  The
 * transaction that writes or reads checks them again, so a revoked token stops
 * at once.
 */
#ifndef HTTP_GRANTS_H
#define HTTP_GRANTS_H

#include "http/task.h"
#include "store/catalog/tokens.h"

extern bool grants_find(const Credentials *credentials, Grant *grant);
extern void grants_remember(const Credentials *credentials, const Grant *grant);
extern void grants_forget(const Credentials *credentials);

#endif
