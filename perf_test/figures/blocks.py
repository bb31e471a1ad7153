"""The text of each generated block of the docs, by its name."""

import re

from figures import tables
from figures.results import Results, Rows
from figures.rivals import net_of_restoring

CHARTED = [
    *("softmax", "attention", "attention_grad", "spmv", "spmv_transposed", "spmm"),
    *("spmm_column_major", "sddmm", "transpose", "add", "spgemm", "gather_nd", "scatter_nd"),
    *("slice_sum", "tril_indices", "tridiagonal_solve", "svd", "bias_grad", "depthwise"),
    *("depthwise_input_grad", "depthwise_filter_grad"),
]
ON_FILES = ["softmax", "attention", "attention_grad", "spmv", "spmm", "sddmm", "transpose", "add"]
DEPTHWISE = ["depthwise", "depthwise_input_grad", "depthwise_filter_grad"]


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


def of_one_machine(results: Results) -> dict[str, str]:
    rows = family_rows(results)
    masks = results["masks"].rows
    if portable := results.get("portable"):
        rows |= {f"{name}_portable": row for name, row in portable.rows.items()}
    return {
        "losses": tables.losses(charted_rows(results)),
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
        "loops": tables.by_implementation(rows, r"\w+/batch_of_1000"),
        "index": tables.by_implementation(rows, r"(\w+_nd\w*|tril_indices)/[^/]*"),
        "slices": tables.by_matrix(rows, r"slice_\w+"),
        "tridiagonal": tables.by_implementation(with_products(rows), "tridiagonal_solve/[^/]*"),
        "svd": tables.by_implementation(rows, "(svd|singular_values)/[^/]*"),
        "bias": tables.beside_best(rows, ["bias_add", "bias_grad"], floor=True),
        "depthwise": tables.beside_best(rows, DEPTHWISE, floor=True),
        "files": tables.beside_best(results["files"].rows, ON_FILES),
        "growth": tables.growth(results["growth"].rows),
    }


def every_block(gpu: Results, cpu: Results, host: Results) -> dict[str, str]:
    blocks = {
        "machines": machines({"GPU": gpu, "CPU": cpu, "host": host}),
        "threads": tables.scaling(host["threads"].rows),
        "mask headlines": tables.mask_headlines(
            gpu["masks"].rows,
            {
                "gencast_4x128": "GenCast's mesh, 33 M entries, 4 heads of 128",
                "weathernext_6x128": "WeatherNext's mesh, 127 M entries, 6 heads of 128",
                "window_16x64": "sliding window, 8,192 rows, 16 heads of 64",
                "causal_16x64": "causal, 8,192 rows, 16 heads of 64",
            },
        ),
        "headlines": tables.headlines(
            family_rows(gpu),
            dict.fromkeys(["softmax", "attention"], "pytorch")
            | dict.fromkeys(["spmv", "spmm", "sddmm", "add"], "cusparse"),
            {
                "stencil": "27-point stencil, 56 M entries",
                "rmat": "power-law graph, 65 M entries",
                "arrow": "one row of 4 M among short ones",
            },
        ),
    }
    for machine, results in (("GPU", gpu), ("CPU", cpu)):
        blocks |= {f"{machine} {name}": text for name, text in of_one_machine(results).items()}
    return blocks
