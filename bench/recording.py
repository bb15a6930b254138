"""The counters of one node_exporter: from a recording, or else generated like one."""

import gzip
import os
from dataclasses import dataclass

import numpy as np

from fleet import Figures, Numbers

MODES = "idle", "iowait", "irq", "nice", "softirq", "steal", "system", "user"


@dataclass
class Counter:
    """A series whose values are whole ticks, such as hundredths of a second."""

    metric: str
    labels: str  # as between the braces of a Prometheus line
    ticks: Numbers
    decimals: int = 0
    multiplied: bool = False  # 35032 * 0.001 is 35.032000000000004, and 35032 / 1000 is not

    def values(self, ticks: Numbers) -> Figures:
        return np.array(ticks * 10.0**-self.decimals if self.multiplied
                        else ticks / 10**self.decimals)


def path() -> str | None:
    """RECORDING names gzipped Prometheus text with times."""
    name = os.environ.get("RECORDING", "../shared/data/node_counters.prom.gz")
    return name if os.path.exists(name) else None


def as_counter(series: str, values: Figures) -> Counter:
    metric, _, labels = series.removesuffix("}").partition("{")
    decimals = next((places for places in range(9)
                     if np.allclose(values.round(places), values, rtol=1e-14, atol=0)), 9)
    ticks = np.rint(values * 10**decimals).astype(np.int64)
    return Counter(metric, labels, ticks, decimals, bool((ticks / 10**decimals != values).any()))


def recorded(name: str) -> list[Counter]:
    readings: dict[str, list[float]] = {}
    with gzip.open(name, "rt") as file:
        for line in file:
            series, value, _ = line.rsplit(maxsplit=2)
            readings.setdefault(series, []).append(float(value))
    return [as_counter(series, np.array(values)) for series, values in readings.items()]


def generated() -> list[Counter]:
    """127 counters, of which two thirds stand still and the rest grow in bursts."""
    random = np.random.default_rng(1)
    load = random.lognormal(0, 1, 80).repeat(30)

    def ticks(mean: float) -> Numbers:
        return np.array(random.poisson(mean * load).cumsum() + int(mean * 5000))

    counters = [Counter("node_context_switches_total", "", ticks(2000))]
    counters += [Counter("node_cpu_seconds_total", f'cpu="{cpu}",mode="{mode}"', ticks(mean), 2)
                 for cpu in range(2) for mode, mean in zip(MODES, (40, 0.5, 0, 0, 0.2, 0.1, 5, 15))]
    kinds = ("bytes", "packets", "errs", "drop", "fifo", "frame", "compressed", "multicast",
             "nohandler", "carrier", "colls")
    for device in range(5):
        for way in "receive", "transmit":
            for number, kind in enumerate(kinds):
                mean = 3000 / 20**number if number < 3 else 0
                counters.append(Counter(f"node_network_{way}_{kind}_total",
                                        f'device="eth{device}"', ticks(mean)))
    return counters


def counters() -> list[Counter]:
    name = path()
    return recorded(name) if name else generated()
