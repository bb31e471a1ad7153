"""Bias and depthwise convolution. The rows' names give their shapes."""

import ctypes
import re
import sys

import torch
from figures.results import Rows

from peer_timings.timer import Calls, Timer, Timings, Work

CASE = re.compile(r"(\d+)x(\d+)x(\d+)(?:_k(\d+)s(\d+)d(\d+)m(\d+))?_(nchw|nhwc|left)_(\w+)")
TYPES = {"half": torch.float16, "float": torch.float32, "double": torch.float64}


def reuse_host_buffers() -> None:
    """A convolution cannot be given its output, so let malloc keep the pages of the last one."""
    trim_threshold, mmap_max = -1, -4
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_max, 0)
        libc.mallopt(trim_threshold, 2**31 - 1)


def bias_calls(x: torch.Tensor) -> Calls:
    bias = torch.randn(x.shape[1], dtype=x.dtype)
    spread = bias.view(-1, 1, 1)
    y = torch.empty_like(x)
    return {
        "bias_add": lambda: torch.add(x, spread, out=y),
        "bias_grad": lambda: torch.sum(x, (0, 2, 3), out=bias),
    }


def depthwise_calls(x: torch.Tensor, memory: torch.memory_format, window: list[int]) -> Calls:
    taps, stride, dilation, multiplier = window
    channels = x.shape[1]
    weight = torch.randn(channels * multiplier, 1, taps, taps, dtype=x.dtype)
    weight = weight.to(memory_format=memory)
    padding = dilation * (taps - 1) // 2
    settings = ([stride] * 2, [padding] * 2, [dilation] * 2, False, [0, 0], channels)
    dy = torch.randn_like(torch.convolution(x, weight, None, *settings))
    backward = torch.ops.aten.convolution_backward.default
    return {
        "depthwise": lambda: torch.convolution(x, weight, None, *settings),
        "depthwise_input_grad": lambda: backward(
            dy, x, weight, None, *settings, [True, False, False]
        ),
        "depthwise_filter_grad": lambda: backward(
            dy, x, weight, None, *settings, [False, True, False]
        ),
    }


def calls_for(case: str) -> Calls:
    """PyTorch has no column-major kernels, so those rows meet its channels-last ones."""
    match = CASE.fullmatch(case)
    if match is None:
        raise ValueError(f"unknown case {case}")
    *numbers, order, type_name = match.groups()
    batch, channels, side, *window = (int(number) for number in numbers if number)
    memory = torch.contiguous_format if order == "nchw" else torch.channels_last
    x = torch.randn(batch, channels, side, side, dtype=TYPES[type_name]).to(memory_format=memory)
    return depthwise_calls(x, memory, window) if window else bias_calls(x)


def best_ms(timer: Timer, work: Work) -> float:
    """On a GPU, the faster of cuDNN's best algorithm and PyTorch's own kernel."""
    times = []
    for has_cudnn in (False, True) if timer.on_gpu else (True,):
        torch.backends.cudnn.enabled = has_cudnn
        times.append(timer.median_ms(work))
    return min(times)


def timings(timer: Timer, rows: Rows) -> Timings:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    reuse_host_buffers()
    for case in dict.fromkeys(name.split("/")[1] for name in rows):
        for op, work in calls_for(case).items():
            yield f"{op}/{case}/pytorch", best_ms(timer, work)
