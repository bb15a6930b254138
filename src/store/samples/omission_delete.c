/*
 * omission_delete.c
 *	  Which omissions go when samples are deleted.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "store/samples/omission_delete.h"
#include "store/samples/omission_reader.h"
#include "store/samples/omissions.h"

static bool
has_any_within(const BufferedSeries *doomed, CrTime since, CrTime until)
{
	return cr_samples_any_within(doomed->samples, doomed->count, since, until);
}

static CrOmissions
read_omissions(OmissionReader *reader, int64 number, CrBuffer *buffer)
{
	buffer->size = 0;
	if (reader != NULL)
		omission_reader_add(reader, number, buffer);
	return cr_omissions_in(buffer);
}

/* A sample that a new omission has counted cannot be taken out of it again. */
static void
check_was_seen(const CrOmission *omission, CrOmissions seen)
{
	size_t at = cr_omissions_before(seen, omission->to);

	if (at >= seen.count || seen.items[at].to != omission->to ||
		seen.items[at].from != omission->from ||
		seen.items[at].readings.count != omission->readings.count)
		ereport(
			ERROR,
			(errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			 errmsg("could not serialize access due to concurrent update"),
			 errdetail(
				 "Samples to be deleted have been downsampled since the statement began."),
			 errhint("Retry the statement.")));
}

/* Leave in the buffer those that lose an end. */
static void
keep_doomed(CrBuffer *buffer, CrOmissions seen, const BufferedSeries *doomed)
{
	CrOmission *items = (CrOmission *) buffer->data;
	size_t count = cr_omissions_in(buffer).count;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
	{
		if (has_any_within(doomed, items[i].from, items[i].from) ||
			has_any_within(doomed, items[i].to, items[i].to))
			items[kept++] = items[i];
		else if (has_any_within(doomed, items[i].from, items[i].to))
			check_was_seen(&items[i], seen);
	}
	buffer->size = kept * sizeof(CrOmission);
}

static void
add_fields(DoomedOmissions *result, CrKind kind, int64 number,
		   CrOmissions omissions)
{
	for (int field = 0; field < CR_OMISSION_FIELDS; field++)
	{
		BufferedSeries *stored = palloc0(sizeof(BufferedSeries));
		CrSample *samples = cr_alloc(omissions.count * sizeof(CrSample));

		stored->samples = samples;
		stored->count = cr_omissions_write(kind, omissions, field, samples);
		result->keys[result->count] = omission_key(number, field);
		result->doomed[result->count++] = stored;
	}
	for (size_t i = 0; i < omissions.count; i++)
		result->samples += (int64) omissions.items[i].readings.count;
}

static OmissionReader *
begin_reading(const Stream *stream, Snapshot snapshot, const PageQuery *query)
{
	return omission_reader_begin(stream, snapshot, query->keys,
								 query->key_count, query->since, query->until);
}

DoomedOmissions
find_doomed_omissions(const Stream *stream, Snapshot snapshot,
					  const PageQuery *query,
					  const BufferedSeries *const *doomed)
{
	Snapshot latest = RegisterSnapshot(GetTransactionSnapshot());
	OmissionReader *now = begin_reading(stream, latest, query);
	size_t most = (size_t) query->key_count * CR_OMISSION_FIELDS;
	DoomedOmissions result = {0};
	CrBuffer found = {0};
	CrBuffer seen = {0};

	if (now != NULL)
	{
		OmissionReader *then = begin_reading(stream, snapshot, query);

		result.keys = cr_alloc(most * sizeof(int64));
		result.doomed = cr_alloc(most * sizeof(BufferedSeries *));
		for (int i = 0; i < query->key_count; i++)
		{
			read_omissions(now, query->keys[i], &found);
			keep_doomed(&found, read_omissions(then, query->keys[i], &seen),
						doomed[i]);
			if (found.size > 0)
				add_fields(&result, stream->kind, query->keys[i],
						   cr_omissions_in(&found));
		}
		if (then != NULL)
			omission_reader_end(then);
		omission_reader_end(now);
	}
	UnregisterSnapshot(latest);
	return result;
}
