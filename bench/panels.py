"""The panels of a dashboard on the estate, in SQL and PromQL, checked before they are timed."""

import json
import re
import urllib.parse
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from database import Database
from estate import Estate, instance
from fleet import INTERVAL, START, Figures
from recording import Counter
from servers import PromQL

CPU = "node_cpu_seconds_total"
SWITCHES = "node_context_switches_total"

# VictoriaMetrics rounds the values that it stores.
PEER_TOLERANCE = 1e-6


@dataclass
class Panel:
    name: str
    ours: Callable[[], object]
    theirs: Callable[[], object]


def cpu_sums(estate: Estate, label: str, figures: Callable[[Counter], Figures],
             hosts: Sequence[int], but_mode: str = "") -> dict[str, Figures]:
    """Add up, by a label, the figures of the CPU counters, which have a row per host."""
    sums: dict[str, Figures] = {}
    for counter in estate.counters:
        labels = dict(re.findall(r'(\w+)="([^"]*)"', counter.labels))
        if counter.metric == CPU and labels["mode"] != but_mode:
            rows = figures(counter)
            for host in hosts:
                group = labels.get(label, instance(host))
                sums[group] = sums.get(group, 0) + rows[host]
    return sums


def by_group(db: Database, sql: str) -> dict[str, list[float]]:
    found = defaultdict(list)
    for _, group, figure in sorted(db.rows(sql)):
        found[group].append(figure)
    return found


def peer_by_group(peer: PromQL, path: str, label: str) -> dict[str, list[float]]:
    return {series["metric"][label]: [float(figure) for _, figure in series["values"]]
            for series in json.loads(peer.request(path))["data"]["result"]}


def range_path(query: str, since: int, until: int, width: int) -> str:
    return "/api/v1/query_range?" + urllib.parse.urlencode({
        "query": query, "step": width, "nocache": 1, "start": since + width, "end": until})


def compare(who: str, found: dict[str, list[float]], expected: dict[str, Figures],
            tolerance: float, buckets: slice) -> None:
    assert found.keys() == expected.keys(), who
    for group, rates in expected.items():
        assert len(found[group]) == len(rates), who
        np.testing.assert_allclose(found[group][buckets], rates[buckets], tolerance, tolerance,
                                   err_msg=who)


def cpu(db: Database, peer: PromQL, estate: Estate, name: str, label: str, since: int, width: int,
        matchers: str = "", hosts: Sequence[int] = (), but_mode: str = "") -> Panel:
    """The `matchers` are those that select the `hosts` and leave out the mode."""
    until = START + estate.seconds
    edges = np.arange(since, until + 1, width)
    selector = CPU + matchers
    sql = (f"SELECT bucket, labels ->> '{label}', rate FROM counter_rate.rates('estate',"
           f" '{selector}', '{width} seconds', to_timestamp({since}), to_timestamp({until}),"
           f" group_by => '{{{label}}}')")
    path = range_path(f"sum by ({label}) (rate({selector}[{width}s]))", since, until, width)

    def expected(interpolate: bool) -> dict[str, Figures]:
        return cpu_sums(estate, label,
                        lambda counter: np.divide(*estate.growth(counter, edges, interpolate)),
                        hosts or range(estate.hosts), but_mode)

    # In the newest bucket, series go on at their latest speed; the tests cover that.
    compare(name, by_group(db, sql), expected(True), 1e-9, slice(-1))
    compare(f"{name}, the peer", peer_by_group(peer, path, label), expected(False),
            PEER_TOLERANCE, slice(None))
    return Panel(name, db.runner(sql), lambda: peer.request(path))


def busy_cpu(db: Database, peer: PromQL, estate: Estate, width: int) -> Panel:
    return cpu(db, peer, estate, "busy CPU of a fifth of the hosts, by a selector", "instance",
               START, width, '{mode!="idle", instance=~"host-[0-9]*[05][.].*"}',
               range(0, estate.hosts, 5), "idle")


def levels(db: Database, peer: PromQL, estate: Estate, width: int) -> Panel:
    """The estate has no gauge, so this takes the CPU counters' values for levels."""
    until = START + estate.seconds
    sql = (f"SELECT bucket, labels ->> 'mode', avg FROM counter_rate.levels('estate', '{CPU}',"
           f" '{width} seconds', to_timestamp({START}), to_timestamp({until}),"
           f" group_by => '{{mode}}')")
    path = range_path(f"sum by (mode) (avg_over_time({CPU}[{width}s]))", START, until, width)

    def means(counter: Counter) -> Figures:
        values = estate.values(counter)[1:].reshape(-1, width // INTERVAL, estate.hosts)
        return np.array(values.mean(axis=1).T)

    expected = cpu_sums(estate, "mode", means, range(estate.hosts))
    compare("levels", by_group(db, sql), expected, 1e-9, slice(None))
    compare("levels, the peer", peer_by_group(peer, path, "mode"), expected, PEER_TOLERANCE,
            slice(None))
    return Panel("mean levels by mode", db.runner(sql), lambda: peer.request(path))


def top_ten(db: Database, peer: PromQL, estate: Estate) -> Panel:
    until = START + estate.seconds
    sql = (f"SELECT labels ->> 'instance', increase FROM counter_rate.rates('estate', '{SWITCHES}',"
           f" '1 day', to_timestamp({START}), to_timestamp({until}), group_by => '{{instance}}')"
           f" ORDER BY increase DESC LIMIT 10")
    path = "/api/v1/query?" + urllib.parse.urlencode({
        "query": f"topk(10, increase({SWITCHES}[{estate.seconds}s]))", "time": until, "nocache": 1})
    (counter,) = (counter for counter in estate.counters if counter.metric == SWITCHES)
    theirs = [float(series["value"][1])
              for series in json.loads(peer.request(path))["data"]["result"]]
    for found, interpolate, tolerance in (([row[1] for row in db.rows(sql)], True, 1e-9),
                                          (theirs, False, PEER_TOLERANCE)):
        amounts, _ = estate.growth(counter, np.array([START, until]), interpolate)
        np.testing.assert_allclose(sorted(found), np.sort(amounts[:, 0])[-10:], tolerance)
    return Panel("top 10 over the range", db.runner(sql), lambda: peer.request(path))


def dashboard(db: Database, peer: PromQL, estate: Estate, width: int) -> list[Panel]:
    host = estate.hosts // 2
    return [cpu(db, peer, estate, "CPU by host", "instance", START, width),
            cpu(db, peer, estate, "CPU by mode", "mode", START, width),
            cpu(db, peer, estate, "CPU by mode, last 5 minutes", "mode",
                START + estate.seconds - 300, 60),
            cpu(db, peer, estate, "one host by mode", "mode", START, width,
                f'{{instance="{instance(host)}"}}', [host]),
            top_ten(db, peer, estate)]


def hosts(db: Database, peer: PromQL, estate: Estate) -> Panel:
    """A Grafana variable."""
    sql = "SELECT * FROM counter_rate.label_values('estate', 'instance')"
    path = "/api/v1/label/instance/values"
    expected = [instance(host) for host in range(estate.hosts)]
    assert [value for (value,) in db.rows(sql)] == expected
    assert json.loads(peer.request(path))["data"] == expected
    return Panel("a label's values", db.runner(sql), lambda: peer.request(path))
