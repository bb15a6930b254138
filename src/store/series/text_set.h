/*
 * text_set.h
 *	  A set of strings, each with a flag.
 */
#ifndef STORE_SERIES_TEXT_SET_H
#define STORE_SERIES_TEXT_SET_H

typedef struct TextSet TextSet;

extern TextSet *text_set_create(void);
extern void text_set_free(TextSet *set);

/* Find a string or enter a copy.  Its flag is good until the next entry. */
extern bool *text_set_enter(TextSet *set, const char *text, bool *found);

extern bool text_set_has(const TextSet *set, const char *text);
extern size_t text_set_count(const TextSet *set);

#endif
