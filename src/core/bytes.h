/*
 * bytes.h
 *	  The bounds-checked reader of all stored bytes, and its counterpart.
 *
 * Fixed-width numbers are little-endian.  A varint has seven bits to a byte,
 * the lowest first, and the top bit set in all bytes but its last.
 */
#ifndef CORE_BYTES_H
#define CORE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/host.h"

#define CR_VARINT_MAX 10

/* For hot code whose state is to stay in registers, or that constants prune. */
#define CR_INLINE static inline __attribute__((always_inline))

typedef struct CrReader
{
	const uint8_t *at;
	const uint8_t *end;
} CrReader;

/* Bytes that grow at the end.  All zeros is an empty one. */
typedef struct CrBuffer
{
	uint8_t *data;
	size_t size;
	size_t capacity;
} CrBuffer;

static inline void
cr_require(bool condition, const char *problem)
{
	if (__builtin_expect(!condition, 0))
		cr_corrupt(problem);
}

/* Differences modulo 2^64 map 0, -1, 1, -2 ... to 0, 1, 2, 3 ... and back. */
static inline uint64_t
cr_zigzag(uint64_t difference)
{
	return (difference << 1) ^ -(difference >> 63);
}

static inline uint64_t
cr_unzigzag(uint64_t code)
{
	return (code >> 1) ^ -(code & 1);
}

/* The number of bits up to the highest that is set. */
static inline int
cr_bit_length(uint64_t number)
{
	return 64 - __builtin_clzll(number | 1) - (number == 0);
}

static inline uint64_t
cr_little_endian(uint64_t word)
{
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	return __builtin_bswap64(word);
#else
	return word;
#endif
}

static inline uint64_t
cr_load_word(const uint8_t *from)
{
	uint64_t word;

	memcpy(&word, from, sizeof(word));
	return cr_little_endian(word);
}

static inline void
cr_store_word(uint8_t *into, uint64_t word)
{
	word = cr_little_endian(word);
	memcpy(into, &word, sizeof(word));
}

static inline size_t
cr_load_short(const uint8_t *from)
{
	return from[0] | (size_t) from[1] << 8;
}

static inline void
cr_store_short(uint8_t *into, size_t number)
{
	into[0] = (uint8_t) number;
	into[1] = (uint8_t) (number >> 8);
}

/* For tables in memory.  It is never stored. */
static inline uint32_t
cr_hash_bytes(const uint8_t *data, size_t size)
{
	const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
	uint64_t hash = size;

	for (; size >= 8; data += 8, size -= 8)
	{
		hash = (hash ^ cr_load_word(data)) * odd;
		hash ^= hash >> 29;
	}
	for (; size > 0; size--)
		hash = (hash << 8 | hash >> 56) ^ *data++;
	hash *= odd;
	return (uint32_t) ((hash ^ hash >> 32) * odd >> 32);
}

static inline CrReader
cr_reader(const uint8_t *data, size_t size)
{
	return (CrReader){data, data + size};
}

static inline size_t
cr_reader_left(const CrReader *reader)
{
	return (size_t) (reader->end - reader->at);
}

static inline const uint8_t *
cr_read_bytes(CrReader *reader, uint64_t size)
{
	const uint8_t *bytes = reader->at;

	cr_require(size <= cr_reader_left(reader), "it ends too early");
	reader->at += size;
	return bytes;
}

static inline uint8_t
cr_read_byte(CrReader *reader)
{
	return *cr_read_bytes(reader, 1);
}

static inline size_t
cr_read_short(CrReader *reader)
{
	return cr_load_short(cr_read_bytes(reader, 2));
}

static inline uint64_t
cr_read_word(CrReader *reader)
{
	return cr_load_word(cr_read_bytes(reader, 8));
}

CR_INLINE uint64_t
cr_read_varint(CrReader *reader)
{
	uint64_t number = cr_read_byte(reader);

	if (number < 0x80)
		return number;
	number = number - 0x80 + ((uint64_t) cr_read_byte(reader) << 7);
	if (number < 0x4000)
		return number;
	number -= 0x4000;
	for (int shift = 14; shift < 64; shift += 7)
	{
		uint64_t byte = cr_read_byte(reader);

		number |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	cr_corrupt("a number is too long");
}

/* A varint in zigzag form. */
CR_INLINE uint64_t
cr_read_signed(CrReader *reader)
{
	return cr_unzigzag(cr_read_varint(reader));
}

/*
 * One or more strings of bytes: where each ends, in two bytes; then them all.
 */
typedef struct CrSlices
{
	const uint8_t *ends;
	const uint8_t *data;
	size_t size;
} CrSlices;

static inline CrSlices
cr_read_slices(CrReader *reader, size_t count)
{
	const uint8_t *ends = cr_read_bytes(reader, 2 * count);
	size_t size = cr_load_short(ends + 2 * (count - 1));

	return (CrSlices){ends, cr_read_bytes(reader, size), size};
}

/* The index is below the count that the slices were read with. */
static inline CrReader
cr_slice(const CrSlices *slices, size_t index)
{
	size_t start = index > 0 ? cr_load_short(slices->ends + 2 * index - 2) : 0;
	size_t end = cr_load_short(slices->ends + 2 * index);

	cr_require(start <= end && end <= slices->size,
			   "a part lies outside its page");
	return (CrReader){slices->data + start, slices->data + end};
}

/* Make room for "size" more bytes, and return where they would go. */
static inline uint8_t *
cr_buffer_room(CrBuffer *buffer, size_t size)
{
	if (buffer->data == NULL || size > buffer->capacity - buffer->size)
	{
		buffer->capacity += buffer->capacity / 2 + size + 64;
		buffer->data = cr_realloc(buffer->data, buffer->capacity);
	}
	return buffer->data + buffer->size;
}

static inline void
cr_write_bytes(CrBuffer *buffer, const void *bytes, size_t size)
{
	if (size > 0)
		memcpy(cr_buffer_room(buffer, size), bytes, size);
	buffer->size += size;
}

static inline void
cr_write_byte(CrBuffer *buffer, uint8_t byte)
{
	cr_write_bytes(buffer, &byte, 1);
}

static inline void
cr_write_word(CrBuffer *buffer, uint64_t word)
{
	cr_store_word(cr_buffer_room(buffer, 8), word);
	buffer->size += 8;
}

static inline void
cr_write_short(CrBuffer *buffer, size_t number)
{
	cr_store_short(cr_buffer_room(buffer, 2), number);
	buffer->size += 2;
}

/* Return where it ends. */
static inline uint8_t *
cr_store_varint(uint8_t *into, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*into++ = (uint8_t) (number | 0x80);
	*into++ = (uint8_t) number;
	return into;
}

static inline void
cr_write_varint(CrBuffer *buffer, uint64_t number)
{
	uint8_t *at = cr_buffer_room(buffer, CR_VARINT_MAX);

	buffer->size += (size_t) (cr_store_varint(at, number) - at);
}

static inline void
cr_write_signed(CrBuffer *buffer, uint64_t difference)
{
	cr_write_varint(buffer, cr_zigzag(difference));
}

#endif
