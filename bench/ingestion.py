"""Ingestion: its rate beside COPY, and its freshness."""

import io
import socket
import subprocess
import threading
import time
from collections.abc import Iterator

import numpy as np
import redis

from database import Database
from fleet import DAY, HOST, HOUR, JSON, VALUE, Fleet
from measure import check, seconds, wait_until
from queries import grouped
from report import PER_SAMPLE, Result
from servers import LOOPBACK, kafka_mock, redis_server

TICK = 0.01
BACKLOG = 4 * DAY

# Redis cannot take one-sample messages as fast as we read them, so the steady
# producer puts this many in each.
STEADY_SAMPLES = 10


def additions(lines: bytes, each: int) -> bytes:
    """Commands that add JSON lines to a Redis stream, `each` in a message."""
    size = each * (len(JSON) + 1)
    head = b"*5\r\n$4\r\nXADD\r\n$3\r\nnet\r\n$1\r\n*\r\n$7\r\nmessage\r\n$%d\r\n" % size
    commands = np.tile(np.frombuffer(head + bytes(size) + b"\r\n", np.uint8),
                       (len(lines) // size, 1))
    commands[:, len(head):-2] = np.frombuffer(lines, np.uint8).reshape(-1, size)
    return commands.tobytes()


def producer(port: int) -> socket.socket:
    """A connection to Redis that gets no replies."""
    connection = socket.create_connection((LOOPBACK, port))
    connection.sendall(b"CLIENT REPLY OFF\r\n")
    return connection


def copy_seconds(db: Database, fleet: Fleet) -> float:
    stamps = np.datetime_as_string(fleet.times.astype("datetime64[s]"), timezone="UTC")
    pages = fleet.spell(b"\0\thost-" + HOST + b"\t" + VALUE + b"\n", fleet.hosts)
    rows = b"".join(page.replace(b"\0", stamp.encode()) for stamp, page in zip(stamps, pages))
    db.run("CREATE TABLE copied (ts timestamptz, host text, value bigint);"
           "CREATE INDEX ON copied (host, ts)")
    db.run("CHECKPOINT")
    file = io.BytesIO(rows)
    taken = seconds(lambda: db.cursor.copy_expert("COPY copied FROM STDIN", file, 2**20))
    db.run("DROP TABLE copied")
    return taken


def drain_seconds(db: Database, source: str, fleet: Fleet) -> float:
    """The median time from create_stream until a waiting backlog is sealed."""
    def drain() -> None:
        db.create_stream("net", source)
        db.seal("net", fleet.samples)

    times = []
    for _ in range(3):
        db.run("CHECKPOINT")
        times.append(seconds(drain))
        check(source, db.figures(grouped("net", HOUR)), HOUR, fleet.within(HOUR))
        db.drop_stream("net")
    return sorted(times)[1]


def redis_seconds(db: Database, fleet: Fleet) -> float:
    with redis_server() as port, producer(port) as connection:
        for page in fleet.spell(JSON + b"\n"):
            connection.sendall(additions(page, 1))
        wait_until("Redis", lambda: redis.Redis(LOOPBACK, port).xlen("net") == fleet.samples)
        return drain_seconds(db, f"redis://{LOOPBACK}:{port}/net", fleet)


def kafka_seconds(db: Database, fleet: Fleet) -> float:
    # The mock keeps 5 MiB of a partition, so it takes many to hold a backlog.
    with kafka_mock("net", 128) as address:
        subprocess.run(["kcat", "-P", "-b", address, "-t", "net", "-X", "linger.ms=500",
                        "-X", "sticky.partitioning.linger.ms=0"],
                       input=b"".join(fleet.spell(JSON + b"\n")), check=True)
        return drain_seconds(db, f"kafka://{address}/net", fleet)


def rate(db: Database) -> Iterator[Result]:
    fleet = Fleet(seconds=BACKLOG)
    copy = copy_seconds(db, fleet) / fleet.samples * 1e9
    for broker, measure in ("Redis", redis_seconds), ("Kafka", kafka_seconds):
        yield Result(f"Ingestion from {broker}, until sealed",
                     measure(db, fleet) / fleet.samples * 1e9, "COPY", copy, PER_SAMPLE, 1 / 3)


def delays(db: Database, per_second: float, pauseless: bool) -> tuple[float, float, int, float]:
    """Publish steadily.

    Return the 99th percentile of the seconds until a message is visible, during builds and
    between them, how often the stream waited, and the rate that the producer reached.
    """
    fleet = Fleet(seconds=14 * DAY)
    pages = list(fleet.spell(JSON + b"\n", int(per_second * TICK) + fleet.hosts))
    due = np.cumsum([page.count(b"\n") for page in pages])
    pages = [additions(page, STEADY_SAMPLES) for page in pages]
    sent: list[float] = []
    polls = []

    def publish(connection: socket.socket) -> None:
        began = time.perf_counter()
        for tick, page in enumerate(pages):
            time.sleep(max(0, began + tick * TICK - time.perf_counter()))
            sent.append(time.perf_counter())
            connection.sendall(page)

    with redis_server() as port, producer(port) as connection:
        db.create_stream("net", f"redis://{LOOPBACK}:{port}/net",
                         settings={"pauseless.consumption.enabled": pauseless})
        db.catch_up("net")
        db.run("CHECKPOINT")
        db.run("PREPARE poll AS SELECT samples, EXISTS (SELECT FROM counter_rate.segments"
               " WHERE state = 'committing') FROM counter_rate.streams")
        publisher = threading.Thread(target=publish, args=(connection,))
        publisher.start()
        samples = 0
        while samples < fleet.samples:
            time.sleep(TICK / 4)
            ((samples, building),) = db.rows("EXECUTE poll")
            polls.append((time.perf_counter(), samples, building))
        publisher.join()
        waits = db.status("net", "waits")
        db.run("DEALLOCATE poll")
        db.drop_stream("net")

    clock, counts, builds = np.array(polls).T
    seen = np.searchsorted(counts, due)
    delay = clock[seen] - sent
    builds_seen = np.concatenate(([0], builds.cumsum()))
    during = builds_seen[seen + 1] > builds_seen[np.searchsorted(clock, sent)]
    return (float(np.percentile(delay[during], 99)), float(np.percentile(delay[~during], 99)),
            waits, fleet.samples / (sent[-1] - sent[0]))


def freshness(db: Database) -> Iterator[Result]:
    fleet = Fleet(seconds=BACKLOG)
    half = fleet.samples / redis_seconds(db, fleet) / 2
    for pauseless in True, False:
        during, between, waits, reached = delays(db, half, pauseless)
        yield Result(f"p99 from publish to visible during builds, pauseless"
                     f" {'on' if pauseless else 'off'} ({reached:,.0f} samples a second;"
                     f" {waits} waits)", during * 1000, "between builds", between * 1000,
                     "ms", 1.5 if pauseless else None, spoiled=waits > 0 or reached < 0.95 * half)
