// What the standard modules use to work on tensors of any rank. Not for programs.

// ---- Shapes, in which each extent that the compiler can compute stays static ----

// `n` as the length of an axis.
function int extent(int64 n) {
    assert(_size(0 <= n && n <= 2147483647),
           "a size must be from 0 to 2147483647, but this one is", n);
    return int(n);
}

// The products of two lists of sizes, in 64 bits, where they cannot wrap.
function auto times(auto a, auto b) = { int64(a[i]) * b[i] | i in 0..<length(a) };

function int count(auto sizes) = extent(product{ int64(n) | n in sizes });
function auto part(auto items, int from, int to) = { items[i] | i in from..<to };
function int[] leading(auto sizes, int axes) = part(sizes, 0, axes);
function int[] trailing(auto sizes, int from) = part(sizes, from, length(sizes));
function int[] replaced(auto sizes, int axis, int[] others) =
    leading(sizes, axis) @ others @ trailing(sizes, axis + 1);

// ---- Axes and indices ----

// The axis counted from the front.
function int resolve(const int axis, const int axes) {
    assert(-axes <= axis && axis < axes, "there is no axis", axis, "in a tensor of rank", axes);
    return axis + axes if axis < 0 else axis;
}

// An index or a length as an `int`. A wider one that wrapped might land within range.
function int as_int(auto n) {
    if (type_of(n) == int64 || type_of(n) == uint64) {
        assert(element_type(n)(int(n)) == n, "the index or length", n, "is out of range");
    }
    return int(n);
}

// An index along an axis of length `n`, as an `int`.
function int within(auto index, int n) {
    assert(0 <= index && index < n, "index", index, "is out of range for an axis of length", n);
    return int(index);
}

function void pair_up(auto indices, auto others, const string noun) {
    assert(length(indices) == length(others),
           length(indices), "indices have", length(others), noun);
}

// ---- Views ----

// A tensor as it is, or the tensor of a sequence's elements.
function auto as_tensor(auto x) = to_tensor(x) if _is_sequence(x) else x;

function auto flat(auto x) = x if _is_tensor(x) && rank(x) == 1 else reshape(x, {count(shape(x))});

// `x` with three axes: those before `axis`, that one, and those after it.
function auto around(auto x, const int axis) {
    const int k = resolve(axis, rank(x));
    return reshape(x, {count(leading(shape(x), k)), shape(x)[k], count(trailing(shape(x), k + 1))});
}

// A matrix with a row for each line of `x` along `axis`.
function auto lines(auto x, const int axis) {
    const int k = resolve(axis, rank(x));
    auto turned = x if k == rank(x) - 1 else transpose(around(x, k), {0, 2, 1});
    return reshape(turned, {count(replaced(shape(x), k, {})), shape(x)[k]});
}

// Undoes `lines` for a tensor of these sizes. The lines may have another length by now.
function auto from_lines(auto rows, auto sizes, const int axis) {
    const int axes = length(sizes);
    const int k = resolve(axis, axes);
    int n = shape(rows)[1];
    if (k == axes - 1) { return reshape(rows, leading(sizes, k) @ n); }
    auto turned = reshape(rows, {count(leading(sizes, k)), count(trailing(sizes, k + 1)), n});
    return reshape(transpose(turned, {0, 2, 1}), replaced(sizes, k, {n}));
}

// The distance between neighbours along each axis, in row-major order.
function int[] strides(auto sizes) = { count(trailing(sizes, a + 1)) | a in 0..<length(sizes) };

// The place of the element at `index` among all the elements, in row-major order.
function int offset(auto index, auto sizes) {
    int place = 0;
    foreach (int a in 0..<length(sizes)) { place = place * sizes[a] + within(index[a], sizes[a]); }
    return place;
}

// A tensor of these sizes, whose index `i` along `axis` reads index `source(axis, i)` of `x`. The
// caller sees to it that those are in range.
function auto remap(auto x, auto sizes, auto source) =
    tabulate(sizes, function(auto at) = _at(x, { source(a, at[a]) | a in 0..<rank(x) }));

// ---- Ranges and searches ----

// How far rounding to its type may have moved `x` from the decimal that was written.
function float64 _doubt(auto x) =
    0 if x == floor(x) else abs(float64(x)) * (4.5e-16 if type_of(x) == float64 else 6e-8);

// How many of `from`, `from + step` and so on come before `to`. One that misses `to` only through
// rounding, as 100 times the real 0.01 misses 1, does not.
function int64 steps_before(auto from, auto to, auto step) {
    if (!(from < to if step > 0 else from > to)) { return 0; }
    if (is_integer(from + to + step)) {
        uint64 span = uint64(to) - uint64(from) if step > 0 else uint64(from) - uint64(to);
        return int64((span - 1) / (uint64(step) if step > 0 else 0 - uint64(step)) + 1);
    } else {
        float64 steps = (float64(to) - float64(from)) / float64(step);
        float64 slack = (_doubt(from) + _doubt(to) + steps * _doubt(step)) / abs(float64(step));
        int64 n = int64(max(ceil(steps - min(slack, 0.5)), 1));
        auto last = from + element_type(from + to + step)(n - 1) * step;
        return n - int(n > 1 && last == to);
    }
}

// The first of `0..<n` that fails `holds`, or `n`. All that pass must come before all that fail.
function int partition_point(int n, auto holds) {
    int low = 0;
    int high = n;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (holds(middle)) { low = middle + 1; } else { high = middle; }
    }
    return low;
}
