"""The time from publishing a message until it is visible, under a steady load."""

import socket
import threading
import time

import numpy as np

from database import Database
from report import Result
from servers import LOOPBACK, redis_server

TICK = 0.01

# The start of a command that adds a message of so many bytes to the Redis stream "net".
XADD = b"*5\r\n$4\r\nXADD\r\n$3\r\nnet\r\n$1\r\n*\r\n$7\r\nmessage\r\n$%d\r\n"


def producer(port: int) -> socket.socket:
    """A connection to Redis that gets no replies."""
    connection = socket.create_connection((LOOPBACK, port))
    connection.sendall(b"CLIENT REPLY OFF\r\n")
    return connection


def delay_in_builds(db: Database, title: str, ticks: list[tuple[bytes, int]], per_second: float,
                    columns: str, pauseless: bool = True) -> Result:
    """Compare the 99th percentile during builds with that between them.

    Each of the `ticks` has the commands to send in that tick, and their number of samples.
    """
    due = np.cumsum([samples for _, samples in ticks])
    sent: list[float] = []
    polls = []

    def publish(connection: socket.socket) -> None:
        began = time.perf_counter()
        for tick, (commands, _) in enumerate(ticks):
            time.sleep(max(0, began + tick * TICK - time.perf_counter()))
            sent.append(time.perf_counter())
            connection.sendall(commands)

    with redis_server() as port, producer(port) as connection:
        db.create_stream("net", f"redis://{LOOPBACK}:{port}/net", columns,
                         {"pauseless.consumption.enabled": pauseless})
        db.catch_up("net")
        db.run("CHECKPOINT")
        db.run("PREPARE poll AS SELECT samples, EXISTS (SELECT FROM counter_rate.segments"
               " WHERE stream = s.stream AND state = 'committing')"
               " FROM counter_rate.streams s WHERE stream = 'net'::regclass")
        publisher = threading.Thread(target=publish, args=(connection,))
        publisher.start()
        samples = 0
        while samples < due[-1]:
            time.sleep(TICK / 4)
            ((samples, building),) = db.rows("EXECUTE poll")
            polls.append((time.perf_counter(), samples, building))
        publisher.join()
        waits = db.status("net", "waits")
        db.run("DEALLOCATE poll")
        db.drop_stream("net")

    clock, counts, builds = np.array(polls).T
    seen = np.searchsorted(counts, due)
    delay = (clock[seen] - sent) * 1000
    builds_seen = np.concatenate(([0], builds.cumsum()))
    during = builds_seen[seen + 1] > builds_seen[np.searchsorted(clock, sent)]
    reached = due[-1] / (sent[-1] - sent[0])

    # A short run may have no build, and a slow one no time between two.
    in_builds, between = (float(np.percentile(part if part.size else delay, 99))
                          for part in (delay[during], delay[~during]))
    return Result(f"{title}: p99 from publish to visible during builds ({reached:,.0f} samples a"
                  f" second; {during.mean():.0%} in builds; {waits} waits)",
                  in_builds, "between builds", between, "ms", 1.5 if pauseless else None,
                  spoiled=waits > 0 or reached < 0.95 * per_second or during.all()
                  or not during.any())
