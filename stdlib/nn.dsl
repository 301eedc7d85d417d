// The layers of neural networks. Names follow `torch.nn.functional`, and so do tensors: the axes
// are the batch, the channels, and then space. `arrays.moveaxis` converts from channels last.
import _axes;
import _sums;

// ---- Activations ----

// x where it is positive, and otherwise 0. NaN stays NaN.
function E relu<E>(E x) = where(x <= 0, 0, x);

// 1 / (1 + exp(-x)), with no overflow in the value or its derivative.
function auto sigmoid<E>(E x) {
    auto z = _floating(x);
    auto small = exp(where(z < 0, z, -z));
    return where(z < 0, small, 1) / (1 + small);
}

// Subtracting the greatest value keeps exp from overflowing, and changes no result. A NaN need not
// be looked for, since it reaches the sum.
function auto _shifted(auto x, const int axis) =
    x - stop_gradient(_max_of_numbers(x, axis=axis, keepdims=true));

// exp(x), scaled so that it adds up to 1 along the axis.
function auto softmax(auto x, const int axis = -1) {
    auto powers = exp(_shifted(_floating(x), axis));
    return powers / sum(powers, axis=axis, keepdims=true);
}

// log(softmax(x)), which stays accurate where the softmax itself would be 0.
function auto log_softmax(auto x, const int axis = -1) {
    auto shifted = _shifted(_floating(x), axis);
    return shifted - log(sum(exp(shifted), axis=axis, keepdims=true));
}

// `relu`, held below 6.
function E relu6<E>(E x) = E(0) if x <= 0 else E(6) if x >= 6 else x;

// `x` where it is positive, and `slope * x` elsewhere.
function E leaky_relu<E>(E x, E slope = 0.01) = x if x > 0 else slope * x;

// `x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere.
function E elu<E>(E x, E alpha = 1.0) = x if x > 0 else alpha * expm1(x);

// The scaled `elu` of self-normalising networks.
function auto selu<E>(E x) =
    1.0507009873554805 * (_floating(x) if x > 0 else 1.6732632423543772 * expm1(x));

// `log(1 + exp(x))`, without overflow.
function auto softplus<E>(E x) = x + log1p(exp(-_floating(x))) if x > 0 else log1p(exp(x));

// `x` times the standard normal distribution function at `x`.
function auto gelu<E>(E x) = 0.5 * x * erfc(x * -0.7071067811865476);

// `x * sigmoid(x)`.
function auto silu(auto x) = x * sigmoid(x);

// One value, or one for each channel of `x`, in a shape that broadcasts with `x`.
function auto _by_channel(auto values, auto x) {
    assert(rank(x) >= 2, "the channels are the second axis, but the shape is", shape(x));
    return reshape(broadcast_to(values, {shape(x)[1]}), shape(x)[1] @ { 1 | a in 2..<rank(x) });
}

// `leaky_relu` with a slope for each channel.
function auto prelu(auto x, auto slopes) = where(x > 0, x, _by_channel(slopes, x) * x);

// ---- Normalisation ----

// Normalises each channel by its given mean and variance, then scales and shifts it.
function auto batch_norm(auto x, auto running_mean, auto running_var, auto weight = 1,
                         auto bias = 0, float64 eps = 1e-5) {
    auto variance = _floating(running_var);
    auto scale = weight / sqrt(variance + element_type(variance)(eps));
    auto centred = _floating(x) - _by_channel(running_mean, x);
    return centred * _by_channel(scale, x) + _by_channel(bias, x);
}

// Normalises each line along the last axis by its own mean and variance, then scales and shifts it.
function auto layer_norm(auto x, auto weight = 1, auto bias = 0, float64 eps = 1e-5) {
    auto centred = x - mean(x, axis=-1, keepdims=true);
    auto variance = mean(centred * centred, axis=-1, keepdims=true);
    return centred / sqrt(variance + element_type(centred)(eps)) * weight + bias;
}

// Divides by `(k + alpha * m)^beta`, where `m` is the mean square over `size` nearby channels.
function auto local_response_norm(auto x, const int size, float64 alpha = 1e-4, float64 beta = 0.75,
                                  float64 k = 1) {
    assert(size > 0, "local_response_norm needs a size above 0");
    auto v = _axes.around(_floating(x), 1);
    const auto s = shape(v);
    auto squares = [ sum{ v[b, j, i] * v[b, j, i]
                          | j in max(c - size / 2, 0)..min(c + (size - 1) / 2, s[1] - 1) }
                     | b in 0..<s[0], c in 0..<s[1], i in 0..<s[2] ];
    const auto E = element_type(v);
    return reshape(v * pow(E(k) + E(alpha / size) * squares, E(-beta)), shape(x));
}

