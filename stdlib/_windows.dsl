// The convolutions and pools of `nn`, along 1 to 3 spatial axes. Not for programs. Each indexes its
// tensors axis by axis and with no check, which is the form that the optimiser tiles.
import _axes;
import _layers;
import _sums;
import arrays;

// One value, or one for each channel of `x`, in a shape that broadcasts with `x`.
function auto by_channel(auto values, auto x) {
    assert(rank(x) >= 2, "the channels are the second axis, but the shape is", shape(x));
    return reshape(broadcast_to(values, {shape(x)[1]}), shape(x)[1] @ { 1 | a in 2..<rank(x) });
}

function auto _spatial(auto x) = _axes.trailing(shape(x), 2);

function void _require_axes(auto x, const int d) {
    assert(rank(x) == d + 2, "expected a tensor of rank", d + 2, ", but the shape is", shape(x));
}

// An option for each of `d` axes.
function auto _option(auto value, const int d, const int least) {
    assert(!_is_sequence(value) || _size(length(value)) == d,
           "expected one size, or", d, ", but got", value);
    auto each = _size({ 0 | a in 0..<d } + value);
    assert(all{ n >= least | n in each }, "expected sizes of", least, "or more, but got", value);
    return each;
}

// How many places a window has along each axis of these padded sizes.
function auto _places(auto sizes, auto window, auto stride, auto dilation) {
    const int d = length(sizes);
    auto room = _size({ sizes[a] - 1 - int64(dilation[a]) * (window[a] - 1) | a in 0..<d });
    assert(all{ n >= 0 | n in room }, "the window is larger than the padded tensor");
    return { (sizes[a] - 1 - dilation[a] * (window[a] - 1)) / stride[a] + 1 | a in 0..<d };
}

// ---- Convolution ----

function void _require_channels(auto x, int inputs, int outputs, int groups) {
    assert(_size(groups > 0) && _size(outputs % groups == 0) &&
           _size(shape(x)[1] == int64(inputs) * groups),
           "weights for", inputs, "channels in and", outputs, "out do not suit", shape(x)[1],
           "channels in", groups, "groups");
}

function auto _correlate(auto x, auto weight, auto bias, auto stride, auto dilation, int groups) {
    const int d = rank(x) - 2;
    int o = shape(weight)[0];
    int c = shape(weight)[1];
    auto to = _places(_spatial(x), _spatial(weight), stride, dilation);
    auto n = _layers.turns(_spatial(weight), d);
    int batch = shape(x)[0];
    int each = o / groups;
    auto term = function(int b, int g, int f, auto at, int m, auto tap) =
        _times(_at(weight, g * each + f, m, tap),
               _at(x, b, g * c + m, { at[a] * stride[a] + tap[a] * dilation[a] | a in 0..<d }));
    auto total = function(int b, int g, int f, auto at) =
        sum{ term(b, g, f, at, m, _layers.tap(d, p, q, r))
             | m in 0..<c, p in 0..<n[0], q in 0..<n[1], r in 0..<n[2] };
    // An axis of groups, where one is needed, keeps divisions out of the indices.
    auto sums =
        tabulate({batch, o} @ to, function(auto at) = total(at[0], 0, at[1], at[2..<d + 2]))
        if _is_static(groups) && _size(groups) == 1
        else tabulate({batch, o} @ to, function(auto at) = total(at[0], at[1], 0, at[2..<d + 2]))
        if _is_static(each) && _size(each) == 1
        else reshape(tabulate({batch, groups, each} @ to,
                              function(auto at) = total(at[0], at[1], at[2], at[3..<d + 3])),
                     {batch, o} @ to);
    return sums + by_channel(bias, sums);
}

