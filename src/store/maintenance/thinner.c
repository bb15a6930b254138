/*
 * thinner.c
 *	  What a merge does to each series when its output is downsampled.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "core/downsample/thin.h"
#include "glue/options.h"
#include "glue/value.h"
#include "store/catalog/metrics.h"
#include "store/maintenance/downsample.h"
#include "store/maintenance/thinner.h"
#include "store/samples/omissions.h"
#include "store/samples/search.h"
#include "store/series/dictionary.h"
#include "store/series/series_find.h"

struct Thinner
{
	const Stream *stream;
	bool wanted;
	Exempt exempt;
	PageWriter writer;
	MetricCatalog *metrics;
	DictionaryScan *dictionary;
	bool has_page;

	/* For the metric of the latest series, in UTF-8. */
	char *metric;
	CrThinning thinning;

	/* The current series. */
	int64 number;
	bool thins;
	OmissionFields fields;
	CrBuffer earlier; /* of CrOmission */
	CrBuffer made;
};

static int
compare_ids(const void *left, const void *right)
{
	int64 a = ((const SeriesNumber *) left)->id;
	int64 b = ((const SeriesNumber *) right)->id;

	return (a > b) - (a < b);
}

/*
 * Keep those whose id comes more than once, by rising number; return how many.
 */
static int
keep_repeated(SeriesNumber *series, int count)
{
	int64 previous = -1;
	int kept = 0;

	qsort(series, count, sizeof(SeriesNumber), compare_ids);
	for (int i = 0; i < count; i++)
	{
		int64 id = series[i].id;

		if (id == previous || (i + 1 < count && id == series[i + 1].id))
			series[kept++] = series[i];
		previous = id;
	}
	series_numbers_sort(series, kept);
	return kept;
}

Exempt
thinner_find_exempt(const Stream *stream, Day day)
{
	CrBuffer all = {0};
	SeriesNumber *series;
	int repeated;
	bool *found;
	int count = 0;

	series_numbers_list(stream, GetActiveSnapshot(), &(int64){0}, SIZE_MAX,
						&all);
	series = (SeriesNumber *) all.data;
	repeated = keep_repeated(series, (int) (all.size / sizeof(SeriesNumber)));
	found = samples_search_any((SampleSearch){
		stream, GetActiveSnapshot(), series_numbers_alone(series, repeated),
		repeated, day_start(day), day_start(day + 1) - 1});
	for (int i = 0; i < repeated; i++)
		if (found[i])
			series[count++] = series[i];
	count = keep_repeated(series, count);
	return (Exempt){series_numbers_alone(series, count), count};
}

Thinner *
thinner_begin(const Stream *stream, Table *pages, const SortedRun *output,
			  Exempt exempt)
{
	Thinner *thinner = palloc(sizeof(Thinner));
	int64 width = downsample_width(stream, run_day(output->id));

	*thinner = (Thinner){.stream = stream,
						 .wanted = width > 0 && width % output->width == 0,
						 .exempt = exempt,
						 .metrics = metrics_open(stream),
						 .dictionary = dictionary_open(stream, AccessShareLock,
													   GetActiveSnapshot()),
						 .thinning = {value_type_of(stream->value_type),
									  .width = output->width}};
	page_writer_begin(&thinner->writer, pages, output->id, stream->kind);

	/* These may first grow in a shorter-lived memory context. */
	cr_buffer_room(&thinner->earlier, 0);
	cr_buffer_room(&thinner->made, 0);
	return thinner;
}

int64
thinner_end(Thinner *thinner)
{
	page_writer_end(&thinner->writer);
	dictionary_close(thinner->dictionary);
	return thinner->writer.bytes;
}

void
thinner_add_omissions(Thinner *thinner, int64 key, const CrFragment *fragment)
{
	omission_fields_add(&thinner->fields, thinner->stream->kind, key, fragment);
}

static const char *
find_metric(Thinner *thinner, int64 number)
{
	DictionaryScan *scan = thinner->dictionary;
	CrReader places;
	int index;

	if (!thinner->has_page || number > series_page_last(&scan->page))
	{
		dictionary_start(scan, number);
		thinner->has_page = dictionary_next_page(scan);
	}
	index = thinner->has_page ? series_page_find(&scan->page, number) : -1;
	if (index < 0)
		return NULL;
	places = cr_series_page_places(&scan->page, index);
	return cr_series_page_term(&scan->page, cr_read_byte(&places)).value;
}

static void
choose_thinning(Thinner *thinner, const char *metric)
{
	CrThinning *thinning = &thinner->thinning;
	const char *name;
	MetricType type;

	if (thinner->metric != NULL && strcmp(metric, thinner->metric) == 0)
		return;
	thinner->metric = pstrdup(metric);
	name = text_from_utf8(metric);
	type = metrics_find(thinner->metrics, name).type;
	thinning->as = type == METRIC_COUNTER ? CR_THIN_COUNTER
				   : type == METRIC_GAUGE ? CR_THIN_GAUGE
										  : CR_THIN_EITHER;
	thinning->options = (CrOptions){0};
	options_apply(&thinning->options,
				  settings_options(&thinner->stream->settings, name));
}

void
thinner_begin_series(Thinner *thinner, int64 number)
{
	const char *metric = find_metric(thinner, number);

	thinner->number = number;
	thinner->earlier.size = thinner->made.size = 0;
	omission_fields_take(&thinner->fields, thinner->stream->kind,
						 &thinner->earlier);
	thinner->thins = thinner->wanted && metric != NULL &&
					 !series_ids_contain(thinner->exempt.numbers,
										 thinner->exempt.count, number);
	if (thinner->thins)
		choose_thinning(thinner, metric);
}

size_t
thinner_thin(Thinner *thinner, CrSample *samples, size_t count)
{
	if (!thinner->thins)
		return count;
	return cr_thin(&thinner->thinning, samples, count,
				   cr_omissions_in(&thinner->earlier), &thinner->made);
}

bool
thinner_may_cut(const Thinner *thinner, CrTime before, CrTime after)
{
	return before < after &&
		   !cr_omissions_bridge(cr_omissions_in(&thinner->earlier), before,
								after, CR_STEPS_UNKNOWN);
}

void
thinner_end_series(Thinner *thinner)
{
	omissions_write(
		&thinner->writer, thinner->stream->kind, thinner->number,
		cr_omissions_in(thinner->thins ? &thinner->made : &thinner->earlier));
}
