// Fourier transforms of a pack: a tensor [n, 2, lanes] that holds a line in each SIMD lane, so that
// the lanes read neighbours and share their roots. Not for programs.

// ---- Roots of unity ----

function tensor<E>[2] times<E>(tensor<E>[2] a, tensor<E>[2] b) =
    [_fused(a[0], b[0]) - a[1] * b[1], _fused(a[0], b[1]) + a[1] * b[0]];

function tensor<E>[2] conj<E>(tensor<E>[2] z) = [z[0], -z[1]];

// `z` times -i.
function tensor<E>[2] turned<E>(tensor<E>[2] z) = [z[1], -z[0]];

// exp(-2πi k / n) for whole numbers, which is exact at each quarter turn.
function tensor<float64>[2] root(float64 k, float64 n) {
    float64 quarters = round(4 * k / n);
    float64 angle = π / 2 * ((4 * k - quarters * n) / n);
    auto near = [cos(angle), -sin(angle)];
    auto half = where(bit_and(int(quarters), 1) == 0, near, turned(near));
    return where(bit_and(int(quarters), 2) == 0, half, -half);
}

// Those for `k` from 0 to `count - 1`, and perhaps some more. Most are products, which cost less.
function auto roots(const auto E, int count, int n) {
    int run = min(count, 64);
    int runs = (count - 1) / 64 + 1;
    auto coarse = [ root(64 * i, n) | i in 0..<runs ];
    auto fine = [ root(k, n) | k in 0..<run ];
    return reshape([ E(times(coarse[i], fine[k])) | i in 0..<runs, k in 0..<run ], {runs * run, 2});
}

// ---- Factors ----

// A length with a greater prime factor is quicker as a convolution.
const int greatest_radix = 64;

// The greatest prime factor of `n`, or else some number above `greatest_radix`.
function int greatest_factor(int n) {
    int rest = max(n, 1);
    int factor = 1;
    while (rest > 1 && factor <= greatest_radix) {
        factor += 1;
        while (rest % factor == 0) { rest /= factor; }
    }
    return factor;
}

// The radix of the next pass, where the radices still to come have the product `rest`.
function int _radix(int rest) {
    if (rest % 8 == 0 && rest % 32 != 16) { return 8; }
    if (rest % 2 == 0) { return 4 if rest % 4 == 0 else 2; }
    int radix = 3;
    while (rest % radix != 0) { radix += 2; }
    return radix;
}

// The row of the pack to which each element of a line must go: its index with the digits reversed.
function auto places(int n) {
    auto rows = full({n}, 0);
    int span = 1;
    while (span < n) {
        int radix = _radix(n / span);
        int gap = n / span / radix;
        foreach (int digit in 1..<radix) {
            foreach (int k in 0..<span) {
                rows[(k * radix + digit) * gap] = _at(rows, k * radix * gap) + digit * span;
            }
        }
        span *= radix;
    }
    return rows;
}

// ---- Transforms in registers ----

function auto _of_four(auto a, auto b, auto c, auto d) =
    [(a + c) + (b + d), (a - c) + turned(b - d), (a + c) - (b + d), (a - c) - turned(b - d)];

function tensor<E>[8,2] _of_eight<E>(tensor<E>[8,2] t) {
    auto even = _of_four(t[0], t[2], t[4], t[6]);
    auto odd = _of_four(t[1], t[3], t[5], t[7]);
    E side = 0.7071067811865476;
    auto twisted = [odd[0], side * (odd[1] + turned(odd[1])), turned(odd[2]),
                    side * (turned(odd[3]) - odd[3])];
    return concat(even + twisted, even - twisted);
}

function tensor<E>[2] _plus_multiple<E>(tensor<E>[2] total, E factor, tensor<E>[2] z) =
    [total[0] + _fused(factor, z[0]), total[1] + _fused(factor, z[1])];

// Terms `p` and `n - p` have conjugate roots, so their sum takes the cosine and their difference
// the sine.
function tensor<E>[n,2] _of_odd<E,n>(tensor<E>[n,2] t) {
    const auto unity = [ E(root(k, n)) | k in 0..<n ];
    auto y = t;
    foreach (int p in 1..n / 2) { y[0] += t[p] + t[n - p]; }
    foreach (int q in 1..n / 2) {
        auto even = _plus_multiple(t[0], unity[q, 0], t[1] + t[n - 1]);
        auto odd = unity[q, 1] * (t[1] - t[n - 1]);
        foreach (int p in 2..n / 2) {
            even = _plus_multiple(even, unity[p * q % n, 0], t[p] + t[n - p]);
            odd = _plus_multiple(odd, unity[p * q % n, 1], t[p] - t[n - p]);
        }
        y[q] = even - turned(odd);
        y[n - q] = even + turned(odd);
    }
    return y;
}

