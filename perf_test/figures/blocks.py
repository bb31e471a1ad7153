"""The generated blocks and charts of the docs, by their names."""

import re

from figures import tables
from figures.chart import Chart
from figures.results import Results, Rows
from figures.rivals import contests, hardest, net_of_restoring

CHARTED = [
    *("softmax", "attention", "attention_grad", "spmv", "spmv_transposed", "spmm"),
    *("spmm_column_major", "sddmm", "transpose", "add", "spgemm", "gather_nd", "scatter_nd"),
    *("slice_sum", "tril_indices", "tridiagonal_solve", "banded_solve", "lu_solve", "cg"),
    *("bicgstab", "svd", "bias_grad", "depthwise", "depthwise_input_grad", "depthwise_filter_grad"),
]
ON_FILES = ["softmax", "attention", "attention_grad", "spmv", "spmm", "sddmm", "transpose", "add"]
DEPTHWISE = ["depthwise", "depthwise_input_grad", "depthwise_filter_grad"]
ENTRIES = "map_values|normalise|diagonal|row_max|keep_entries|subgraph|permute"
GRAPH_STEPS = {
    "keep_entries": "`keep_entries`",
    "subgraph": "`subgraph`",
    "aggregate_mean": "`aggregate`, mean",
    "aggregate_max": "`aggregate`, maximum",
    "aggregate_max_both": "the same, with its gradient",
    "pairwise": "`pairwise`",
    "gat_forward": "attention with additive scores",
    "gat_both": "the same, with its gradient",
    "edges_forward": "attention with edge features",
    "edges_both": "the same, with its gradient",
}

HEADLINES = [
    tables.Headline(title, f"{operator}/gencast_{case}", ours, theirs, peer)
    for title, operator, case, ours, theirs, peer in [
        ("`attention`, half", "mask_forward", "4x128", "lacuna_half", "flex", "FlexAttention"),
        ("with its gradient", "mask_both", "4x128", "lacuna_half", "flex", "FlexAttention"),
        ("`spmm`, `float`", "wide_spmm", "512", "lacuna", "cusparse", "cuSPARSE"),
        ("`spmm`, half", "wide_spmm", "512", "lacuna_half", "cusparse_half", "cuSPARSE"),
        ("`sddmm`, `float`", "wide_sddmm", "512", "lacuna", "cusparse", "cuSPARSE"),
    ]
]


def family_rows(results: Results) -> Rows:
    """Those of the generated inputs at their usual size."""
    rows: Rows = {}
    for name, part in results.items():
        if name not in ("masks", "products", "files", "growth", "portable", "threads"):
            rows |= net_of_restoring(part.rows)
    return rows


def charted_rows(results: Results) -> Rows:
    """Without the loop over a batch's members, which is too easy a rival."""
    rows = family_rows(results) | results["files"].rows
    return {name: row for name, row in rows.items() if "/batch_of_" not in name}


def machines(all_results: dict[str, Results]) -> str:
    lines = []
    for name, results in all_results.items():
        for machine, build in dict.fromkeys((own.machine, own.build) for own in results.values()):
            parts = {k: v for k, v in results.items() if (v.machine, v.build) == (machine, build)}
            rates = [part.copy_gb_per_s for part in parts.values()]
            span = dict.fromkeys(f"{rate:,.0f}" for rate in (min(rates), max(rates)))
            peers = dict.fromkeys(peer for part in parts.values() for peer in part.peers)
            software = ", ".join([build, *peers])
            lines.append([name, machine, ", ".join(parts), " to ".join(span), software])
    return tables.markdown(["machine", "hardware", "parts", "copy rate, GB/s", "software"], lines)


def with_products(rows: Rows) -> Rows:
    """tridiagonal_matmul as a column of the solver's table."""
    product = re.compile("tridiagonal_matmul/(.*)/lacuna")
    return {
        product.sub(r"tridiagonal_solve/\1/tridiagonal_matmul", name): row
        for name, row in rows.items()
    }


def solvers(gpu: Rows, cpu: Rows) -> str:
    def speed_up(rows: Rows, case: str) -> str:
        return f"{hardest(rows)['lu_solve', case].speed_up:.1f} times"

    lines = [
        [f"`{case}`", unknowns, speed_up(gpu, case), speed_up(cpu, case)]
        for case, unknowns in [("drm19", "22"), ("grimech30", "54"), ("isooctane_lu", "144")]
    ]
    return tables.markdown(["case", "unknowns", "speed-up on the GPU", "on the CPU"], lines)


def graph_steps(gpu: Rows, cpu: Rows) -> str:
    def span(rows: Rows, operator: str) -> str:
        found = [each.speed_up for each in hardest(rows).values() if each.operator == operator]
        return f"{tables.times(min(found))} to {tables.times(max(found))} times"

    lines = ([title, span(gpu, op), span(cpu, op)] for op, title in GRAPH_STEPS.items())
    return tables.markdown(["step", "speed-up on the GPU", "on the CPU"], lines)


