/*
 * formats.c
 *	  Fuzzing the message formats.
 *
 * No message may raise an error.  What comes out must be fit to store, and the
 * formats made of JSON must agree with the server on what is JSON.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "common/jsonapi.h"
#include "mb/pg_wchar.h"
#include "utils/memutils.h"

#include "fuzz.h"
#include "glue/compat.h"
#include "ingest/format/format.h"
#include "ingest/format/message_labels.h"
#include "ingest/format/slice.h"

/* Coprime, so that the input's size reaches each combination. */
static const Oid value_types[] = {FLOAT8OID, INT8OID, NUMERICOID};
#define MAPPING_CHOICES 2
#define UNIT_CHOICES 5
#define GAUGE_CHOICES 7
#define DEFINITIONS \
	(lengthof(value_types) * MAPPING_CHOICES * UNIT_CHOICES * GAUGE_CHOICES)

static Stream *streams[DEFINITIONS];
static Parser *parsers[DEFINITIONS];

typedef struct Checker
{
	SampleSink sink;
	const Stream *stream;
	int samples;
	uint64 digest; /* of the samples, in order */
	List *rejects; /* of StringInfo */
	bool bad_json;
} Checker;

static bool
is_counter_value(const Stream *stream, CrValue value)
{
	if (stream->kind == CR_FLOAT)
		return isfinite(value.real) && !signbit(value.real);
	return stream->value_type != INT8OID || value.whole <= PG_INT64_MAX;
}

static bool
has_stale_marks(const char *format)
{
	return strcmp(format, "remote_write") == 0 || strcmp(format, "otlp") == 0;
}

static const char *
check_sample(SampleSink *sink, Slice key, CrSample sample)
{
	Checker *checker = (Checker *) sink;
	int parts = 0;

	REQUIRE(key.size > 0 && key.data[key.size - 1] == '\0');
	for (const char *p = key.data; p < key.data + key.size; p += strlen(p) + 1)
	{
		REQUIRE(*p != '\0' && pg_verifymbstr(p, (int) strlen(p), true));
		parts++;
	}
	REQUIRE(parts % 2 == 1 && parts / 2 <= SERIES_MAX_LABELS);
	REQUIRE(IS_VALID_TIMESTAMP(sample.time));
	if (cr_value_is_stale(checker->stream->kind, sample.value))
		REQUIRE(has_stale_marks(checker->stream->format));
	else if (checker->stream->gauges == NIL)
		REQUIRE(is_counter_value(checker->stream, sample.value));
	checker->digest = hash_bytes_extended((const uint8 *) key.data, key.size,
										  checker->digest + sample.time) +
					  sample.value.whole;
	return ++checker->samples % 7 == 0 ? "refused by the sink" : NULL;
}

static void
check_reject(SampleSink *sink, const char *data, size_t size,
			 const char *reason)
{
	Checker *checker = (Checker *) sink;
	StringInfo copy = makeStringInfo();

	REQUIRE(size > 0 && reason[0] != '\0');
	REQUIRE(pg_verifymbstr(reason, (int) strlen(reason), true));
	appendBinaryStringInfo(copy, data, (int) size);
	checker->rejects = lappend(checker->rejects, copy);
	checker->bad_json |= strstr(reason, "invalid JSON") == reason &&
						 !strstr(reason, "surrogate");
}

static void
check_start(SampleSink *sink, Slice key, CrTime start, CrTime time)
{
	REQUIRE(IS_VALID_TIMESTAMP(start) && time - start <= START_MAX_AGE);
}

static List *
mappings(const char *a, const char *b, const char *c)
{
	return list_make3(mapping_from_text(a), mapping_from_text(b),
					  mapping_from_text(c));
}

static Stream *
define_stream(const char *format, size_t choice)
{
	Stream *stream = palloc0(sizeof(Stream));

	stream->name = "fuzz";
	stream->format = pstrdup(format);
	stream->time_field = "ts";
	stream->value_type = value_types[choice % lengthof(value_types)];
	stream->kind = stream->value_type == FLOAT8OID ? CR_FLOAT : CR_WHOLE;
	stream->settings.time_unit = choice % UNIT_CHOICES;
	stream->settings.time_multiple = choice < DEFINITIONS / 2 ? 1 : 250;
	if (choice % MAPPING_CHOICES == 0 || strcmp(format, "json") == 0)
	{
		stream->labels = mappings("host", "dev=net.name", "job=instance");
		stream->counters = mappings("bytes", "rx=net.in.bytes", "tx=net_out");
	}
	if (choice % GAUGE_CHOICES < 3)
	{
		stream->storage_version = 2;
		stream->settings.zero_at_start = true;
		stream->labels =
			lappend(stream->labels, mapping_from_text("port=p[].n"));
		stream->gauges = mappings("m=p[].m[]", "*e*d",
								  choice % GAUGE_CHOICES ? "*" : "p[].*");
	}
	return stream;
}

/* Read a message from memory of just its size. */
static Checker
read_message(const char *format, size_t choice, Slice message)
{
	Checker checker = {.sink = {check_sample, check_reject, check_start}};
	char *copy = malloc(Max(message.size, 1));

	/* As in a consumer, one parser reads message after message. */
	if (!parsers[choice])
	{
		MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

		streams[choice] = define_stream(format, choice);
		parsers[choice] = parser_create(streams[choice]);
		MemoryContextSwitchTo(caller);
	}
	checker.stream = streams[choice];
	memcpy(copy, message.data, message.size);
	parser_read(parsers[choice], copy, message.size, choice == 0 ? DT_NOEND : 0,
				&checker.sink);
	free(copy);
	return checker;
}

static bool
is_server_json(Slice input)
{
	JsonSemAction no_action = {0};

	/* The server's parser recurses without a limit but its stack's. */
	return input.size < 1000 &&
		   pg_verify_mbstr(PG_UTF8, input.data, input.size, true) &&
		   pg_parse_json(compat_json_lexer(input.data, input.size, PG_UTF8),
						 &no_action) == JSON_SUCCESS;
}

/*
 * Declared types are meant to outlast their message.  So have the parser learn
 * them first, and then empty its cache of labels by a change of labels.
 */
static Checker
read_knowing_types(const char *format, size_t choice, Slice message)
{
	Label label = {LITERAL("a"), LITERAL("b")};
	Slice labels;

	read_message(format, choice, message);
	REQUIRE(message_labels_build(&label, 1, &labels) == NULL);
	parser_set_labels(parsers[choice], labels);
	parser_set_labels(parsers[choice], LITERAL(""));
	return read_message(format, choice, message);
}

void
fuzz_format(const char *variant, Slice input)
{
	size_t choice = input.size % DEFINITIONS;
	Checker checker = read_knowing_types(variant, choice, input);
	Checker again = read_message(variant, choice, input);
	ListCell *cell;

	/* What else a parser remembers must not change the next message. */
	REQUIRE(again.digest == checker.digest &&
			list_length(again.rejects) == list_length(checker.rejects));
	if (checker.bad_json)
		REQUIRE(!is_server_json(input));
	foreach (cell, checker.rejects)
	{
		StringInfo reject = lfirst(cell);

		read_message(variant, choice, (Slice){reject->data, reject->len});
	}
}
