"""Fits a damped wave to noisy samples: SciPy searches, and compiled code gives the gradient."""

import numpy as np
from scipy.optimize import minimize

import dslc

library = dslc.compile(
    """
    function real wave(vec3 p, real t) = p[0] * exp(-p[1] * t) * cos(p[2] * t);
    function real misfit(vec3 p, vec2[] data) = mean{ (wave(p, d[0]) - d[1])^2 | d in data };
    export function (real, vec3) misfit_and_gradient(vec3 p, vec2[] data) =
        value_and_grad(misfit)(p, data);
    """,
    double=True,
)

t = np.linspace(0, 5, 2000)
y = 2 * np.exp(-0.5 * t) * np.cos(3 * t) + np.random.default_rng(1).normal(0, 0.01, t.size)
data = np.column_stack([t, y])

best = minimize(library.misfit_and_gradient, x0=[1, 1, 2.5], args=(data,), jac=True)
print("amplitude {:.2f}, damping {:.2f}, frequency {:.2f}".format(*best.x))
