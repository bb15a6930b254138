"""Query time and size, beside plain SQL, VictoriaMetrics and Prometheus."""

import gzip
import io
import itertools
import re
from collections.abc import Iterator

from database import Database
from fleet import DAY, HOST, HOUR, TIME, VALUE, Fleet
from measure import check, race, seconds
from recording import path as recording_path
from report import SIZE, Result
from servers import exposition, prometheus, victoria


def grouped(relation: str, width: int, aggregate: str = "counter_increase(ts, value)") -> str:
    return (f"SELECT host, time_bucket('{width} seconds', ts), {aggregate}"
            f" FROM {relation} GROUP BY 1, 2")


def load_table(db: Database, name: str, fleet: Fleet) -> None:
    db.run(f"CREATE TEMP TABLE raw (epoch bigint, host text, value bigint);"
           f"CREATE TABLE {name} (ts timestamptz, host text, value bigint)")
    for page in fleet.spell(TIME + b"\thost-" + HOST + b"\t" + VALUE + b"\n"):
        db.cursor.copy_expert("COPY raw FROM STDIN", io.BytesIO(page))
    db.run(f"INSERT INTO {name} SELECT to_timestamp(epoch), host, value FROM raw; DROP TABLE raw")
    db.run(f"VACUUM ANALYZE {name}")
    db.run("CHECKPOINT")


def table(db: Database) -> Iterator[Result]:
    fleet = Fleet()
    load_table(db, "plain", fleet)
    ours = grouped("plain", HOUR)
    by_lag = """
        SELECT host, time_bucket('1 hour', ts),
               sum(CASE WHEN value < previous THEN value ELSE value - previous END)
        FROM (SELECT *, lag(value) OVER (PARTITION BY host ORDER BY ts) AS previous FROM plain) l
        GROUP BY 1, 2"""
    check("counter_increase", db.figures(ours), HOUR, fleet.within(HOUR))
    for work_mem in "4MB", "256MB":
        db.run(f"SET work_mem = '{work_mem}'")
        work = f"Hourly increase, ordinary table, work_mem {work_mem}"
        mine, maximum = race(5, db.runner(ours), db.runner(grouped("plain", HOUR, "max(value)")))
        yield Result(work, mine * 1000, "max(value)", maximum * 1000, "ms", 1.15)
        lagging = seconds(db.runner(by_lag))
        check("lag", [(host, bucket.timestamp(), increase) for host, bucket, increase in db.cursor],
              HOUR, fleet.carried(HOUR))
        yield Result(work, mine * 1000, "lag()", lagging * 1000, "ms", 1 / 6)
    db.run("RESET work_mem; DROP TABLE plain")


def stream(db: Database) -> Iterator[Result]:
    fleet = Fleet()
    db.fill_fleet("fleet", fleet)
    with victoria() as peer:
        peer.load(exposition(fleet, b"000"), fleet.samples)
        yield Result("Size of the fleet", db.size("fleet") / fleet.samples,
                     "VictoriaMetrics", peer.size() / fleet.samples, SIZE, 1)
        for name, width, limit in ("Hourly", HOUR, 1.0), ("Daily", DAY, 1 / 3):
            increase = grouped("fleet", width)
            rates = (f"SELECT labels->>'host', bucket, increase FROM counter_rate.rates("
                     f"'fleet', 'bytes', '{width} seconds', group_by => '{{host}}')")
            check("counter_increase", db.figures(increase), width, fleet.within(width))
            check("rates", db.figures(rates), width, fleet.interpolated(width))
            # It guesses at what came before a series' first sample.
            check("VictoriaMetrics", peer.rows(fleet, width), width, fleet.carried(width),
                  skip_first=True)
            *mine, theirs = race(21, db.runner(increase), db.runner(rates),
                                 lambda: peer.increase(fleet, width))
            for function, taken in zip(("counter_increase", "rates"), mine):
                yield Result(f"{name} {function}, sealed stream", taken * 1000,
                             "VictoriaMetrics", theirs * 1000, "ms", limit)
    with prometheus(fleet) as other:
        # It extrapolates to the bucket's edges.
        check("Prometheus", other.rows(fleet, HOUR), HOUR, fleet.carried(HOUR), tolerance=0.02)
        taken, theirs = race(7, db.runner(grouped("fleet", HOUR)),
                             lambda: other.increase(fleet, HOUR))
        yield Result("Hourly counter_increase, sealed stream", taken * 1000,
                     "Prometheus", theirs * 1000, "ms")
    db.drop_stream("fleet")


def recording(db: Database) -> Iterator[Result]:
    """A node_exporter's counters, as gzipped Prometheus text with times, for 100 hosts."""
    path = recording_path()
    if path is None:
        print("| Size of a recording: skipped, as RECORDING names no file | | | | | |")
        return
    with gzip.open(path) as file:
        lines = file.readlines()
    samples = 100 * len(lines)

    def scrapes() -> Iterator[bytes]:
        for _, scrape in itertools.groupby(lines, lambda line: line.split()[-1]):
            page = re.sub(rb"(?m)^(\w+)(\{?)", lambda name: name[1] + b'{host="\0"'
                          + (b"," if name[2] else b"}"), b"".join(scrape))
            yield b"".join(page.replace(b"\0", b"host-%d" % host) for host in range(100))

    db.fill("recording", scrapes(), samples, "format => 'prometheus', labels => '{host}'")
    with victoria() as peer:
        peer.load(scrapes(), samples)
        yield Result("Size of a node_exporter recording, 100 hosts", db.size("recording") / samples,
                     "VictoriaMetrics", peer.size() / samples, SIZE, 1)
    db.drop_stream("recording")
