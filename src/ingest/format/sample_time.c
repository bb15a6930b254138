/*
 * sample_time.c
 *	  Reading a sample's time.
 *
 * Epoch numbers and RFC 3339 are read here.  Everything else goes to the
 * server's date parser, with its settings held fixed.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "pgtime.h"
#include "utils/datetime.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "glue/calendar.h"
#include "glue/compat.h"
#include "ingest/format/fault.h"
#include "ingest/format/invisible.h"
#include "ingest/format/number.h"
#include "ingest/format/sample_time.h"

#define NANOS_PER_SEC 1000000000

static const char *const not_a_time = "is not a date and time";
static const char *const out_of_range = "is out of range (years 1 to 9999)";

/* As the server rounds, so that all spellings of one instant agree. */
static int64
round_to_micros(uint64 nanos)
{
	if (nanos % 1000 != 500)
		return (int64) (nanos + 500) / 1000;
	return (int64) rint((double) nanos / NANOS_PER_SEC * USECS_PER_SEC);
}

/* Every time from 1973 to 5138 has a magnitude of its own in each unit. */
static TimeUnit
unit_by_magnitude(const Decimal *number, TimeUnit standard)
{
	uint64 whole;
	bool exact;

	if (!decimal_scale(number, 0, &whole, &exact))
		return TIME_UNIT_NS;
	if (standard != TIME_UNIT_BY_FORMAT &&
		(number->negative || whole < 100000000))
		return standard;
	if (whole >= UINT64CONST(100000000000000000))
		return TIME_UNIT_NS;
	if (whole >= UINT64CONST(100000000000000))
		return TIME_UNIT_US;
	return whole >= UINT64CONST(100000000000) ? TIME_UNIT_MS : TIME_UNIT_S;
}

static const char *
from_epoch(const Parser *parser, Decimal *number, EpochUnits units,
		   TimestampTz *time)
{
	static const int micro_shift[] = {[TIME_UNIT_S] = 6,
									  [TIME_UNIT_MS] = 3,
									  [TIME_UNIT_US] = 0,
									  [TIME_UNIT_NS] = -3};
	TimeUnit unit = parser->time_unit;
	uint64 micros;
	uint64 nanos;
	bool exact;

	if (unit == TIME_UNIT_BY_FORMAT)
	{
		unit = unit_by_magnitude(number, units.standard);
		unit = Min(unit, units.finest);
	}
	else
		decimal_multiply(number, parser->time_multiple);

	if (!decimal_scale(number, micro_shift[unit], &micros, &exact) ||
		micros > END_TIME - UNIX_EPOCH)
		return out_of_range;
	if (!exact && decimal_scale(number, micro_shift[unit] + 3, &nanos, &exact))
		micros = nanos / NANOS_PER_SEC * USECS_PER_SEC +
				 round_to_micros(nanos % NANOS_PER_SEC);
	*time = UNIX_EPOCH + (number->negative ? -(int64) micros : (int64) micros);
	return NULL;
}

/* Two digits, or a number too large for any field, even as half of a year. */
static inline int
two_digits(const char *p)
{
	return is_digit(p[0]) && is_digit(p[1]) ? (p[0] - '0') * 10 + (p[1] - '0')
											: 10000;
}

/* Is the rest of the text nothing, Z, +hh:mm or +hhmm? */
static bool
read_offset(const char *p, const char *end, int *minutes_east)
{
	int hours;
	int minutes;

	*minutes_east = 0;
	if (p == end || (end - p == 1 && *p == 'Z'))
		return true;
	if ((*p != '+' && *p != '-') ||
		!(end - p == 5 || (end - p == 6 && p[3] == ':')))
		return false;
	hours = two_digits(p + 1);
	minutes = two_digits(end - 2);
	*minutes_east = (*p == '-' ? -1 : 1) * (hours * MINS_PER_HOUR + minutes);
	return hours <= MAX_TZDISP_HOUR && minutes < MINS_PER_HOUR;
}

