"""Downsampled history: its size, and a year of it by day."""

import json
from collections.abc import Iterator

from database import Database
from fleet import DAY, HOUR, START, Fleet
from measure import check, race, seconds
from report import PER_SAMPLE, SIZE, Result
from servers import exposition, victoria

HOURLY = json.dumps({"downsample": {"30 days": "1 hour"}})
YEAR_HOSTS = 10


def thin(db: Database, name: str) -> None:
    db.run(f"SELECT counter_rate.alter_stream('{name}', settings => '{HOURLY}')")
    assert db.value(f"SELECT counter_rate.seal_stream('{name}')")
    assert db.value("SELECT days > 0 AND days_left = 0 FROM counter_rate.downsampling"
                    f" WHERE stream = '{name}'::regclass")


def page_bytes(db: Database, name: str) -> int:
    number = db.value(f"SELECT id FROM counter_rate_storage.stream"
                      f" WHERE relation = '{name}'::regclass")
    return int(db.value(f"SELECT pg_relation_size('counter_rate_storage.s{number}_packs')"))


def increases(name: str, fleet: Fleet, width: int) -> str:
    return (f"SELECT labels ->> 'host', bucket, increase FROM counter_rate.rates('{name}',"
            f" 'bytes', '{width} s', to_timestamp({START}),"
            f" to_timestamp({START + fleet.seconds}), group_by => '{{host}}')")


def size(db: Database) -> Iterator[Result]:
    fleet = Fleet()
    filling = seconds(lambda: db.fill_fleet("week", fleet))
    raw = db.size("week")
    raw_pages = page_bytes(db, "week")
    thinning = seconds(lambda: thin(db, "week"))
    check("downsampled", db.figures(increases("week", fleet, HOUR)), HOUR, fleet.interpolated(HOUR))
    yield Result("The fleet at a width of an hour: size", db.size("week") / fleet.samples,
                 "the raw fleet", raw / fleet.samples, SIZE, 0.05)
    yield Result("The same, without indexes and tables of fixed size",
                 page_bytes(db, "week") / fleet.samples, "the raw fleet", raw_pages / fleet.samples,
                 SIZE)
    yield Result("The fleet at a width of an hour: thinning", thinning / fleet.samples * 1e9,
                 "its ingestion", filling / fleet.samples * 1e9, PER_SAMPLE)
    db.drop_stream("week")


def year(db: Database) -> Iterator[Result]:
    fleet = Fleet(YEAR_HOSTS, 364 * DAY)
    db.fill_fleet("year", fleet)
    thin(db, "year")
    daily = increases("year", fleet, DAY)
    check("downsampled", db.figures(daily), DAY, fleet.interpolated(DAY))
    with victoria() as peer:
        peer.receive(exposition(fleet, b"000"), fleet.samples)
        peer.settle()
        check("VictoriaMetrics", peer.rows(fleet, DAY), DAY, fleet.carried(DAY), skip_first=True)
        ours, theirs = race(9, db.runner(daily), lambda: peer.increase(fleet, DAY))
    yield Result(f"A year of {YEAR_HOSTS} hosts by day, at a width of an hour", ours * 1000,
                 "VictoriaMetrics", theirs * 1000, "ms", 0.1)
    db.drop_stream("year")