// ---- Convolution ----
// The weights are output channels, input channels of a group, then the window. As in every network
// library the window is not flipped. `stride`, `padding` and `dilation` are one number, or one for
// each spatial axis, as in `{2, 1}`. Padding adds zeros at both ends; `arrays.pad` has other kinds.
// Integers add up as in `arrays.cumsum`.

// Everything below works on three spatial axes, of which the first `3 - d` have length 1.
function auto _as_3d(auto x, const int d) {
    assert(rank(x) == d + 2, "expected a tensor of rank", d + 2, ", but the shape is", shape(x));
    return reshape(x, _axes.leading(shape(x), 2) @ { 1 | a in d..<3 } @ _axes.trailing(shape(x), 2));
}

function auto _from_3d(auto x, const int d) =
    reshape(x, _axes.leading(shape(x), 2) @ _axes.trailing(shape(x), 5 - d));

// An option for three axes. Its least allowed value is also the one that does nothing.
function int[] _option(const auto value, const int d, const int least) {
    const auto each = { 0 | a in 0..<d } + value;
    assert(all{ n >= least | n in each }, "expected sizes of", least, "or more, but got", value);
    return { least | a in d..<3 } @ each;
}

// How many places a window has along each spatial axis.
function int[] _places(const auto sizes, const auto window, const auto stride, const auto padding,
                       const auto dilation) {
    const auto room = { sizes[a + 2] + 2 * padding[a] - dilation[a] * (window[a] - 1) - 1
                        | a in 0..<3 };
    assert(all{ n >= 0 | n in room }, "the window is larger than the padded tensor");
    return { room[a] / stride[a] + 1 | a in 0..<3 };
}

function bool _inside(auto x, int i, int j, int k) =
    0 <= i && i < shape(x)[2] && 0 <= j && j < shape(x)[3] && 0 <= k && k < shape(x)[4];

// Zeros of the spatial sizes `to`, with the elements of `x` set `gap` apart from `first` on.
function auto _spread<E,n,c,d,h,w>(tensor<E>[n,c,d,h,w] x, const auto to, const auto first,
                                   const auto gap) {
    auto source = function(int a, int i) =
        (i - first[a]) / gap[a] if (i - first[a]) % gap[a] == 0 else -1;
    if (_axes.same(to, {d, h, w}) && all{ first[a] == 0 && gap[a] == 1 | a in 0..<3 }) {
        return x;
    } else {
        return [ x[b, m, source(0, i), source(1, j), source(2, k)]
                 if _inside(x, source(0, i), source(1, j), source(2, k)) else E(0)
                 | b in 0..<n, m in 0..<c, i in 0..<to[0], j in 0..<to[1], k in 0..<to[2] ];
    }
}

function auto _correlate<F,o,c,d,h,w>(auto x, tensor<F>[o,c,d,h,w] weight, auto bias, const auto s,
                                      const auto t, const int groups) {
    assert(groups > 0 && o % groups == 0 && shape(x)[1] == c * groups,
           "weights for", c, "channels in and", o, "out do not suit", shape(x)[1], "channels in",
           groups, "groups");
    const auto to = _places(shape(x), {d, h, w}, s, {0, 0, 0}, t);
    const int each = o / groups;
    auto sums = [ sum{ _times(weight[g * each + f, m, p, q, r],
                              _at(x, b, g * c + m, i * s[0] + p * t[0], j * s[1] + q * t[1],
                                  k * s[2] + r * t[2]))
                       | m in 0..<c, p in 0..<d, q in 0..<h, r in 0..<w }
                  | b in 0..<shape(x)[0], g in 0..<groups, f in 0..<each,
                    i in 0..<to[0], j in 0..<to[1], k in 0..<to[2] ];
    auto result = reshape(sums, shape(x)[0] @ (o @ to));
    return result + _by_channel(bias, result);
}

// Most integers are so small that a bound shows that no sum can wrap.
function auto _correlate_exactly(auto x, auto weight, auto bias, const auto s, const auto t,
                                 const int groups) {
    auto result = _correlate(_sums.widened(x), _sums.widened(weight), bias, s, t, groups);
    if (is_integer(result)) {
        auto greatest = function(auto values) = max(abs(float64(values)));
        const int terms = _axes.count(_axes.trailing(shape(weight), 1));
        if (greatest(x) * greatest(weight) * terms + greatest(bias) >= _sums.half_range(result)) {
            auto estimate = _correlate(float64(x), float64(weight), float64(bias), s, t, groups);
            _sums.require_unwrapped(result, estimate, "a sum in a convolution");
        }
    }
    return result;
}

function auto _conv(const int d, auto x, auto weight, auto bias, const auto stride,
                    const auto padding, const auto dilation, const int groups) {
    auto v = _as_3d(x, d);
    const auto p = _option(padding, d, 0);
    auto padded = _spread(v, { shape(v)[a + 2] + 2 * p[a] | a in 0..<3 }, p, {1, 1, 1});
    return _from_3d(_correlate_exactly(padded, _as_3d(weight, d), bias, _option(stride, d, 1),
                                       _option(dilation, d, 1), groups), d);
}

