"""Source text that knows its own value in NumPy, and extents that know their size."""

import math
from dataclasses import dataclass

import numpy as np

SEED = 5  # the value of the one input, from which every run-time extent is computed


@dataclass(frozen=True)
class Extent:
    text: str
    size: int

    def __str__(self):
        return self.text


def static(size):
    return Extent(str(size), size)


def sizes(shape):
    return tuple(extent.size for extent in shape)


def count(shape):
    """An empty axis counts as 1, since the others may still be walked."""
    return math.prod(max(1, size) for size in sizes(shape))


def listed(parts):
    return ", ".join(map(str, parts))


class Term:
    """Called with the values of the variables, it gives `function` of its operands' values."""

    def __init__(self, text, function, *operands):
        self.text, self.function, self.operands = text, function, operands

    def __str__(self):
        return self.text

    def __call__(self, variables):
        return np.asarray(self.function(*(operand(variables) for operand in self.operands)))


def variable(name):
    return Term(name, lambda value: value, lambda variables: variables[name])


def printed(value):
    """As `print` writes a tensor."""
    return str(np.asarray(value).tolist()).replace(" ", "")
