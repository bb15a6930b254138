"""The mixed check's error rates on real counters, to which it was not fitted.

Series of one metric take turns in a group, as when a query forgets GROUP BY.
Each has a phase of its own, as two values at one time would give them away.
"""

import json
import random
from collections import defaultdict
from collections.abc import Iterator

import recording
from database import Database
from measure import wait_until
from servers import LOOPBACK, PromQL, free_port, scratch, serving

Readings = list[float]
Metrics = dict[str, list[Readings]]

LENGTHS = 6, 20, 120
GROUPS = 2000
SMALL = 100
LIVES = 4
SCRAPES_IN_A_LIFE = 60


def node_exporter() -> Metrics:
    """The recording, as if it were scraped every 15 seconds."""
    name = recording.path()
    metrics: Metrics = defaultdict(list)
    for counter in recording.recorded(name) if name else []:
        metrics[counter.metric].append(counter.values(counter.ticks)[::15].tolist())
    return metrics


def prometheus() -> Metrics:
    """The counters of a Prometheus that scrapes itself, is queried, and is killed."""
    folder, port = scratch(), free_port()
    (folder / "config").write_text(json.dumps({"scrape_configs": [{
        "job_name": "self", "scrape_interval": "100ms",
        "static_configs": [{"targets": [f"{LOOPBACK}:{port}"]}]}]}))
    server = PromQL(port)

    def ask(query: str) -> list[dict[str, object]]:
        answer = server.request("/api/v1/query", f"query={query}".encode())
        return list(json.loads(answer)["data"]["result"])

    for life in range(1, LIVES + 1):
        with serving(port, "prometheus", f"--web.listen-address={LOOPBACK}:{port}",
                     f"--config.file={folder}/config", f"--storage.tsdb.path={folder}/data"):
            wait_until("Prometheus", server.ready)
            wait_until("its scrapes", lambda: bool(
                ask(f"count_over_time(up[1h]) >= {life * SCRAPES_IN_A_LIFE}")))
            answer = json.loads(server.request(
                "/api/v1/query", b'query={__name__=~"..*_(total|count|bucket)"}[1h]'))
    metrics: Metrics = defaultdict(list)
    for series in answer["data"]["result"]:
        metrics[series["metric"]["__name__"]].append([float(v) for _, v in series["values"]])
    return metrics


def groups(metrics: Metrics, members: int, length: int) -> Iterator[list[Readings]]:
    """Stretches of one metric's series, from the same scrapes."""
    chance = random.Random(1)
    families = [[series for series in family if len(series) >= length]
                for family in metrics.values()]
    families = [family for family in families if len(family) >= members]
    for _ in range(GROUPS if families else 0):
        chosen = chance.sample(chance.choice(families), members)
        back = chance.randint(length, min(map(len, chosen)))
        yield [series[-back:][:length] for series in chosen]


def falls(readings: Readings) -> bool:
    return any(later < earlier for earlier, later in zip(readings, readings[1:]))


def refused(database: Database, readings: Readings) -> bool:
    return bool(database.value(
        "SELECT counter_increase(to_timestamp(n), value, 'mixed=null') IS NULL"
        f" FROM unnest(ARRAY{readings}::float8[]) WITH ORDINALITY AS r (value, n)"))


def share(verdicts: list[bool]) -> str:
    return f"{sum(verdicts) / len(verdicts):.1%} of {len(verdicts):,}" if verdicts else ""


def run() -> None:
    """Only groups whose values fall count, as nothing else can be taken for a reset."""
    database = Database()
    print(f"| Counters of | In a group | Refused, with values below {SMALL} | With a larger one |")
    print("|---|--:|--:|--:|")
    for source, metrics in ("node_exporter", node_exporter()), ("Prometheus", prometheus()):
        for members in 1, 2, 4, 8:
            verdicts: tuple[list[bool], list[bool]] = [], []
            for length in LENGTHS:
                for group in groups(metrics, members, length):
                    merged = [value for scrape in zip(*group) for value in scrape]
                    if falls(merged):
                        verdicts[max(merged) >= SMALL].append(refused(database, merged))
            if any(verdicts):
                print(f"| {source} | {members} | {share(verdicts[0])} | {share(verdicts[1])} |")
