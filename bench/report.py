"""Results: a Markdown table and a chart."""

import math
from dataclasses import dataclass
from xml.sax.saxutils import escape

SIZE = "bytes a sample"
PER_SAMPLE = "ns a sample"


@dataclass
class Result:
    """Our cost beside a peer's.  Less is better, and `limit` is the target for ours / theirs."""

    work: str
    ours: float
    peer: str
    theirs: float
    unit: str
    limit: float | None = None
    spoiled: bool = False  # the target is missed whatever the ratio

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    def row(self) -> str:
        target = ""
        if self.limit is not None:
            met = self.ratio <= self.limit and not self.spoiled
            target = f"{self.limit:.2f}, " + ("met" if met else "**missed**")
        return (f"| {self.work} | {self.amount(self.ours)} | {self.peer} "
                f"| {self.amount(self.theirs)} | {self.ratio:.2f} | {target} |")

    def amount(self, number: float) -> str:
        decimals = max(0, 2 - math.floor(math.log10(number)))
        return f"{number:,.{decimals}f} {self.unit}"


HEADER = "| Work | Ours | Beside | Theirs | Ratio | Target, at most |\n|---|--:|---|--:|--:|---|"


def chart(results: list[Result]) -> str:
    """An SVG with a pair of bars for each result."""
    parts = []
    for number, result in enumerate(results):
        top = 20 + 62 * number
        parts.append(f'<text x="10" y="{top}" font-weight="bold">{escape(result.work)}</text>')
        for y, name, cost, colour in ((top + 6, "counter_rate", result.ours, "#336791"),
                                      (top + 24, result.peer, result.theirs, "#b0b0b0")):
            width = round(400 * cost / max(result.ours, result.theirs))
            parts.append(f'<text x="10" y="{y + 12}">{escape(name)}</text>'
                         f'<rect x="150" y="{y}" width="{width}" height="15" fill="{colour}"/>'
                         f'<text x="{156 + width}" y="{y + 12}">{result.amount(cost)}</text>')
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{62 * len(results) + 10}"'
            ' font-family="sans-serif" font-size="13">\n'
            '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n")
