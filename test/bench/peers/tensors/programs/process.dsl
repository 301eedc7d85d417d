// Minus the log-likelihood of 400 points under a Gaussian process, and its gradient for the logarithms
// of the length scales.

import linalg;

const int N = 400;

export function real loss(tensor[4] logs, tensor[N,4] x, tensor[N] y) {
    auto scaled = x / exp(logs);
    auto l = linalg.cholesky([ exp(-sum((p - q)^2) / 2) | p in scaled, q in scaled ] + identity[N]);
    auto z = linalg.solve_triangular(l, y, lower=true);
    return z • z / 2 + sum{ log(l[i, i]) | i in 0..<N };
}

export function (real, tensor[4]) loss_and_grad(tensor[4] logs, tensor[N,4] x, tensor[N] y) =
    value_and_grad(loss)(logs, x, y);
