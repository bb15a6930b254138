/*
 * omissions.h
 *	  Where a downsampled run keeps its omissions.
 *
 * Each field of a series' omissions is stored as a series is, in the same run,
 * under a key that is above all series' numbers.  So it has pages of its own,
 * which a query that needs no omissions never reads.
 */
#ifndef STORE_SAMPLES_OMISSIONS_H
#define STORE_SAMPLES_OMISSIONS_H

#include "core/downsample/omission.h"
#include "store/samples/page.h"

#define FIRST_OMISSION_KEY (INT64CONST(1) << 56)
#define OMISSION_FIELD_BITS 3

static inline int64
omission_key(int64 number, CrOmissionField field)
{
	return FIRST_OMISSION_KEY | number << OMISSION_FIELD_BITS | field;
}

/* The number of the series that a key of either sort belongs to. */
static inline int64
key_number(int64 key)
{
	return key < FIRST_OMISSION_KEY
			   ? key
			   : (key - FIRST_OMISSION_KEY) >> OMISSION_FIELD_BITS;
}

/* The stored fields of one series' omissions, as they are gathered. */
typedef struct OmissionFields
{
	CrBuffer samples[CR_OMISSION_FIELDS]; /* of CrSample, in any order */
} OmissionFields;

extern void omission_fields_add(OmissionFields *fields, CrKind kind, int64 key,
								const CrFragment *fragment);

/* Append them to a buffer of CrOmission, and leave the fields empty. */
extern void omission_fields_take(OmissionFields *fields, CrKind kind,
								 CrBuffer *omissions);

extern void omissions_write(PageWriter *writer, CrKind kind, int64 number,
							CrOmissions omissions);

#endif
