/*
 * metric_specs.c
 *	  The grid's spec for each metric, as a stream may have options for each.
 */
#include "postgres.h"

#include "glue/options.h"
#include "query/metric_specs.h"

MetricSpecs
metric_specs_make(const BucketQuery *query, const CrGridSpec *spec,
				  const char *options)
{
	const Stream *stream = query->source->base_stream;
	char *sole = matchers_sole_metric(query->matchers);
	List *metrics = list_make1(sole ? sole : pstrdup(""));
	MetricSpecs specs;

	if (stream != NULL && sole == NULL)
		metrics =
			list_concat(metrics, settings_options_metrics(&stream->settings));
	specs.count = list_length(metrics);
	specs.specs = palloc(specs.count * sizeof(CrGridSpec));
	specs.metrics = palloc(specs.count * sizeof(Slice));
	for (int i = 0; i < specs.count; i++)
	{
		const char *metric = list_nth(metrics, i);

		specs.metrics[i] = slice_of(metric);
		specs.specs[i] = *spec;
		if (stream != NULL)
			options_apply_to_grid(&specs.specs[i],
								  settings_options(&stream->settings, metric));
		if (options != NULL)
			options_apply_to_grid(&specs.specs[i], options);
	}
	return specs;
}

const CrGridSpec *
metric_specs_find(const MetricSpecs *specs, const Series *series)
{
	for (int i = 1; i < specs->count; i++)
		if (slice_is(specs->metrics[i], series_metric(series)))
			return &specs->specs[i];
	return specs->specs;
}

SampleRequest
metric_specs_request(const MetricSpecs *specs)
{
	SampleRequest request = {CR_NO_UNTIL, CR_NO_SINCE};
	bool any_step = false;

	for (int i = 0; i < specs->count; i++)
	{
		const CrGridSpec *spec = &specs->specs[i];
		CrTime since;
		CrTime until;

		cr_grid_range(spec, &since, &until);
		request.since = Min(request.since, since);
		request.until = Max(request.until, until);
		request.max_gap = Max(request.max_gap, spec->options.max_gap);
		any_step |= spec->options.max_gap == 0 || spec->max_birth > 0;
	}
	if (any_step)
		request.max_gap = 0;
	return request;
}