// `convolve(x, weight, bias)`. Most integers are so small that a bound shows that no sum can wrap.
function auto _exactly(auto convolve, auto x, auto weight, auto bias, int channels) {
    auto result = convolve(_sums.widened(x), _sums.widened(weight), bias);
    if (is_integer(result)) {
        auto greatest = function(auto values) = max(abs(float64(values)));
        float64 terms = float64(channels) * _axes.count(_spatial(weight));
        if (greatest(x) * greatest(weight) * terms + greatest(bias) >= _sums.half_range(result)) {
            auto estimate = convolve(float64(x), float64(weight), float64(bias));
            _sums.require_unwrapped(result, estimate, "a sum in a convolution");
        }
    }
    return result;
}

function auto conv(const int d, auto x, auto weight, auto bias, auto stride, auto padding,
                   auto dilation, int groups) {
    _require_axes(x, d);
    _require_axes(weight, d);
    auto p = _option(padding, d, 0);
    auto s = _option(stride, d, 1);
    auto t = _option(dilation, d, 1);
    _require_channels(x, shape(weight)[1], shape(weight)[0], groups);
    if (_size(_layers.suit(x, weight, s @ p @ t, groups))) {
        auto to = _places({ _axes.extent(shape(x)[a + 2] + 2 * int64(p[a])) | a in 0..<d }, _spatial(weight), s, t);
        auto sums = _layers.convolved(x, weight, to, s, p, t, _size(groups));
        return sums + by_channel(bias, sums);
    } else {
        auto padded = x if _is_static(p) && _size(all{ n == 0 | n in p }) else arrays.pad(x, {0, 0} @ p, {0, 0} @ p);
        return _exactly(function(auto x, auto w, auto b) = _correlate(x, w, b, s, t, groups),
                        padded, weight, bias, shape(weight)[1]);
    }
}

// ---- Transposed convolution ----

// Flips the windows, and swaps the input and output channels within each group.
function auto _turned(auto weight, int groups) {
    const int d = rank(weight) - 2;
    int c = shape(weight)[0];
    int o = shape(weight)[1];
    int each = c / groups;
    auto window = _spatial(weight);
    auto element = function(auto at) =
        _at(weight, at[0] * each + at[2], at[1], { window[a] - 1 - at[a + 3] | a in 0..<d });
    return reshape(tabulate({groups, o, each} @ window, element),
                   {_axes.count({groups, o}), each} @ window);
}

// Zeros of the spatial sizes `to`, with the elements of `x` set `gap` apart from `first` on.
function auto _spread(auto x, auto to, auto first, auto gap) {
    const int d = rank(x) - 2;
    auto source = function(int a, int i) =
        (i - first[a]) / gap[a] if (i - first[a]) % gap[a] == 0 else -1;
    auto element = function(auto at, auto from) =
        _at(x, at[0..<2], from) if all{ 0 <= from[a] && from[a] < shape(x)[a + 2] | a in 0..<d }
        else element_type(x)(0);
    return tabulate(_axes.leading(shape(x), 2) @ to,
                    function(auto at) = element(at, { source(a, at[a + 2]) | a in 0..<d }));
}

