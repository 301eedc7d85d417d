// Numbers as the signed integers that `_sort` and `_nth` take, and orders of such keys. Not for
// programs.

// ---- Keys ----

function auto _signed(const auto E) = int64 if E == float64 || E == int64 || E == uint64 else int32;

function auto greatest(const auto K) = K(9223372036854775807) if K == int64 else K(2147483647);

// Both zeros have the key 0, and every NaN the greatest.
function auto _ascending<E>(E x) {
    const auto K = _signed(E);
    if (is_float(x)) {
        auto bits = bitcast(_floating(stop_gradient(x)), K);
        auto magnitude = bit_and(bits, greatest(K));
        return where(x != x, greatest(K), where(bits < 0, -magnitude, magnitude));
    } else {
        return bit_xor(K(x), -1 - greatest(K)) if E == uint32 || E == uint64 else K(x);
    }
}

function K _flipped<K>(K key, bool descending) = bit_xor(key, -K(descending));

// The key of a number.
function auto of<E>(E x, bool descending) = _flipped(_ascending(x), descending);

// The number of type `E` with this key.
function auto number<K>(K flipped, const auto E, bool descending) {
    K key = _flipped(flipped, descending);
    K sign = -1 - greatest(K);
    if (is_float(E(0))) { return E(bitcast(where(key < 0, sign - key, key), type_of(_floating(E(0))))); }
    else { return E(bit_xor(key, sign) if E == uint32 || E == uint64 else key); }
}

// ---- Orders ----

// Each key carries its index in its low half, which also keeps equal keys in order.
function tensor<int>[n] _narrow_order<n>(tensor<int32>[n] keys) =
    int(int32(_sort([ shift_left(int64(keys[i]), 32) + i | i in 0..<n ])));

// The indices that sort the keys. Equal ones keep their order.
function tensor<int>[n] order<K,n>(tensor<K>[n] keys) {
    if (K == int32) {
        return _narrow_order(keys);
    } else {
        auto by_low = _narrow_order(int32(keys - 2147483648));
        auto by_high = _narrow_order([ int32(shift_right(_at(keys, i), 32)) | i in by_low ]);
        return [ _at(by_low, i) | i in by_high ];
    }
}

// The indices of the `k` least keys, where `k` is 1 or more, from left to right.
function tensor<int>[k] _least<K,n>(tensor<K>[n] keys, int k) {
    K bound = _nth(keys, k - 1);
    int ties = k - sum{ int(key < bound) | key in keys };
    auto chosen = full({k}, 0);
    int found = 0;
    foreach (int i in 0..<n) {
        if (keys[i] <= bound) {
            if (keys[i] < bound || ties > 0) {
                chosen[found] = i;
                found += 1;
                ties -= int(keys[i] == bound);
            }
        }
    }
    return chosen;
}

const int _block = 64;

// The same for the keys `key(0)` to `key(n - 1)`. They lie in the `k` blocks whose least keys are
// least, so SIMD lanes can rule out most of the others.
function tensor<int>[k] _least_by_blocks(auto key, int n, int k) {
    int blocks = (n - 1) / _block + 1;
    auto at = function(int block, int i) =
        key(block * _block + i) if i < n - block * _block else greatest(type_of(key(0)));
    auto best = _least([ min{ at(block, i) | i in 0..<_block } | block in 0..<blocks ], k);
    auto keys = reshape([ at(block, i) | block in best, i in 0..<_block ], {k * _block});
    return [ _at(best, i / _block) * _block + i % _block | i in _least(keys, k) ];
}

// The first `k` of `order(of(line, descending))`, in linear time and then k log k steps.
function tensor<int>[count] first<E,n>(tensor<E>[n] line, int count, bool descending) {
    int k = _size(count);
    if (k == 0 || n <= 2 * _block) { return order(of(line, descending))[0..<k]; }
    auto key = function(int i) = of(_at(line, i), descending);
    auto chosen = _least_by_blocks(key, n, k) if k <= n / (2 * _block)
        else _least(of(line, descending), k);
    return [ _at(chosen, i) | i in order([ key(i) | i in chosen ]) ];
}