function tensor<E>[n,2] _of_few<E,n>(tensor<E>[n,2] t) =
    [t[0] + t[1], t[0] - t[1]] if n == 2 else _of_four(t[0], t[1], t[2], t[3]) if n == 4
    else _of_eight(t) if n == 8 else _of_odd(t);

// ---- Passes, which join transforms of length `span` in groups of `radix`, in place ----

function auto get(auto pack, int row, int lane) =
    [_at(pack, row, 0, lane), _at(pack, row, 1, lane)];

function auto with(auto old, int row, int lane, auto z) {
    auto pack = old;
    pack[row, 0, lane] = z[0];
    pack[row, 1, lane] = z[1];
    return pack;
}

function auto _pair(auto table, int k) = [_at(table, k, 0), _at(table, k, 1)];

function auto _pass<E,n,lanes>(tensor<E>[n,2,lanes] old, auto unity, int span, const int radix) {
    auto pack = old;
    int groups = n / span / radix;
    foreach (int group in 0..<groups) {
        foreach (int k in 0..<span) {
            int first = group * span * radix + k;
            foreach (int lane in 0..<lanes) {
                auto term = function(int p) = get(pack, first, lane) if p == 0
                    else times(get(pack, first + p * span, lane), _pair(unity, p * k * groups));
                auto joined = _of_few([ term(p) | p in 0..<radix ]);
                foreach (int p in 0..<radix) {
                    pack = with(pack, first + p * span, lane, joined[p]);
                }
            }
        }
    }
    return pack;
}

// The same for any odd radix, by the method of `_of_odd`.
function auto _odd_pass<E,n,lanes>(tensor<E>[n,2,lanes] old, auto unity, int span, int radix) {
    auto pack = old;
    auto pairs = full({greatest_factor(n), 2, lanes}, E(0));
    int groups = n / span / radix;
    foreach (int group in 0..<groups) {
        foreach (int k in 0..<span) {
            int first = group * span * radix + k;
            foreach (int lane in 0..<lanes) {
                pairs = with(pairs, 0, lane, get(pack, first, lane));
            }
            foreach (int p in 1..radix / 2) {
                foreach (int lane in 0..<lanes) {
                    auto term = function(int q) =
                        times(get(pack, first + q * span, lane), _pair(unity, q * k * groups));
                    pairs = with(pairs, p, lane, term(p) + term(radix - p));
                    pairs = with(pairs, radix - p, lane, term(p) - term(radix - p));
                }
            }
            foreach (int q in 0..radix / 2) {
                foreach (int lane in 0..<lanes) {
                    auto even = get(pairs, 0, lane);
                    auto odd = [E(0), E(0)];
                    int turn = 0;
                    foreach (int p in 1..radix / 2) {
                        turn += q if turn + q < radix else q - radix;
                        auto factor = _pair(unity, turn * span * groups);
                        even = _plus_multiple(even, factor[0], get(pairs, p, lane));
                        odd = _plus_multiple(odd, factor[1], get(pairs, radix - p, lane));
                    }
                    int mirror = radix - q if q > 0 else 0;
                    pack = with(pack, first + q * span, lane, even - turned(odd));
                    pack = with(pack, first + mirror * span, lane, even + turned(odd));
                }
            }
        }
    }
    return pack;
}

// The transform of a pack whose rows were filled by `places`. `unity` is `roots(E, n, n)`.
function tensor<E>[n,2,lanes] transformed<E,n,lanes>(tensor<E>[n,2,lanes] filled, auto unity) {
    auto pack = filled;
    int span = 1;
    while (span < n) {
        int radix = _radix(n / span);
        // The tests of `n` leave out the code that a static length does not need.
        if (n % 8 == 0) { if (radix == 8) { pack = _pass(pack, unity, span, 8); } }
        if (n % 4 == 0) { if (radix == 4) { pack = _pass(pack, unity, span, 4); } }
        if (n % 4 == 2) { if (radix == 2) { pack = _pass(pack, unity, span, 2); } }
        if (n % 3 == 0) { if (radix == 3) { pack = _pass(pack, unity, span, 3); } }
        if (n % 5 == 0) { if (radix == 5) { pack = _pass(pack, unity, span, 5); } }
        if (_size(greatest_factor(n)) > 5) {
            if (radix > 5 && radix != 8) { pack = _odd_pass(pack, unity, span, radix); }
        }
        span *= radix;
    }
    return pack;
}
