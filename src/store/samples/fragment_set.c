/*
 * fragment_set.c
 *	  The fragments of one series, on their way into a cursor.
 */
#include "postgres.h"

#include "store/samples/fragment_set.h"

void
fragment_set_add(FragmentSet *set, const CrFragment *fragment)
{
	CrFragmentRef ref = {0};

	if (cr_fragment_is_short(fragment))
	{
		cr_fragment_decode(fragment, set->kind, &set->loose);
		return;
	}
	cr_fragment_ends(fragment, &ref.first_time, &ref.last_time);
	ref.arg = cr_fragment_copy(fragment);
	cr_cursor_add_fragment(fragment_set_cursor(set), &ref);
}

CrCursor *
fragment_set_finish(FragmentSet *set)
{
	CrSample *samples = (CrSample *) set->loose.data;

	cr_cursor_add_samples(
		fragment_set_cursor(set), samples,
		cr_samples_sort(samples, set->loose.size / sizeof(CrSample)));
	return set->cursor;
}
