/*
 * series.h
 *	  A counter_series datum: a varlena around the bytes of core/codec/series.h.
 */
#ifndef GLUE_SERIES_H
#define GLUE_SERIES_H

#include "core/codec/cursor.h"
#include "core/codec/series_writer.h"

/* Finish the writer's series, which has at least one sample, as a datum. */
extern Datum series_datum_finish(CrSeriesWriter *writer);

/* All the bytes: within the datum, or a copy if it is toasted. */
extern CrBytes series_datum_bytes(Datum datum);

/* The header, for which no more than that is fetched. */
extern CrSeriesInfo series_datum_info(Datum datum);

/*
 * Describe a datum for cr_cursor_add_ref, without reading it.  The times must
 * be those of its first and last samples.  The datum, which may be a TOAST
 * pointer, is not copied: it and its snapshot must outlast the cursor's use.
 */
extern CrSeriesRef series_datum_ref(Datum datum, CrTime first_time,
									CrTime last_time);

/* A cursor of the datum's own kind over it alone, as by cr_cursor_reset. */
extern CrCursor *series_datum_cursor(Datum datum, CrTime since, CrTime until,
									 bool neighbours, CrKind *kind);

#endif
