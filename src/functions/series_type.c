/*
 * series_type.c
 *	  The type counter_series: its text and binary forms, and its samples.
 *
 * The binary form is the stored bytes, and the text form those in hexadecimal.
 */
#include "postgres.h"

#include "funcapi.h"
#include "libpq/pqformat.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/codec/series_reader.h"
#include "glue/compat.h"
#include "glue/series.h"
#include "glue/value.h"

PG_FUNCTION_INFO_V1(counter_rate_series_in);
PG_FUNCTION_INFO_V1(counter_rate_series_out);
PG_FUNCTION_INFO_V1(counter_rate_series_recv);
PG_FUNCTION_INFO_V1(counter_rate_series_send);
PG_FUNCTION_INFO_V1(counter_rate_series_samples);

/* Where counter_samples is, from one row to the next. */
typedef struct SampleRows
{
	CrKind kind;
	CrCursor *cursor;
	const CrSample *next;
	uint32 left;
} SampleRows;

/* Make a datum of "size" bytes that came from outside. */
static Datum
accept_series(struct varlena *series, size_t size)
{
	cr_series_verify((uint8_t *) VARDATA(series), size);
	SET_VARSIZE(series, VARHDRSZ + size);
	return PointerGetDatum(series);
}

Datum
counter_rate_series_in(PG_FUNCTION_ARGS)
{
	const char *digits = PG_GETARG_CSTRING(0);
	size_t length = strlen(digits);
	struct varlena *series = palloc(VARHDRSZ + length / 2);

	return accept_series(series, hex_decode(digits, length, VARDATA(series)));
}

Datum
counter_rate_series_out(PG_FUNCTION_ARGS)
{
	CrBytes bytes = series_datum_bytes(PG_GETARG_DATUM(0));
	char *digits = palloc(2 * bytes.size + 1);

	digits[hex_encode((char *) bytes.data, bytes.size, digits)] = '\0';
	PG_RETURN_CSTRING(digits);
}

Datum
counter_rate_series_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int size = message->len - message->cursor;
	struct varlena *series = palloc(VARHDRSZ + size);

	pq_copymsgbytes(message, VARDATA(series), size);
	return accept_series(series, size);
}

Datum
counter_rate_series_send(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(PG_GETARG_BYTEA_P_COPY(0));
}

static void
begin_samples(FunctionCallInfo fcinfo)
{
	FuncCallContext *call = SRF_FIRSTCALL_INIT();
	MemoryContext caller = MemoryContextSwitchTo(call->multi_call_memory_ctx);
	SampleRows *rows = palloc0(sizeof(*rows));
	CrBytes bytes = series_datum_bytes(PG_GETARG_DATUM(0));
	CrSeriesInfo info;

	if (get_call_result_type(fcinfo, NULL, &call->tuple_desc) !=
		TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	BlessTupleDesc(call->tuple_desc);

	cr_series_info(bytes.data, bytes.size, &info);
	rows->kind = info.kind;
	rows->cursor = cr_cursor_create(info.kind);
	cr_cursor_add_bytes(rows->cursor, bytes.data, bytes.size);
	call->user_fctx = rows;
	MemoryContextSwitchTo(caller);
}

/* Move to the next block, if there is one. */
static bool
next_block(SampleRows *rows, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	const CrBlock *block = cr_cursor_next(rows->cursor);

	if (block != NULL)
	{
		rows->left = block->count;
		rows->next = cr_cursor_samples(rows->cursor);
	}
	MemoryContextSwitchTo(caller);
	return block != NULL;
}

Datum
counter_rate_series_samples(PG_FUNCTION_ARGS)
{
	if (SRF_IS_FIRSTCALL())
		begin_samples(fcinfo);

	FuncCallContext *call = SRF_PERCALL_SETUP();
	SampleRows *rows = call->user_fctx;

	if (rows->left == 0 && !next_block(rows, call->multi_call_memory_ctx))
		SRF_RETURN_DONE(call);

	Datum values[] = {
		TimestampTzGetDatum(rows->next->time),
		value_to_datum(rows->kind, rows->next->value, NUMERICOID)};
	bool nulls[] = {false, false};
	HeapTuple row = heap_form_tuple(call->tuple_desc, values, nulls);

	rows->next++;
	rows->left--;
	SRF_RETURN_NEXT(call, HeapTupleGetDatum(row));
}
