/*
 * series.c
 *	  A counter_series datum: a varlena around the bytes of core/codec/series.h.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/toast_compression.h"
#include "fmgr.h"
#include "utils/memutils.h"

#include "core/codec/series_reader.h"
#include "glue/compat.h"
#include "glue/series.h"

Datum
series_datum_finish(CrSeriesWriter *writer)
{
	CrBytes bytes = cr_series_writer_finish(writer, VARHDRSZ);

	if (!AllocSizeIsValid(bytes.size))
		ereport(ERROR,
				(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				 errmsg("counter series is too large"),
				 errdetail("It takes %zu bytes, and the limit is %zu.",
						   bytes.size, MaxAllocSize),
				 errhint("Group the samples by a span of time as well.")));
	SET_VARSIZE(bytes.data, bytes.size);
	return PointerGetDatum(bytes.data);
}

CrBytes
series_datum_bytes(Datum datum)
{
	struct varlena *value = PG_DETOAST_DATUM_PACKED(datum);

	return (CrBytes){(uint8_t *) VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

static void
fetch_slice(void *arg, size_t offset, size_t size, uint8_t *into)
{
	struct varlena *slice =
		detoast_attr_slice(arg, (int32) offset, (int32) size);

	if (VARSIZE_ANY_EXHDR(slice) != size)
		elog(ERROR, "slice of a counter series has the wrong size");
	memcpy(into, VARDATA_ANY(slice), size);
	pfree(slice);
}

static size_t
series_size(Datum datum)
{
	return toast_raw_datum_size(datum) - VARHDRSZ;
}

CrSeriesInfo
series_datum_info(Datum datum)
{
	size_t size = series_size(datum);
	uint8_t header[CR_SERIES_HEADER_MAX];
	CrSeriesInfo info;

	fetch_slice(DatumGetPointer(datum), 0, Min(size, sizeof(header)), header);
	cr_series_info(header, size, &info);
	return info;
}

CrSeriesRef
series_datum_ref(Datum datum, CrTime first_time, CrTime last_time)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);
	CrBytes bytes;

	/*
	 * A column's storage can be altered to compress, and then each slice would
	 * decompress all that comes before it.
	 */
	if (VARATT_IS_EXTERNAL_ONDISK(value) &&
		toast_get_compression_id(value) == TOAST_INVALID_COMPRESSION_ID)
		return (CrSeriesRef){first_time, last_time, series_size(datum),
							 fetch_slice, value};
	bytes = series_datum_bytes(datum);
	return (CrSeriesRef){first_time, last_time, bytes.size, NULL, bytes.data};
}

CrCursor *
series_datum_cursor(Datum datum, CrTime since, CrTime until, bool neighbours,
					CrKind *kind)
{
	CrSeriesInfo info = series_datum_info(datum);
	CrSeriesRef ref = series_datum_ref(datum, info.first_time, info.last_time);
	CrCursor *cursor = cr_cursor_create(info.kind);

	cr_cursor_reset(cursor, since, until, neighbours);
	cr_cursor_add_ref(cursor, &ref);
	*kind = info.kind;
	return cursor;
}
