/*
 * fuzz.h
 *	  The targets of scripts/fuzz.
 *
 * A target runs in a backend, in a transaction and a memory context that the
 * driver cleans up.  Its input ends where its allocation does, so that the
 * sanitizer sees a read past it, as it would not in memory from palloc.
 */
#ifndef FUZZ_H
#define FUZZ_H

#include "store/series/series_key.h"

/* Stop with a finding unless the condition holds. */
#define REQUIRE(condition) \
	((condition) ? (void) 0 : fuzz_fail(#condition, __FILE__, __LINE__))

extern void fuzz_fail(const char *what, const char *file, int line)
	__attribute__((noreturn));

/*
 * From here on an error that blames the input is no finding, or is one.  Each
 * input starts with none allowed, and an internal error never is.
 */
extern void fuzz_allow_errors(bool allow);

/* The input as a C string, or NULL if the server would not pass it as text. */
extern char *fuzz_text(Slice input);

/* "variant" is the name of a format or of a type, where there are several. */
extern void fuzz_format(const char *variant, Slice input);
extern void fuzz_remote_write(const char *variant, Slice input);
extern void fuzz_remote_read(const char *variant, Slice input);
extern void fuzz_options(const char *variant, Slice input);
extern void fuzz_settings(const char *variant, Slice input);
extern void fuzz_url(const char *variant, Slice input);
extern void fuzz_selector(const char *variant, Slice input);
extern void fuzz_regex(const char *variant, Slice input);
extern void fuzz_http_head(const char *variant, Slice input);
extern void fuzz_http_body(const char *variant, Slice input);
extern void fuzz_type_text(const char *variant, Slice input);
extern void fuzz_type_binary(const char *variant, Slice input);
extern void fuzz_sample_page(const char *variant, Slice input);
extern void fuzz_series_page(const char *variant, Slice input);
extern void fuzz_old_page(const char *variant, Slice input);

#endif
