// Turn JSON into the bodies of Prometheus' remote protocols, and answers into
// JSON.  The argument names a message of prometheus.proto; the rest is stdio.
'use strict';

const assert = require('assert');
const fs = require('fs');
const protobuf = require('protobufjs');
const snappy = require('snappyjs');

const schema = protobuf.loadSync(`${__dirname}/prometheus.proto`);
const STALE = 0x7ff0000000000002n;
const cell = new DataView(new ArrayBuffer(8));

// In JSON a sample is [time, value, start], and a value may be text or "stale".
function toSample([time, value, start]) {
  cell.setFloat64(0, Number(value));
  return { time, start, bits: String(value === 'stale' ? STALE : cell.getBigUint64(0)) };
}

function fromSample(time, bits) {
  cell.setBigUint64(0, bits);
  return `${time}=${bits === STALE ? 'stale' : cell.getFloat64(0)}`;
}

function decode(type, bytes) {
  const message = schema.lookupType(type);
  return message.toObject(message.decode(bytes), { longs: String, defaults: true });
}

const labelsText = (labels) => labels.map((l) => `${l.name}=${l.value}`).join(',');

function crc32c(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let i = 0; i < 8; i++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  }
  return ~crc;
}

// The tests also run this on Prometheus' own chunks, which shows it to be right.
function readXorChunk(data) {
  let position = 0;
  const take = (count) => {
    let bits = 0n;
    for (; count > 0; count--, position++) {
      assert(position < 8 * data.length);
      bits = (bits << 1n) | BigInt((data[position >> 3] >> (7 - (position & 7))) & 1);
    }
    return bits;
  };
  const varint = () => {
    const byte = take(8);
    return byte < 128n ? byte : byte - 128n + 128n * varint();
  };

  const count = take(16);
  const first = varint();
  const samples = [[first & 1n ? -(first + 1n) / 2n : first / 2n, take(64)]];
  let [step, above, width] = [0n, 0, 0];
  while (samples.length < count) {
    let [time, bits] = samples.at(-1);
    if (samples.length === 1) {
      step = varint();
    } else {
      let ones = 0;
      while (ones < 4 && take(1)) ones++;
      const size = [0, 14, 17, 20, 64][ones];
      const change = take(size);
      step += 2n * change > 1n << BigInt(size) ? change - (1n << BigInt(size)) : change;
    }
    if (take(1)) {
      if (take(1)) [above, width] = [Number(take(5)), Number(take(6)) || 64];
      bits ^= take(width) << BigInt(64 - above - width);
    }
    samples.push([time + step, bits]);
  }
  return samples;
}

// Both give [query, labels, samples] for each series, in the answer's order.
const readers = {
  SampledAnswer: (body) =>
    decode('SampledAnswer', snappy.uncompress(body)).results.flatMap((result, query) =>
      result.series.map((s) => [
        query,
        labelsText(s.labels),
        s.samples.map((x) => fromSample(x.time, BigInt(x.bits))).join(' '),
      ])
    ),

  ChunkedAnswer(body) {
    const found = [];
    for (const reader = protobuf.Reader.create(body); reader.pos < reader.len; ) {
      const size = reader.uint32();
      const frame = body.subarray(reader.pos + 4, reader.pos + 4 + size);
      assert.equal(body.readInt32BE(reader.pos), crc32c(frame));
      reader.skip(4 + size);

      const { query, series } = decode('ChunkedAnswer', frame);
      assert.equal(series.length, 1);
      const samples = series[0].chunks.flatMap((chunk) => {
        const part = readXorChunk(chunk.data);
        assert.deepEqual([chunk.type, chunk.min, chunk.max], [1, `${part[0][0]}`, `${part.at(-1)[0]}`]);
        return part;
      });
      found.push([query, labelsText(series[0].labels), samples.map((x) => fromSample(...x)).join(' ')]);
    }
    return found;
  },
};

const type = process.argv[2];
const input = fs.readFileSync(0);
if (type in readers) {
  process.stdout.write(JSON.stringify(readers[type](input)));
} else {
  const message = schema.lookupType(type);
  const fields = JSON.parse(input, (key, value) => (key === 'samples' ? value.map(toSample) : value));
  process.stdout.write(snappy.compress(message.encode(message.fromObject(fields)).finish()));
}
