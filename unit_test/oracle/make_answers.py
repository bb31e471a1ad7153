"""Rewrites answers/ with what TensorFlow, PyTorch, PyG and SciPy compute.

pip install tensorflow-cpu torch torch_geometric scipy
python unit_test/oracle/make_answers.py
"""

from pathlib import Path

import numpy as np
import scipy
import tensorflow as tf
import torch
import torch_geometric
from makers import attention, blas, graph, index, linalg, nn, solvers, sparse


def number_text(number):
    number = complex(number)
    parts = [number.real, number.imag] if number.imag else [number.real]
    return ",".join(repr(part).removesuffix(".0") for part in parts)


def array_lines(name, value):
    if isinstance(value, dict):
        return [line for part in value for line in array_lines(f"{name}.{part}", value[part])]
    array = np.asarray(value.detach().resolve_conj() if torch.is_tensor(value) else value)
    return [" ".join([name, *map(str, [array.ndim, *array.shape]), *map(number_text, array.flat)])]


def main():
    packages = tf, torch, torch_geometric, scipy, np
    versions = ", ".join(f"{p.__name__} {p.__version__}" for p in packages)
    for family in (attention, blas, graph, index, linalg, nn, solvers, sparse):
        lines = [f"# Written by make_answers.py with {versions}."]
        for operator, source, arrays in family.cases(np.random.default_rng(1)):
            lines.append(f"case {operator} {source}")
            for name, value in arrays.items():
                lines += array_lines(name, value)
        name = family.__name__.rpartition(".")[2]
        (Path(__file__).parent / "answers" / f"{name}.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
