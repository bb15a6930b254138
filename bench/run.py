"""Run the benchmarks, all or the named parts, and print a Markdown table.

Each figure is measured beside its peer in the same run, after checking the
answers of both.  scripts/bench starts the server.
"""

import re
import sys
import time
from pathlib import Path

import downsampling
import growth
import ingestion
import memory
import mixed
import monitoring
import queries
import remote
import report
from database import Database

PARTS = {
    "estate-wide": monitoring.wide,
    "estate-long": monitoring.long,
    "estate-copies": monitoring.copies,
    "million": monitoring.million,
    "remote-write": remote.write,
    "remote-read": remote.read,
    "table": queries.table,
    "stream": queries.stream,
    "recording": queries.recording,
    "rate": ingestion.rate,
    "freshness": ingestion.freshness,
    "growth": growth.growth,
    "downsampled-size": downsampling.size,
    "downsampled-year": downsampling.year,
}
CHART = Path("build/performance.svg")
CHARTED = re.compile("ingestion|geometric mean|: size|Size of|remote write|sealed stream")


def main(names: list[str]) -> None:
    if "estate" in names:
        names = [name for name in names if name != "estate"] + ["estate-wide", "estate-long"]
    choices = [*PARTS, "memory", "mixed"]
    if not set(names) <= set(choices):
        sys.exit(f"the parts are: estate {' '.join(choices)}")
    names = names or choices
    charted = []
    print(report.HEADER)
    for name in filter(PARTS.__contains__, names):
        began = time.monotonic()
        # A new session each, or one part's memory would count in the next.
        for result in PARTS[name](Database()):
            print(result.row())
            if result.peer == "VictoriaMetrics" and CHARTED.search(result.work):
                charted.append(result)
        print(f"{name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    if charted:
        CHART.write_text(report.chart(charted))
    if "memory" in names:
        print()
        memory.run(20_000_000)
    if "mixed" in names:
        print()
        mixed.run()


if __name__ == "__main__":
    main(sys.argv[1:])
