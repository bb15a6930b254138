"""The estate workload: hosts that each expose a node_exporter's counters, and the right answers."""

import os
from collections.abc import Iterator

import numpy as np

import recording
from fleet import INTERVAL, START, Figures, Numbers
from recording import Counter

COLUMNS = "format => 'prometheus', labels => '{instance, job, dc}'"


def instance(host: int) -> str:
    return f"host-{host:05}.example.org:9100"


class Estate:
    """Each host has its own phase and its own place in the recording, whose steps it goes round.

    Unless the hosts are `copies`, each also scales those steps by a factor of its own.
    The environment's SCALE, such as 0.1, takes a share of the hosts for a quick run.
    """

    def __init__(self, hosts: int, seconds: int, copies: bool = False) -> None:
        random = np.random.default_rng(1)
        self.hosts = hosts = round(hosts * float(os.environ.get("SCALE", 1)))
        self.seconds = seconds
        self.counters = recording.counters()
        self.series = hosts * len(self.counters)
        # One scrape comes before START, so that the first bucket has a sample on either side.
        self.scrapes = seconds // INTERVAL + 1
        self.samples = self.series * self.scrapes
        shape = self.scrapes, hosts
        late = random.integers(3, 31, shape) * (random.random(shape) < 0.1)
        phases = np.sort(random.integers(1, INTERVAL * 1000 - 30, hosts))
        self.milliseconds: Numbers = (
            (START + INTERVAL * np.arange(-1, self.scrapes - 1))[:, None] * 1000 + phases + late)
        self.places = random.integers(0, len(self.counters[0].ticks) - 1, hosts)
        self.factors = np.ones(hosts) if copies else 2 ** random.uniform(-1, 1, hosts)

    def values(self, counter: Counter) -> Figures:
        """A row per scrape and a column per host."""
        steps = np.diff(counter.ticks)
        taken = steps[(np.arange(self.scrapes)[:, None] + self.places) % len(steps)]
        ticks = counter.ticks[self.places % len(steps)] + taken.cumsum(axis=0)
        return counter.values(np.rint(ticks * self.factors).astype(np.int64))

    def pages(self) -> Iterator[bytes]:
        """Each scrape's Prometheus text, in arrival order."""
        values = np.stack([self.values(counter) for counter in self.counters], axis=2)
        moving = (values[0] != values[-1]).any(axis=0)
        templates = []
        for host in range(self.hosts):
            own = f'dc="dc{host % 4}",instance="{instance(host)}",job="node"'
            templates.append("".join(
                f"{counter.metric}{{{','.join(filter(None, (counter.labels, own)))}}}"
                f" {'%r' if moves else repr(value)} \0\n"
                for counter, moves, value in zip(self.counters, moving, values[0, host].tolist())
            ).encode())
        for scrape, times in zip(values, self.milliseconds.tolist()):
            for template, row, time in zip(templates, scrape[:, moving].tolist(), times):
                yield (template % tuple(row)).replace(b".0 ", b" ").replace(b"\0", b"%d" % time)

    def growth(self, counter: Counter, edges: Numbers,
               interpolate: bool) -> tuple[Figures, Figures]:
        """Increases between edges, and the seconds that they took, with a row per host.

        An edge has the value on the line between two samples, or else that of the earlier one.
        """
        amounts, spans = [], []
        for times, values in zip(self.milliseconds.T, self.values(counter).T):
            at = (np.minimum(edges * 1000, times[-1]) if interpolate
                  else times[np.searchsorted(times, edges * 1000, "right") - 1])
            amounts.append(np.diff(np.interp(at - times[0], times - times[0], values - values[0])))
            spans.append(np.diff(at) / 1000)
        return np.array(amounts), np.array(spans)
