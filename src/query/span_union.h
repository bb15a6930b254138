/*
 * span_union.h
 *	  The union of spans of time, for each bucket, in bounded memory.
 */
#ifndef QUERY_SPAN_UNION_H
#define QUERY_SPAN_UNION_H

#include "core/sample.h"

/* The time [from, to), which need not lie within the bucket. */
typedef struct Span
{
	CrTime bucket;
	CrTime from;
	CrTime to;
} Span;

typedef struct SpanUnion SpanUnion;

/* It allocates in the memory context of its creation. */
extern SpanUnion *span_union_create(void);

/* Spans may come in any order, and none is empty. */
extern void span_union_add(SpanUnion *spans, Span span);

/*
 * After the last has been added: the first span of the union, by bucket and
 * then time, or NULL.  Those of one bucket are apart.
 */
extern const Span *span_union_first(SpanUnion *spans);

/* Remove that span. */
extern void span_union_pop(SpanUnion *spans);

/* Begin anew.  This gives up any temporary file. */
extern void span_union_clear(SpanUnion *spans);

#endif
