/*
 * answer.h
 *	  Answers, in the form that each protocol's clients expect.
 */
#ifndef HTTP_ANSWER_H
#define HTTP_ANSWER_H

#include "http/head.h"
#include "ingest/write_queue.h"

typedef struct Answer
{
	int status;
	struct MHD_Response *response; /* NULL if memory has run out */
} Answer;

extern Answer answer_ready(void);
extern Answer answer_refusal(const Head *head, Refusal refusal);

/* For a write that was committed. */
extern Answer answer_write(const Head *head, const WriteResult *result);

/* Add a header, unless its value is empty. */
extern void answer_add_header(Answer answer, const char *name,
							  const char *value);

#endif
