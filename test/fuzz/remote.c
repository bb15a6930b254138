/*
 * remote.c
 *	  Fuzzing the requests of Prometheus' remote protocols.
 *
 * A mutation seldom survives snappy, so an input is also tried compressed.
 */
#include "postgres.h"

#include "fuzz.h"
#include "http/remote_read/request.h"
#include "ingest/format/remote_write/compression.h"

void
fuzz_remote_write(const char *variant, Slice input)
{
	fuzz_format(variant, snappy_pack(makeStringInfo(), input));
	fuzz_format(variant, input);
}

void
fuzz_remote_read(const char *variant, Slice input)
{
	Slice body = snappy_pack(makeStringInfo(), input);

	fuzz_allow_errors(true);
	read_request_parse(body.data, body.size);
	read_request_parse(input.data, input.size);
}
