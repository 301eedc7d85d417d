// Minus the mean log-likelihood of points in 8 dimensions under a mixture of 16 Gaussians with full
// covariances, and its gradient for every parameter.

import nn;

const int scale = 1;
input int repeats;
input bool gradient;

const int count = 10000 * scale;
// Each of `factors` is a triangular root of an inverse covariance, with logarithms on its diagonal.
struct Mixture { tensor[16] logits; tensor[16,8] centres; tensor[16,8,8] factors; }

function real noise(int k) = sin(real(k % 9973) * (k % 101) + repeats);
tensor[count,8] points = [ noise(8 * i + j) | i in 0..<count, j in 0..<8 ];

function tensor[8,8] whitening(tensor[8,8] f) =
    [ exp(f[i, j]) if i == j else (f[i, j] if j < i else 0.0) | i in 0..<8, j in 0..<8 ];

function real squared(tensor[8] v) = v • v;

function real log_sum_exp(tensor[16] t) {
    real top = stop_gradient(max(t));
    return top + log(sum(exp(t - top)));
}

function real loss(Mixture m) {
    auto q = [ whitening(m.factors[k]) | k in 0..<16 ];
    auto peak = nn.log_softmax(m.logits) + [ trace(m.factors[k]) | k in 0..<16 ] - 4 * log(2 * π);
    return -mean{
        log_sum_exp([ peak[k] - 0.5 * squared(q[k] • (x - m.centres[k])) | k in 0..<16 ]) | x in points
    };
}

Mixture mixture = Mixture(
    [ noise(k) | k in 0..<16 ], [ noise(9 * k + i) | k in 0..<16, i in 0..<8 ],
    [ 0.2 * noise(67 * k + 8 * i + j) | k in 0..<16, i in 0..<8, j in 0..<8 ]);
Mixture slope = mixture;
real total = 0;
foreach (int turn in 1..repeats) {
    if (gradient) {
        auto (value, g) = value_and_grad(loss)(mixture);
        slope = g;
        total += value;
    } else {
        total += loss(mixture);
    }
    // Each turn depends on the last, so that nothing moves out of the loop.
    mixture += 1e-12 * total;
}
print(total, " ", sum(slope), "\n");
