// Triangular systems. Only the `lower` or else the upper triangle is read; with `unit` its diagonal
// counts as ones, and with `turned` the system is that of its transpose.
import _matrices;

// A block of rows first loses what all the finished rows contribute, which is a product of matrices.
function auto _substituted<E,n,k>(
    tensor<E>[n,n] t, tensor<E>[n,k] b, const bool lower, const bool turned, const bool unit
) {
    const bool downward = lower != turned;
    auto at = function(int i, int j) = t[j, i] if turned else t[i, j];
    auto x = b;
    foreach (int number in 0..<_matrices.blocks(n)) {
        int done = number * _matrices.block;
        int height = min(_matrices.block, n - done);
        int first = done if downward else n - done - height;
        int known = 0 if downward else first + height;
        foreach (int i in first..<first + height) {
            foreach (int j in 0..<k) {
                x[i, j] -= sum{ _times(at(i, known + p), x[known + p, j]) | p in 0..<done };
            }
        }
        foreach (int step in 0..<height) {
            int i = first + (step if downward else height - 1 - step);
            int near = first if downward else i + 1;
            foreach (int j in 0..<k) {
                E rest = x[i, j] - sum{ _times(at(i, near + p), x[near + p, j]) | p in 0..<step };
                x[i, j] = rest if unit else rest / t[i, i];
            }
        }
    }
    return x;
}

// Not to be differentiated.
function auto substituted(auto t, auto b, const bool lower, const bool turned = false, const bool unit = false) =
    _unchecked(_substituted)(t, b, lower, turned, unit);

// The solution of `times(x) == b`, whose derivatives reuse `divide` and its transpose.
function auto implicit_solution(auto times, auto b, auto divide, auto divide_turned) =
    with_newton_step(divide(stop_gradient(b)),
                     function(auto x) = x + with_transpose(divide, divide_turned)(b - times(x)));

function auto _as_read<E,n>(tensor<E>[n,n] t, const bool lower, const bool turned, const bool unit) {
    auto whole = [ where(i - j >= int(unit) if lower else j - i >= int(unit), t[i, j], E(i == j))
                   | i in 0..<n, j in 0..<n ];
    return transpose(whole) if turned else whole;
}

function auto solution<E,n,k>(
    tensor<E>[n,n] t, tensor<E>[n,k] b, const bool lower, const bool turned = false, const bool unit = false
) {
    auto fixed = stop_gradient(t);
    return implicit_solution(function(auto x) = _as_read(t, lower, turned, unit) • x, b,
                             function(auto r) = substituted(fixed, r, lower, turned, unit),
                             function(auto r) = substituted(fixed, r, lower, !turned, unit));
}

// `b` times the inverse of an upper triangle.
function auto over_upper(auto b, auto u) =
    _matrices.transposed(solution(u, _matrices.transposed(b), lower=false, turned=true));
