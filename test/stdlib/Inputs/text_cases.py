"""hash_table and string."""

import ctypes
import re

from cases import INPUTS, exact, rng

LETTERS = "".join(chr(c) for c in rng.integers(97, 123, 200))
INPUTS.update(
    keys=[*(1024 * rng.integers(-40, 40, 60))],
    wanted=[1024 * k for k in range(-12, 12)] + [1],
    words=["größe", "b", "", "ab", "b"],
    lines=[" one  two\tthree ", "", "a--b----c--", "---"],
    texts=[LETTERS[:n] for n in (0, 1, 3, 4, 7, 8, 16, 17, 32, 33, 64, 65, 128, 129, 200)],
    subjects=["", "abab aab b", "x1 = 23.5e-4; größe_2 [λ]", "aaa\nbcd-{2}"],
)

exact(
    "HashTable InitializeTable LookupTableFind LookupTableSize",
    "auto table = tables.of_ints(keys); table.size, { tables.find_int(table, k) | k in wanted }",
    lambda keys, wanted: (
        len(set(keys)),
        [{key: i for i, key in enumerate(keys)}.get(k, -1) for k in wanted],
    ),
)
exact(
    "LookupTableImport LookupTableFind",
    'auto table = tables.of_strings({"a"}); table = tables.of_strings(words);'
    '{ tables.value_at(p, tables.find_string(table, k), 99) | k in words @ "a" }',
    lambda words, p: [dict(zip(words, p[:5], strict=True)).get(k, 99) for k in [*words, "a"]],
)

for arguments, python in [("", ()), (', "--"', ("--",)), (", limit=1", (None, 1))]:
    exact(
        "StringSplit",
        f'{{ strings.join(strings.split(line{arguments}) @ "$", "/") | line in lines }}',
        (lambda a: lambda lines: ["/".join([*line.split(*a), "$"]) for line in lines])(python),
    )
exact(
    "StringNGrams",
    'strings.ngrams(words, 3, "+", 1, "<", ">"), strings.ngrams(words, 6)',
    lambda words: (["+".join(["<", *words, ">"][i : i + 3]) for i in range(5)], []),
)

PATTERNS = [
    r"(a|ab)(b*)",
    r"(a+?)(b|$)",
    r"(\d+(?:\.\d*)?)(e[-+]?\d)?",
    r"\b(\w)\w{1,2}( ?)",
    r"([^\sa-c]{2})|(^.)",
    r"(x*)(|b)",
    r"(ö.)(e{,3}?)",
    r"([]\[λ-]|\{2})(\B)?",
    r"((a|b){2,})\W",
    r"(a)((?:|b)*)",
]
INPUTS.update(patterns=PATTERNS)
exact(
    "StaticRegexReplace",
    r'{ regex.replace(s, e, "<\\2\\\\\\1>") | e in patterns, s in subjects }',
    lambda patterns, subjects: [
        re.sub(e, r"<\2\\\1>", s, flags=re.ASCII) for e in patterns for s in subjects
    ],
)
exact(
    "StaticRegexReplace",
    'regex.find_all(subjects[1], "a*b"), { regex.contains(s, "d-") | s in subjects }',
    lambda subjects: (re.findall("a*b", subjects[1]), ["d-" in s for s in subjects]),
)
exact(
    "StaticRegexReplace",
    r"""{ regex.replace(strings.join({s, "é", s}), "[a-c_]+", "<\\0>", n)"""
    ' | s in subjects, n in -1..1 }, regex.split(subjects[1], "b+")',
    lambda subjects: (
        [
            re.sub("[a-c_]+", r"<\g<0>>", f"{s}é{s}", count=max(n, 0)) if n else f"{s}é{s}"
            for s in subjects
            for n in (-1, 0, 1)
        ],
        re.split("b+", subjects[1]),
    ),
)


def fingerprint(text):
    function = ctypes.CDLL("libfarmhash.so.0")._ZN4util13Fingerprint64EPKcm
    function.restype = ctypes.c_uint64
    return function(text.encode(), ctypes.c_size_t(len(text.encode())))


exact(
    "StringToHashBucketFast",
    "{ strings.fingerprint(s) | s in texts }, { strings.to_hash_bucket(s, 1000) | s in words }",
    lambda texts, words: ([fingerprint(s) for s in texts], [fingerprint(s) % 1000 for s in words]),
)
