"""Threads, forks, and the start and end of Kokkos."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lacuna

PROLOGUE = """
import atexit, os, sys, threading
import numpy as np

def attend(pattern=None):
    x = np.ones((300, 32))
    pattern = pattern or lacuna.Pattern(np.tri(300, dtype=bool))
    assert abs(lacuna.attention(pattern, x, x, x) - 1).max() < 1e-12
    return pattern
"""

PROGRAMS = {
    "never used": ("import lacuna", ""),
    "patterns alive at exit": (
        """
import ctypes, lacuna
cycle = [attend()]
cycle.append(cycle)
ctypes.pythonapi.Py_IncRef(ctypes.py_object(attend()))
""",
        "",
    ),
    "started by a thread that has ended": (
        """
import lacuna
thread = threading.Thread(target=attend)
thread.start()
thread.join()
attend()
""",
        "",
    ),
    "daemon threads at work": (
        """
import lacuna
def work(started):
    try:
        while attend(pattern):
            started.set()
    except RuntimeError:
        pass
pattern = attend()
for started in [threading.Event() for _ in range(3)]:
    threading.Thread(target=work, args=[started], daemon=True).start()
    started.wait()
""",
        "",
    ),
    "called after the end": (
        """
def late():
    try:
        attend(pattern)
    except RuntimeError as error:
        print(error)
atexit.register(late)
import lacuna
pattern = attend()
""",
        "Kokkos has ended",
    ),
    "forked before the start": (
        """
import lacuna
child = os.fork()
attend()
sys.exit(child and os.wait()[1] != 0)
""",
        "",
    ),
    "forked after the start": (
        """
import lacuna
pattern = attend()
if os.fork():
    sys.exit(os.wait()[1] != 0 or not attend(pattern))
try:
    attend(pattern)
except RuntimeError as error:
    print(error, flush=True)
del pattern
atexit._run_exitfuncs()
os._exit(0)
""",
        "'spawn'",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_process_ends_cleanly(name):
    program, printed = PROGRAMS[name]
    command = [sys.executable, "-Wignore::DeprecationWarning", "-c", PROLOGUE + program]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert printed in result.stdout if printed else result.stdout == ""


def test_threads_may_share_a_pattern_whose_plans_are_empty(kind, rng):
    mask = np.abs(np.subtract.outer(np.arange(600), np.arange(600))) < 40
    inputs = rng.normal(size=(24, 600, 32)).astype(np.float32)

    def work(pattern, x):
        scores = kind.run(lacuna.sddmm, pattern, x, x)
        out = kind.run(lacuna.attention, pattern, x, x, x)
        return out + kind.run(lacuna.spmm, pattern, scores, x, transpose=True)

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, [lacuna.Pattern(mask)] * len(inputs), inputs))
    pattern = lacuna.Pattern(mask)
    assert_array_equal(results, [work(pattern, x) for x in inputs])
