/*
 * driver.c
 *	  Running libFuzzer inside a single-user backend.
 */
#include "postgres.h"

#include <signal.h>
#include <time.h>

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "fuzz.h"

extern int LLVMFuzzerRunDriver(int *argc, char ***argv,
							   int (*run)(const uint8_t *data, size_t size));

PG_FUNCTION_INFO_V1(counter_rate_fuzz);

typedef struct Target
{
	const char *name;
	void (*run)(const char *variant, Slice input);
	const char *variant;
} Target;

/* scripts/fuzz reads the names from this list. */
static const Target targets[] = {
	{"json", fuzz_format, "json"},
	{"telegraf", fuzz_format, "telegraf"},
	{"influx", fuzz_format, "influx"},
	{"prometheus", fuzz_format, "prometheus"},
	{"prometheus_json", fuzz_format, "prometheus_json"},
	{"remote_write", fuzz_remote_write, "remote_write"},
	{"otlp", fuzz_format, "otlp"},
	{"remote_read", fuzz_remote_read, NULL},
	{"options", fuzz_options, NULL},
	{"settings", fuzz_settings, NULL},
	{"url", fuzz_url, NULL},
	{"selector", fuzz_selector, NULL},
	{"regex", fuzz_regex, NULL},
	{"http_head", fuzz_http_head, NULL},
	{"http_body", fuzz_http_body, NULL},
	{"summary_text", fuzz_type_text, "counter_summary"},
	{"summary_binary", fuzz_type_binary, "counter_summary"},
	{"series_text", fuzz_type_text, "counter_series"},
	{"series_binary", fuzz_type_binary, "counter_series"},
	{"sample_page", fuzz_sample_page, NULL},
	{"series_page", fuzz_series_page, NULL},
	{"old_page", fuzz_old_page, NULL},
};

static const Target *target;
static MemoryContext input_memory;
static bool errors_allowed;
static char *input_text;

void
fuzz_fail(const char *what, const char *file, int line)
{
	fprintf(stderr, "FINDING at %s:%d: %s\n", file, line, what);
	abort();
}

void
fuzz_allow_errors(bool allow)
{
	errors_allowed = allow;
}

char *
fuzz_text(Slice input)
{
	if (!pg_verifymbstr(input.data, input.size, true))
		return NULL;
	free(input_text);
	input_text = strndup(input.data, input.size);
	return input_text;
}

static void
require_valid_text(const char *text)
{
	REQUIRE(!text || pg_verifymbstr(text, (int) strlen(text), true));
}

static void
check_error(void)
{
	ErrorData *error = CopyErrorData();
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	if (!errors_allowed || category == ERRCODE_INTERNAL_ERROR ||
		category == ERRCODE_INSUFFICIENT_RESOURCES)
		fuzz_fail(error->message, error->filename, error->lineno);
	require_valid_text(error->message);
	require_valid_text(error->detail);
	FlushErrorState();
}

static int
run_input(const uint8_t *data, size_t size)
{
	ResourceOwner owner = CurrentResourceOwner;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(input_memory);
	errors_allowed = false;
	PG_TRY();
	{
		target->run(target->variant, (Slice){(const char *) data, (int) size});
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(input_memory);
		check_error();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	CurrentResourceOwner = owner;
	MemoryContextSwitchTo(TopTransactionContext);
	MemoryContextReset(input_memory);
	return 0;
}

/*
 * libFuzzer's own limit is on the wall clock, so a busy machine would get less
 * fuzzing.  It also stops on SIGUSR1, which this timer sends.
 */
static void
stop_after_cpu_seconds(int seconds)
{
	struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
							 .sigev_signo = SIGUSR1};
	struct itimerspec limit = {.it_value.tv_sec = seconds};
	timer_t timer;

	if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) != 0 ||
		timer_settime(timer, 0, &limit, NULL) != 0)
		elog(ERROR, "could not set a timer: %m");
}

/*
 * fuzz(target text, cpu_seconds int, arguments text[]).  libFuzzer ends the
 * process.
 */
Datum
counter_rate_fuzz(PG_FUNCTION_ARGS)
{
	char *name = text_to_cstring(PG_GETARG_TEXT_PP(0));
	Datum *arguments;
	char **argv;
	int argc;

	for (size_t i = 0; i < lengthof(targets); i++)
		if (strcmp(name, targets[i].name) == 0)
			target = &targets[i];
	if (!target)
		elog(ERROR, "no target \"%s\"", name);

	deconstruct_array(PG_GETARG_ARRAYTYPE_P(2), TEXTOID, -1, false,
					  TYPALIGN_INT, &arguments, NULL, &argc);
	argv = palloc0(sizeof(char *) * (argc + 2));
	argv[0] = name;
	for (int i = 0; i < argc; i++)
		argv[i + 1] = TextDatumGetCString(arguments[i]);
	argc++;

	/* libFuzzer leaves alone the signals that already have a handler. */
	(void) signal(SIGALRM, SIG_DFL);
	(void) signal(SIGINT, SIG_DFL);
	(void) signal(SIGTERM, SIG_DFL);
	(void) signal(SIGFPE, SIG_DFL);
	(void) signal(SIGUSR1, SIG_DFL);
	stop_after_cpu_seconds(PG_GETARG_INT32(1));

	/* An error up to here ends the run.  Those of the inputs are judged. */
	ExitOnAnyError = false;
	input_memory = AllocSetContextCreate(TopMemoryContext, "fuzz input",
										 ALLOCSET_DEFAULT_SIZES);
	PG_RETURN_INT32(LLVMFuzzerRunDriver(&argc, &argv, run_input));
}
