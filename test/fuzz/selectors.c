/*
 * selectors.c
 *	  Fuzzing PromQL selectors, and the regular expressions in them.
 */
#include "postgres.h"

#include "fuzz.h"
#include "query/selector.h"

/* A selector that is accepted names valid text, and requires some value. */
void
fuzz_selector(const char *variant, Slice input)
{
	const char *text = fuzz_text(input);
	bool accepts_empty = true;
	List *matchers;
	ListCell *cell;
	ListCell *value;

	if (!text)
		return;
	fuzz_allow_errors(true);
	matchers = selector_parse(text);

	fuzz_allow_errors(false);
	foreach (cell, matchers)
	{
		const Matcher *matcher = lfirst(cell);

		accepts_empty &= matcher_accepts(matcher, (Slice){"", 0});
		foreach (value, matcher->values)
		{
			Slice listed = {lfirst(value), (int) strlen(lfirst(value))};

			REQUIRE(fuzz_text(listed));
			REQUIRE(matcher_accepts(matcher, listed) != matcher->negated);
		}
	}
	REQUIRE(!accepts_empty);
}

/* A pattern that is taken for a list of values matches those in the engine. */
void
fuzz_regex(const char *variant, Slice input)
{
	const char *text = fuzz_text(input);
	List *literals;
	Regex *regex;
	ListCell *cell;

	if (!text)
		return;
	literals = regex_literals(text);
	fuzz_allow_errors(literals == NIL);
	regex = regex_compile(text);

	fuzz_allow_errors(false);
	regex_matches(regex, input);
	foreach (cell, literals)
		REQUIRE(regex_matches(
			regex, (Slice){lfirst(cell), (int) strlen(lfirst(cell))}));
}
