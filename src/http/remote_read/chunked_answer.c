/*
 * chunked_answer.c
 *	  A remote read answer of the type STREAMED_XOR_CHUNKS.
 *
 * It is a sequence of frames: a length, a CRC-32C, and a ChunkedReadResponse.
 * Prometheus reads only the first series of a frame, so each has one.
 */
#include "postgres.h"

#include "port/pg_crc32c.h"

#include "http/remote_read/chunked_answer.h"
#include "http/remote_read/xor_chunk.h"
#include "ingest/format/protobuf.h"

/* A longer series goes on in another frame.  Prometheus takes up to 50 MB. */
#define FRAME_BYTES (8 * 1024 * 1024)

/* Frames are gathered until there is so much to write. */
#define WRITE_BYTES (64 * 1024)

/* As many as Prometheus puts in a chunk, which it decodes from its start. */
#define CHUNK_SAMPLES 120

/* ChunkedReadResponse, ChunkedSeries and Chunk */
#define RESPONSE_SERIES 1
#define RESPONSE_QUERY_INDEX 2
#define SERIES_CHUNKS 2
#define CHUNK_MIN_TIME 1
#define CHUNK_MAX_TIME 2
#define CHUNK_TYPE 3
#define CHUNK_DATA 4

#define CHUNK_TYPE_XOR 1

typedef struct Output
{
	StringInfoData frame;
	StringInfoData frames;
	RemoteReadWriter writer;
	void *arg;
} Output;

static void
put_chunk(StringInfo out, const ReadSample *samples, int count)
{
	int chunk = protobuf_begin(out, SERIES_CHUNKS);
	int data;

	protobuf_put_varint(out, CHUNK_MIN_TIME, samples[0].time);
	protobuf_put_varint(out, CHUNK_MAX_TIME, samples[count - 1].time);
	protobuf_put_varint(out, CHUNK_TYPE, CHUNK_TYPE_XOR);
	data = protobuf_begin(out, CHUNK_DATA);
	xor_chunk_append(out, samples, count);
	protobuf_end(out, data);
	protobuf_end(out, chunk);
}

static void
flush(Output *output)
{
	if (output->frames.len > 0)
		output->writer(output->arg, output->frames.data, output->frames.len);
	resetStringInfo(&output->frames);
}

static void
end_frame(Output *output)
{
	StringInfo frame = &output->frame;
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, frame->data, frame->len);
	FIN_CRC32C(crc);
	crc = pg_hton32(crc);

	protobuf_append_varint(&output->frames, frame->len);
	appendBinaryStringInfo(&output->frames, (const char *) &crc, sizeof(crc));
	appendBinaryStringInfo(&output->frames, frame->data, frame->len);
	resetStringInfo(frame);
	if (output->frames.len >= WRITE_BYTES)
		flush(output);
}

static void
write_series(Output *output, int query, ReadSelection *selection, int series)
{
	StringInfo frame = &output->frame;
	ReadSample samples[CHUNK_SAMPLES];
	int count;

	read_selection_open(selection, series);
	count = read_selection_take(selection, samples, CHUNK_SAMPLES);
	while (count > 0)
	{
		int start = protobuf_begin(frame, RESPONSE_SERIES);

		read_selection_put_labels(selection, series, frame);
		while (count > 0 && frame->len < FRAME_BYTES)
		{
			put_chunk(frame, samples, count);
			count = read_selection_take(selection, samples, CHUNK_SAMPLES);
		}
		protobuf_end(frame, start);
		protobuf_put_varint(frame, RESPONSE_QUERY_INDEX, query);
		end_frame(output);
	}
}

void
chunked_answer_write(List *selections, RemoteReadWriter writer, void *arg)
{
	Output output = {.writer = writer, .arg = arg};

	initStringInfo(&output.frame);
	initStringInfo(&output.frames);
	for (int query = 0; query < list_length(selections); query++)
	{
		ReadSelection *selection = list_nth(selections, query);

		for (int i = 0; i < read_selection_count(selection); i++)
			write_series(&output, query, selection, i);
	}
	flush(&output);
}
