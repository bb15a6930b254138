"""The estate by remote write, beside VictoriaMetrics, and by remote read, beside Prometheus."""

import http.client
import re
import struct
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import snappy  # type: ignore[import]

from database import Database
from estate import Estate, instance
from fleet import HOUR, START
from measure import race, seconds
from panels import CPU
from report import PER_SAMPLE, Result
from servers import LOOPBACK, prometheus_in, scratch, victoria

SAMPLES_A_REQUEST = 2000
CONNECTIONS = 32
BATCH_TIMEOUT_MS = 50  # the default
HEADERS = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}

# A series ends in its one sample: a double, a tag, and a time of six bytes.
TIME_BYTES = 6
SAMPLE = b"\x09" + bytes(8) + b"\x10" + bytes(TIME_BYTES)


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, *parts: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(sum(map(len, parts))) + b"".join(parts)


def take_varint(data: bytes, at: int) -> tuple[int, int]:
    if data[at] < 128:
        return data[at], at + 1
    high, end = take_varint(data, at + 1)
    return high << 7 | data[at] & 127, end


def fields(data: bytes, number: int) -> Iterator[bytes]:
    """The bytes of each field of this number."""
    at = 0
    while at < len(data):
        tag, start = take_varint(data, at)
        if tag & 7 == 1:
            at = start + 8
        elif tag & 7 == 2:
            size, start = take_varint(data, start)
            at = start + size
        else:
            at = take_varint(data, start)[1]
        if tag >> 3 == number:
            yield data[start:at]


def requests(estate: Estate) -> list[bytes]:
    """The estate's samples in arrival order, as Prometheus with one shard sends them."""
    series = []
    for host in range(estate.hosts):
        for counter in estate.counters:
            labels = {"__name__": counter.metric, "dc": f"dc{host % 4}", "instance": instance(host),
                      "job": "node", **dict(re.findall(r'(\w+)="([^"]*)"', counter.labels))}
            series.append(field(1, *(field(1, field(1, name.encode()), field(2, value.encode()))
                                     for name, value in sorted(labels.items())), field(2, SAMPLE)))
    ends = np.cumsum([len(one) for one in series])
    scrape = np.frombuffer(b"".join(series), np.uint8).copy()
    values = np.stack([estate.values(counter) for counter in estate.counters], axis=2)
    bodies, rest, held = [], b"", 0
    for row, milliseconds in zip(values, estate.milliseconds):
        times = np.repeat(milliseconds, len(estate.counters))
        doubles = row.astype("<f8").reshape(-1, 1).view(np.uint8)
        for i in range(8):
            scrape[ends - len(SAMPLE) + 1 + i] = doubles[:, i]
        for i in range(TIME_BYTES):
            scrape[ends - TIME_BYTES + i] = times >> 7 * i & 127 | (i < TIME_BYTES - 1) << 7
        start = 0
        for end in ends[SAMPLES_A_REQUEST - held - 1::SAMPLES_A_REQUEST]:
            bodies.append(snappy.compress(rest + scrape[start:end].tobytes()))
            rest, start = b"", end
        rest += scrape[start:].tobytes()
        held = (held + len(series)) % SAMPLES_A_REQUEST
    return bodies + [snappy.compress(rest)] * bool(rest)


@dataclass
class Endpoint:
    port: int
    path: str
    token: str = ""

    def connect(self) -> "closing[http.client.HTTPConnection]":
        return closing(http.client.HTTPConnection(LOOPBACK, self.port))

    def post(self, connection: http.client.HTTPConnection, body: bytes) -> bytes:
        """Like Prometheus, try again for as long as the server is busy."""
        while True:
            connection.request("POST", self.path, body,
                               {**HEADERS, "Authorization": f"Bearer {self.token}"})
            response = connection.getresponse()
            answer = response.read()
            if response.status != 503:
                assert response.status < 300, answer
                return answer
            time.sleep(0.03)

    def ask(self, body: bytes) -> bytes:
        with self.connect() as connection:
            return self.post(connection, body)

    def send(self, bodies: list[bytes], connections: int, spacing: float = 0) -> list[float]:
        """Each is due `spacing` seconds after the last.  Return how late the answers are."""
        queue = enumerate(bodies)
        began = time.perf_counter()

        def work(_: int) -> list[float]:
            delays = []
            with self.connect() as connection:
                for number, body in queue:
                    due = began + number * spacing
                    if due > (now := time.perf_counter()):
                        time.sleep(due - now)
                    self.post(connection, body)
                    delays.append(time.perf_counter() - due)
            return delays

        with ThreadPoolExecutor(connections) as senders:
            return [delay for part in senders.map(work, range(connections)) for delay in part]