// A transposed convolution with no products of zeros. Each element of `x` gives a patch of the size
// of the window, by a product of matrices, and each result adds up the patches that cover it.
function auto _overlap_patches(auto x, auto weight, auto bias, auto to, auto stride, auto padding,
                               int groups) {
    const int d = rank(x) - 2;
    int batch = shape(x)[0];
    int each = shape(x)[1] / groups;
    int o = shape(weight)[1];
    auto sizes = _spatial(x);
    auto window = _spatial(weight);
    int taps = _axes.count(window);
    auto pixels = reshape(x, {batch, shape(x)[1], _axes.count(sizes)});
    auto factors = reshape(weight, {shape(x)[1], _axes.count({o, taps})});
    auto patches = [ sum{ _times(_at(factors, g * each + m, f), _at(pixels, b, g * each + m, i))
                          | m in 0..<each }
                     | b in 0..<batch, g in 0..<groups, f in 0..<shape(factors)[1],
                       i in 0..<shape(pixels)[2] ];
    auto tap_steps = _size(_axes.strides(window));
    auto pixel_steps = _size(_axes.strides(sizes));
    auto share = function(int b, int channel, auto tap, auto from) =
        _at(patches, b, channel / o,
            channel % o * taps + sum{ tap[a] * tap_steps[a] | a in 0..<d },
            sum{ from[a] * pixel_steps[a] | a in 0..<d })
        if all{ tap[a] < window[a] && 0 <= from[a] && from[a] < sizes[a] | a in 0..<d }
        else element_type(patches)(0);
    // Index `i * stride + phase` of the result is the pair of axes `i` and `phase`, so that
    // neighbours in `i` read neighbours.
    auto shifted = function(auto at, int a) = at[2 * a + 3] + padding[a];
    auto share_at = function(auto at, auto back) =
        share(at[0], at[1], { shifted(at, a) % stride[a] + back[a] * stride[a] | a in 0..<d },
              { at[2 * a + 2] + shifted(at, a) / stride[a] - back[a] | a in 0..<d });
    auto n = _layers.turns({ (window[a] - 1) / stride[a] + 1 | a in 0..<d }, d);
    auto counts = { (to[a] - 1) / stride[a] + 1 | a in 0..<d };
    auto pairs = { counts[k / 2] if k % 2 == 0 else stride[k / 2] | k in 0..<2 * d };
    auto phases = tabulate({batch, groups * o} @ pairs, function(auto at) =
        sum{ share_at(at, _layers.tap(d, p, q, r)) | p in 0..<n[0], q in 0..<n[1], r in 0..<n[2] });
    auto whole = reshape(phases, {batch, groups * o} @ (counts * stride));
    auto sums = _axes.remap(whole, {batch, groups * o} @ to, function(int a, int i) = i);
    return sums + by_channel(bias, sums);
}

// Patches take memory in proportion to how many cover each result, and repay it only in a sum over
// channels.
const int _most_overlap = 8;

function auto conv_transpose(const int d, auto x, auto weight, auto bias, auto stride,
                             auto padding, auto output_padding, int groups, auto dilation) {
    _require_axes(x, d);
    _require_axes(weight, d);
    int c = shape(weight)[0];
    assert(_size(groups > 0) && _size(c % groups == 0),
           c, "channels do not make", groups, "groups");
    _require_channels(x, c / groups, _axes.count({groups, shape(weight)[1]}), groups);
    auto s = _option(stride, d, 1);
    auto t = _option(dilation, d, 1);
    auto p = _option(padding, d, 0);
    auto window = _spatial(weight);
    auto first = _size(_axes.times(t, window - 1) - p);
    auto reach = _axes.times(s, _spatial(x) - 1) + 1 + 2 * first + _option(output_padding, d, 0);
    auto spread_sizes = { _axes.extent(max(n, 0)) | n in reach };
    auto ones = { 1 | a in 0..<d };
    auto to = _places(spread_sizes, window, ones, t);
    int64 gaps = product{ int64(n) | n in s };
    bool suits_patches = _size(gaps > 1 && c > groups && all{ n == 1 | n in t } &&
                               _axes.count(window) <= _most_overlap * gaps);
    if (_size(_layers.suit(x, weight, s @ p @ t, groups)) && _size(suits_patches && groups == 1 && shape(weight)[1] >= _lanes())) {
        auto sums = _layers.spread(x, weight, to, s, p);
        return sums + by_channel(bias, sums);
    }
    auto convolve = function(auto x, auto w, auto b) =
        _overlap_patches(x, w, b, to, s, p, groups) if suits_patches
        else _correlate(_spread(x, spread_sizes, _size(int(first)), s), _turned(w, groups), b, ones,
                        t, groups);
    return _exactly(convolve, x, weight, bias, c / groups);
}

// ---- Pooling ----

