"""A chart with a dot for each case, at Lacuna's speed-up over a peer."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

LABELS, PLOT, GAP, TOP, LINE = 170, 290, 60, 78, 20
AHEAD, BEHIND, INK, GRID = "#1f6fb4", "#d9730d", "#222", "#ddd"


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    ticks: Sequence[float]
    # By a panel's title, then by the label of a line. All panels have the same lines.
    speed_ups: dict[str, dict[str, list[float]]]


def text(x: float, y: float, words: str, anchor: str = "middle", weight: str = "normal") -> str:
    style = f'text-anchor="{anchor}" font-weight="{weight}" fill="{INK}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def upright(x: float, top: float, bottom: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x:.1f} {top:.0f}V{bottom:.0f}" stroke="{colour}" stroke-width="{width}"/>'


def panel(
    left: int, title: str, lines: dict[str, list[float]], ticks: Sequence[float]
) -> Iterator[str]:
    slowest, fastest = ticks[0], ticks[-1]

    def place(ratio: float) -> float:
        within = min(max(ratio, slowest), fastest)
        return left + PLOT * math.log(within / slowest) / math.log(fastest / slowest)

    bottom = TOP + LINE * len(lines)
    yield text(left + PLOT / 2, TOP - 10, title, weight="bold")
    for tick in ticks:
        yield upright(place(tick), TOP, bottom, INK if tick == 1 else GRID)
        beyond = {slowest: "≤", fastest: "≥"}.get(tick, "")
        yield text(place(tick), bottom + 16, f"{beyond}{tick:g}×")
    for line, ratios in enumerate(lines.values()):
        if not ratios:
            continue
        y = TOP + LINE * (line + 0.5)
        for ratio in ratios:
            paint = f'fill="{AHEAD if ratio >= 1 else BEHIND}" fill-opacity="0.55"'
            yield f'<circle cx="{place(ratio):.1f}" cy="{y:.0f}" r="4" {paint}/>'
        mean = statistics.geometric_mean(ratios)
        if len(ratios) > 1:
            yield upright(place(mean), y - 7, y + 7, INK, 2)
        yield text(left + PLOT + 42, y + 4, f"{mean:.1f}×", "end")


def draw(chart: Chart) -> str:
    labels = next(iter(chart.speed_ups.values()))
    width = LABELS + len(chart.speed_ups) * (PLOT + GAP)
    height = TOP + LINE * len(labels) + 28
    shapes = [
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(width / 2, 20, chart.title, weight="bold"),
        text(width / 2, 38, chart.note),
    ]
    for line, label in enumerate(labels):
        shapes.append(text(LABELS - 14, TOP + LINE * (line + 0.5) + 4, label, "end"))
    for number, (title, lines) in enumerate(chart.speed_ups.items()):
        shapes += panel(LABELS + number * (PLOT + GAP), title, lines, chart.ticks)
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    font = 'font-family="sans-serif" font-size="12"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', *shapes, "</svg>\n"]
    )
