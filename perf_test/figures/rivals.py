"""Which of Lacuna's rows each peer's row is fairly set against."""

from collections.abc import Iterator
from dataclasses import dataclass

from figures.results import Rows

# Lacuna's own alternatives, which a benchmark times to justify its choice.
NOT_PEERS = ("lacuna", "atomics", "restoring_alone")

# (operator, peer): Lacuna's form that does the same, where that is not the default one.
COUNTERPARTS = {
    ("softmax", "pytorch"): "lacuna_allocating",
    ("tril_indices", "pytorch"): "lacuna_allocating",
    ("spmv_double", "kokkos_kernels"): "lacuna_ported",
    ("spmm_3_columns_column_major", "kokkos_kernels"): "lacuna_ported",
    ("mask_forward", "flex"): "lacuna_half",
    ("mask_both", "flex"): "lacuna_half",
    ("gather_nd", "parallel_for"): "lacuna_recording",
    ("scatter_nd", "parallel_for"): "lacuna_atomic_recording",
    ("scatter_nd", "pytorch_atomic"): "lacuna_atomic",
    ("slice_sum", "parallel_for"): "lacuna_planned",
    ("svd", "pytorch"): "lacuna_layout_right",
    ("singular_values", "pytorch"): "lacuna_layout_right",
    ("tridiagonal_solve", "cusparse_no_pivot"): "lacuna_no_pivot",
    ("tridiagonal_solve", "cusparse_strided"): "lacuna_no_pivot",
    ("tridiagonal_solve", "cusparse_thomas"): "lacuna_no_pivot",
}


@dataclass(frozen=True)
class Contest:
    operator: str
    case: str
    peer: str
    ours_ms: float
    theirs_ms: float

    @property
    def speed_up(self) -> float:
        return self.theirs_ms / self.ours_ms


def net_of_restoring(rows: Rows) -> Rows:
    """A peer that overwrites its input is not charged for putting it back."""
    net = {}
    for name, row in rows.items():
        if name.endswith("_restoring"):
            restoring = rows[name.rpartition("/")[0] + "/restoring_alone"]
            net[name.removesuffix("_restoring")] = row._replace(ms=row.ms - restoring.ms)
        elif not name.endswith("/restoring_alone"):
            net[name] = row
    return net


def contests(rows: Rows) -> Iterator[Contest]:
    for name, theirs in rows.items():
        operator, case, peer = name.split("/")
        precision = next((end for end in ("_half", "_double") if peer.endswith(end)), "")
        form = COUNTERPARTS.get((operator, peer), f"lacuna{precision}")
        ours = rows.get(f"{operator}/{case}/{form}")
        if ours and not peer.startswith(NOT_PEERS):
            yield Contest(operator, case, peer, ours.ms, theirs.ms)


def hardest(rows: Rows) -> dict[tuple[str, str], Contest]:
    """For each operator and case, the contest that goes worst for Lacuna."""
    found: dict[tuple[str, str], Contest] = {}
    for contest in contests(rows):
        key = contest.operator, contest.case
        if key not in found or contest.speed_up < found[key].speed_up:
            found[key] = contest
    return found
