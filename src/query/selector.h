/*
 * selector.h
 *	  Reading a PromQL selector, such as requests{code=~"5..", host!="a"}.
 */
#ifndef QUERY_SELECTOR_H
#define QUERY_SELECTOR_H

#include "query/matcher.h"

/* A list of Matcher.  An error points at its place in the text. */
extern List *selector_parse(const char *text);

#endif
