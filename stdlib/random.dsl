// Random draws from an explicit key. The same key gives the same draws on every run, with any
// number of threads, so each draw needs a key of its own, from `split` or `fold_in`. The generator
// is Threefry-2x32 with 20 rounds, which is not fit for secrets. `sizes` of `{}` give a scalar.
import _axes;
import arrays;

// ---- Keys ----

// The whole state of the generator.
struct Key { uint32 high; uint32 low; }

function uint32 _rotate(uint32 x, uint32 count) =
    bit_or(shift_left(x, count), shift_right(x, 32 - count));

// Each kind of use has its own stream, so that a derived key never equals a draw.
const uint32 _draws = 0;
const uint32 _folds = 1;
const uint32 _splits = 2;
const uint32 _wide_folds = 3;

function Key _threefry(Key key, uint32 stream, uint32 counter) {
    const tensor<uint32>[2,4] rotations = [[13, 15, 26, 6], [17, 29, 16, 24]];
    auto words = [key.high, key.low, bit_xor(bit_xor(key.high, key.low), uint32(0x1BD11BDA))];
    uint32 a = stream + words[0];
    uint32 b = counter + words[1];
    foreach (int group in 0..<5) {
        foreach (int turn in 0..<4) {
            a += b;
            b = bit_xor(_rotate(b, rotations[group % 2, turn]), a);
        }
        a += words[(group + 1) % 3];
        b += words[(group + 2) % 3] + uint32(group + 1);
    }
    return Key(a, b);
}

// The key for a seed.
function Key key(int64 seed) = Key(uint32(shift_right(seed, int64(32))), uint32(seed));

// A new key for each value of `number`, such as a step or a strand.
function Key fold_in(Key key, int64 number) {
    Key folded = _threefry(key, _folds, uint32(number));
    return folded if int32(number) == number
           else _threefry(folded, _wide_folds, uint32(shift_right(number, int64(32))));
}

// Two new keys.
function (Key, Key) split(Key key) = (_threefry(key, _splits, 0), _threefry(key, _splits, 1));

// ---- Draws ----

function uint64 _bits(Key key, int i) {
    Key words = _threefry(key, _draws, uint32(i));
    return bit_or(shift_left(uint64(words.high), uint64(32)), uint64(words.low));
}

// Evenly spread over [0, 1), in steps of 2^-digits.
function float64 _fraction(Key key, int i, const int digits = 53) =
    float64(int64(shift_right(_bits(key, i), uint64(64 - digits)))) /
        float64(shift_left(int64(1), int64(digits)));

function auto _each(auto sizes, auto draw) =
    reshape([ draw(i) | i in 0..<_axes.count(sizes) ], sizes);

// 64 random bits for each element, as a `uint64`.
function auto bits(Key key, auto sizes) = _each(sizes, function(int i) = _bits(key, i));

// Reals spread evenly from `low` up to but not including `high`.
function auto uniform(Key key, auto sizes, real low = 0, real high = 1) {
    const int digits = 53 if real == float64 else 24;
    auto x = low + (high - low) * _each(sizes, function(int i) = real(_fraction(key, i, digits)));
    return where(x == high, low, x);
}

// Integers spread evenly over `low..<high`.
function auto randint(Key key, auto sizes, int low, int high) {
    assert(low < high, "randint needs low < high, but got", low, "and", high);
    uint64 span = uint64(high) - uint64(low);
    return _each(sizes, function(int i) = low + int(_bits(key, i) % span));
}

function real _box_muller(Key words) =
    sqrt(-2 * log((real(words.high) + 0.5) / 4294967296.0)) *
        cos(real(words.low) * (2 * π / 4294967296.0));

// Reals from the standard normal distribution.
function auto normal(Key key, auto sizes) =
    _each(sizes, function(int i) = _box_muller(_threefry(key, _draws, uint32(i))));

function float64 _normal_cdf(float64 x) = 0.5 * erfc(x * -0.7071067811865476);

// For p up to 1/2. The logarithm of the distribution is concave, so Newton's method rises to the
// root.
function float64 _normal_quantile(float64 p) {
    float64 x = max(-sqrt(-2 * log(p)), float64(-37));
    foreach (int turn in 0..<6) {
        float64 below = _normal_cdf(x);
        x -= log(below / p) * below * 2.5066282746310002 / exp(-0.5 * x * x);
    }
    return x;
}

function real _truncated(float64 u, real low, real high) {
    float64 below = (1 - u) * _normal_cdf(low) + u * _normal_cdf(high);
    float64 above = (1 - u) * _normal_cdf(-low) + u * _normal_cdf(-high);
    float64 x = _normal_quantile(max(min(below, above), float64(1e-299)));
    return clamp(low, high, real(x if below < above else -x));
}

// Standard normal reals, on the condition that they lie between `low` and `high`.
function auto truncated_normal(Key key, auto sizes, real low = -2, real high = 2) {
    assert(low < high && low < 35 && high > -35,
           "truncated_normal needs a range that comes within 35 of 0, but got", low, "to", high);
    return _each(sizes, function(int i) = _truncated(_fraction(key, i), low, high));
}

// `count` classes for each line along the last axis of `logits`, with chances in proportion to
// `exp(logits)`. Each draw takes log n steps.
function auto categorical(Key key, auto logits, int count) {
    auto rows = float64(stop_gradient(_axes.lines(logits, -1)));
    int n = shape(rows)[1];
    assert(n > 0, "categorical needs a class or more");
    auto totals = arrays.cumsum(exp(rows - max(rows, axis=1, keepdims=true)));
    assert(all(totals[:, n - 1] >= 1),
           "categorical needs logits with a finite greatest value, and no NaN");
    auto pick = function(int r, float64 u) =
        _axes.partition_point(n - 1, function(int c) = totals[r, c] <= u * totals[r, n - 1]);
    return _axes.from_lines([ pick(r, _fraction(key, r * count + i))
                              | r in 0..<shape(rows)[0], i in 0..<_axes.extent(count) ],
                            shape(logits), -1);
}

// The numbers `0..<n` in a random order.
function auto permutation(Key key, int n) {
    auto order = [ i | i in 0..<_axes.extent(n) ];
    foreach (int i in 1..<n) {
        int j = int(_bits(key, i) % uint64(i + 1));
        order[i] = order[j];
        order[j] = i;
    }
    return order;
}
