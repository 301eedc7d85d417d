// Running sums and products along the rows of a matrix. Not for programs.
import _sums;

// The sum of a block is taken in this many interleaved parts.
const int _lanes = 32;
// Blocks that lay a power of two apart would compete for the same lines of the cache.
const int _block = 65 * _lanes;

// ---- Totals, which are more precise than their terms ----
// That of float64 terms is a pair: a sum, and what rounding took from it.

function auto _zero(const auto E) =
    float64([0, 0]) if E == float64 else float64(0) if E == float32 else E(0);

function tensor<float64>[2] _two_sum(float64 a, float64 b, float64 rest) {
    float64 next = a + b;
    float64 taken = next - a;
    return [next, stop_gradient(rest + ((a - (next - taken)) + (b - taken)))];
}

function auto _plus(auto total, auto term) =
    total + term if rank(total) == 0
    else _two_sum(total[0], term, total[1]) if rank(term) == 0
    else _two_sum(total[0], term[0], total[1] + term[1]);

// The rest of an infinite sum is NaN.
function auto _rounded(const auto E, auto total) =
    E(total) if rank(total) == 0 else total[0] + where(isnan(total[1]), 0, total[1]);

// ---- Scans ----

// Replaces the `count` terms of row `r` from step `first` on by their running totals.
function auto _run_part(auto rows, int r, int first, int count, auto start, auto combine,
                        auto finish, const bool exclusive, const bool reverse) {
    auto totals = rows;
    auto total = start;
    foreach (int step in 0..<count) {
        int i = shape(rows)[1] - 1 - (first + step) if reverse else first + step;
        auto before = total;
        total = combine(total, totals[r, i]);
        totals[r, i] = finish(before if exclusive else total);
    }
    return totals;
}

// Each row begins with this many blocks, which do not wait for each other. Block `b` of row `r`
// starts from `start(r, b)`, and the rest of the row from `start(r, blocks)`.
function auto _run(auto rows, int blocks, auto start, auto combine, auto finish,
                   const bool exclusive, const bool reverse) {
    int done = blocks * _block;
    auto totals = rows;
    foreach (int r in 0..<length(rows)) {
        foreach (int b in 0..<blocks) {
            totals = _run_part(totals, r, b * _block, _block, start(r, b), combine, finish,
                               exclusive, reverse);
        }
    }
    foreach (int r in 0..<length(rows)) {
        totals = _run_part(totals, r, done, shape(rows)[1] - done, start(r, blocks), combine,
                           finish, exclusive, reverse);
    }
    return totals;
}

function auto _total(auto zero, const int count, auto term) {
    auto total = zero;
    foreach (int k in 0..<count) { total = _plus(total, term(k)); }
    return total;
}

// The running sum at the start of each block, and after the last.
function auto _starts<E,m,n>(tensor<E>[m,n] rows, int blocks, const bool reverse) {
    auto first = function(int b) = n - (b + 1) * _block if reverse else b * _block;
    auto parts = [ _total(_zero(E), _block / _lanes,
                            function(int k) = _at(rows, r, first(b) + k * _lanes + lane))
                     | r in 0..<m, b in 0..<blocks, lane in 0..<_lanes ];
    auto sums = [ _total(_zero(E), _lanes, function(int lane) = _at(parts, r, b - 1, lane))
                  if b > 0 else _zero(E) | r in 0..<m, b in 0..blocks ];
    return _run(sums, 0, function(int r, int b) = _zero(E), _plus, function(auto total) = total,
                false, false);
}

// ---- On a GPU ----
// Each total is that before its group, from the level above, plus a few terms of the group. So all are maps.

const int _first_group = 16;
const int _later_group = 64;

// `total` plus the terms of row `r` from `first` to below `end`.
function auto _plus_terms(auto total, auto term, int r, int first, int end) {
    auto sum_ = total;
    foreach (int i in first..<end) { sum_ = _plus(sum_, term(r, i)); }
    return sum_;
}

function auto _terms_of(auto rows) = function(int r, int i) = _at(rows, r, i);

function auto _group_totals(auto zero, int m, int n, auto term, const int group) =
    [ _plus_terms(zero, term, r, g * group, g * group + min(group, n - g * group)) | r in 0..<m, g in 0..(n - 1) / group ];

function auto _sums_on_gpu<E,m,n>(tensor<E>[m,n] rows, const bool exclusive, const bool reverse) {
    auto turned = function(int i) = n - 1 - i if reverse else i;
    auto term = function(int r, int i) = _at(rows, r, turned(i));
    auto up = function(auto totals) = _group_totals(_zero(E), m, shape(totals)[1], _terms_of(totals), _later_group);
    auto down = function(auto totals, auto starts) =
        [ _plus_terms(_at(starts, r, i / _later_group), _terms_of(totals), r, i / _later_group * _later_group, i)
          | r in 0..<m, i in 0..<shape(totals)[1] ];
    auto first = _group_totals(_zero(E), m, n, term, _first_group);
    auto second = up(first);
    auto third = up(second);
    auto top = [ _plus_terms(_zero(E), _terms_of(third), r, 0, i) | r in 0..<m, i in 0..<shape(third)[1] ];
    auto starts = down(first, down(second, top));
    auto total = function(int r, int i) =
        _plus_terms(_at(starts, r, i / _first_group), term, r, i / _first_group * _first_group, i + int(!exclusive));
    return [ _rounded(E, total(r, turned(i))) | r in 0..<m, i in 0..<n ];
}

// ---- Sums and products ----

function auto _sums_of<E,m,n>(tensor<E>[m,n] rows, const bool exclusive, const bool reverse) {
    auto finish = function(auto total) = _rounded(E, total);
    auto run = function(int blocks, auto start) =
        _run(rows, blocks, start, _plus, finish, exclusive, reverse);
    if (_on_gpu()) {
        return _sums_on_gpu(rows, exclusive, reverse) if n > _later_group else run(0, function(int r, int b) = _zero(E));
    }
    // Many rows keep lanes and threads busy as they are.
    if (n < 8 * _block || m >= _lanes) { return run(0, function(int r, int b) = _zero(E)); }
    auto starts = _starts(rows, n / _block, reverse);
    return run(n / _block, function(int r, int b) = _at(starts, r, b));
}

// Integers have wrapped where a total moved against the sign of its term.
function bool _have_not_wrapped<E,m,n>(tensor<E>[m,n] totals, const bool reverse) {
    auto follows = function(E before, E after) = (after < before) == (after - before < 0);
    return all{ follows(totals[r, i - int(!reverse)], totals[r, i - int(reverse)])
                | r in 0..<m, i in 1..<n };
}

function auto sums(auto terms, const bool exclusive, const bool reverse) {
    auto totals = _sums_of(_sums.widened(terms), exclusive, reverse);
    if (is_integer(totals)) {
        _sums.require_fit(_have_not_wrapped(totals, reverse), "a running sum");
    }
    return totals;
}

function auto _products<E,m,n>(tensor<E>[m,n] rows, const bool exclusive, const bool reverse) =
    _run(rows, 0, function(int r, int b) = float64(1) if is_float(rows) else E(1),
         function(auto a, auto b) = a * b, function(auto total) = E(total), exclusive, reverse);

// A block's product may overflow where no running product does, so these always run in order.
function auto products(auto terms, const bool exclusive, const bool reverse) =
    _sums.without_wrapping(terms, function(auto rows) = _products(rows, exclusive, reverse),
                           "a running product");
