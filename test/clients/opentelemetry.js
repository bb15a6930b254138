// Export a few instruments twice with the OpenTelemetry SDK, and print what it
// logs.  Arguments: "proto" or "http" (which is JSON), a URL, a token, and a
// name for this instance.  With "unsupported" after them, the temporality is
// delta and the histogram exponential.
'use strict';

const { diag, DiagLogLevel, ValueType } = require('@opentelemetry/api');
const { resourceFromAttributes } = require('@opentelemetry/resources');
const { AggregationType, MeterProvider, MetricReader } = require('@opentelemetry/sdk-metrics');
const { setTimeout: sleep } = require('timers/promises');

const [encoding, url, token, instance, unsupported] = process.argv.slice(2);
const { OTLPMetricExporter } = require(`@opentelemetry/exporter-metrics-otlp-${encoding}`);

const log = (...words) => console.log(...words);
diag.setLogger({ error: log, warn: log }, DiagLogLevel.WARN);

const exporter = new OTLPMetricExporter({
  url,
  headers: { authorization: `Bearer ${token}` },
  compression: encoding === 'proto' ? 'gzip' : 'none',
  temporalityPreference: unsupported ? 0 : 1,
  timeoutMillis: 180000,
});

// The periodic reader would export again at times of its own.
class Reader extends MetricReader {
  async onShutdown() {}

  // The SDK's clock has milliseconds, and a start must be before its sample.
  async onForceFlush() {
    await sleep(5);
    const { resourceMetrics } = await this.collect();
    const result = await new Promise((resolve) => exporter.export(resourceMetrics, resolve));
    if (result.code !== 0) throw result.error;
  }
}

async function main() {
  const reader = new Reader({
    aggregationTemporalitySelector: (type) => exporter.selectAggregationTemporality(type),
  });
  const aggregation = unsupported
    ? { type: AggregationType.EXPONENTIAL_HISTOGRAM }
    : { type: AggregationType.EXPLICIT_BUCKET_HISTOGRAM, options: { boundaries: [0.1, 1] } };
  const meter = new MeterProvider({
    resource: resourceFromAttributes({
      'service.name': 'cart',
      'service.namespace': 'shop',
      'service.instance.id': instance,
      'host.name': 'wéb1',
      'process.command_args': ['node', 'cart.js'],
    }),
    readers: [reader],
    views: [{ instrumentName: 'http.duration', aggregation }],
  }).getMeter('test');

  const sent = meter.createCounter('net.sent', { unit: 'By', description: 'Sent.', valueType: ValueType.INT });
  const queue = meter.createUpDownCounter('queue.change', { valueType: ValueType.INT });
  const heat = meter.createGauge('heat', { unit: 'Cel' });
  const duration = meter.createHistogram('http.duration', { unit: 's' });

  for (const round of [1, 2]) {
    sent.add(100 * round, { 'net.port': 443, secure: true });
    queue.add(-3);
    heat.record(-1.5 * round);
    for (const seconds of [0.0625, 0.5, 0.5, 4]) duration.record(seconds);
    await reader.onForceFlush();
  }
  await exporter.shutdown();
}

main();