// Gives `pool(channel, place, is_inside)` for each window. `channel` is the index of the batch and
// the channel. `place(p, q, r)` is the spatial index of an element, and may lie in the padding.
function auto _pool(const int d, auto x, auto window, auto stride, auto padding, auto dilation,
                    auto pool) {
    _require_axes(x, d);
    auto given = _option(stride, d, 0);
    auto s = _size({ given[a] if given[a] > 0 else window[a] | a in 0..<d });
    auto p = _option(padding, d, 0);
    auto t = _option(dilation, d, 1);
    auto sizes = _spatial(x);
    auto to = _places({ _axes.extent(sizes[a] + 2 * int64(p[a])) | a in 0..<d }, window, s, t);
    auto is_inside = function(auto place) =
        all{ p[a] == 0 || 0 <= place[a] && place[a] < sizes[a] | a in 0..<d };
    auto place = function(auto at, auto tap) =
        { at[a + 2] * s[a] - p[a] + tap[a] * t[a] | a in 0..<d };
    return tabulate(_axes.leading(shape(x), 2) @ to, function(auto at) =
        pool(at[0..<2], function(int i, int j, int k) = place(at, _layers.tap(d, i, j, k)), is_inside));
}

function auto max_pool(const int d, auto x, auto kernel_size, auto stride, auto padding,
                       auto dilation) {
    auto window = _option(kernel_size, d, 1);
    auto n = _layers.turns(window, d);
    // As a term rather than a condition, the padding keeps the search for NaNs out of the branches.
    const auto least = max{ element_type(x)(0) | none in 0..<0 };
    return _pool(d, x, window, stride, padding, dilation,
                 function(auto channel, auto place, auto is_inside) =
        max{ type_of(least)(_at(x, channel, place(p, q, r))) if is_inside(place(p, q, r)) else least
             | p in 0..<n[0], q in 0..<n[1], r in 0..<n[2] });
}

function int _first_greatest<E,h,w>(tensor<E>[h,w] plane, auto window, auto place, auto is_inside) {
    int best = -1;
    E held = 0;
    foreach (int q in 0..<window[0]) {
        foreach (int r in 0..<window[1]) {
            auto at = place(0, q, r);
            if (is_inside(at)) {
                E value = _at(plane, at);
                if (best < 0 || held < value || isnan(value)) {
                    best = at[0] * w + at[1];
                    held = value;
                }
            }
        }
    }
    return best;
}

function auto greatest_places(auto x, auto kernel_size, auto stride, auto padding, auto dilation) {
    auto window = _option(kernel_size, 2, 1);
    return _pool(2, x, window, stride, padding, dilation,
                 function(auto channel, auto place, auto is_inside) =
        _first_greatest(stop_gradient(x[channel]), window, place, is_inside));
}

function auto avg_pool(const int d, auto x, auto kernel_size, auto stride, auto padding,
                       const bool count_include_pad) {
    auto values = _floating(x);
    auto window = _option(kernel_size, d, 1);
    auto n = _layers.turns(window, d);
    auto covered = function(int a, int first) =
        window[a] if count_include_pad else min(first + window[a], shape(x)[a + 2]) - max(first, 0);
    return _pool(d, x, window, stride, padding, 1,
                 function(auto channel, auto place, auto is_inside) =
        sum{ _at(values, channel, place(p, q, r))
             | p in 0..<n[0], q in 0..<n[1], r in 0..<n[2], is_inside(place(p, q, r)) } /
        product{ element_type(values)(covered(a, place(0, 0, 0)[a])) | a in 0..<d });
}

function auto dilate<F,c,h,w>(auto x, tensor<F>[c,h,w] weight, auto stride, auto padding,
                              auto dilation) {
    _require_axes(x, 2);
    assert(shape(x)[1] == c, "weights for", c, "channels do not suit the shape", shape(x));
    auto greatest_sums = function(auto values) =
        _pool(2, x, {h, w}, stride, padding, dilation,
              function(auto channel, auto place, auto is_inside) =
            max{ _at(values, channel, place(0, q, r)) + _at(weight, channel[1], q, r)
                 | q in 0..<h, r in 0..<w, is_inside(place(0, q, r)) });
    auto result = greatest_sums(_sums.widened(x));
    if (is_integer(result)) {
        // A window that holds only padding gives the least value of either type.
        auto estimate = greatest_sums(float64(x));
        _sums.require_unwrapped(result, where(estimate == -inf, float64(result), estimate),
                                "a sum in dilation2d");
    }
    return result;
}