/* The fast path.  False only means that the server's parser must decide. */
static bool
read_rfc3339(Slice text, TimestampTz *time)
{
	const char *p = text.data;
	const char *end = slice_end(text);
	uint64 nanos = 0;
	int east;

	if (text.size < 19 || p[4] != '-' || p[7] != '-' ||
		(p[10] != 'T' && p[10] != ' ') || p[13] != ':' || p[16] != ':')
		return false;

	int year = two_digits(p) * 100 + two_digits(p + 2);
	int month = two_digits(p + 5);
	int day = two_digits(p + 8);
	int hour = two_digits(p + 11);
	int minute = two_digits(p + 14);
	int second = two_digits(p + 17);

	if (year < 1 || year > 9999 || month < 1 || month > MONTHS_PER_YEAR ||
		day < 1 || day > day_tab[isleap(year)][month - 1] ||
		hour >= HOURS_PER_DAY || minute >= MINS_PER_HOUR ||
		second >= SECS_PER_MINUTE)
		return false;

	p += 19;
	if (end - p >= 2 && *p == '.' && is_digit(p[1]))
	{
		p++;
		for (uint32 place = NANOS_PER_SEC / 10;
			 place > 0 && p < end && is_digit(*p); place /= 10)
			nanos += (uint64) (*p++ - '0') * place;
	}
	if (!read_offset(p, end, &east))
		return false;

	second += (hour * MINS_PER_HOUR + minute - east) * SECS_PER_MINUTE;
	*time = (date2j(year, month, day) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY +
			second * USECS_PER_SEC + round_to_micros(nanos);
	return true;
}

/*
 * Rewrite, in lower case, the usual spellings that the server refuses or, in
 * the case of GMT+0100, takes for an offset to the west.
 */
static void
respell(char *text)
{
	char *clock;
	char *p;

	for (p = text; *p; p++)
		*p = (char) pg_ascii_tolower(*p);

	/* Apache: 25/Dec/2026:13:48:11 */
	clock = strchr(text, ':');
	if (clock && clock - text >= 5 && clock[-5] == '/')
	{
		*clock = ' ';
		clock = strchr(clock, ':');
	}
	if (!clock)
		return;

	/* ISO 8601 and loggers: 13:48:11,070 */
	p = clock + strspn(clock, ":0123456789");
	if (p - clock == 6 && *p == ',' && is_digit(p[1]))
		*p = '.';

	/* An offset, but not the dash of a date or of a zone's name */
	p += strspn(p, ".0123456789 ");
	if (strncmp(p, "am", 2) == 0 || strncmp(p, "pm", 2) == 0)
		p += 2 + strspn(p + 2, " ");
	if ((strncmp(p, "gmt", 3) == 0 || strncmp(p, "utc", 3) == 0) &&
		(p[3] == '+' || p[3] == '-'))
	{
		memset(p, ' ', 3);
		p += 3;
	}
	if (*p == '+' || *p == '-')
		p += 1 + strspn(p + 1, ":0123456789");
	else if (*p == 'z' && p[1] == '[')
		p++;
	else
		return;

	/* The zone's name after it: (CET), Java's [Europe/Paris], Go's CET */
	p += strspn(p, " ");
	if (*p == '(' || *p == '[' ||
		(p[-1] == ' ' && strspn(p, "abcdefghijklmnopqrstuvwxyz") >= 3 &&
		 (!strpbrk(p, "0123456789") || strstr(p, " m=+"))))
		*p = '\0';
}

/* Why a field must not reach DecodeDateTime, or NULL. */
static const char *
screen_field(char *field, int type, bool after_number)
{
	char word[TOKMAXLEN + 1];
	size_t letters = strspn(field, "abcdefghijklmnopqrstuvwxyz");
	const char *colon = strchr(field, ':');
	int value;
	int meaning;

	/* The server takes 10:30.5 for minutes and seconds; ISO 8601 does not. */
	if (type == DTK_TIME && colon && colon == strrchr(field, ':') &&
		strchr(colon, '.'))
		return "is ambiguous; write the time as hh:mm:ss";
	if (letters == 0)
		return NULL;
	strlcpy(word, field, Min(letters + 1, sizeof(word)));
	meaning = DecodeSpecial(0, word, &value);
	if (meaning == RESERV)
		return "is not a fixed date and time";
	if (strcmp(field, "ist") == 0)
		return "has an ambiguous zone; write its offset";

	/*
	 * Letters and then digits pass for a POSIX zone, whose sign is reversed,
	 * and which the server caches for good.
	 */
	if (type == DTK_DATE && strpbrk(field, "0123456789") &&
		(meaning != MONTH || after_number))
		return not_a_time;
	return NULL;
}

typedef struct DateInput
{
	const char *text;
	const char *problem;
	TimestampTz result;
} DateInput;

static void
decode_date(void *argument)
{
	DateInput *input = argument;
	char buffer[MAXDATELEN + MAXDATEFIELDS];
	char *fields[MAXDATEFIELDS];
	int types[MAXDATEFIELDS];
	int count;
	int kind;
	int zone;
	struct pg_tm tm;
	fsec_t fraction;
	bool after_number = false;

	if (ParseDateTime(input->text, buffer, sizeof(buffer), fields, types,
					  MAXDATEFIELDS, &count) != 0)
		return;
	for (int i = 0; i < count; i++)
	{
		const char *problem = screen_field(fields[i], types[i], after_number);

		if (problem)
		{
			input->problem = problem;
			return;
		}
		after_number |= types[i] != DTK_STRING;
	}

	int error = compat_decode_date_time(fields, types, count, &kind, &tm,
										&fraction, &zone);

	if (error == DTERR_FIELD_OVERFLOW || error == DTERR_MD_FIELD_OVERFLOW)
		input->problem =
			"is an impossible date or time: a field is out of range";
	else if (error == 0 && kind == DTK_DATE)
		input->problem = tm2timestamp(&tm, fraction, &zone, &input->result) == 0
							 ? NULL
							 : out_of_range;
}

/* Read a date with its fields in the given order, and in UTC by default. */
static DateInput
decode_in_order(Parser *parser, const char *text, int order)
{
	DateInput input = {.text = text, .problem = not_a_time};
	pg_tz *saved_zone = session_timezone;
	int saved_order = DateOrder;

	compat_set_session_timezone(pg_tzset("GMT"));
	DateOrder = order;
	PG_TRY();
	{
		parser_try(parser, decode_date, &input);
	}
	PG_FINALLY();
	{
		compat_set_session_timezone(saved_zone);
		DateOrder = saved_order;
	}
	PG_END_TRY();
	return input;
}

/* A date is taken only if every order that can read it reads the same. */
static const char *
decode_in_any_order(Parser *parser, const char *text, TimestampTz *time)
{
	static const int orders[] = {DATEORDER_YMD, DATEORDER_DMY, DATEORDER_MDY};
	const char *problem = not_a_time;

	for (size_t i = 0; i < lengthof(orders); i++)
	{
		DateInput input = decode_in_order(parser, text, orders[i]);

		if (input.problem)
			problem = problem ? input.problem : NULL;
		else if (!problem && input.result != *time)
			return "is ambiguous; write the date as YYYY-MM-DD";
		else
		{
			problem = NULL;
			*time = input.result;
		}
	}
	return problem;
}

/*
 * Java and JavaScript put a narrow space before AM.  Some locales write the
 * minus sign as U+2212.
 */
static void
copy_plainly(char *out, Slice text)
{
	const char *end = slice_end(text);

	for (const char *p = text.data; p < end;)
	{
		bool minus = wide_character(p, end) == 0x2212;

		if (minus || wide_space_size(p, end))
		{
			*out++ = minus ? '-' : ' ';
			p += pg_utf_mblen((const unsigned char *) p);
		}
		else
			*out++ = *p++;
	}
	*out = '\0';
}

static const char *
read_any_spelling(Parser *parser, Slice text, TimestampTz *time)
{
	static const char *const setting = "timezone_abbreviations";
	char copy[MAXDATELEN + 1];
	const char *problem;
	int level;

	if (text.size > MAXDATELEN)
		return not_a_time;
	copy_plainly(copy, text);
	respell(copy);

	/* Workers always have the default; the caller of retry_rejects may not. */
	if (strcmp(GetConfigOption(setting, false, false), "Default") == 0)
		return decode_in_any_order(parser, copy, time);
	level = NewGUCNestLevel();
	(void) set_config_option(setting, "Default", PGC_USERSET, PGC_S_SESSION,
							 GUC_ACTION_SAVE, true, 0, false);
	problem = decode_in_any_order(parser, copy, time);
	AtEOXact_GUC(true, level);
	return problem;
}

static bool
check_time(Parser *parser, Slice text, const char *problem,
		   const TimestampTz *time)
{
	if (!problem && !time_is_in_range(*time))
		problem = out_of_range;
	return !problem || parser_fault_in(parser, "time", text, problem);
}

bool
time_read_epoch(Parser *parser, Slice text, EpochUnits units, TimestampTz *time)
{
	Decimal number;

	return check_time(parser, text,
					  decimal_read(text, &number)
						  ? from_epoch(parser, &number, units, time)
						  : "is not a number",
					  time);
}

/* YYYYMMDD[hhmm[ss]].  As epoch numbers these are in the 1970s or 2600s. */
static bool
is_compact_date(const Parser *parser, Slice text, const Decimal *number)
{
	return parser->time_unit == TIME_UNIT_BY_FORMAT && number->exponent == 0 &&
		   (text.size == 8 || text.size == 12 || text.size == 14) &&
		   two_digits(text.data) == 20;
}

/*
 * YYYYMMDDhhmmss, alone or with milliseconds or a fraction.  As an epoch number
 * that is in the 2600s, so it is a date even without quotes.
 */
static bool
read_compact_time(const Parser *parser, Slice text, TimestampTz *time)
{
	const char *p = text.data;
	char spelt[sizeof("YYYY-MM-DD hh:mm:ss.123456789")];
	int rest = text.size - 14;

	if (rest < 0 || two_digits(p) != 20 || rest > 10 ||
		parser->time_unit != TIME_UNIT_BY_FORMAT ||
		(rest != 0 && rest != 3 && p[14] != '.'))
		return false;

	int size =
		snprintf(spelt, sizeof(spelt), "%.4s-%.2s-%.2s %.2s:%.2s:%.2s%s%.*s", p,
				 p + 4, p + 6, p + 8, p + 10, p + 12,
				 rest > 0 && p[14] != '.' ? "." : "", rest, p + 14);

	return read_rfc3339((Slice){spelt, size}, time);
}

bool
time_read_number(Parser *parser, Slice text, TimestampTz *time)
{
	return read_compact_time(parser, text, time) ||
		   time_read_epoch(parser, text, ANY_EPOCH_UNIT, time);
}

bool
time_read_text(Parser *parser, Slice text, TimestampTz *time)
{
	Decimal number;
	const char *problem;
	char spaced[sizeof("YYYYMMDD hhmmss")];

	text = slice_trim(text);
	if (read_rfc3339(text, time) || read_compact_time(parser, text, time))
		problem = NULL;
	else if (!decimal_read(text, &number))
		problem = read_any_spelling(parser, text, time);
	else if (is_compact_date(parser, text, &number))
	{
		int size = snprintf(spaced, sizeof(spaced), "%.8s %.*s", text.data,
							text.size - 8, text.data + 8);

		problem = read_any_spelling(parser, (Slice){spaced, size}, time);
	}
	else
		problem = from_epoch(parser, &number, ANY_EPOCH_UNIT, time);
	return check_time(parser, text, problem, time);
}
