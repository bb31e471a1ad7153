"""Times PyTorch on the benchmark's device."""

import statistics
import time
from collections.abc import Callable, Iterator

import torch

Work = Callable[[], object]
Calls = dict[str, Work]
Timings = Iterator[tuple[str, float]]


class Timer:
    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        # The generated matrices have about 2^scale rows.
        self.scale = 22 if on_gpu else 20
        torch.set_default_device("cuda" if on_gpu else "cpu")

    def once_ms(self, work: Work) -> float:
        start = time.perf_counter()
        work()
        if self.on_gpu:
            torch.cuda.synchronize()
        return (time.perf_counter() - start) * 1e3

    def median_ms(self, work: Work) -> float:
        """After a run to warm up: of five runs, or of fewer if they pass 1.5 seconds."""
        self.once_ms(work)
        times: list[float] = []
        while len(times) < 5 and sum(times) < 1500:
            times.append(self.once_ms(work))
        return statistics.median_low(times)

    def best_ms(self, *ways: Work) -> float:
        return min(self.median_ms(work) for work in ways)

    def queued_ms(self, work: Work) -> float:
        """For short work on a GPU: the time of its kernels, without the time that Python takes."""
        self.once_ms(work)
        if not self.on_gpu or self.once_ms(work) > 10:
            return self.median_ms(work)
        return statistics.median_low(kernels_ms(work) for _ in range(5))


def kernels_ms(work: Work, calls: int = 10) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    # The GPU idles for this many cycles while Python queues the calls.
    torch.cuda._sleep(50_000_000)
    start.record()
    for _ in range(calls):
        work()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / calls
