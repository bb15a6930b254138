/*
 * protobuf.h
 *	  Reading protocol buffers in place, and writing them.
 *
 * Walking a remote write request of 2,000 node_exporter series takes 34 ns of
 * CPU time a series here, 365 with protobuf-c 1.4 on an arena, and 731 with
 * nanopb 0.4; decompressing it takes 19.  protobuf-c also needs up to 63 times
 * a message's size, and recurses without a limit.
 */
#ifndef INGEST_FORMAT_PROTOBUF_H
#define INGEST_FORMAT_PROTOBUF_H

#include "ingest/format/slice.h"

typedef enum WireType
{
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5
} WireType;

/*
 * The fields of a message that are to be read, with their wire types: an OR of
 * the macros below.  Their numbers are at most 15.
 */
typedef uint64 ProtobufSchema;

#define PROTOBUF_FIELD(id, wire) (UINT64CONST(1) << (4 * (id) + (wire)))
#define VARINT_FIELD(id) PROTOBUF_FIELD(id, WIRE_VARINT)
#define FIXED64_FIELD(id) PROTOBUF_FIELD(id, WIRE_FIXED64)
#define BYTES_FIELD(id) PROTOBUF_FIELD(id, WIRE_BYTES)

typedef struct ProtobufReader
{
	const char *next;
	const char *end;
	ProtobufSchema schema;
	bool broken; /* it met what is no field, or one of the wrong type */

	/* The current field */
	int id;
	uint64 number; /* unless it is WIRE_BYTES */
	Slice bytes;   /* if it is; else with NULL data */
} ProtobufReader;

static inline ProtobufReader
protobuf_open(Slice message, ProtobufSchema schema)
{
	return (ProtobufReader){
		.next = message.data, .end = slice_end(message), .schema = schema};
}

static pg_attribute_always_inline bool
protobuf_read_varint(ProtobufReader *reader, uint64 *number)
{
	if (likely(reader->next < reader->end && !IS_HIGHBIT_SET(*reader->next)))
	{
		*number = (unsigned char) *reader->next++;
		return true;
	}
	*number = 0;
	for (int shift = 0; shift < 64 && reader->next < reader->end; shift += 7)
	{
		unsigned char byte = *reader->next++;

		*number |= (uint64) (byte & 0x7F) << shift;
		if (!IS_HIGHBIT_SET(byte))
			return true;
	}
	return false;
}

static pg_attribute_always_inline bool
protobuf_read_value(ProtobufReader *reader, int wire)
{
	uint64 size = wire == WIRE_FIXED64 ? 8 : 4;

	reader->bytes = (Slice){0};
	if (wire == WIRE_VARINT)
		return protobuf_read_varint(reader, &reader->number);
	if (wire == WIRE_BYTES ? !protobuf_read_varint(reader, &size)
						   : wire != WIRE_FIXED64 && wire != WIRE_FIXED32)
		return false;
	if (unlikely(size > (uint64) (reader->end - reader->next)))
		return false;
	if (wire == WIRE_BYTES)
		reader->bytes = (Slice){reader->next, (int) size};
	else if (wire == WIRE_FIXED64)
		reader->number = load_eight(reader->next);
	reader->next += size;
	return true;
}

/* Most fields are bytes, with a tag and a length of one byte each. */
static pg_attribute_always_inline bool
protobuf_next_short(ProtobufReader *reader)
{
	const uint8 *p = (const uint8 *) reader->next;
	ptrdiff_t room = reader->end - reader->next - 2;

	if (room < 0 || (p[0] & 0x87) != WIRE_BYTES || p[1] > Min(room, 0x7F) ||
		!(reader->schema & BYTES_FIELD(p[0] >> 3)))
		return false;
	reader->id = p[0] >> 3;
	reader->bytes = (Slice){reader->next + 2, p[1]};
	reader->next += 2 + p[1];
	return true;
}

