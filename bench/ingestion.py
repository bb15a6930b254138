"""Ingestion: its rate beside COPY, and its freshness."""

import io
import subprocess
from collections.abc import Iterator

import numpy as np
import redis

from database import FLEET_COLUMNS, Database
from fleet import DAY, HOST, HOUR, JSON, VALUE, Fleet
from freshness import TICK, XADD, delay_in_builds, producer
from measure import check, seconds, wait_until
from queries import grouped
from report import PER_SAMPLE, Result
from servers import LOOPBACK, kafka_mock, redis_server

BACKLOG = 4 * DAY

# Redis cannot take one-sample messages as fast as we read them, so the steady
# producer puts this many in each.
STEADY_SAMPLES = 10


def additions(lines: bytes, each: int) -> bytes:
    """Commands that add JSON lines to a Redis stream, `each` in a message."""
    size = each * (len(JSON) + 1)
    head = XADD % size
    commands = np.tile(np.frombuffer(head + bytes(size) + b"\r\n", np.uint8),
                       (len(lines) // size, 1))
    commands[:, len(head):-2] = np.frombuffer(lines, np.uint8).reshape(-1, size)
    return commands.tobytes()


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


def freshness(db: Database) -> Iterator[Result]:
    backlog = Fleet(seconds=BACKLOG)
    half = backlog.samples / redis_seconds(db, backlog) / 2
    fleet = Fleet(seconds=10 * DAY)
    ticks = [(additions(page, STEADY_SAMPLES), page.count(b"\n"))
             for page in fleet.spell(JSON + b"\n", int(half * TICK) + fleet.hosts)]
    for pauseless in True, False:
        yield delay_in_builds(db, f"The fleet, pauseless {'on' if pauseless else 'off'}", ticks,
                              half, FLEET_COLUMNS, pauseless)
