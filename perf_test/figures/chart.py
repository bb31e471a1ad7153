"""The chart: a dot for each case, at Lacuna's speed-up over the fastest peer."""

import math
import statistics
from collections.abc import Iterator, Sequence
from html import escape

from figures.results import Rows
from figures.rivals import hardest

LABELS, PLOT, GAP, TOP, LINE = 170, 290, 60, 78, 20
SLOWEST, FASTEST = 0.1, 100.0
AHEAD, BEHIND, INK, GRID = "#1f6fb4", "#d9730d", "#222", "#ddd"


def text(x: float, y: float, words: str, anchor: str = "middle", weight: str = "normal") -> str:
    style = f'text-anchor="{anchor}" font-weight="{weight}" fill="{INK}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def upright(x: float, top: float, bottom: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x:.1f} {top:.0f}V{bottom:.0f}" stroke="{colour}" stroke-width="{width}"/>'


def panel(left: int, title: str, rows: Rows, operators: Sequence[str]) -> Iterator[str]:
    def place(ratio: float) -> float:
        within = min(max(ratio, SLOWEST), FASTEST)
        return left + PLOT * math.log(within / SLOWEST) / math.log(FASTEST / SLOWEST)

    bottom = TOP + LINE * len(operators)
    yield text(left + PLOT / 2, TOP - 10, title, weight="bold")
    for tick in (SLOWEST, 0.3, 1, 3, 10, 30, FASTEST):
        yield upright(place(tick), TOP, bottom, INK if tick == 1 else GRID)
        beyond = {SLOWEST: "≤", FASTEST: "≥"}.get(tick, "")
        yield text(place(tick), bottom + 16, f"{beyond}{tick:g}×")
    contests = hardest(rows).values()
    for line, op in enumerate(operators):
        y = TOP + LINE * (line + 0.5)
        ratios = [contest.speed_up for contest in contests if contest.operator == op]
        for ratio in ratios:
            paint = f'fill="{AHEAD if ratio >= 1 else BEHIND}" fill-opacity="0.55"'
            yield f'<circle cx="{place(ratio):.1f}" cy="{y:.0f}" r="4" {paint}/>'
        mean = statistics.geometric_mean(ratios)
        yield upright(place(mean), y - 7, y + 7, INK, 2)
        yield text(left + PLOT + 42, y + 4, f"{mean:.1f}×", "end")


def draw(panels: dict[str, Rows], operators: Sequence[str]) -> str:
    """`panels` has the rows for each title."""
    width = LABELS + len(panels) * (PLOT + GAP)
    height = TOP + LINE * len(operators) + 28
    shapes = [
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        text(width / 2, 20, "Lacuna's speed-up over the fastest peer in each case", weight="bold"),
        text(width / 2, 38, "A dot is a case; the bar and the figure are their geometric mean"),
    ]
    for line, op in enumerate(operators):
        shapes.append(text(LABELS - 14, TOP + LINE * (line + 0.5) + 4, op, "end"))
    for number, (title, rows) in enumerate(panels.items()):
        shapes += panel(LABELS + number * (PLOT + GAP), title, rows, operators)
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    font = 'font-family="sans-serif" font-size="12"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', *shapes, "</svg>\n"]
    )
