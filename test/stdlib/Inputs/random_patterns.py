"""Compares the regex module with Python on random patterns, which nest groups that may be empty."""

import random
import re
import sys

import dslc

library = dslc.compile("""
    import regex;
    export function string replace(string text, string pattern, string by) =
        regex.replace(text, pattern, by);
""")
random.seed(1)


def piece(depth):
    if random.random() < 0.12:
        return random.choice(["^", "$", r"\A", r"\Z", r"\b"])
    if depth and random.random() < 0.6:
        atom = random.choice(["(", "(?:"]) + alternatives(depth - 1) + ")"
    else:
        atom = random.choice(["a", "a", "b", ".", "[ab]", r"\s"])
    repetition = random.choice(["", "", "*", "*", "+", "?", "{2}", "{0,2}", "{1,3}", "{2,}"])
    return atom + repetition + "?" * (bool(repetition) and random.random() < 0.3)


def alternatives(depth):
    branches = range(random.choice([1, 1, 2, 3]))
    return "|".join("".join(piece(depth) for _ in range(random.randrange(3))) for _ in branches)


for _ in range(int(sys.argv[1])):
    pattern = alternatives(2)
    text = "".join(random.choices("aaabb\n", k=random.randrange(7)))
    groups = range(min(re.compile(pattern).groups, 9) + 1)
    by = "<" + ",".join(f"\\{number}" for number in groups) + ">"
    expected = re.sub(pattern, by.replace("\\0", "\\g<0>"), text, flags=re.ASCII)
    found = library.replace(text, pattern, by)
    assert found == expected, (pattern, text, found, expected)