// Convolves along one axis. With as many `groups` as channels it is depthwise.
function auto conv1d(auto x, auto weight, auto bias = 0, const auto stride = 1,
                     const auto padding = 0, const auto dilation = 1, const int groups = 1) =
    _conv(1, x, weight, bias, stride, padding, dilation, groups);

// Likewise along two axes.
function auto conv2d(auto x, auto weight, auto bias = 0, const auto stride = 1,
                     const auto padding = 0, const auto dilation = 1, const int groups = 1) =
    _conv(2, x, weight, bias, stride, padding, dilation, groups);

// Likewise along three axes.
function auto conv3d(auto x, auto weight, auto bias = 0, const auto stride = 1,
                     const auto padding = 0, const auto dilation = 1, const int groups = 1) =
    _conv(3, x, weight, bias, stride, padding, dilation, groups);

// Flips the windows, and swaps the input and output channels within each group.
function auto _turned<F,c,o,d,h,w>(tensor<F>[c,o,d,h,w] weight, const int groups) {
    assert(groups > 0 && c % groups == 0, c, "channels do not make", groups, "groups");
    const int each = c / groups;
    return reshape([ weight[g * each + m, f, d - 1 - p, h - 1 - q, w - 1 - r]
                     | g in 0..<groups, f in 0..<o, m in 0..<each, p in 0..<d, q in 0..<h,
                     r in 0..<w ],
                   {groups * o, each, d, h, w});
}

function auto _conv_transpose(const int d, auto x, auto weight, auto bias, const auto stride,
                              const auto padding, const auto output_padding, const int groups,
                              const auto dilation) {
    auto v = _as_3d(x, d);
    auto turned = _turned(_as_3d(weight, d), groups);
    const auto s = _option(stride, d, 1);
    const auto t = _option(dilation, d, 1);
    const auto p = _option(padding, d, 0);
    const auto extra = _option(output_padding, d, 0);
    const auto first = { t[a] * (shape(turned)[a + 2] - 1) - p[a] | a in 0..<3 };
    const auto to = { (shape(v)[a + 2] - 1) * s[a] + 1 + 2 * first[a] + extra[a] | a in 0..<3 };
    auto spread = _spread(v, to, first, s);
    return _from_3d(_correlate_exactly(spread, turned, bias, {1, 1, 1}, t, groups), d);
}

// The transpose of `conv1d` with the same weights and options. `output_padding` lengthens the
// result.
function auto conv_transpose1d(auto x, auto weight, auto bias = 0, const auto stride = 1,
                               const auto padding = 0, const auto output_padding = 0,
                               const int groups = 1, const auto dilation = 1) =
    _conv_transpose(1, x, weight, bias, stride, padding, output_padding, groups, dilation);

// The transpose of `conv2d`.
function auto conv_transpose2d(auto x, auto weight, auto bias = 0, const auto stride = 1,
                               const auto padding = 0, const auto output_padding = 0,
                               const int groups = 1, const auto dilation = 1) =
    _conv_transpose(2, x, weight, bias, stride, padding, output_padding, groups, dilation);

// The transpose of `conv3d`.
function auto conv_transpose3d(auto x, auto weight, auto bias = 0, const auto stride = 1,
                               const auto padding = 0, const auto output_padding = 0,
                               const int groups = 1, const auto dilation = 1) =
    _conv_transpose(3, x, weight, bias, stride, padding, output_padding, groups, dilation);

// ---- Pooling ----
// A `stride` of 0 stands for the size of the window. A window that holds a NaN gives NaN.

// Gives `pool(batch, channel, at)` for each place of the window. `at(axis, k)` is the index of its
// k-th element along a spatial axis, and may lie in the padding.
function auto _pool(const int d, auto x, const auto window, const auto stride, const auto padding,
                    const auto dilation, auto pool) {
    const auto given = _option(stride, d, 0);
    const auto s = { given[a] if given[a] > 0 else window[a] | a in 0..<3 };
    const auto p = _option(padding, d, 0);
    const auto t = _option(dilation, d, 1);
    const auto to = _places(shape(x), window, s, p, t);
    return _from_3d([ pool(b, c,
                           function(int a, int step) = {i, j, k}[a] * s[a] - p[a] + step * t[a])
                      | b in 0..<shape(x)[0], c in 0..<shape(x)[1],
                        i in 0..<to[0], j in 0..<to[1], k in 0..<to[2] ], d);
}

