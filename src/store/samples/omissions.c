/*
 * omissions.c
 *	  Where a downsampled run keeps its omissions.
 */
#include "postgres.h"

#include "store/samples/omissions.h"

void
omission_fields_add(OmissionFields *fields, CrKind kind, int64 key,
					const CrFragment *fragment)
{
	int field = (int) (key & ((1 << OMISSION_FIELD_BITS) - 1));

	cr_require(field < CR_OMISSION_FIELDS, "an omission has an unknown field");
	cr_fragment_decode(fragment, kind, &fields->samples[field]);
}

void
omission_fields_take(OmissionFields *fields, CrKind kind, CrBuffer *omissions)
{
	size_t start = omissions->size;

	for (int field = 0; field < CR_OMISSION_FIELDS; field++)
	{
		CrBuffer *buffer = &fields->samples[field];
		CrSample *samples = (CrSample *) buffer->data;

		cr_omissions_read(
			kind, field, samples,
			cr_samples_sort(samples, buffer->size / sizeof(CrSample)),
			omissions, start / sizeof(CrOmission));
		buffer->size = 0;
	}
}

void
omissions_write(PageWriter *writer, CrKind kind, int64 number,
				CrOmissions omissions)
{
	CrSample *samples = cr_alloc(omissions.count * sizeof(CrSample));

	for (int field = 0; field < CR_OMISSION_FIELDS; field++)
		cr_page_writer_add(writer->pages, omission_key(number, field), samples,
						   cr_omissions_write(kind, omissions, field, samples));
	cr_free(samples);
}
