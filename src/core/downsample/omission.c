/*
 * omission.c
 *	  Omissions as samples, and back.
 */
#include <stdlib.h>

#include "core/downsample/omission.h"

/* Counts and durations stay below this, so a double holds them. */
#define NUMBER_LIMIT (UINT64_C(1) << 53)

static CrValue
from_number(CrKind kind, uint64_t number)
{
	return kind == CR_FLOAT ? (CrValue){.real = (double) number}
							: (CrValue){.whole = number};
}

static uint64_t
to_number(CrKind kind, CrValue value)
{
	cr_require(value.whole < from_number(kind, NUMBER_LIMIT).whole,
			   "an omission's number is impossible");
	return kind == CR_FLOAT ? (uint64_t) value.real : value.whole;
}

static bool
get_field(CrKind kind, const CrOmission *omission, CrOmissionField field,
		  CrValue *value)
{
	const CrReadings *readings = &omission->readings;

	switch (field)
	{
		case CR_OMITTED_DURATION:
			*value =
				from_number(kind, cr_elapsed(omission->from, omission->to));
			return true;
		case CR_OMITTED_COUNT:
			*value = from_number(kind, readings->count);
			return true;
		case CR_OMITTED_LONGEST:
			*value = from_number(kind, omission->longest);
			return omission->longest != CR_STEPS_UNKNOWN;
		case CR_OMITTED_LEAST:
			*value = readings->least;
			return omission->has_levels;
		case CR_OMITTED_GREATEST:
			*value = readings->greatest;
			return omission->has_levels;
		case CR_OMITTED_SUM:
			*value = kind == CR_FLOAT
						 ? (CrValue){.real = readings->sum.real}
						 : (CrValue){.whole = (uint64_t) readings->sum.whole};
			return omission->has_levels;
		default:
			value->whole = (uint64_t) (readings->sum.whole >> 64);
			return omission->has_levels && kind == CR_WHOLE &&
				   value->whole != 0;
	}
}

size_t
cr_omissions_write(CrKind kind, CrOmissions omissions, CrOmissionField field,
				   CrSample *samples)
{
	size_t count = 0;

	for (size_t i = 0; i < omissions.count; i++)
	{
		samples[count].time = omissions.items[i].to;
		count +=
			get_field(kind, &omissions.items[i], field, &samples[count].value);
	}
	return count;
}

static void
set_field(CrKind kind, CrOmission *omission, CrOmissionField field,
		  CrValue value)
{
	CrReadings *readings = &omission->readings;

	if (field == CR_OMITTED_COUNT)
	{
		readings->count = to_number(kind, value);
		cr_require(readings->count > 0, "an omission is empty");
	}
	else if (field == CR_OMITTED_LONGEST)
		omission->longest = to_number(kind, value);
	else if (field == CR_OMITTED_LEAST)
		readings->least = value;
	else if (field == CR_OMITTED_GREATEST)
		readings->greatest = value;
	else if (kind == CR_FLOAT)
		readings->sum.real = value.real;
	else
		readings->sum.whole |= (CrWide) ((unsigned __int128) value.whole
										 << (field == CR_OMITTED_SUM ? 0 : 64));
	omission->has_levels |= field == CR_OMITTED_SUM;
}

static void
append_omissions(CrKind kind, const CrSample *durations, size_t count,
				 CrBuffer *buffer)
{
	for (size_t i = 0; i < count; i++)
	{
		CrTime to = durations[i].time;
		CrOmission omission = {
			.from = to - (CrTime) to_number(kind, durations[i].value),
			.to = to,
			.longest = CR_STEPS_UNKNOWN,
			.readings.count = 1};

		cr_require(omission.from < to &&
					   (i == 0 || durations[i - 1].time <= omission.from),
				   "omissions overlap");
		cr_write_bytes(buffer, &omission, sizeof(omission));
	}
}

void
cr_omissions_read(CrKind kind, CrOmissionField field, const CrSample *samples,
				  size_t count, CrBuffer *omissions, size_t first)
{
	CrOmission *items = (CrOmission *) omissions->data;
	size_t end = cr_omissions_in(omissions).count;

	if (field == CR_OMITTED_DURATION)
	{
		append_omissions(kind, samples, count, omissions);
		return;
	}
	for (size_t i = 0, at = first; i < count; i++)
	{
		while (at < end && items[at].to < samples[i].time)
			at++;
		cr_require(at < end && items[at].to == samples[i].time,
				   "an omission has no duration");
		set_field(kind, &items[at], field, samples[i].value);
	}
}

static int
compare_omissions(const void *left, const void *right)
{
	CrTime a = ((const CrOmission *) left)->to;
	CrTime b = ((const CrOmission *) right)->to;

	return (a > b) - (a < b);
}

void
cr_omissions_sort(CrBuffer *omissions)
{
	if (omissions->size > 0)
		qsort(omissions->data, omissions->size / sizeof(CrOmission),
			  sizeof(CrOmission), compare_omissions);
}

size_t
cr_omissions_before(CrOmissions omissions, CrTime time)
{
	size_t low = 0;
	size_t high = omissions.count;

	while (low < high)
	{
		size_t middle = low + (high - low) / 2;

		if (omissions.items[middle].to < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

CrOmissions
cr_omissions_within(CrOmissions omissions, CrTime since, CrTime until)
{
	size_t first = cr_omissions_before(omissions, since);
	size_t end = cr_omissions_before(omissions, until);

	while (end < omissions.count && omissions.items[end].from <= until)
		end++;
	return first < end ? (CrOmissions){omissions.items + first, end - first}
					   : (CrOmissions){0};
}

uint64_t
cr_omitted_between(CrOmissions omissions, CrTime from, CrTime to)
{
	uint64_t count = 0;

	for (size_t i = cr_omissions_before(omissions, from + 1);
		 i < omissions.count && omissions.items[i].to <= to; i++)
		count += omissions.items[i].readings.count;
	return count;
}

bool
cr_omissions_bridge(CrOmissions omissions, CrTime from, CrTime to,
					uint64_t max_gap)
{
	size_t at = cr_omissions_before(omissions, to);

	return at < omissions.count && omissions.items[at].from <= from &&
		   omissions.items[at].longest <= max_gap;
}