function auto _max_pool(const int d, auto x, const auto kernel_size, const auto stride,
                        const auto padding, const auto dilation) {
    auto v = _as_3d(x, d);
    const auto n = _option(kernel_size, d, 1);
    // As a term rather than a condition, the padding keeps the search for NaNs out of the branches.
    const auto least = max{ element_type(v)(0) | none in 0..<0 };
    return _pool(d, v, n, stride, padding, dilation, function(int b, int c, auto at) =
        max{ type_of(least)(v[b, c, at(0, p), at(1, q), at(2, r)])
             if _inside(v, at(0, p), at(1, q), at(2, r)) else least
             | p in 0..<n[0], q in 0..<n[1], r in 0..<n[2] });
}

// The greatest element of each window along one axis. The padding never wins.
function auto max_pool1d(auto x, const auto kernel_size, const auto stride = 0,
                         const auto padding = 0, const auto dilation = 1) =
    _max_pool(1, x, kernel_size, stride, padding, dilation);

// Likewise along two axes.
function auto max_pool2d(auto x, const auto kernel_size, const auto stride = 0,
                         const auto padding = 0, const auto dilation = 1) =
    _max_pool(2, x, kernel_size, stride, padding, dilation);

// Likewise along three axes.
function auto max_pool3d(auto x, const auto kernel_size, const auto stride = 0,
                         const auto padding = 0, const auto dilation = 1) =
    _max_pool(3, x, kernel_size, stride, padding, dilation);

function int _first_greatest<E,h,w>(tensor<E>[h,w] plane, const auto window, auto at) {
    int best = -1;
    foreach (int q in 0..<window[1]) {
        foreach (int r in 0..<window[2]) {
            int i = at(1, q);
            int j = at(2, r);
            if (0 <= i && i < h && 0 <= j && j < w) {
                E held = plane[max(best, 0) / w, max(best, 0) % w];
                if (best < 0 || held < plane[i, j] || isnan(plane[i, j])) { best = i * w + j; }
            }
        }
    }
    return best;
}

// `max_pool2d`, and where each maximum first occurs in its channel, as `row * columns + column`. Of
// NaNs it is the last.
function auto max_pool2d_with_indices(auto x, const auto kernel_size, const auto stride = 0,
                                      const auto padding = 0, const auto dilation = 1) {
    const auto n = _option(kernel_size, 2, 1);
    return (max_pool2d(x, kernel_size, stride, padding, dilation),
            _pool(2, _as_3d(x, 2), n, stride, padding, dilation,
                  function(int b, int c, auto at) =
                      _first_greatest(stop_gradient(x[b, c]), n, at)));
}

function auto _avg_pool(const int d, auto x, const auto kernel_size, const auto stride,
                        const auto padding, const bool count_include_pad) {
    auto v = _as_3d(_floating(x), d);
    const auto n = _option(kernel_size, d, 1);
    auto covered = function(int a, int first) =
        n[a] if count_include_pad else min(first + n[a], shape(v)[a + 2]) - max(first, 0);
    return _pool(d, v, n, stride, padding, 1, function(int b, int c, auto at) =
        sum{ v[b, c, at(0, p), at(1, q), at(2, r)]
             | p in 0..<n[0], q in 0..<n[1], r in 0..<n[2],
             _inside(v, at(0, p), at(1, q), at(2, r)) } /
        product{ covered(a, at(a, 0)) | a in 0..<3 });
}

// The mean of each window along one axis. The padding counts as zeros, or else not at all.
function auto avg_pool1d(auto x, const auto kernel_size, const auto stride = 0,
                         const auto padding = 0, const bool count_include_pad = true) =
    _avg_pool(1, x, kernel_size, stride, padding, count_include_pad);

// Likewise along two axes.
function auto avg_pool2d(auto x, const auto kernel_size, const auto stride = 0,
                         const auto padding = 0, const bool count_include_pad = true) =
    _avg_pool(2, x, kernel_size, stride, padding, count_include_pad);

// Likewise along three axes.
function auto avg_pool3d(auto x, const auto kernel_size, const auto stride = 0,
                         const auto padding = 0, const bool count_include_pad = true) =
    _avg_pool(3, x, kernel_size, stride, padding, count_include_pad);

// Grey-scale dilation: the greatest sum of an element and its weight, with a window for each
// channel.
function auto dilation2d<F,c,h,w>(auto x, tensor<F>[c,h,w] weight, const auto stride = 1,
                                  const auto padding = 0, const auto dilation = 1) {
    auto v = _as_3d(_sums.widened(x), 2);
    assert(shape(v)[1] == c, "weights for", c, "channels do not suit the shape", shape(x));
    return _pool(2, v, {1, h, w}, stride, padding, dilation, function(int b, int m, auto at) =
        max{ v[b, m, 0, at(1, q), at(2, r)] + weight[m, q, r]
             | q in 0..<h, r in 0..<w, _inside(v, 0, at(1, q), at(2, r)) });
}