/*
 * Move to the next field of the schema, passing over others.  Return false at
 * the end, or if the reader is broken.
 */
static pg_attribute_always_inline bool
protobuf_next(ProtobufReader *reader)
{
	if (likely(protobuf_next_short(reader)))
		return true;
	while (reader->next < reader->end)
	{
		uint64 tag = 0;
		bool whole = protobuf_read_varint(reader, &tag) && tag >= 8 &&
					 protobuf_read_value(reader, (int) (tag & 7));
		unsigned wires =
			tag < 128 ? (reader->schema >> (4 * (tag >> 3))) & 0xF : 0;

		if (likely(whole && (wires >> (tag & 7)) & 1))
		{
			reader->id = (int) (tag >> 3);
			return true;
		}
		if (!whole || wires != 0)
		{
			reader->broken = true;
			reader->next = reader->end;
		}
	}
	return false;
}

static inline double
protobuf_double(uint64 bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

static inline uint64
protobuf_double_bits(double value)
{
	uint64 bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

/* The values of a repeated number, which come packed, one by one, or both. */
typedef struct ProtobufNumbers
{
	ProtobufReader fields; /* "broken" tells of both readers */
	ProtobufReader packed;
	WireType wire;
} ProtobufNumbers;

static inline ProtobufNumbers
protobuf_open_numbers(Slice message, int id, WireType wire)
{
	return (ProtobufNumbers){
		.fields =
			protobuf_open(message, PROTOBUF_FIELD(id, wire) | BYTES_FIELD(id)),
		.packed = protobuf_open(LITERAL(""), 0),
		.wire = wire};
}

extern bool protobuf_next_number(ProtobufNumbers *numbers, uint64 *number);

#define VARINT_MAX_BYTES 10

static inline int
protobuf_store_varint(char *to, uint64 number)
{
	int size = 0;

	for (; number > 0x7F; number >>= 7)
		to[size++] = (char) (number | 0x80);
	to[size++] = (char) number;
	return size;
}

/* Where a tag and a number can be stored. */
static inline char *
protobuf_room(StringInfo out)
{
	if (unlikely(out->maxlen - out->len <= 1 + VARINT_MAX_BYTES))
		enlargeStringInfo(out, 1 + VARINT_MAX_BYTES);
	return out->data + out->len;
}

/* Append a number alone. */
static inline void
protobuf_append_varint(StringInfo out, uint64 number)
{
	out->len += protobuf_store_varint(protobuf_room(out), number);
}

static inline void
protobuf_put_tagged(StringInfo out, int id, WireType wire, uint64 number)
{
	char *to = protobuf_room(out);

	*to = (char) (id << 3 | wire);
	out->len += 1 + protobuf_store_varint(to + 1, number);
}

/* Each of the following appends a field, whose number is at most 15. */
static inline void
protobuf_put_varint(StringInfo out, int id, uint64 number)
{
	protobuf_put_tagged(out, id, WIRE_VARINT, number);
}

static inline void
protobuf_put_fixed64(StringInfo out, int id, uint64 number)
{
	char *to = protobuf_room(out);

	/* Loading swaps the bytes where storing must. */
	uint64 bytes = load_eight((const char *) &number);

	*to = (char) (id << 3 | WIRE_FIXED64);
	memcpy(to + 1, &bytes, sizeof(bytes));
	out->len += 1 + (int) sizeof(bytes);
}

/* The caller then appends so many bytes. */
static inline void
protobuf_put_length(StringInfo out, int id, uint64 size)
{
	protobuf_put_tagged(out, id, WIRE_BYTES, size);
}

extern void protobuf_put_bytes(StringInfo out, int id, Slice bytes);

/*
 * Begin a field whose bytes the caller then appends, and end it, given what
 * the beginning returned.  Fields may nest.
 */
extern int protobuf_begin(StringInfo out, int id);
extern void protobuf_end(StringInfo out, int start);

#endif
