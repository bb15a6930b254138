"""The panels of a dashboard on the estate, in SQL and PromQL, checked before they are timed."""

import json
import re
import urllib.parse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from database import Database
from estate import Estate, instance
from fleet import START, Figures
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


def cpu_rates(estate: Estate, label: str, since: int, width: int, host: int | None,
              interpolate: bool) -> dict[str, Figures]:
    edges = np.arange(since, START + estate.seconds + 1, width)
    sums: dict[str, Figures] = defaultdict(lambda: np.zeros(len(edges) - 1))
    for counter in estate.counters:
        if counter.metric == CPU:
            amounts, spans = estate.growth(counter, edges, interpolate)
            labels = dict(re.findall(r'(\w+)="([^"]*)"', counter.labels))
            for number in range(estate.hosts) if host is None else [host]:
                sums[labels.get(label, instance(number))] += amounts[number] / spans[number]
    return sums


def compare(who: str, found: dict[str, list[float]], expected: dict[str, Figures],
            tolerance: float, buckets: slice) -> None:
    assert found.keys() == expected.keys(), who
    for group, rates in expected.items():
        assert len(found[group]) == len(rates), who
        np.testing.assert_allclose(found[group][buckets], rates[buckets], tolerance, tolerance,
                                   err_msg=who)


def cpu(db: Database, peer: PromQL, estate: Estate, name: str, label: str, since: int, width: int,
        host: int | None = None) -> Panel:
    until = START + estate.seconds
    only = {} if host is None else {"instance": instance(host)}
    sql = (f"SELECT bucket, labels ->> '{label}', rate FROM counter_rate.rates('estate', '{CPU}',"
           f" '{width} seconds', to_timestamp({since}), to_timestamp({until}),"
           f" group_by => '{{{label}}}', filter => '{json.dumps(only)}')")
    selector = CPU + "".join(f'{{{key}="{value}"}}' for key, value in only.items())
    path = "/api/v1/query_range?" + urllib.parse.urlencode({
        "query": f"sum by ({label}) (rate({selector}[{width}s]))", "step": width, "nocache": 1,
        "start": since + width, "end": until})

    found = defaultdict(list)
    for _, group, rate in sorted(db.rows(sql)):
        found[group].append(rate)
    # In the newest bucket, series go on at their latest speed; the tests cover that.
    compare(name, found, cpu_rates(estate, label, since, width, host, True), 1e-9, slice(-1))
    compare(f"{name}, the peer",
            {series["metric"][label]: [float(rate) for _, rate in series["values"]]
             for series in json.loads(peer.request(path))["data"]["result"]},
            cpu_rates(estate, label, since, width, host, False), PEER_TOLERANCE, slice(None))
    return Panel(name, db.runner(sql), lambda: peer.request(path))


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
    return [cpu(db, peer, estate, "CPU by host", "instance", START, width),
            cpu(db, peer, estate, "CPU by mode", "mode", START, width),
            cpu(db, peer, estate, "CPU by mode, last 5 minutes", "mode",
                START + estate.seconds - 300, 60),
            cpu(db, peer, estate, "one host by mode", "mode", START, width, estate.hosts // 2),
            top_ten(db, peer, estate)]


def hosts(db: Database, peer: PromQL, estate: Estate) -> Panel:
    """A Grafana variable."""
    sql = "SELECT * FROM counter_rate.label_values('estate', 'instance')"
    path = "/api/v1/label/instance/values"
    expected = [instance(host) for host in range(estate.hosts)]
    assert [value for (value,) in db.rows(sql)] == expected
    assert json.loads(peer.request(path))["data"] == expected
    return Panel("a label's values", db.runner(sql), lambda: peer.request(path))
