import importlib.util

import numpy as np
import pytest

import lacuna


class Kind:
    """Turns NumPy's arrays into those of one framework, and back."""

    def __init__(self, name):
        self.name = name

    def __call__(self, array):
        if self.name == "numpy" or not isinstance(array, np.ndarray):
            return array
        if self.name == "cupy":
            return importlib.import_module("cupy").asarray(array)
        return importlib.import_module("torch").from_numpy(array.copy("K")).to(self.name[6:])

    def run(self, function, *arguments, **options):
        """Also checks that the result is of this kind."""
        arguments = [self(argument) for argument in arguments]
        result = function(*arguments, **{name: self(value) for name, value in options.items()})
        assert type(result) is type(arguments[-1]) or isinstance(arguments[-1], str)
        if self.name == "cupy":
            return result.get()
        return result if self.name == "numpy" else result.cpu().numpy()


def kinds():
    has_gpu = lacuna.backend == "Cuda"
    has_torch = importlib.util.find_spec("torch") is not None
    has_cupy = importlib.util.find_spec("cupy") is not None
    present = {
        "numpy": True,
        "cupy": has_gpu and has_cupy,
        "torch-cpu": has_torch,
        "torch-cuda": has_gpu and has_torch,
    }
    return [name for name, is_there in present.items() if is_there]


@pytest.fixture(params=kinds())
def kind(request):
    return Kind(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(7)
