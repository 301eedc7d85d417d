// Gaussian elimination with partial pivoting. Both factors share one matrix, with the diagonal of ones
// of the lower left out. `order` lists the rows of the original in the order of the factors' product.
import _matrices;
import _triangular;

// The place of the first largest magnitude in `line(from)` … `line(to - 1)`.
function int _largest(auto line, int from, int to) {
    auto size = _max_of_numbers{ |line(i)| | i in from..<to };
    return min(min{ where(|line(i)| == size, i, to) | i in from..<to }, to - 1);
}

// Each block of columns is transposed into a panel, where a column lies along the SIMD lanes, and is
// factored in Crout's order. The rest of the matrix then changes by one product.
function auto _in_blocks<E,m,n>(tensor<E>[m,n] a) {
    int steps = min(m, n);
    auto lu = a;
    auto order = [ i | i in 0..<m ];
    E parity = 1;
    auto panel = full({min(_matrices.block, steps), m}, E(0));
    foreach (int number in 0..<_matrices.blocks(steps)) {
        int first = number * _matrices.block;
        int width = min(_matrices.block, steps - first);
        panel = _matrices.with_transposed(panel, {0, first}, lu, {first, first}, m - first, width);
        foreach (int c in 0..<width) {
            int k = first + c;
            foreach (int i in k..<m) { panel[c, i] -= sum{ _times(panel[p, i], lu[first + p, k]) | p in 0..<c }; }
            int best = _largest(function(int i) = panel[c, i], k, m);
            if (best != k) {
                foreach (int j in 0..<n) { (lu[k, j], lu[best, j]) = (lu[best, j], lu[k, j]); }
                foreach (int p in 0..<width) { (panel[p, k], panel[p, best]) = (panel[p, best], panel[p, k]); }
                (order[k], order[best]) = (order[best], order[k]);
                parity = -parity;
            }
            E pivot = where(panel[c, k] == 0, 1, panel[c, k]);
            foreach (int i in k + 1..<m) { panel[c, i] /= pivot; }
            foreach (int j in k + 1..<n) { lu[k, j] -= sum{ _times(panel[p, k], lu[first + p, j]) | p in 0..<c }; }
            foreach (int p in c + 1..<width) { panel[p, k] = lu[k, first + p]; }
        }
        lu = _matrices.with_transposed(lu, {first, first}, panel, {0, first}, width, m - first);
        foreach (int i in first + width..<m) {
            foreach (int j in first + width..<n) {
                lu[i, j] -= sum{ _times(panel[p, i], lu[first + p, j]) | p in 0..<width };
            }
        }
    }
    return (lu, order, parity);
}

// Rows are exchanged with `where`, so that the matrix stays in registers and SIMD lanes.
function auto _in_registers<E,m,n>(tensor<E>[m,n] a) {
    auto lu = a;
    auto order = [ i | i in 0..<m ];
    E parity = 1;
    foreach (int k in 0..<min(m, n)) {
        int best = _largest(function(int i) = lu[i, k], k, m);
        foreach (int i in k + 1..<m) {
            foreach (int j in 0..<n) { (lu[k, j], lu[i, j]) = _matrices.exchanged(i == best, lu[k, j], lu[i, j]); }
            (order[k], order[i]) = _matrices.exchanged(i == best, order[k], order[i]);
        }
        parity = where(best == k, parity, -parity);
        foreach (int i in k + 1..<m) {
            lu[i, k] /= where(lu[k, k] == 0, 1, lu[k, k]);
            foreach (int j in k + 1..<n) { lu[i, j] -= _fused(lu[i, k], lu[k, j]); }
        }
    }
    return (lu, order, parity);
}

// The factors, the order and its sign. They have no derivatives.
function auto packed<E,m,n>(tensor<E>[m,n] a) {
    auto fixed = stop_gradient(a);
    if (max(m, n) <= _matrices.small) { return _unchecked(_in_registers)(fixed); }
    return _unchecked(_in_blocks)(fixed);
}

// Solves `a • x == b` with the packed factors of `a`.
function auto solution(auto a, auto b, auto lu, auto order) {
    auto divide = function(auto r) = _triangular.substituted(
        lu, _triangular.substituted(lu, _matrices.rows_at(r, order), lower=true, unit=true), lower=false);
    auto divide_turned = function(auto r) = _matrices.rows_at(
        _triangular.substituted(lu, _triangular.substituted(lu, r, lower=false, turned=true),
                                lower=true, turned=true, unit=true),
        _matrices.undoing(order));
    return _triangular.implicit_solution(function(auto x) = a • x, b, divide, divide_turned);
}

function auto _unpacked<E,m,n>(tensor<E>[m,n] lu) {
    auto left = lu[:, 0..<min(m, n)];
    return (_matrices.strictly_lower(left) + _matrices.eye(left), _matrices.upper(lu[0..<min(m, n)]));
}

// With F = L⁻¹ dA U⁻¹, the lower factor takes the part of F below its diagonal, and the upper the rest.
function auto _change<E,m,n>(tensor<E>[m,n] da, auto l, auto u) {
    int k = min(m, n);
    auto over_l = function(auto b) = _triangular.solution(l[0..<k], b[0..<k], lower=true, unit=true);
    auto over_u = _triangular.over_upper(da[:, 0..<k], u[:, 0..<k]);
    auto f = over_l(over_u);
    return (_matrices.strictly_lower(over_u - l • _matrices.upper(f)),
            _matrices.upper(over_l(da) - _matrices.strictly_lower(f) • u));
}

// The permutation, as a matrix or as indices, and the two factors apart.
function auto factors<E,m,n>(tensor<E>[m,n] a, const bool as_indices) {
    auto (lu, order, parity) = packed(a);
    auto (l, u) = with_derivative(
        function(auto x) = _unpacked(lu),
        function(auto x, auto dx, auto l, auto u) = _change(_matrices.rows_at(dx, order), l, u))(a);
    return (_matrices.undoing(order) if as_indices else [ E(order[j] == i) | i in 0..<m, j in 0..<m ], l, u);
}
