"""What a case is, and the inputs that the cases share."""

import inspect
from dataclasses import dataclass

import numpy as np

rng = np.random.default_rng(8)


def reals(*shape, low=-2.0, high=2.0):
    """Values that single precision holds exactly."""
    return rng.uniform(low, high, shape).astype(np.float32).astype(np.float64)


# An array is declared as a tensor, and a list as a dynamic sequence.
INPUTS = {
    "a": reals(2, 3),
    "b": reals(2, 3),
    "v": reals(3),
    "m": reals(3, 4),
    "t": reals(2, 3, 4),
    "positive": reals(2, 3, low=1.1, high=4),
    "unit": reals(2, 3, low=-0.9, high=0.9),
    "halves": np.array([-2.5, -1.5, -0.5, 0, 0.5, 1.5, 2.25, 7]),
    "edges": np.array([np.nan, np.inf, -np.inf, 0, 2.0**-70, -(2.0**70), 89, -89]),
    "p": np.array([7, -7, 7, -7, 0, 6]),
    "q": np.array([2, 2, -2, -2, 3, 3]),
    "yes": np.array([True, True, False, False]),
    "no": np.array([True, False, True, False]),
    "picks": np.array([[2, 0], [1, 2]]),
    "places": np.array([[1, 2], [0, 0], [1, 2]]),
    "three": np.array(3),
}


@dataclass
class Case:
    """`code` is expressions, after any statements. The oracle's parameters name its inputs."""

    operations: str
    code: str
    oracle: object
    smooth: bool = True  # whether to compare gradients too
    accepts: object = None  # judges the printed values, where no exact answer exists

    def inputs(self):
        return list(inspect.signature(self.oracle).parameters)


CASES = []


def case(operations, code, oracle, **options):
    CASES.append(Case(operations, code, oracle, **options))


def exact(operations, code, oracle):
    """A case with no gradient to compare."""
    case(operations, code, oracle, smooth=False)
