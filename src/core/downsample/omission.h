/*
 * omission.h
 *	  What is known of the samples that downsampling dropped from a stretch.
 *
 * Both ends of an omission are samples that were kept, in one bucket, and more
 * may lie between them.  A series' omissions share no more than an end.
 *
 * They are stored as series are: each field as a series of its own, of the
 * stream's kind, with a sample at the time of each omission's end.
 */
#ifndef CORE_DOWNSAMPLE_OMISSION_H
#define CORE_DOWNSAMPLE_OMISSION_H

#include "core/gauge/readings.h"

/* For "longest", where the values may also have fallen. */
#define CR_STEPS_UNKNOWN UINT64_MAX

typedef struct CrOmission
{
	CrTime from;
	CrTime to;

	/* No step between the ends was longer, in microseconds, and none fell. */
	uint64_t longest;

	/* Of the dropped samples.  Without "has_levels", only the count is set. */
	CrReadings readings;
	bool has_levels;
} CrOmission;

/* The numbers are stored.  An omission has only the fields that it needs. */
typedef enum CrOmissionField
{
	CR_OMITTED_DURATION = 0,
	CR_OMITTED_COUNT = 1,
	CR_OMITTED_LONGEST = 2,
	CR_OMITTED_LEAST = 3,
	CR_OMITTED_GREATEST = 4,
	CR_OMITTED_SUM = 5,
	CR_OMITTED_SUM_HIGH = 6, /* of whole numbers: the upper 64 bits, unless 0 */
	CR_OMISSION_FIELDS
} CrOmissionField;

/* Fill "samples", which has room for one each, and return their number. */
extern size_t cr_omissions_write(CrKind kind, CrOmissions omissions,
								 CrOmissionField field, CrSample *samples);

/*
 * Read one field's samples into a buffer of CrOmission, from its entry "first"
 * on.  Fields come in the order of their numbers, and the first adds the
 * entries.
 */
extern void cr_omissions_read(CrKind kind, CrOmissionField field,
							  const CrSample *samples, size_t count,
							  CrBuffer *omissions, size_t first);

static inline CrOmissions
cr_omissions_in(const CrBuffer *buffer)
{
	return (CrOmissions){(const CrOmission *) buffer->data,
						 buffer->size / sizeof(CrOmission)};
}

extern void cr_omissions_sort(CrBuffer *omissions);

/* How many of them end before a time. */
extern size_t cr_omissions_before(CrOmissions omissions, CrTime time);

/* Those that reach into a range, of which both ends are included. */
extern CrOmissions cr_omissions_within(CrOmissions omissions, CrTime since,
									   CrTime until);

/* How many samples those dropped that end after "from", and not after "to". */
extern uint64_t cr_omitted_between(CrOmissions omissions, CrTime from,
								   CrTime to);

/* Whether a step lies in one of them, and stands for none longer than this. */
extern bool cr_omissions_bridge(CrOmissions omissions, CrTime from, CrTime to,
								uint64_t max_gap);

#endif
