"""The geometry of the bar charts and the star histogram, which the templates draw in SVG."""

from collections.abc import Sequence
from typing import NamedTuple

# In SVG user units.
CHART_HEIGHT, BIN_WIDTH, BIN_GAP, MIN_BAR_HEIGHT = 60, 20, 2, 0.5


class Bar(NamedTuple):
    """The numbers are strings, which a template renders without localizing."""

    label: str
    value: str
    percentage: str  # of the longest bar


def build_bars(labels: Sequence[str], counts: Sequence[int]) -> list[Bar]:
    max_count = max(counts) or 1
    return [
        Bar(label, str(count), f"{100 * count / max_count:.1f}") for label, count in zip(labels, counts, strict=True)
    ]


def build_histogram_bars(*series: Sequence[float]) -> list[dict[str, str]]:
    """Return the bars for one or two `series` of ten counts (0.5 to 5 stars), each normalized to sum to 1."""
    shares = [[count / sum(counts) for count in counts] for counts in series if any(counts)]
    max_share = max((share for row in shares for share in row), default=1)
    width = (BIN_WIDTH - BIN_GAP) / max(len(shares), 1)
    bars = []
    for series_index, row in enumerate(shares):
        for bin_index, share in enumerate(row):
            height = max(share / max_share * CHART_HEIGHT, MIN_BAR_HEIGHT)
            x = bin_index * BIN_WIDTH + BIN_GAP / 2 + series_index * width
            rectangle = {"x": x, "y": CHART_HEIGHT - height, "width": width, "height": height}
            labels = {"series": f"series{series_index}", "label": f"{(bin_index + 1) / 2:g} stars: {share:.0%}"}
            bars.append({name: f"{value:.1f}" for name, value in rectangle.items()} | labels)
    return bars
