"""PyTorch and SciPy, on the benchmark's inputs. Each family of operators has a module, whose
`timings(timer, rows)` yields a name and a time for each of its peers' rows."""

import sys
import warnings
from importlib import import_module

from figures.results import Row, Rows, rounded

PEERS = {
    "torch": "PyTorch",
    "torch_geometric": "PyG",
    "scipy": "SciPy",
    "cupy": "CuPy",
    "anemoi.models": "anemoi-models",
}


def time_family(name: str, ours: Rows, on_gpu: bool) -> tuple[Rows, list[str]]:
    """The peers' rows, and their versions."""
    from peer_timings.timer import Timer

    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
    timings = import_module(f"peer_timings.{name}").timings(Timer(on_gpu), ours)
    rows = {row: Row(rounded(ms)) for row, ms in timings}
    return rows, [
        f"{title} {sys.modules[module].__version__.partition('+')[0]}"
        for module, title in PEERS.items()
        if module in sys.modules
    ]
