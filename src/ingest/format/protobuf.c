/*
 * protobuf.c
 *	  Reading protocol buffers in place, and writing them.
 */
#include "postgres.h"

#include "ingest/format/protobuf.h"

bool
protobuf_next_number(ProtobufNumbers *numbers, uint64 *number)
{
	ProtobufReader *fields = &numbers->fields;

	while (numbers->packed.next == numbers->packed.end)
	{
		if (!protobuf_next(fields))
			return false;
		if (fields->bytes.data == NULL)
		{
			*number = fields->number;
			return true;
		}
		numbers->packed = protobuf_open(fields->bytes, 0);
	}
	if (!protobuf_read_value(&numbers->packed, numbers->wire))
	{
		fields->broken = true;
		return false;
	}
	*number = numbers->packed.number;
	return true;
}

void
protobuf_put_bytes(StringInfo out, int id, Slice bytes)
{
	protobuf_put_length(out, id, bytes.size);
	appendBinaryStringInfo(out, bytes.data, bytes.size);
}

/* Most fields are short, so one byte is left for the length. */
int
protobuf_begin(StringInfo out, int id)
{
	protobuf_put_length(out, id, 0);
	return out->len;
}

void
protobuf_end(StringInfo out, int start)
{
	char length[VARINT_MAX_BYTES];
	int size = out->len - start;
	int more = protobuf_store_varint(length, size) - 1;

	if (more > 0)
	{
		enlargeStringInfo(out, more);
		memmove(out->data + start + more, out->data + start, size);
		out->len += more;
	}
	memcpy(out->data + start - 1, length, more + 1);
}
