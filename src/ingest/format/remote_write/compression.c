/*
 * compression.c
 *	  Snappy's block format, in which Prometheus' protocols send every message.
 */
#include "postgres.h"

#include <snappy-c.h>

#include "ingest/format/remote_write/compression.h"
#include "ingest/format/sink.h"

#define NOT_SNAPPY "the message is not compressed in snappy's block format"

StaticAssertDecl(MESSAGE_MAX_BYTES == 16 * 1024 * 1024, "named below");

const char *
snappy_unpack(StringInfo out, const char *data, size_t size)
{
	size_t unpacked;

	resetStringInfo(out);
	if (snappy_uncompressed_length(data, size, &unpacked) != SNAPPY_OK)
		return NOT_SNAPPY;
	if (unpacked > MESSAGE_MAX_BYTES)
		return snappy_validate_compressed_buffer(data, size) == SNAPPY_OK
				   ? "the message exceeds the limit of 16 MiB once decompressed"
				   : NOT_SNAPPY;
	enlargeStringInfo(out, (int) unpacked);
	if (snappy_uncompress(data, size, out->data, &unpacked) != SNAPPY_OK)
		return NOT_SNAPPY;
	out->len = (int) unpacked;
	return NULL;
}

Slice
snappy_pack(StringInfo out, Slice plain)
{
	size_t size = snappy_max_compressed_length(plain.size);

	resetStringInfo(out);
	enlargeStringInfo(out, (int) size);
	if (snappy_compress(plain.data, plain.size, out->data, &size) != SNAPPY_OK)
		elog(ERROR, "could not compress %d bytes", plain.size);
	out->len = (int) size;
	return (Slice){out->data, out->len};
}
