// Write with InfluxData's client, and print "ok" or the error that it gives.
// The arguments are the URL, the token, the precision and the second point's value.
'use strict';

const { InfluxDB, Point, setLogger } = require('@influxdata/influxdb-client');

const [url, token, precision, value] = process.argv.slice(2);
const point = (host, second) =>
  new Point('net io').tag('host', host).timestamp(new Date(Date.UTC(2024, 0, 1, 0, 0, second)));

setLogger({ error() {}, warn() {} });
const client = new InfluxDB({ url, token, timeout: 180000 });
const writer = client.getWriteApi('an org', 'a bucket', precision, { maxRetries: 0, batchSize: 5000 });

writer.writePoint(point('a=b, c', 0).uintField('bytes', '18446744073709551615').stringField('note', 'x "y"'));
writer.writePoint(point('d', 1).intField('bytes', Number(value)));

// These take the request past the size at which the client uses gzip.
for (let second = 0; second < 100; second++) writer.writePoint(point('e', second).floatField('bytes', second));

writer.close().then(
  () => console.log('ok'),
  (error) => console.log(`${error.statusCode} ${error.code}: ${error.message}`)
);
