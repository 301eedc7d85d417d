"""The random draws of creation, which are judged by their distribution. The seeds are fixed."""

import numpy as np
from cases import case
from scipy import special, stats


def draws(operation, code, accepts):
    case(operation, code, lambda three: None, smooth=False, accepts=accepts)


def follows(distribution):
    return lambda x: len(x) == 4000 and stats.kstest(x, distribution.cdf).pvalue > 1e-3


def has_chances(chances, low=0):
    def accepts(x):
        counts = np.bincount(np.array(x) - low)
        return stats.chisquare(counts, np.array(chances) * len(x)).pvalue > 1e-3

    return accepts


KEY = "random.key(three)"
draws("RandomUniform", f"random.uniform({KEY}, {{4000}}, -1, 3)", follows(stats.uniform(-1, 4)))
draws("RandomUniformInt", f"random.randint({KEY}, {{4000}}, -2, 3)", has_chances([0.2] * 5, -2))
draws("RandomStandardNormal", f"random.normal({KEY}, {{4000}})", follows(stats.norm))
draws(
    "TruncatedNormal", f"random.truncated_normal({KEY}, {{4000}})", follows(stats.truncnorm(-2, 2))
)
draws(
    "TruncatedNormal",
    f"random.truncated_normal({KEY}, {{4000}}, 9, inf)",
    follows(stats.truncnorm(9, np.inf)),
)
draws(
    "Multinomial",
    f"random.categorical({KEY}, [1000, 1002, 999], 4000)",
    has_chances(special.softmax([1000, 1002, 999])),
)
draws(
    "RandomUniformInt",
    f"[ random.permutation(random.fold_in({KEY}, i), 4)[0] | i in 0..<4000 ]",
    has_chances([0.25] * 4),
)
draws(
    "RandomUniform",
    f"auto (k, l) = random.split({KEY});random.uniform(k, {{4000}}) - random.uniform(l, {{4000}})",
    follows(stats.triang(0.5, -1, 2)),
)
# The published answer of Threefry-2x32-20 for a key and a counter of zeros.
case("RandomUniform", "random.bits(random.key(0), {})", lambda: 0x6B20015999BA4EFE)
