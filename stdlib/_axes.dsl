// What the standard modules use to work on tensors of any rank. Not for programs.

function int count(auto sizes) = product{ n | n in sizes };
function auto part(auto items, int from, int to) = { items[i] | i in from..<to };
function int[] leading(auto sizes, int axes) = part(sizes, 0, axes);
function int[] trailing(auto sizes, int from) = part(sizes, from, length(sizes));
function int[] replaced(auto sizes, int axis, int[] others) =
    leading(sizes, axis) @ others @ trailing(sizes, axis + 1);
function bool same(auto a, auto b) =
    length(a) == length(b) && all{ a[i] == b[i] | i in 0..<length(a) };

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

function void pair_up(auto indices, auto others, const string noun) {
    assert(length(indices) == length(others),
           length(indices), "indices have", length(others), noun);
}

function auto flat(auto x) = reshape(x, {count(shape(x))});

// `x` with three axes: those before `axis`, that one, and those after it.
function auto around(auto x, const int axis) {
    const int k = resolve(axis, rank(x));
    return reshape(x, {count(leading(shape(x), k)), shape(x)[k], count(trailing(shape(x), k + 1))});
}

// A matrix with a row for each line of `x` along `axis`.
function auto lines(auto x, const int axis) {
    auto turned = transpose(around(x, axis), {0, 2, 1});
    return reshape(turned, {shape(turned)[0] * shape(turned)[1], shape(turned)[2]});
}

// Undoes `lines` for a tensor of these sizes. The lines may have another length by now.
function auto from_lines(auto rows, const auto sizes, const int axis) {
    const int k = resolve(axis, length(sizes));
    const int n = shape(rows)[1];
    auto turned = reshape(rows, {count(leading(sizes, k)), count(trailing(sizes, k + 1)), n});
    return reshape(transpose(turned, {0, 2, 1}), replaced(sizes, k, {n}));
}

// The distance between neighbours along each axis, in row-major order.
function int[] strides(auto sizes) = { count(trailing(sizes, a + 1)) | a in 0..<length(sizes) };

// The place of the element at `index` among all the elements, in row-major order.
function int offset(auto index, const auto sizes) {
    int place = 0;
    foreach (int a in 0..<length(sizes)) {
        assert(0 <= index[a] && index[a] < sizes[a],
               "index", index[a], "is out of range for an axis of length", sizes[a]);
        place = place * sizes[a] + int(index[a]);
    }
    return place;
}

// A tensor of these sizes, each of whose elements is `read(Σ term(axis, index along it))`.
function auto separable(const auto sizes, auto term, auto read) =
    tabulate(sizes, function(auto at) = read(sum{ term(a, at[a]) | a in 0..<length(sizes) }));

// A tensor of these sizes, whose index `i` along `axis` reads index `source(axis, i)` of `x`.
function auto remap(auto x, const auto sizes, auto source) {
    const auto steps = strides(shape(x));
    auto elements = flat(x);
    return separable(sizes, function(int a, int i) = source(a, i) * steps[a],
                     function(int place) = elements[place]);
}

// How far rounding to its type may have moved `x` from the decimal that was written.
function float64 _doubt(auto x) =
    0 if x == floor(x) else abs(float64(x)) * (4.5e-16 if type_of(x) == float64 else 6e-8);

// How many of `from`, `from + step` and so on come before `to`. One that misses `to` only through
// rounding, as 100 times the real 0.01 misses 1, does not.
function int steps_before(auto from, auto to, auto step) {
    if (!(from < to if step > 0 else from > to)) { return 0; }
    if (is_integer(from + to + step)) {
        uint64 span = uint64(to) - uint64(from) if step > 0 else uint64(from) - uint64(to);
        return as_int((span - 1) / (uint64(step) if step > 0 else 0 - uint64(step)) + 1);
    } else {
        float64 steps = (float64(to) - float64(from)) / float64(step);
        float64 slack = (_doubt(from) + _doubt(to) + steps * _doubt(step)) / abs(float64(step));
        int n = as_int(int64(max(ceil(steps - min(slack, 0.5)), 1)));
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
