/*
 * schema.h
 *	  The numbers of the fields that we use of OTLP's metrics messages.
 */
#ifndef INGEST_FORMAT_OTLP_SCHEMA_H
#define INGEST_FORMAT_OTLP_SCHEMA_H

/* ExportMetricsServiceRequest */
#define REQUEST_RESOURCE_METRICS 1

/* ResourceMetrics, its Resource, and its ScopeMetrics */
#define RESOURCE_METRICS_RESOURCE 1
#define RESOURCE_METRICS_SCOPES 2
#define RESOURCE_ATTRIBUTES 1
#define SCOPE_METRICS 2

/* The attributes of a resource that become "job" and "instance" */
#define SERVICE_NAMESPACE "service.namespace"
#define SERVICE_NAME "service.name"
#define SERVICE_INSTANCE "service.instance.id"

/* Metric.  It has one of the last five, which is its data. */
#define OTLP_METRIC_NAME 1
#define OTLP_METRIC_DESCRIPTION 2
#define OTLP_METRIC_UNIT 3
#define OTLP_GAUGE 5
#define OTLP_SUM 7
#define OTLP_HISTOGRAM 9
#define OTLP_EXPONENTIAL_HISTOGRAM 10
#define OTLP_SUMMARY 11

/* The data */
#define DATA_POINTS 1
#define DATA_TEMPORALITY 2
#define DATA_IS_MONOTONIC 3

#define TEMPORALITY_DELTA 1
#define TEMPORALITY_CUMULATIVE 2

/* Data points of every kind */
#define POINT_START_TIME 2
#define POINT_TIME 3

#define FLAG_NO_RECORDED_VALUE 1

/* NumberDataPoint */
#define NUMBER_AS_DOUBLE 4
#define NUMBER_AS_INT 6
#define NUMBER_ATTRIBUTES 7
#define NUMBER_FLAGS 8

/* HistogramDataPoint, ExponentialHistogramDataPoint and SummaryDataPoint */
#define POINT_COUNT 4
#define POINT_SUM 5

#define HISTOGRAM_BUCKET_COUNTS 6
#define HISTOGRAM_BOUNDS 7
#define HISTOGRAM_ATTRIBUTES 9
#define HISTOGRAM_FLAGS 10

#define EXPONENTIAL_ATTRIBUTES 1
#define EXPONENTIAL_SCALE 6
#define EXPONENTIAL_ZERO_COUNT 7
#define EXPONENTIAL_POSITIVE 8
#define EXPONENTIAL_NEGATIVE 9
#define EXPONENTIAL_FLAGS 10
#define EXPONENTIAL_ZERO_THRESHOLD 14
#define BUCKETS_OFFSET 1
#define BUCKETS_COUNTS 2

#define SUMMARY_QUANTILES 6
#define SUMMARY_ATTRIBUTES 7
#define SUMMARY_FLAGS 8
#define QUANTILE_QUANTILE 1
#define QUANTILE_VALUE 2

/* KeyValue */
#define ATTRIBUTE_KEY 1
#define ATTRIBUTE_VALUE 2

/* AnyValue, and the one field of its ArrayValue and KeyValueList */
#define ANY_STRING 1
#define ANY_BOOL 2
#define ANY_INT 3
#define ANY_DOUBLE 4
#define ANY_ARRAY 5
#define ANY_MAP 6
#define ANY_BYTES 7
#define LIST_VALUES 1

/* ExportMetricsServiceResponse, its partial success, and google.rpc.Status */
#define RESPONSE_PARTIAL_SUCCESS 1
#define PARTIAL_REJECTED_POINTS 1
#define PARTIAL_MESSAGE 2
#define STATUS_MESSAGE 2

#endif