@contextmanager
def stream(db: Database) -> Iterator[tuple[Endpoint, Endpoint]]:
    """Yield where to write and read a new stream with default settings."""
    port = int(db.value("SHOW counter_rate.listen").rpartition(":")[2])
    db.create_stream("estate", "inbox", "format => 'remote_write', labels => '{instance, job, dc}'")
    write, read = (Endpoint(port, f"/postgres/estate/api/v1/{access}",
                            db.value(f"SELECT counter_rate.create_token('estate', '{access}')"))
                   for access in ("write", "read"))
    db.catch_up("estate")
    db.run("CHECKPOINT")
    yield write, read
    db.drop_stream("estate")


def write(db: Database) -> Iterator[Result]:
    estate = Estate(1000, HOUR)
    title = f"{estate.hosts:,} hosts, 1 h: remote write"
    bodies = requests(estate)
    with victoria() as peer:
        def deliver() -> None:
            Endpoint(peer.port, "/api/v1/write").send(bodies, CONNECTIONS)
            peer.receive([], estate.samples)

        theirs = seconds(deliver)
    with stream(db) as (endpoint, _):
        ours = seconds(lambda: endpoint.send(bodies, CONNECTIONS))
        assert db.status("estate", "samples") == estate.samples
    yield Result(title, ours / estate.samples * 1e9, "VictoriaMetrics",
                 theirs / estate.samples * 1e9, PER_SAMPLE, 1)

    # The first scrape makes the series, which is no steady state.
    first = estate.series // SAMPLES_A_REQUEST + 1
    with stream(db) as (endpoint, _):
        endpoint.send(bodies[:first], CONNECTIONS)
        delays = endpoint.send(bodies[first:], CONNECTIONS, 2 * ours / len(bodies))
    yield Result(f"{title} at half that rate, p99 of the answer",
                 float(np.quantile(delays, 0.99)) * 1000,
                 "batch.timeout", BATCH_TIMEOUT_MS, "ms", 2)


def sampled(answer: bytes) -> dict[bytes, list[tuple[bytes, float]]]:
    """Each series' times and values, by its labels.  A value of 0 may be left out."""
    (result,) = fields(snappy.uncompress(answer), 1)
    return {b"".join(fields(series, 1)):
            [(next(fields(sample, 2)), struct.unpack("<d", next(fields(sample, 1), bytes(8)))[0])
             for sample in fields(series, 2)]
            for series in fields(result, 1)}


def count_chunked(answer: bytes) -> int:
    count = at = 0
    while at < len(answer):
        size, at = take_varint(answer, at)
        count += sum(int.from_bytes(next(fields(chunk, 4))[:2], "big")
                     for series in fields(answer[at + 4:at + 4 + size], 1)
                     for chunk in fields(series, 2))
        at += 4 + size
    return count


def read(db: Database) -> Iterator[Result]:
    estate = Estate(200, HOUR)
    bodies = requests(estate)
    query = field(1, b"\x10", varint((START + HOUR) * 1000),
                  field(3, field(2, b"__name__"), field(3, CPU.encode())))
    count = estate.hosts * estate.scrapes * sum(one.metric == CPU for one in estate.counters)
    with (prometheus_in(scratch(), "--web.enable-remote-write-receiver") as peer,
          stream(db) as (writing, ours)):
        Endpoint(peer.port, "/api/v1/write").send(bodies, 1)
        writing.send(bodies, CONNECTIONS)
        theirs = Endpoint(peer.port, "/api/v1/read")
        in_samples, in_chunks = snappy.compress(query), snappy.compress(query + b"\x10\x01")
        assert sampled(ours.ask(in_samples)) == sampled(theirs.ask(in_samples))
        assert count_chunked(ours.ask(in_chunks)) == count_chunked(theirs.ask(in_chunks)) == count
        for name, body in ("as samples", in_samples), ("as chunks", in_chunks):
            times = race(11, partial(ours.ask, body), partial(theirs.ask, body))
            yield Result(f"{estate.hosts:,} hosts, 1 h: remote read of the CPU counters, {name}",
                         times[0] * 1000, "Prometheus", times[1] * 1000, "ms")