def of_one_machine(results: Results) -> dict[str, str]:
    rows = family_rows(results)
    masks = results["masks"].rows
    if portable := results.get("portable"):
        rows |= {f"{name}_portable": row for name, row in portable.rows.items()}
    return {
        "losses": tables.losses(charted_rows(results) | results["products"].rows),
        "sparse": tables.by_matrix(rows, r"softmax\w*|scale\w*|\w*coo\w*|reduce_rows"),
        "counting": tables.by_implementation(rows, "(entries_per_member|sort_by_key)/[^/]*"),
        "attention": tables.by_matrix(rows, r"attention\w*", memory=True),
        **{
            f"masks {step}": tables.by_implementation(masks, f"mask_{step}/[^/]*", floor=False)
            for step in ("forward", "both")
        },
        "plans": tables.plans(masks),
        "blas": tables.by_matrix(rows, r"sp\w+|sddmm\w*|transpose|add", memory=True),
        **{
            f"wide {op}": tables.by_implementation(results["products"].rows, f"wide_{op}/[^/]*")
            for op in ("spmm", "sddmm")
        },
        "entries": tables.by_implementation(rows, f"({ENTRIES})/[^/]*"),
        "messages": tables.by_implementation(rows, r"(aggregate_\w+|pairwise)/[^/]*"),
        "layers": tables.by_implementation(rows, r"(gat|edges|dropout)_\w+/[^/]*", floor=False),
        "loops": tables.by_implementation(rows, r"\w+/batch_of_1000"),
        "index": tables.by_implementation(rows, r"(\w+_nd\w*|tril_indices)/[^/]*"),
        "slices": tables.by_matrix(rows, r"slice_\w+"),
        "tridiagonal": tables.by_implementation(with_products(rows), "tridiagonal_solve/[^/]*"),
        "banded": tables.by_implementation(rows, "banded_solve/[^/]*"),
        "lu": tables.by_implementation(rows, "lu_solve/[^/]*"),
        "kept factors": tables.by_implementation(rows, "lu_solve_kept/[^/]*"),
        "iterations": tables.by_implementation(rows, "(cg|bicgstab)/[^/]*"),
        "svd": tables.by_implementation(rows, "(svd|singular_values)/[^/]*"),
        "bias": tables.beside_best(rows, ["bias_add", "bias_grad"], floor=True),
        "depthwise": tables.beside_best(rows, DEPTHWISE, floor=True),
        "files": tables.beside_best(results["files"].rows, ON_FILES),
        "growth": tables.growth(results["growth"].rows),
    }


def every_block(gpu: Results, cpu: Results, host: Results) -> dict[str, str]:
    blocks = {
        "machines": machines({"GPU": gpu, "CPU": cpu, "host": host}),
        "solvers": solvers(family_rows(gpu), family_rows(cpu)),
        "graph steps": graph_steps(gpu["graph"].rows, cpu["graph"].rows),
        "threads": tables.scaling(host["threads"].rows),
        "headlines": tables.headlines(gpu["masks"].rows | gpu["products"].rows, HEADLINES),
    }
    for machine, results in (("GPU", gpu), ("CPU", cpu)):
        blocks |= {f"{machine} {name}": text for name, text in of_one_machine(results).items()}
    return blocks


def every_chart(gpu: Results, cpu: Results) -> dict[str, Chart]:
    def by_operator(results: Results) -> dict[str, list[float]]:
        best = hardest(charted_rows(results)).values()
        return {op: [each.speed_up for each in best if each.operator == op] for op in CHARTED}

    def by_case(rows: Rows, operator: str, peer: str, cases: list[str]) -> dict[str, list[float]]:
        found = [each for each in contests(rows) if (each.operator, each.peer) == (operator, peer)]
        return {case: [each.speed_up for each in found if each.case == case] for case in cases}

    masks, products = gpu["masks"].rows, gpu["products"].rows
    with_flex = tables.distinct(masks, 1, "mask_forward/.*/flex")
    patterns = tables.distinct(products, 1, "wide_spmm/.*")
    ticks = (0.3, 1, 3, 10, 30)
    return {
        "speed": Chart(
            "Lacuna's speed-up over the fastest peer in each case",
            "A dot is a case; the bar and the figure are their geometric mean",
            (0.1, *ticks, 100),
            {"GPU": by_operator(gpu), "CPU": by_operator(cpu)},
        ),
        "attention": Chart(
            "Lacuna's speed-up over FlexAttention, in half precision",
            f"{gpu['masks'].machine}; a case's name ends in its heads and their width",
            ticks[:-1],
            {
                "forward": by_case(masks, "mask_forward", "flex", with_flex),
                "forward and gradient": by_case(masks, "mask_both", "flex", with_flex),
            },
        ),
        "products": Chart(
            "Lacuna's speed-up over cuSPARSE, with a plan",
            gpu["products"].machine,
            ticks,
            {
                "spmm, float": by_case(products, "wide_spmm", "cusparse", patterns),
                "spmm, half": by_case(products, "wide_spmm", "cusparse_half", patterns),
                "sddmm, float": by_case(products, "wide_sddmm", "cusparse", patterns),
            },
        ),
    }
