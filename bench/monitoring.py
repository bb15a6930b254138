"""The estate beside VictoriaMetrics: ingestion, panels and size; and at a million series."""

import statistics
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import redis

import panels
from database import Database
from estate import COLUMNS, Estate
from fleet import HOUR, START
from freshness import TICK, XADD, delay_in_builds
from measure import peak_memory, race, seconds
from report import PER_SAMPLE, SIZE, Result
from servers import LOOPBACK, Victoria, redis_server, victoria

PEER = "VictoriaMetrics"

# A request to the peer holds this many pages, so that the client's cost does not count.
PAGES_A_REQUEST = 200


@contextmanager
def backlog(messages: Iterable[bytes]) -> Iterator[tuple[str, list[bytes]]]:
    """Yield a Redis source that holds a message for each page, and the same as requests."""
    pages = iter(messages)
    requests = []
    with redis_server() as port:
        pipeline = redis.Redis(LOOPBACK, port).pipeline(transaction=False)
        while part := [page for _, page in zip(range(PAGES_A_REQUEST), pages)]:
            for page in part:
                pipeline.xadd("estate", {"message": page})
            pipeline.execute()
            requests.append(b"".join(part))
        yield f"redis://{LOOPBACK}:{port}/estate", requests


def ingest(db: Database, estate: Estate, source: str,
           settings: dict[str, object] | None = None) -> float:
    """The nanoseconds a sample, from create_stream until all is visible."""
    def drain() -> None:
        db.create_stream("estate", source, COLUMNS, settings)
        db.catch_up("estate")

    db.run("CHECKPOINT")
    return seconds(drain) / estate.samples * 1e9


def size(db: Database, peer: Victoria, estate: Estate, title: str) -> Result:
    return Result(f"{title}: size", db.size("estate") / estate.samples,
                  PEER, peer.size() / estate.samples, SIZE, 1)


def timed(title: str, panel: panels.Panel, limit: float | None, rounds: int = 11) -> Result:
    ours, theirs = race(rounds, panel.ours, panel.theirs)
    return Result(f"{title}: {panel.name}", ours * 1000, PEER, theirs * 1000, "ms", limit)


def dashboard(db: Database, peer: Victoria, estate: Estate, title: str, width: int) -> list[Result]:
    return [timed(title, panel, 1 / 0.9) for panel in panels.dashboard(db, peer, estate, width)]


def freshness(db: Database, title: str, pages: list[bytes], each: int, per_second: float) -> Result:
    """Use up the pages, which have `each` samples."""
    count = int(per_second * TICK / each) + 1
    ticks = []
    while part := pages[:count]:
        del pages[:count]
        ticks.append((b"".join(XADD % len(page) + page + b"\r\n" for page in part),
                      len(part) * each))
    return delay_in_builds(db, title, ticks, per_second, COLUMNS)


def compare(db: Database, estate: Estate, width: int) -> Iterator[Result]:
    title = f"{estate.hosts:,} hosts, {estate.seconds // HOUR} h"
    pages = list(estate.pages())
    with victoria() as peer, backlog(pages) as (source, requests):
        theirs = seconds(lambda: peer.receive(requests, estate.samples)) / estate.samples * 1e9
        requests.clear()
        peer.settle()
        wal = db.value("SELECT pg_current_wal_lsn()")
        ingesting = ingest(db, estate, source)
        yield Result(f"{title}: ingestion", ingesting, PEER, theirs, PER_SAMPLE, 1)
        live = dashboard(db, peer, estate, f"{title}, live", width)
        yield from live
        db.seal("estate", estate.samples)
        written = float(db.value(f"SELECT pg_current_wal_lsn() - '{wal}'"))
        peer.merge()
        sealed = dashboard(db, peer, estate, f"{title}, sealed", width)
        yield from sealed
        yield Result(f"{title}: geometric mean of the panels",
                     statistics.geometric_mean(result.ours for result in live + sealed), PEER,
                     statistics.geometric_mean(result.theirs for result in live + sealed),
                     "ms", 1 / 1.5)
        yield size(db, peer, estate, title)
        yield Result(f"{title}: WAL, until sealed", written / estate.samples, "the target", 15,
                     SIZE, 1)
        yield timed(title, panels.hosts(db, peer, estate), 2, 51)
        yield timed(f"{title}, sealed", panels.busy_cpu(db, peer, estate, width), None)
        yield timed(f"{title}, sealed", panels.levels(db, peer, estate, width), None)
    db.drop_stream("estate")
    yield freshness(db, title, pages, len(estate.counters), 1e9 / ingesting / 2)


def wide(db: Database) -> Iterator[Result]:
    return compare(db, Estate(1000, HOUR), 60)


def long(db: Database) -> Iterator[Result]:
    return compare(db, Estate(100, 10 * HOUR), 300)


def copies(db: Database) -> Iterator[Result]:
    """The size when all hosts have the same steps, each from its own place."""
    for estate in Estate(1000, HOUR, copies=True), Estate(100, 10 * HOUR, copies=True):
        with victoria() as peer, backlog(estate.pages()) as (source, requests):
            peer.load(requests, estate.samples)
            ingest(db, estate, source)
            db.seal("estate", estate.samples)
            yield size(db, peer, estate,
                       f"{estate.hosts:,} hosts with equal steps, {estate.seconds // HOUR} h")
        db.drop_stream("estate")


def costs(db: Database, estate: Estate) -> tuple[float, float, float]:
    """A sample's nanoseconds in ingestion and in a query; a series' bytes in ingestion."""
    with backlog(estate.pages()) as (source, requests):
        requests.clear()
        with peak_memory(db.postmaster) as memory:
            ingesting = ingest(db, estate, source, {"series.limit": 2_000_000})
        db.seal("estate", estate.samples)
    sql = (f"SELECT bucket, labels ->> 'instance', rate FROM counter_rate.rates('estate',"
           f" '{panels.CPU}', '1 minute', to_timestamp({START}),"
           f" to_timestamp({START + estate.seconds}), group_by => '{{instance}}')")
    session = Database()
    assert len(session.rows(sql)) == estate.hosts * estate.seconds // 60
    each_host = sum(counter.metric == panels.CPU for counter in estate.counters)
    read = estate.hosts * estate.scrapes * each_host
    (querying,) = race(5, session.runner(sql))
    db.drop_stream("estate")
    return ingesting, querying / read * 1e9, memory[0] / estate.series


def million(db: Database) -> Iterator[Result]:
    smaller, larger = Estate(788, 600), Estate(7875, 600)
    base = costs(db, smaller)
    ingesting, querying, memory = costs(db, larger)
    title, beside = f"{larger.series:,} series", f"{smaller.series:,} series"
    yield Result(f"{title}: ingestion", ingesting, beside, base[0], PER_SAMPLE, 1.5)
    yield Result(f"{title}: CPU by host", querying, beside, base[1], PER_SAMPLE, 1.5)
    yield Result(f"{title}: largest process, ingesting", memory, "the target", 400,
                 "bytes a series", 1)
