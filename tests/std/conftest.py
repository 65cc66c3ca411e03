from pathlib import Path

import numpy as np
import pytest

import graticule


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture(scope="module")
def lib(request):
    """For test_NAME.py, the functions that NAME.grat declares and uses."""
    return graticule.load(Path(__file__).with_name(f"{request.path.stem[len('test_') :]}.grat"))
