/*
 * test_gap_fill.c
 *	  Which of two scrapers' samples count.  sql/stream_rates_windows.sql has
 *	  the figures that follow.
 */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "core/counter/gap_fill.h"

#define ROOM 32

/* Samples are written as "time:value", where the value x is a stale mark. */
static size_t
parse(const char *text, CrSample *samples)
{
	size_t count = 0;

	for (char *at = (char *) text; *at != '\0'; count++)
	{
		samples[count].time = strtol(at, &at, 10);
		if (*++at == 'x')
		{
			samples[count].value.whole = CR_STALE_BITS;
			at++;
		}
		else
			samples[count].value.real = strtod(at, &at);
	}
	return count;
}

static bool
gives(CrGapFill fill, const char *kept, const char *other, const char *expected)
{
	CrSample a[ROOM], b[ROOM], want[ROOM], got[2 * ROOM];
	size_t count =
		cr_gap_fill(&fill, a, parse(kept, a), b, parse(other, b), got);

	return count == parse(expected, want) &&
		   memcmp(got, want, count * sizeof(CrSample)) == 0;
}

static const CrGapFill counter = {CR_FLOAT, true, CR_TIME_MAX};
static const CrGapFill gauge = {CR_FLOAT, false, CR_TIME_MAX};

static void
only_gaps_are_filled(void)
{
	CHECK(gives(gauge, "0:1 10:2 25:3", "4:9 14:9 24:9", "0:1 10:2 25:3"));
	CHECK(gives(gauge, "0:1 10:2 26:3", "4:9 14:9 24:9",
				"0:1 10:2 14:9 24:9 26:3"));
	CHECK(gives(gauge, "0:1 30:2", "0:9 10:9 20:9 30:9", "0:1 10:9 20:9 30:2"));
	CHECK(gives(gauge, "", "4:9", "4:9"));
	CHECK(gives(gauge, "5:1", "", "5:1"));
}

static void
the_last_step_is_not_cut_short(void)
{
	CrGapFill clipped = {CR_FLOAT, true, 12};

	CHECK(gives(counter, "0:0 10:10", "4:4 14:14", "0:0 10:10"));
	CHECK(gives(counter, "0:0 10:10", "4:4 14:14 24:24",
				"0:0 10:10 14:14 24:24"));
	CHECK(gives(clipped, "0:0 10:10", "4:4 14:14", "0:0 10:10 14:14"));
}

static void
a_lagging_scraper_makes_no_fall(void)
{
	CHECK(gives(counter, "0:100 10:110 50:150", "2:97 12:107 22:117 32:127",
				"0:100 10:110 22:117 32:127 50:150"));
	CHECK(gives(counter, "0:100 10:110 40:140", "8:113 18:123 28:133 38:143",
				"0:100 10:110 18:123 28:133 40:140"));

	/* The second is dated after the first's restart, but read before it. */
	CHECK(gives(counter, "0:100 10:1", "2:97 12:107 22:8 32:18",
				"0:100 10:1 22:8 32:18"));
}

static void
a_true_restart_is_kept(void)
{
	CHECK(gives(counter, "0:100 10:110", "4:104 14:2 24:12",
				"0:100 10:110 14:2 24:12"));
	CHECK(gives(counter, "0:100 10:110", "14:2 24:12",
				"0:100 10:110 14:2 24:12"));
	CHECK(gives(counter, "0:100 10:3", "6:106 16:9", "0:100 6:106 10:3"));

	/* The first was away, and came back after it had passed its old value. */
	CHECK(gives(counter, "0:100 400:105", "4:104 14:114 24:124",
				"0:100 4:104 14:114 24:124 400:105"));
	CHECK(gives(counter, "0:100 400:125", "374:99 384:109 394:119",
				"0:100 374:99 384:109 394:119 400:125"));
}

static void
a_gauge_is_stale_only_for_both(void)
{
	CHECK(gives(gauge, "0:1 10:x", "4:2 14:2 24:2", "0:1 14:2 24:2"));
	CHECK(gives(gauge, "0:1 10:x", "4:2 14:x", "0:1 10:x"));
	CHECK(gives(gauge, "0:1", "4:2 14:2 24:x", "0:1 4:2 14:2 24:x"));
	CHECK(gives(gauge, "0:1 10:x 20:1", "9:2 19:2 29:2", "0:1 9:2 19:2 20:1"));
}

int
main(void)
{
	RUN(only_gaps_are_filled);
	RUN(the_last_step_is_not_cut_short);
	RUN(a_lagging_scraper_makes_no_fall);
	RUN(a_true_restart_is_kept);
	RUN(a_gauge_is_stale_only_for_both);
	return check_done();
}
