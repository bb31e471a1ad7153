"""Markdown tables of rows."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from figures.results import Row, Rows
from figures.rivals import hardest

MATRICES = ["stencil", "uniform", "rmat", "arrow", "batch"]
# A smaller gap is within the spread between runs.
LEVEL = 0.9


def markdown(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """Without the lines and columns that are empty."""
    body = [line for line in lines if any(line[1:])]
    used = [k for k in range(len(header)) if any(line[k] for line in body)]
    texts = ["| " + " | ".join(line[k] for k in used) + " |" for line in [header, *body]]
    return "\n".join([texts[0], "|---" * len(used) + "|", *texts[1:]])


def figure(number: float) -> str:
    """Three digits, but no finer than a microsecond."""
    decimals = 0 if number >= 100 else 1 if number >= 10 else 2 if number >= 1 else 3
    return f"{number:,.{decimals}f}"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}" if ratio >= 2 else f"{ratio:.2f}"


def cell(row: Row | None, floor: bool = False, memory: bool = False) -> str:
    if row is None:
        return ""
    text = figure(row.ms)
    # Far above the floor, memory is not what counts.
    if floor and row.ms < 40 * row.floor_ms:
        text += f" ({row.ms / row.floor_ms:.1f})"
    if memory and row.extra_mb >= 1:
        text += f" [{row.extra_mb:,.0f}]"
    return text


def distinct(rows: Rows, field: int, pattern: str) -> list[str]:
    """The operators (0), cases (1) or implementations (2) of the rows that match, in order."""
    names = (name for name in rows if re.fullmatch(pattern, name))
    return list(dict.fromkeys(name.split("/")[field] for name in names))


def code(name: str) -> str:
    """A file's name may be very long."""
    if len(name) > 40:
        name = "_".join(name.split("_")[:2]) + ("_batch" if name.endswith("_batch") else "")
    return f"`{name}`"


def by_matrix(rows: Rows, operators: str, memory: bool = False) -> str:
    """A line for each operator, then for each of its other implementations."""
    any_matrix = f"({'|'.join(MATRICES)})"
    lines = []
    for op in distinct(rows, 0, f"({operators})/{any_matrix}/.*"):
        names = distinct(rows, 2, f"{op}/{any_matrix}/.*")
        for name in sorted(names, key=lambda name: not name.startswith("lacuna")):
            leads = name == names[0]
            title = code(name) if not leads else f"**`{op}`**"
            if leads and name != "lacuna":
                title += f", {code(name)}"
            found = (rows.get(f"{op}/{matrix}/{name}") for matrix in MATRICES)
            lines.append([title, *(cell(row, leads, memory) for row in found)])
    return markdown(["row", *MATRICES], lines)


def by_implementation(rows: Rows, pattern: str, floor: bool = True) -> str:
    """A line for each `operator/case` that matches. Lacuna's forms lose their prefix."""
    names = distinct(rows, 2, f"({pattern})/.*")
    names.sort(key=lambda name: (not name.startswith("lacuna"), name))
    is_one_operator = len(distinct(rows, 0, f"({pattern})/.*")) == 1
    lines = []
    for stem in dict.fromkeys(name.rpartition("/")[0] for name in rows):
        if re.fullmatch(pattern, stem):
            title = stem.partition("/")[2] if is_one_operator else stem
            cells = (cell(rows.get(f"{stem}/{name}"), floor and name == "lacuna") for name in names)
            lines.append([f"`{title}`", *cells])
    return markdown(["case", *(code(name.replace("lacuna_", "_")) for name in names)], lines)


def beside_best(rows: Rows, operators: Sequence[str], floor: bool = False) -> str:
    """A line for each case: Lacuna's time, then that of the fastest peer."""
    best = hardest(rows)

    def pair(op: str, case: str) -> str:
        ours = cell(rows.get(f"{op}/{case}/lacuna"), floor)
        return f"{ours} / {figure(best[op, case].theirs_ms)}" if (op, case) in best else ours

    cases = distinct(rows, 1, f"({'|'.join(operators)})/.*")
    lines = ([code(case), *(pair(op, case) for op in operators)] for case in cases)
    return markdown(["case", *map(code, operators)], lines)


class Headline(NamedTuple):
    title: str
    # `operator/case`.
    stem: str
    ours: str
    theirs: str
    peer: str


def headlines(rows: Rows, wanted: Sequence[Headline]) -> str:
    def line(each: Headline) -> list[str]:
        ours, theirs = (rows[f"{each.stem}/{name}"].ms for name in (each.ours, each.theirs))
        peer = f"{each.peer}, {figure(theirs)} ms"
        return [each.title, f"{figure(ours)} ms", peer, f"{theirs / ours:.1f} times"]

    header = ["GenCast's mesh: 33 M entries, 512 features", "Lacuna", "peer", "speed-up"]
    return markdown(header, map(line, wanted))


def plans(rows: Rows) -> str:
    """What filling a plan takes, and the peak memory of that call."""
    found = ((case, rows[f"mask_plan/{case}/lacuna"]) for case in distinct(rows, 1, "mask_plan/.*"))
    lines = (
        [code(case), f"{row.entries / 1e6:.1f}", cell(row, memory=True)] for case, row in found
    )
    return markdown(["case", "entries, millions", "the call that fills a plan"], lines)


def losses(rows: Rows) -> str:
    """Each operator's cases in which a peer is clearly faster."""
    best = hardest(rows).values()
    lines = []
    for op in dict.fromkeys(contest.operator for contest in best):
        own = [contest for contest in best if contest.operator == op]
        if lost := [contest for contest in own if contest.speed_up < LEVEL]:
            worst = min(lost, key=lambda contest: contest.speed_up)
            lead = f"{code(worst.peer)}, {times(1 / worst.speed_up)} times"
            lines.append([code(op), f"{len(lost)} of {len(own)}", code(worst.case), lead])
    return markdown(["operator", "cases lost", "worst case", "faster peer, and by how much"], lines)


def growth(rows: Rows) -> str:
    """From the smaller size to the larger, and the lead over a peer at the larger."""
    best = hardest(rows)

    def factors(op: str, matrix: str) -> list[str]:
        names = (name for name in rows if re.fullmatch(f"{op}/{matrix}_x.*/lacuna.*", name))
        smaller, larger = sorted(names, key=lambda name: rows[name].entries)
        small, large = rows[smaller], rows[larger]
        contest = best.get((op, larger.split("/")[1]))
        return [
            f"{large.entries / small.entries:.1f}",
            f"{large.ms / small.ms:.1f}",
            times(large.extra_mb / small.extra_mb) if small.extra_mb >= 1 else "",
            times(contest.speed_up) if contest else "",
        ]

    matrices = ["stencil", "rmat"]
    titles = ["time", "scratch", "speed-up"]
    header = [title for matrix in matrices for title in (f"{matrix}: entries", *titles)]
    lines = (
        [code(op), *(text for matrix in matrices for text in factors(op, matrix))]
        for op in distinct(rows, 0, ".*")
    )
    return markdown(["operator", *header], lines)


def scaling(rows: Rows) -> str:
    counts = distinct(rows, 2, ".*")[1:]
    lines = []
    for name, alone in rows.items():
        if name.endswith("/1"):
            stem = name.removesuffix("/1")
            speed_ups = (f"{alone.ms / rows[f'{stem}/{count}'].ms:.1f}" for count in counts)
            lines.append([f"`{stem}`", cell(alone), *speed_ups])
    return markdown(["row", "1 thread", *counts], lines)
