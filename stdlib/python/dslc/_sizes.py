"""The sizes of one call: the arguments give them, and the other extents follow by formulas."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

# A whole number, the name of a size or of an integer parameter, or [operator, formula, formula].
Formula = int | str | list[Any]

LARGEST_SIZE = 2**31 - 1


def _quotient(a: int, b: int) -> int:
    """Toward zero, as in the language. Compiled code reports a division by zero."""
    return b and abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda a, b: b and a - b * _quotient(a, b),
    "min": min,
    "max": max,
}


def names_in(formulas: Iterable[Formula]) -> list[str]:
    names: list[str] = []
    for formula in formulas:
        if isinstance(formula, list):
            names += names_in(formula[1:])
        elif isinstance(formula, str):
            names.append(formula)
    return list(dict.fromkeys(names))


class Sizes:
    def __init__(self, function: str = "") -> None:
        self._function = function
        self._values: dict[str, int] = {}
        self._sources: dict[str, str] = {}

    def learn(self, name: str, value: int, source: str) -> None:
        """The first source of a name decides, and the others must agree with it."""
        self._values.setdefault(name, value)
        self._sources.setdefault(name, source)

    def shape(self, axes: Sequence[Formula]) -> tuple[int, ...]:
        """Numbers stay as they are, the negative ones included."""
        return tuple([axis if isinstance(axis, int) else self.extent(axis) for axis in axes])

    def extent(self, formula: Formula) -> int:
        extent = self._evaluate(formula)
        if not 0 <= extent <= LARGEST_SIZE:
            raise ValueError(
                f"{self._function}() cannot have an extent of {extent}{self.explain([formula])}"
            )
        return extent

    def explain(self, axes: Sequence[Formula]) -> str:
        """The end of a message about these axes."""
        facts = [f"{n} is {self._values[n]}, from {self._sources[n]}" for n in names_in(axes)]
        return f" ({'; '.join(facts)})" if facts else ""

    def _evaluate(self, formula: Formula) -> int:
        if isinstance(formula, list):
            return _OPERATORS[formula[0]](self._evaluate(formula[1]), self._evaluate(formula[2]))
        return self._values[formula] if isinstance(formula, str) else formula
